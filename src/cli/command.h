/* The subcommands. To add one, define a Command and list it in command.c. */
#pragma once

#include "cli/options.h"

typedef enum {
    STATUS_OK = 0,
    STATUS_BAD_INPUT = 1,
    STATUS_USAGE = 2,
    STATUS_REGRESSION = 3,
} Status;

struct Command {
    const char *name;
    const char *usage; /* what follows the name */
    const char *help;
    const Flag *flags; /* its own, which win over common ones of the same name; may be NULL */
    bool runs_program; /* the first operand starts another program's command line */
    Status (*run)(Options *options);
    const char *exit_status; /* for the help, if it is not the usual one */
};

/* NULL beyond the last, and for an unknown name. */
const Command *command_at(size_t index);
const Command *command_find(const char *name);

/* The one that runs when none is named. */
const Command *command_default(void);

/* Prints "tracepane: MESSAGE" as one safe line on standard error, and returns `status`. */
Status command_fail(Status status, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Prints a view of a loaded profile to standard output, as `report` does. */
Status command_print_report(const Options *options, Profile *profile, const View *view);
