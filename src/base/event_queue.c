/* Events are stored as they come, which is mostly in long runs of ascending times. Draining cuts
 * time into windows that fit a cache. One core finds where each run crosses the end of a window,
 * and any core then puts the window in order. */
#include "base/event_queue.h"

#include <string.h>

#include "base/alloc.h"
#include "base/pages.h"
#include "base/sort.h"
#include "base/workers.h"

enum {
    BLOCK_EVENTS = 1 << 15,
    MAX_SETBACKS = BLOCK_EVENTS / 256,
    WINDOW_EVENTS = 12 << 10,
    FIRST_STRIDE = WINDOW_EVENTS / 64,
    LEAST_STRIDE = 4,
    DIGIT_BITS = 11,
    DIGITS = 1 << DIGIT_BITS,
    EVENTS_AHEAD = 96,
    MAX_SORTERS = 6,  /* more would only wait for the consumer */
    CHUNK_GROWTH = 8, /* a new chunk is this part of all before it, so that large ones can spill */
};

/* ---- Storing ---- */

/* The first chunk has one block, and grows with it. The others never move. */
static void add_block(EventQueue *queue)
{
    if (!queue->chunks.count || column_last(&queue->chunks)->room == 0) {
        EventChunk chunk = { .room = 1, .needed_block = queue->blocks.count };
        if (queue->chunks.count) {
            const size_t wanted = queue->blocks.count * BLOCK_EVENTS / CHUNK_GROWTH;
            column_reserve(&chunk.events, MAX(wanted, 2 * PAGES_UNIT / sizeof(QueuedEvent)));
            chunk.room = chunk.events.bytes / sizeof(QueuedEvent) / BLOCK_EVENTS;
        }
        column_push(&queue->chunks, chunk);
    }
    EventChunk *chunk = column_last(&queue->chunks);
    chunk->room--;
    column_push(&queue->blocks, (EventBlock){ .chunk = (uint32_t)queue->chunks.count - 1,
                                              .first = chunk->events.count });
}

static QueuedEvent *events_of(const EventQueue *queue, const EventBlock *block)
{
    return queue->chunks.at[block->chunk].events.at + block->first;
}

/* For events that are about to join the block. */
static void note_setbacks(EventQueue *queue, EventBlock *block, const QueuedEvent *events,
                          size_t count)
{
    int64_t previous = block->count ? events_of(queue, block)[block->count - 1].ts : INT64_MIN;
    for (size_t i = 0; i < count; previous = events[i++].ts) {
        if (__builtin_expect(events[i].ts >= previous, 1))
            continue;
        if (block->setbacks == MAX_SETBACKS) {
            queue->setbacks.count -= block->setbacks;
            block->setbacks = 0;
            block->is_jumbled = true;
            return;
        }
        column_push(&queue->setbacks, (uint16_t)(block->count + i));
        block->setbacks++;
    }
}

void event_queue_add(EventQueue *queue, const QueuedEvent *events, size_t count)
{
    while (count) {
        if (!queue->blocks.count || column_last(&queue->blocks)->count == BLOCK_EVENTS)
            add_block(queue);
        EventBlock *block = column_last(&queue->blocks);
        const size_t taken = MIN(count, BLOCK_EVENTS - block->count);
        if (!block->is_jumbled)
            note_setbacks(queue, block, events, taken);
        column_append(&column_last(&queue->chunks)->events, events, taken);
        block->count += (uint32_t)taken;
        events += taken;
        count -= taken;
    }
}

static void event_queue_free(EventQueue *queue)
{
    for (size_t i = 0; i < queue->chunks.count; i++)
        column_free(&queue->chunks.at[i].events);
    column_free(&queue->setbacks);
    column_free(&queue->blocks);
    column_free(&queue->chunks);
}

/* ---- Sorting a window ---- */

/* Events that lie side by side in a block. */
typedef struct {
    const QueuedEvent *at;
    uint32_t count;
    uint32_t block;
} Stretch;

typedef struct {
    COLUMN(Stretch) stretches; /* in order of arrival */
    size_t count;
    int64_t earliest, latest;
    COLUMN(QueuedEvent) sorted;
} Window;

/* Turns how many have each digit into where the first of them goes. */
static void count_to_starts(uint16_t *counts)
{
    for (unsigned digit = 0, start = 0; digit < DIGITS; digit++) {
        const unsigned count = counts[digit];
        counts[digit] = (uint16_t)start;
        start += count;
    }
}

/* From the top: 32 bits of time, and 16 each for a stretch and a position in it. */
typedef uint64_t Key;
_Static_assert(MAX(BLOCK_EVENTS, WINDOW_EVENTS) <= UINT16_MAX, "counts of events have 16 bits");

/* Sorts by the two leading digits of the time since the window began. */
static void sort_roughly(const Window *window, QueuedEvent *sorted)
{
    const uint64_t earliest = (uint64_t)window->earliest;
    const uint64_t span = ((uint64_t)window->latest - earliest) | (DIGITS * DIGITS - 1);
    const unsigned shift = 64 - 2 * DIGIT_BITS - (unsigned)__builtin_clzll(span);
    const Stretch *stretches = window->stretches.at;
    const size_t count = window->count;
    Key *keys = alloc_resize(NULL, 2 * count * sizeof *keys), *by_low = keys + count, *key = keys;
    uint16_t low[DIGITS] = { 0 }, high[DIGITS] = { 0 };
    for (uint32_t i = 0; i < window->stretches.count; i++) {
        const QueuedEvent *at = stretches[i].at, *end = at + stretches[i].count;
        for (uint64_t place = i << 16; at < end; at++, place++) {
            __builtin_prefetch((const void *)((uintptr_t)at + EVENTS_AHEAD * sizeof *at));
            const uint64_t digits = ((uint64_t)at->ts - earliest) >> shift;
            low[digits % DIGITS]++;
            high[digits / DIGITS]++;
            *key++ = digits << 32 | place;
        }
    }
    count_to_starts(low);
    count_to_starts(high);
    for (size_t i = 0; i < count; i++)
        by_low[low[(keys[i] >> 32) % DIGITS]++] = keys[i];
    for (size_t i = 0; i < count; i++)
        keys[high[(by_low[i] >> 32) / DIGITS]++] = by_low[i];
    for (size_t i = 0; i < count; i++)
        sorted[i] = stretches[(uint32_t)keys[i] >> 16].at[(uint16_t)keys[i]];
    free(keys);
}

/* An insertion sort that gives up if much is out of order. */
static bool sort_the_rest(QueuedEvent *events, size_t count)
{
    for (size_t i = 1, moves = 0; i < count; i++) {
        if (__builtin_expect(events[i].ts >= events[i - 1].ts, 1))
            continue;
        const QueuedEvent moving = events[i];
        size_t at = i;
        for (; at && events[at - 1].ts > moving.ts; at--)
            events[at] = events[at - 1];
        events[at] = moving;
        moves += i - at;
        if (moves > 4 * count)
            return false;
    }
    return true;
}

/* Two digits nearly always tell a window's times apart. */
static void window_sort(Window *window)
{
    column_reserve(&window->sorted, window->count);
    window->sorted.count = window->count;
    sort_roughly(window, window->sorted.at);
    if (!sort_the_rest(window->sorted.at, window->count))
        SORT_BY(&window->sorted, i, window->sorted.at[i].ts, 1);
}

static void window_include(Window *window, int64_t ts)
{
    window->earliest = MIN(window->earliest, ts);
    window->latest = MAX(window->latest, ts);
}

static void window_free(void *slot)
{
    Window *window = slot;
    column_free(&window->stretches);
    column_free(&window->sorted);
}

static void sort_if_jumbled(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const EventQueue *queue = context;
    const EventBlock *block = &queue->blocks.at[index];
    if (!block->is_jumbled)
        return;
    const QueuedEvent *events = events_of(queue, block);
    Window window = { .count = block->count, .earliest = INT64_MAX, .latest = INT64_MIN };
    for (size_t i = 0; i < block->count; i++)
        window_include(&window, events[i].ts);
    column_push(&window.stretches, (Stretch){ events, block->count, (uint32_t)index });
    window_sort(&window);
    memcpy(events_of(queue, block), window.sorted.at, block->count * sizeof(QueuedEvent));
    window_free(&window);
}

/* ---- Cutting windows ---- */

typedef struct {
    Stretch rest;     /* ascending */
    uint32_t claimed; /* for the window being cut, which need not get them all */
    uint32_t stride;  /* what its first claim takes */
} Run;

/* The first event of a run that is not claimed. */
typedef struct {
    int64_t ts;
    size_t run;
} Head;

typedef COLUMN(Head) Heap;

static const Head NO_HEAD = { INT64_MAX, SIZE_MAX };

typedef struct {
    EventQueue *queue;
    const EventConsumer *consumer;
    COLUMN(Run) runs; /* in order of arrival */
    Heap waiting;     /* the runs that have no claim */
    Heap claiming;    /* those that have, unless it takes them whole */
    COLUMN(size_t) claimants;
} Drain;

static bool precedes(Head a, Head b)
{
    return a.ts < b.ts || (a.ts == b.ts && a.run < b.run);
}

static Head heap_top(const Heap *heap)
{
    return heap->count ? heap->at[0] : NO_HEAD;
}

static void heap_rise(Heap *heap, size_t at, Head head)
{
    for (; at && precedes(head, heap->at[(at - 1) / 2]); at = (at - 1) / 2)
        heap->at[at] = heap->at[(at - 1) / 2];
    heap->at[at] = head;
}

static size_t heap_pop(Heap *heap)
{
    const size_t run = heap->at[0].run, count = --heap->count;
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += precedes(heap->at[child + 1], heap->at[child]);
        heap->at[at] = heap->at[child];
    }
    heap_rise(heap, at, heap->at[count]);
    return run;
}

/* Enters a run, unless it has nothing beyond its claim. */
static void heap_push(Heap *heap, const Drain *drain, size_t index)
{
    const Run *run = &drain->runs.at[index];
    if (run->claimed == run->rest.count)
        return;
    column_reserve(heap, heap->count + 1);
    heap_rise(heap, heap->count++, (Head){ run->rest.at[run->claimed].ts, index });
}

static void find_runs(Drain *drain)
{
    const EventQueue *queue = drain->queue;
    size_t setback = 0;
    for (size_t i = 0; i < queue->blocks.count; i++) {
        const EventBlock *block = &queue->blocks.at[i];
        for (uint32_t run = 0, first = 0, end; run <= block->setbacks; run++, first = end) {
            end = run < block->setbacks ? queue->setbacks.at[setback++] : block->count;
            const Stretch all = { events_of(queue, block) + first, end - first, (uint32_t)i };
            column_push(&drain->runs, (Run){ all, .stride = MIN(all.count, FIRST_STRIDE) });
            heap_push(&drain->waiting, drain, drain->runs.count - 1);
        }
    }
}

/* Lets the run that is furthest behind double its claim, until the claims would fill a window.
 * Returns the earliest event that is not claimed. */
static Head stake_claims(Drain *drain)
{
    for (uint32_t room = WINDOW_EVENTS;;) {
        const bool is_new = precedes(heap_top(&drain->waiting), heap_top(&drain->claiming));
        Heap *heap = is_new ? &drain->waiting : &drain->claiming;
        if (!room || !heap->count)
            return heap_top(heap);
        const size_t index = heap_pop(heap);
        Run *run = &drain->runs.at[index];
        const uint32_t wanted = is_new ? run->stride : run->claimed;
        const uint32_t claim = MIN(MIN(wanted, room), run->rest.count - run->claimed);
        run->claimed += claim;
        room -= claim;
        heap_push(&drain->claiming, drain, index);
        if (is_new)
            column_push(&drain->claimants, index);
    }
}

/* Takes from a run what it claimed and comes before `limit`. */
static Stretch settle_claim(Run *run, size_t index, Head limit)
{
    Stretch taken = run->rest;
    taken.count = run->claimed;
    if (precedes(limit, (Head){ taken.at[taken.count - 1].ts, index })) {
        taken.count = 1;
        BISECT(taken.count, run->claimed,
               precedes((Head){ taken.at[taken.count].ts, index }, limit));
    }
    run->rest.at += taken.count;
    run->rest.count -= taken.count;
    run->claimed = 0;
    run->stride = MAX(taken.count / 2, LEAST_STRIDE);
    return taken;
}

static int compare_indexes(const void *left, const void *right)
{
    const size_t *a = left, *b = right;
    return (*a > *b) - (*a < *b);
}

static bool cut_window(void *context, void *slot)
{
    Drain *drain = context;
    Window *window = slot;
    if (drain->consumer->assist)
        drain->consumer->assist(drain->consumer->context);
    drain->claimants.count = drain->claiming.count = 0;
    window->stretches.count = window->count = 0;
    window->earliest = INT64_MAX;
    window->latest = INT64_MIN;
    const Head limit = stake_claims(drain);
    if (!drain->claimants.count)
        return false;
    qsort(drain->claimants.at, drain->claimants.count, sizeof(size_t), compare_indexes);
    for (size_t i = 0; i < drain->claimants.count; i++) {
        const size_t index = drain->claimants.at[i];
        const Stretch taken = settle_claim(&drain->runs.at[index], index, limit);
        column_push(&window->stretches, taken);
        window->count += taken.count;
        window_include(window, taken.at[0].ts);
        window_include(window, taken.at[taken.count - 1].ts);
        heap_push(&drain->waiting, drain, index);
    }
    return true;
}

/* ---- Draining ---- */

/* A window whose stretches follow each other is consumed where it lies. */
static void order_window(void *context, void *slot, unsigned worker)
{
    (void)context, (void)worker;
    Window *window = slot;
    const Stretch *stretches = window->stretches.at;
    window->sorted.count = 0;
    for (size_t i = 1; i < window->stretches.count && !window->sorted.count; i++)
        if (stretches[i].at->ts < stretches[i - 1].at[stretches[i - 1].count - 1].ts)
            window_sort(window);
}

/* Gives back the front of a chunk, as far as its blocks are consumed. */
static void release(EventQueue *queue, Stretch consumed)
{
    EventBlock *blocks = queue->blocks.at;
    const uint32_t index = blocks[consumed.block].chunk;
    EventChunk *chunk = &queue->chunks.at[index];
    blocks[consumed.block].consumed += consumed.count;
    for (; chunk->needed_block < queue->blocks.count; chunk->needed_block++) {
        const EventBlock *block = &blocks[chunk->needed_block];
        if (block->chunk != index)
            break;
        const size_t spare = block->first * sizeof(QueuedEvent) / PAGES_UNIT * PAGES_UNIT;
        if (spare > chunk->discarded)
            pages_discard((char *)chunk->events.at + chunk->discarded, spare - chunk->discarded);
        chunk->discarded = spare;
        if (block->consumed < block->count)
            return;
    }
    column_free(&chunk->events);
}

static bool consume_window(void *context, void *slot)
{
    const Drain *drain = context;
    const Window *window = slot;
    const EventConsumer *consumer = drain->consumer;
    const bool is_copied = window->sorted.count;
    if (is_copied && !consumer->consume(consumer->context, window->sorted.at, window->count))
        return false;
    for (size_t i = 0; i < window->stretches.count; i++) {
        const Stretch stretch = window->stretches.at[i];
        if (!is_copied && !consumer->consume(consumer->context, stretch.at, stretch.count))
            return false;
        release(drain->queue, stretch);
    }
    return true;
}

void event_queue_drain(EventQueue *queue, unsigned jobs, const EventConsumer *consumer)
{
    Drain drain = { .queue = queue, .consumer = consumer };
    jobs = (unsigned)MIN(MIN(jobs, MAX_SORTERS), MAX(queue->blocks.count, 1));
    workers_run(jobs, queue->blocks.count, sort_if_jumbled, queue);
    find_runs(&drain);
    pipeline_run(&(Pipeline){ &drain, sizeof(Window), cut_window, order_window, consume_window,
                              window_free },
                 jobs);
    column_free(&drain.runs);
    column_free(&drain.waiting);
    column_free(&drain.claiming);
    column_free(&drain.claimants);
    event_queue_free(queue);
}
