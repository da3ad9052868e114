/* Events are stored as they come, in blocks that fit a cache. A merge of the blocks sorts each when
 * it first reaches it, and runs beside the consumer on another core. */
#include "base/event_queue.h"

#include "base/alloc.h"
#include "base/pages.h"
#include "base/sort.h"
#include "base/workers.h"

enum {
    BLOCK_EVENTS = 1 << 15,
    BATCH_EVENTS = 1 << 13,
    CHUNK_GROWTH = 8, /* a new chunk is this part of all before it, so that large ones can spill */
};

/* The first chunk has one block, and grows with it. The others never move. */
static void add_block(EventQueue *queue)
{
    if (!queue->chunks.count || column_last(&queue->chunks)->room == 0) {
        EventChunk chunk = { .room = 1 };
        if (queue->chunks.count) {
            const size_t wanted = queue->blocks.count * BLOCK_EVENTS / CHUNK_GROWTH;
            column_reserve(&chunk.events, MAX(wanted, 2 * PAGES_UNIT / sizeof(QueuedEvent)));
            chunk.room = chunk.events.bytes / sizeof(QueuedEvent) / BLOCK_EVENTS;
        }
        column_push(&queue->chunks, chunk);
    }
    EventChunk *chunk = column_last(&queue->chunks);
    chunk->room--;
    chunk->blocks++;
    column_push(&queue->blocks, (EventBlock){ .chunk = (uint32_t)queue->chunks.count - 1,
                                              .first = chunk->events.count,
                                              .earliest = INT64_MAX,
                                              .latest = INT64_MIN,
                                              .sorted = true });
}

static void note_times(EventBlock *block, const QueuedEvent *events, size_t count)
{
    EventBlock noted = *block;
    for (size_t i = 0; i < count; i++) {
        noted.sorted &= events[i].ts >= noted.latest;
        noted.earliest = MIN(noted.earliest, events[i].ts);
        noted.latest = events[i].ts;
    }
    noted.count += (uint32_t)count;
    *block = noted;
}

void event_queue_add(EventQueue *queue, const QueuedEvent *events, size_t count)
{
    while (count) {
        if (!queue->blocks.count || column_last(&queue->blocks)->count == BLOCK_EVENTS)
            add_block(queue);
        EventBlock *block = column_last(&queue->blocks);
        const size_t taken = MIN(count, BLOCK_EVENTS - block->count);
        note_times(block, events, taken);
        column_append(&column_last(&queue->chunks)->events, events, taken);
        events += taken;
        count -= taken;
    }
}

static void event_queue_free(EventQueue *queue)
{
    for (size_t i = 0; i < queue->chunks.count; i++)
        column_free(&queue->chunks.at[i].events);
    column_free(&queue->blocks);
    column_free(&queue->chunks);
}

/* Where the merge stands in one block. */
typedef struct {
    int64_t ts;
    uint32_t block;
    uint32_t next;
} Head;

/* A block that is used up sinks to the bottom of the heap as this. */
static const Head SPENT = { INT64_MAX, UINT32_MAX, 0 };

typedef COLUMN(QueuedEvent) Batch;

typedef struct {
    EventQueue *queue;
    COLUMN(Head) heap; /* of at least three */
    IntColumn times;
    Batch unsorted;
    EventConsumer *consume;
    void *context;
} Merge;

static bool precedes(const Head *a, const Head *b)
{
    return a->ts < b->ts || (a->ts == b->ts && a->block < b->block);
}

static void sift_down(Head *heap, size_t count, size_t at)
{
    const Head moving = heap[at];
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && precedes(&heap[child + 1], &heap[child]);
        if (!precedes(&heap[child], &moving))
            break;
        heap[at] = heap[child];
    }
    heap[at] = moving;
}

static void sort_block(Merge *merge, EventBlock *block, QueuedEvent *events)
{
    const size_t count = block->count;
    column_reserve(&merge->times, count);
    column_reserve(&merge->unsorted, count);
    int64_t *times = merge->times.at;
    QueuedEvent *unsorted = merge->unsorted.at;
    for (size_t i = 0; i < count; i++) {
        unsorted[i] = events[i];
        times[i] = events[i].ts;
    }
    IdColumn order = sort_order(times, count, 1);
    for (size_t i = 0; i < count; i++)
        events[i] = unsorted[order.at[i]];
    column_free(&order);
    block->sorted = true;
}

/* The events that a block has left, in order. */
typedef struct {
    const QueuedEvent *at, *end;
} Rest;

static Rest rest_of(Merge *merge, const Head *head)
{
    static const QueuedEvent never = { INT64_MAX, { 0 } };
    if (head->block == SPENT.block)
        return (Rest){ &never, &never + 1 };
    EventBlock *block = &merge->queue->blocks.at[head->block];
    QueuedEvent *events = merge->queue->chunks.at[block->chunk].events.at + block->first;
    if (!block->sorted)
        sort_block(merge, block, events);
    return (Rest){ events + head->next, events + block->count };
}

static void advance(EventQueue *queue, Head *head, Rest rest)
{
    if (head->block == SPENT.block)
        return;
    const EventBlock *block = &queue->blocks.at[head->block];
    if (rest.at < rest.end) {
        head->ts = rest.at->ts;
        head->next = block->count - (uint32_t)(rest.end - rest.at);
        return;
    }
    *head = SPENT;
    if (--queue->chunks.at[block->chunk].blocks == 0)
        column_free(&queue->chunks.at[block->chunk].events);
}

/* Merges the two leading blocks into the batch, for as long as no third has earlier events. Where
 * blocks overlap their events alternate at random, so the choice between them is not a branch. */
static void take_leaders(Merge *merge, Batch *batch)
{
    Head *heap = merge->heap.at;
    const size_t count = merge->heap.count, second = precedes(&heap[2], &heap[1]) ? 2 : 1;
    int64_t third = heap[3 - second].ts;
    for (size_t child = 2 * second + 1; child < MIN(2 * second + 3, count); child++)
        third = MIN(third, heap[child].ts);

    const bool top_is_older = heap[0].block < heap[second].block;
    Head *older = &heap[top_is_older ? 0 : second], *newer = &heap[top_is_older ? second : 0];
    Rest a = rest_of(merge, older), b = rest_of(merge, newer);
    QueuedEvent *out = batch->at + batch->count;
    const QueuedEvent *full = batch->at + BATCH_EVENTS;
    do {
        const size_t from_b = b.at->ts < a.at->ts;
        const QueuedEvent *const heads[] = { a.at, b.at };
        *out++ = *heads[from_b];
        a.at += 1 - from_b;
        b.at += from_b;
    } while (out < full && a.at < a.end && b.at < b.end && MIN(a.at->ts, b.at->ts) < third);
    batch->count = (size_t)(out - batch->at);

    advance(merge->queue, older, a);
    advance(merge->queue, newer, b);
    sift_down(heap, count, second);
    sift_down(heap, count, 0);
}

static bool fill(void *context, void *piece)
{
    Merge *merge = context;
    Batch *batch = piece;
    batch->count = 0;
    while (merge->heap.at[0].block != SPENT.block && batch->count < BATCH_EVENTS) {
        column_reserve(batch, (size_t)BATCH_EVENTS);
        take_leaders(merge, batch);
    }
    return batch->count > 0;
}

static void pass(void *context, void *piece, unsigned worker)
{
    (void)context, (void)piece, (void)worker;
}

static bool commit(void *context, void *piece)
{
    const Merge *merge = context;
    const Batch *batch = piece;
    return merge->consume(merge->context, batch->at, batch->count);
}

static void release(void *piece)
{
    column_free((Batch *)piece);
}

void event_queue_drain(EventQueue *queue, unsigned jobs, EventConsumer *consume, void *context)
{
    Merge merge = { .queue = queue, .consume = consume, .context = context };
    for (uint32_t i = 0; i < queue->blocks.count; i++)
        column_push(&merge.heap, (Head){ .ts = queue->blocks.at[i].earliest, .block = i });
    while (merge.heap.count < 3)
        column_push(&merge.heap, SPENT);
    for (size_t i = merge.heap.count / 2; i-- > 0;)
        sift_down(merge.heap.at, merge.heap.count, i);

    const unsigned stages = queue->blocks.count > 1 ? 2 : 1;
    pipeline_run(&(Pipeline){ &merge, sizeof(Batch), fill, pass, commit, release },
                 MIN(jobs, stages));
    column_free(&merge.heap);
    column_free(&merge.times);
    column_free(&merge.unsorted);
    event_queue_free(queue);
}
