/* The parsed command line, and loading the inputs that it names. */
#pragma once

#include "export/export.h"
#include "load/load.h"
#include "report/view.h"

typedef struct Command Command;
typedef COLUMN(const char *) WordList;

typedef enum { COLOR_AUTO, COLOR_ALWAYS, COLOR_NEVER } ColorChoice;

typedef struct {
    const Command *command;
    const View *view;  /* of `report` */
    WordList operands; /* without the command and view; words after `--` are the last ones */
    FlagValues flags;  /* every flag that was given */
    Selection selection;
    WordList base; /* --base: the inputs to compare with */
    LoadOptions load;
    OutputStyle style; /* for standard output, after looking at the terminal and the locale */
    bool format_given;
    ColorChoice color;
    bool command_given;
} Options;

/* The flags that all commands take besides those of a selection. */
extern const Flag common_flags[];

bool options_parse(Options *options, int count, char **words, Error *error);
bool options_view_takes_function(const Options *options);
void options_free(Options *options);

/* `paths`, or ./perf.data if there are none, and those of the base. The caller frees the column. */
InputNames options_input_names(const Options *options, const char *const *paths, size_t count);

/* Both load `paths`, or ./perf.data if there are none, and show progress if standard error is a
 * terminal. On failure they print the error and give NULL. The first neither indexes the trace nor
 * reads symbols; the second also loads the base, and applies a share file's saved view to an
 * empty selection. */
Trace *options_load_trace(const Options *options, const char *const *paths, size_t count);
Profile *options_load(Options *options, const char *const *paths, size_t count);

/* The command that browses these inputs, without a selection. The caller frees it. */
char *options_command(const Options *options, const char *const *paths, size_t count);
