/* The buffer through which the kernel hands over one CPU's records. */
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include "base/buffer.h"

/* A zeroed Ring is not mapped. */
typedef struct {
    struct perf_event_mmap_page *control;
    size_t mapped_size;
    const char *data;
    size_t size;
    uint64_t head, tail;
    Buffer unwrapped;
} Ring;

/* An event that samples nothing, and wakes its reader at each record of the kinds that `wanted`
 * asks for, also of the thread's descendants. Returns its descriptor, or -1. */
int ring_open_alarm(struct perf_event_attr wanted, pid_t tid, int cpu);

/* `pages` is a power of two. Fails with errno set. */
bool ring_map(Ring *ring, int fd, size_t pages);
void ring_unmap(Ring *ring);

/* Looks at what has arrived. Each ring_next then gives one record of it, valid until the next call
 * of any of these, and ring_release lets the kernel use the space of all that were given. */
void ring_acquire(Ring *ring);
bool ring_next(Ring *ring, Text *record);
void ring_release(Ring *ring);
