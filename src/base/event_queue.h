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

/* What is allocated at once. */
typedef struct {
    COLUMN(QueuedEvent) events;
    size_t room;         /* for further blocks */
    size_t needed_block; /* the first that is not consumed */
    size_t discarded;    /* bytes */
} EventChunk;

/* What is sorted at once, if its time goes back too often. */
typedef struct {
    size_t first; /* in its chunk */
    uint32_t chunk;
    uint32_t count;
    uint32_t consumed;
    uint32_t setbacks; /* how many it has in EventQueue.setbacks */
    bool is_jumbled;
} EventBlock;

typedef struct {
    COLUMN(EventChunk) chunks;
    COLUMN(EventBlock) blocks;
    COLUMN(uint16_t) setbacks; /* the events that are earlier than the one before, in their block */
} EventQueue;

void event_queue_add(EventQueue *queue, const QueuedEvent *events, size_t count);

/* Each function is called on one thread at a time, but the two may overlap. */
typedef struct {
    void *context;
    /* Takes the next events in order; false stops the draining. */
    bool (*consume)(void *context, const QueuedEvent *events, size_t count);
    /* If set, is called about as often, for work that `consume` leaves to another core. */
    void (*assist)(void *context);
} EventConsumer;

/* Leaves the queue empty. */
void event_queue_drain(EventQueue *queue, unsigned jobs, const EventConsumer *consumer);
