/* Records a command or a process into a file. */
#pragma once

#include "load/load.h"
#include "record/settings.h"

typedef struct {
    uint64_t samples, lost, bytes;
    int64_t elapsed;
    char event[32];
    uint64_t granted; /* the frequency or period, if it is slower than was asked */
    Text warnings;    /* what the recording lacks, a line each */
} RecordTotals;

typedef enum {
    RECORD_RUNNING,  /* several times a second */
    RECORD_FINISHED, /* the file is closed */
    RECORD_WAITING,  /* the command goes on all the same, and is waited for */
} RecordStage;

typedef struct {
    const RecordSettings *settings;
    const char *const *command; /* ends with NULL; used if settings->pid is 0 */
    const char *path;           /* an earlier recording there is kept, as PATH.old */
    int64_t duration;           /* or 0. When it is over, the command is ended. */
    bool compress;
    bool force;              /* also move or replace a file that is read-only or no recording */
    const LoadOptions *load; /* whose cache gets copies of the binaries */
    void (*notify)(void *context, RecordStage stage, const RecordTotals *totals);
    void *context;
} RecordJob;

typedef struct {
    int status;      /* the command's, as a shell gives it; else 0 */
    bool terminated; /* by a signal other than Ctrl-C's: the user does not want to go on */
} RecordOutcome;

/* Returns when the command has ended. If it fails before the command starts, no file was touched;
 * after that, the file holds what could be written. It must be the process's only thread. */
bool recorder_run(const RecordJob *job, RecordOutcome *outcome, Error *error);
