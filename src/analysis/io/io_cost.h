/* How much elapsed time I/O costs a job, and which calls are to blame. It is several times quicker
 * than IoStats. */
#pragma once

#include "analysis/selection/slice_choice.h"

enum { IO_SMALL_BYTES = 4096 };

/* Some of the calls. */
typedef struct {
    Text name;    /* of their operation or file; empty if it is unknown */
    IoClass kind; /* of an operation */
    int64_t calls, failures, bytes;
    int64_t on_streams; /* further calls of a metadata operation, which count for nothing else */
    int64_t duration;   /* the sum over the calls */
    int64_t exposed;    /* the part of that without computation */
} IoPart;

typedef COLUMN(IoPart) IoParts;

/* Calls on pipes, sockets and terminals wait for someone else, and are in none of the parts. */
typedef struct {
    /* The elapsed time of I/O in which nothing computed. If no computation is marked, it is the I/O
     * time of the process that has most, since the others may have worked meanwhile. */
    int64_t time;
    ProcessId process; /* that one, if several did I/O; or NO_ID */
    bool computes;
    int64_t exposed; /* the sum over all calls, on files or not */

    IoPart whole;
    IoParts operations, files;
    IoParts small, small_files; /* by operation and by file: transfers below IO_SMALL_BYTES */
} IoCost;

/* If `time` is below `least`, the parts are left empty. */
IoCost io_cost_of(const SliceChoice *choice, int64_t least, unsigned jobs,
                  const Progress *progress);
void io_cost_free(IoCost *cost);

/* The share of `time` that falls to some calls. */
int64_t io_cost_of_part(const IoCost *cost, const IoPart *part);

void io_part_add(IoPart *sum, const IoPart *more);
