/* Holds timed events of 24 bytes until all have come, and then gives them back in time order, equal
 * times in order of arrival. Memory is released as they go, so the queue and whatever is built from
 * it are never both whole. A zeroed queue is empty. */
#pragma once

#include <stdbool.h>

#include "base/column.h"

typedef struct {
    int64_t ts;
    uint64_t payload[2];
} QueuedEvent;

/* What is allocated and released at once. */
typedef struct {
    COLUMN(QueuedEvent) events;
    size_t blocks; /* that are still needed */
    size_t room;   /* for further blocks */
} EventChunk;

/* What is sorted at once. */
typedef struct {
    size_t first; /* in its chunk */
    uint32_t chunk;
    uint32_t count;
    int64_t earliest;
    int64_t latest; /* of the event that came last */
    bool sorted;
} EventBlock;

typedef struct {
    COLUMN(EventChunk) chunks;
    COLUMN(EventBlock) blocks;
} EventQueue;

void event_queue_add(EventQueue *queue, const QueuedEvent *events, size_t count);

/* Takes the next events in order; false stops the draining. */
typedef bool EventConsumer(void *context, const QueuedEvent *events, size_t count);

/* Calls `consume`, on one thread at a time, and leaves the queue empty. */
void event_queue_drain(EventQueue *queue, unsigned jobs, EventConsumer *consume, void *context);
