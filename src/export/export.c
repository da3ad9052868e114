/* The list of writers, and the care for the file that they write. */
#include "export/export.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/gzip.h"
#include "base/json.h"

enum { ORDINARY_MODE = 0666 };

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

static bool is_same_file(const char *path, const struct stat *other)
{
    struct stat status;
    const int failed = strcmp(path, "-") == 0 ? fstat(fileno(stdin), &status) : stat(path, &status);
    return !failed && status.st_dev == other->st_dev && status.st_ino == other->st_ino;
}

/* An input may be a directory, and then all of its files are inputs. */
static bool is_input(const Profile *profile, const char *path)
{
    char *real = file_real_path(path);
    struct stat file, directory;
    bool exists = real && stat(real, &file) == 0;
    if (exists) {
        strrchr(real, '/')[1] = '\0';
        exists = stat(real, &directory) == 0;
    }
    free(real);
    for (; exists && profile; profile = profile->base) {
        const Trace *trace = profile->trace;
        for (size_t i = 0; i < trace->inputs.count; i++) {
            const char *input = trace_string(trace, trace->inputs.at[i].path);
            if (is_same_file(input, &file) || is_same_file(input, &directory))
                return true;
        }
    }
    return false;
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
    if (!draft_open(&draft, path, ORDINARY_MODE, error))
        return false;
    export.file = draft.file;
    export.path = draft.temporary_path;
    if (run_writer(exporter, export, path, error))
        return draft_commit(&draft, error);
    draft_discard(&draft);
    return false;
}

static bool is_stream(const char *path)
{
    struct stat status;
    return strcmp(path, "-") == 0 ||
           (stat(path, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode)));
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
    if (!is_stream(path) && is_input(request->profile, path))
        return fail(error, "%s is an input, and is never replaced: choose another name", path);
    CallTree *tree = call_tree_new(request->profile, request->selection, request->progress, error);
    if (!tree)
        return false;
    const Export export = { .request = request, .tree = tree };
    const bool written =
        (is_stream(path) ? write_in_place : write_by_draft)(exporter, export, path, error);
    call_tree_free(tree);
    return written;
}
