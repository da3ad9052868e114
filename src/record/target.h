/* What is recorded: a command that we start or a running process, with a sampler on it. */
#pragma once

#include "record/child.h"
#include "record/sampler.h"
#include "record/snapshot.h"

/* A zeroed Target can be closed. */
typedef struct {
    bool is_command;
    SnapshotFunction *take_snapshot;
    Environment environment;
    Binaries *binaries;
    Probes probes;
    Child child;
    Sampler sampler;
} Target;

/* Prepares all that can be refused. `command` is used if settings->pid is 0; it and `detached` are
 * as for child_fork. */
bool target_open(Target *target, const RecordSettings *settings, const char *const *command,
                 bool detached, Error *error);

/* Starts sampling, and the command. */
bool target_start(Target *target, Error *error);

/* Stops sampling. A command that still runs is ended. */
void target_close(Target *target);
