/* The list of writers, and the care for the file that they write. */
#include "export/export.h"

#include <errno.h>
#include <inttypes.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/gzip.h"
#include "base/json.h"
#include "export/destination.h"

extern const Exporter folded_exporter, pprof_exporter, firefox_exporter, chrome_exporter,
    svg_exporter, share_exporter;

static const Exporter *const exporters[] = {
    &folded_exporter, &pprof_exporter, &firefox_exporter,
    &chrome_exporter, &svg_exporter,   &share_exporter,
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

static Text without_gz(Text path)
{
    return text_ends(path, ".gz") ? text_head(path, path.size - strlen(".gz")) : path;
}

/* ".firefox.json" is listed before ".json". */
const Exporter *exporter_for_path(const char *path)
{
    const Text name = without_gz(text_of(path));
    for (size_t i = 0; i < COUNT_OF(exporters); i++) {
        const Text extension = without_gz(text_of(exporters[i]->extension));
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

Text export_title(const Export *export)
{
    const Trace *trace = export->tree->profile->trace;
    return text_base_name(trace_text(trace, trace->inputs.count ? trace->inputs.at[0].path : 0));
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

bool export_file(const Exporter *exporter, const ExportRequest *request, const char *path,
                 Error *error)
{
    if (!destination_spares_inputs(request, path, error))
        return false;
    const bool is_stream = destination_is_stream(path);
    if (!is_stream && !request->force && !destination_is_replaceable(exporter, path, error))
        return fail(error, "%s: choose another name, or replace it with --force", error->message);
    CallTree *tree = call_tree_new(request->profile, request->selection, request->progress, error);
    if (!tree)
        return false;
    const Export export = { .request = request, .tree = tree };
    const bool written =
        (is_stream ? write_in_place : write_by_draft)(exporter, export, path, error);
    call_tree_free(tree);
    return written;
}
