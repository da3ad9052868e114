/* What a system call does to its process's descriptors, and which files it works on. */
#pragma once

#include "formats/common/fd_table.h"
#include "formats/common/system_calls.h"

/* What the threads of a process share. A zeroed one is ready for use. */
typedef struct {
    FdTable table;
    uint32_t users; /* threads */
    uint32_t busy;  /* calls under way that change the table */
} OpenFiles;

typedef struct {
    const SystemCall *kind;
    int64_t start;
    int64_t arguments[SYSTEM_CALL_ARGUMENTS]; /* of a path, only whether it is null */
    bool has_path;                            /* it may be set at any time before the end */
    TracedPath path;
    const int32_t *pair; /* the descriptors that it made, if those are known as it returns */

    FileId file, source; /* results, or NO_ID */
    Descriptor replaced;
} TracedCall;

typedef struct {
    OpenFiles *files;
    FileNames *names;
    Arch arch;
} CallScene;

/* Each call that begins either returns or is abandoned. An error is a negative errno. */
void call_begin(const CallScene *scene, TracedCall *call);
void call_return(const CallScene *scene, TracedCall *call, int64_t result, int64_t now);
void call_abandon(const CallScene *scene, TracedCall *call);

/* For a call whose beginning was not seen. */
void call_return_unseen(const CallScene *scene, const SystemCall *kind, int64_t result,
                        int64_t now);

/* The table of a new process; or, for a new thread, a zeroed one that is not needed. `call` is the
 * one that its parent is in, or NULL. */
FdTable call_fork(OpenFiles *parent, const TracedCall *call, bool is_thread, int64_t now);
