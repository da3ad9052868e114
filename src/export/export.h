/* Writes the current selection to a file that other tools, or a colleague, can open. To add a kind
 * of file, define an Exporter and list it in export.c. */
#pragma once

#include <stdio.h>

#include "analysis/bookmarks.h"
#include "export/excerpt.h"

/* The paths that the user named for a profile and for its base; none for a live recording. */
typedef COLUMN(const char *) InputNames;

typedef struct {
    Profile *profile;
    InputNames inputs;
    const Selection *selection;
    const char *view; /* flags beyond the selection's that restore the screen; may be NULL */
    const Bookmarks *bookmarks; /* NULL for those that are kept for the inputs */
    bool no_source;             /* leave source files out of a share file */
    bool whole;                 /* all events and source, with what secrets.h would leave out */
    Buffer *contents;           /* a printable phrase on what went in is appended; may be NULL */
    bool force;                 /* replace any file but an input */
    const Progress *progress;   /* may be NULL */
} ExportRequest;

/* What a writer is given. It need not check its writes to `file`. */
typedef struct {
    const ExportRequest *request;
    const CallTree *tree;   /* of the request's selection */
    const Excerpt *excerpt; /* of it too; NULL unless the exporter has_events */
    Text title;             /* the name of the input */
    Buffer *remarks;        /* for the writer to go on with the phrase on what went in */
    FILE *file;
    const char *path; /* of `file`, which is new and empty; NULL if that is no plain file */
} Export;

typedef struct {
    const char *name;      /* as after --to */
    const char *extension; /* with its dot */
    const char *help;
    bool is_binary;
    bool is_compressed;            /* always; the others are if the path ends in .gz */
    bool has_events;               /* and tasks, not only the tree's sums */
    bool has_all_metrics;          /* that are selected, not only the first */
    bool compares;                 /* it holds both sides of any comparison */
    bool saves_view;               /* so a comparison within one trace can be made again */
    bool (*recognises)(Text head); /* whether a file that begins so, unpacked, is of this kind */
    bool (*write)(const Export *export, Error *error);
} Exporter;

/* NULL beyond the last, for an unknown name, and for a path with no known extension. */
const Exporter *exporter_at(size_t index);
const Exporter *exporter_find(const char *name);
const Exporter *exporter_for_path(const char *path);

/* Replaces `path` only once the new file is whole, and only as destination.h allows. A selection
 * that holds nothing is refused. "-" is standard output. Errors name the path. Slow, and may be
 * called from any thread. */
bool export_file(const Exporter *exporter, const ExportRequest *request, const char *path,
                 Error *error);

/* What a file of this kind will lack, as a sentence for the user; or NULL. */
const char *export_omission(const Exporter *exporter, const ExportRequest *request);

/* Whether a writer should give up: the user cancelled, or the file takes no more. */
static inline bool export_is_stopped(const Export *export)
{
    return progress_cancelled(export->request->progress) || ferror(export->file);
}

/* Writes text as a JSON string. */
void export_json_string(FILE *file, Text text);

/* Writes `value` divided by 10^`digits`, exactly and without trailing zeros. */
void export_decimal(FILE *file, int64_t value, int digits);
