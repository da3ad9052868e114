/* Work on all cores. The calling thread takes part, and each call returns when all is done.
 * `worker` is below `jobs`, and no two tasks run with the same one at the same time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { MAX_JOBS = 256 };

/* The cores that this process may use, at most MAX_JOBS. */
unsigned workers_available(void);

typedef void WorkerTask(void *context, size_t index, unsigned worker);

/* Runs `task` for each index below `count`, in no particular order. */
void workers_run(unsigned jobs, size_t count, WorkerTask *task, void *context);

/* Input cut into pieces that are decoded side by side but take effect in order. A piece is
 * `piece_size` zeroed bytes at first, and is used again after its commit, so it keeps its buffers.
 * `fill` and `commit` each run for one piece at a time, but may overlap each other. */
typedef struct {
    void *context;
    size_t piece_size;
    bool (*fill)(void *context, void *piece); /* false: no more input */
    void (*decode)(void *context, void *piece, unsigned worker);
    bool (*commit)(void *context, void *piece); /* false: stop early */
    void (*release)(void *piece);
} Pipeline;

void pipeline_run(const Pipeline *pipeline, unsigned jobs);
