/* The list of writers, and the care for the file that they write. */
#include "export/export.h"

#include <errno.h>
#include <inttypes.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/gzip.h"
#include "base/json.h"
#include "base/utf8.h"
#include "export/destination.h"
#include "export/secrets.h"
#include "export/selected.h"
#include "model/builder.h"
#include "model/units.h"

extern const Exporter folded_exporter, pprof_exporter, firefox_exporter, chrome_exporter,
    svg_exporter, share_exporter, callgrind_exporter, dot_exporter;

static const Exporter *const exporters[] = {
    &folded_exporter, &pprof_exporter, &firefox_exporter,   &chrome_exporter,
    &svg_exporter,    &share_exporter, &callgrind_exporter, &dot_exporter,
};

const Exporter *exporter_at(size_t index)
{
    return index < COUNT_OF(exporters) ? exporters[index] : NULL;
}

const Exporter *exporter_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(exporters); i++)
        if (strcmp(exporters[i]->name, name) == 0)
            return exporters[i];
    return NULL;
}

/* ".firefox.json" is listed before ".json". */
const Exporter *exporter_for_path(const char *path)
{
    Text name = text_of(path);
    text_drop_suffix(&name, ".gz");
    for (size_t i = 0; i < COUNT_OF(exporters); i++) {
        Text extension = text_of(exporters[i]->extension);
        text_drop_suffix(&extension, ".gz");
        if (text_equal(text_from(name, name.size - MIN(name.size, extension.size)), extension))
            return exporters[i];
    }
    return NULL;
}

void export_json_string(FILE *file, Text text)
{
    Buffer quoted = { 0 };
    json_add_string(&quoted, text);
    fwrite(quoted.at, 1, quoted.count, file);
    buffer_free(&quoted);
}

void export_decimal(FILE *file, int64_t value, int digits)
{
    uint64_t scale = 1;
    for (int i = 0; i < digits; i++)
        scale *= 10;
    const uint64_t size = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    uint64_t fraction = size % scale;
    for (; fraction && fraction % 10 == 0; digits--)
        fraction /= 10;
    fprintf(file, "%s%" PRIu64, value < 0 ? "-" : "", size / scale);
    if (fraction)
        fprintf(file, ".%0*" PRIu64, digits, fraction);
}

/* One of many inputs may be no part of the selection. */
static void add_title(const ExportRequest *request, Buffer *title)
{
    const Trace *trace = request->profile->trace;
    size_t count = 0;
    for (size_t i = 0; i < trace->inputs.count; i++)
        count += !trace->inputs.at[i].indirect;
    const Text name = text_base_name(trace_text(trace, count ? trace->inputs.at[0].path : 0));
    Secrets secrets = request->whole ? (Secrets){ 0 } : secrets_of(trace);
    if (count > 1)
        buffer_printf(title, "%zu files", count);
    else
        secrets_filter_text(&secrets, name, title);
    secrets_free(&secrets);
}

static void describe_share(const Measure *measure, Buffer *phrase)
{
    buffer_printf(phrase, "%s of ",
                  units_percent(units_share(measure->sum.value, measure->whole.value)).text);
    utf8_add_safe(phrase, measure->name);
    buffer_printf(phrase, " (%s)", units_amount(measure->sum.value, measure->unit).text);
}

/* Whether an input has metrics, but none that the file holds. */
static bool leaves_out(const Exporter *exporter, const CallTree *tree, const InputFile *input)
{
    const Trace *trace = tree->profile->trace;
    bool has_any = false;
    for (MetricId id = 0; id < trace->metrics.count; id++) {
        if (!input_has_metric(trace, input, id))
            continue;
        if (exporter->saves_view ||
            (exporter->has_events && trace->metrics.at[id].flags & METRIC_SLICES))
            return false;
        for (size_t i = 0; i < (exporter->has_all_metrics ? tree->measure_count : 1); i++)
            if (!tree->measures[i].is_base && tree->measures[i].metric == id)
                return false;
        has_any = true;
    }
    return has_any;
}

static void describe_left_out(const Exporter *exporter, const CallTree *tree, Buffer *phrase)
{
    const Trace *trace = tree->profile->trace;
    size_t count = 0;
    for (size_t i = 0; i < trace->inputs.count; i++) {
        if (leaves_out(exporter, tree, &trace->inputs.at[i]) && !count++) {
            buffer_add(phrase, TEXT("; left out for having no "));
            utf8_add_safe(phrase, tree->measures[0].name);
            buffer_add(phrase, TEXT(": "));
            utf8_add_safe(phrase, trace_text(trace, trace->inputs.at[i].path));
        }
    }
    if (count > 1)
        buffer_printf(phrase, " and %zu more", count - 1);
}

static void describe_contents(const Exporter *exporter, const Export *export, Buffer *phrase)
{
    const bool whole = export->request->whole;
    if (whole || export->tree->measures[0].metric == NO_ID)
        buffer_add(phrase, whole ? TEXT("all events") : TEXT("the selection"));
    else
        describe_share(&export->tree->measures[0], phrase);
    const size_t threads = export->excerpt ? export->excerpt->trace->threads.count - 1 : 0;
    if (threads)
        buffer_printf(phrase, ", %zu thread%s", threads, threads == 1 ? "" : "s");
    buffer_add(phrase, buffer_text(export->remarks));
    if (export->excerpt)
        buffer_printf(phrase, "; %s command lines and host names", whole ? "with" : "without");
    describe_left_out(exporter, export->tree, phrase);
}

/* Failures of the file itself are left in its error flag. */
static bool run_writer(const Exporter *exporter, Export export, const char *path, Error *error)
{
    const bool compress = exporter->is_compressed || text_ends(text_of(path), ".gz");
    if (compress) {
        export.file = gzip_open(export.file);
        export.path = NULL;
    }
    const bool written = exporter->write(&export, error);
    if (compress)
        fclose(export.file);
    if (export.request->contents)
        describe_contents(exporter, &export, export.request->contents);
    if (progress_cancelled(export.request->progress))
        return fail(error, "%s was not written: cancelled", path);
    return written || fail(error, "cannot write %s: %s", path, error->message);
}

static bool write_in_place(const Exporter *exporter, Export export, const char *path, Error *error)
{
    const bool is_output = strcmp(path, "-") == 0;
    const char *name = is_output ? "standard output" : path;
    export.file = is_output ? stdout : fopen(path, "we");
    if (!export.file)
        return fail(error, "cannot write %s: %s", name, strerror(errno));
    bool written = run_writer(exporter, export, name, error);
    if (written && (fflush(export.file) != 0 || ferror(export.file)))
        written = fail(error, "cannot write %s: %s", name, strerror(errno));
    if (!is_output)
        fclose(export.file);
    return written;
}

static bool write_by_draft(const Exporter *exporter, Export export, const char *path, Error *error)
{
    Draft draft;
    if (!draft_open(&draft, path, destination_mode(export.request, path), error))
        return false;
    export.file = draft.file;
    export.path = draft.temporary_path;
    if (run_writer(exporter, export, path, error))
        return draft_commit(&draft, error);
    draft_discard(&draft);
    return false;
}

const char *export_omission(const Exporter *exporter, const ExportRequest *request)
{
    const bool has_base =
        request->profile->base || (request->selection->base_time && !exporter->saves_view);
    return has_base && !exporter->compares
               ? "only the new side was written: folded and svg hold a comparison"
               : NULL;
}

/* A file that saves no view can hold all events only if no step drops any. The ranges of a
 * comparison stay. */
static Selection selection_to_write(const Exporter *exporter, const ExportRequest *request)
{
    Selection selection = selection_copy(request->selection);
    for (size_t i = selection.steps.count; request->whole && !exporter->saves_view && i--;) {
        const StepKind kind = selection.steps.at[i].kind;
        if (kind < STEP_MERGE && !(kind == STEP_TIME && selection.base_time && exporter->compares))
            selection_remove(&selection, i);
    }
    return selection;
}

static bool write_tree(const Exporter *exporter, const ExportRequest *request, const CallTree *tree,
                       const char *path, Error *error)
{
    const ExcerptReach reach = request->whole         ? EXCERPT_WHOLE
                               : exporter->saves_view ? EXCERPT_BOTH_SIDES
                                                      : EXCERPT_SELECTION;
    Excerpt excerpt = exporter->has_events ? excerpt_new(tree, reach) : (Excerpt){ 0 };
    Buffer title = { 0 }, remarks = { 0 };
    add_title(request, &title);
    const Export export = { .request = request,
                            .tree = tree,
                            .excerpt = exporter->has_events ? &excerpt : NULL,
                            .title = buffer_text(&title),
                            .remarks = &remarks };
    const bool written = (destination_is_stream(path) ? write_in_place : write_by_draft)(
        exporter, export, path, error);
    buffer_free(&title);
    buffer_free(&remarks);
    excerpt_free(&excerpt);
    return written;
}

bool export_file(const Exporter *exporter, const ExportRequest *request, const char *path,
                 Error *error)
{
    if (!selects_for_export(request->profile, request->selection, exporter->has_events, error))
        return fail(error, "nothing was written: %s", error->message);
    if (!destination_spares_inputs(request, path, error))
        return false;
    if (!request->force && !destination_is_stream(path) &&
        !destination_is_replaceable(exporter, path, error))
        return fail(error, "%s: choose another name, or replace it with --force", error->message);
    Selection selection = selection_to_write(exporter, request);
    CallTree *tree = call_tree_new(request->profile, &selection, request->progress, error);
    const bool written = tree && write_tree(exporter, request, tree, path, error);
    call_tree_free(tree);
    selection_free(&selection);
    return written;
}
