/* The command to record. It is forked first and held before exec, so that nothing of it is missed
 * and a refusal to record leaves it unrun. */
#pragma once

#include <sys/types.h>

#include "base/column.h"
#include "base/error.h"

typedef COLUMN(char *) Words; /* which it owns */

/* Settings such as "NAME=value". */
typedef Words Environment;

/* Puts `value` ahead of what the variable holds for the command, if anything, and `separator`
 * between them. */
void environment_prepend(Environment *environment, const char *name, const char *value,
                         char separator);
void environment_free(Environment *environment);

typedef struct {
    pid_t pid; /* 0 once it has been waited for */
    int socket;
    const char *name;
    bool is_detached;
    int status; /* as a shell gives it */
} Child;

/* The path at which execvp would find it; to be freed. */
char *child_find_program(const char *name);

/* `words` end with NULL. A detached child is kept away from the terminal, and ends with us. */
bool child_fork(Child *child, const char *const *words, const Environment *added, bool detached,
                Error *error);

/* Lets it call exec, and fails if that does. */
bool child_release(Child *child, Error *error);

/* Whether it has ended, which sets `status`. */
bool child_has_ended(Child *child);

/* Ends it, if need be by force after a moment, and waits for that. */
void child_end(Child *child);
