/* Events are stored as they come, in blocks that fit a cache. A merge of the blocks sorts each when
 * it first reaches it, and runs beside the consumer on another core. */
#include "base/event_queue.h"

#include "base/alloc.h"
#include "base/pages.h"
#include "base/sort.h"
#include "base/workers.h"

enum {
    BLOCK_EVENTS = 1 << 14,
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
                                              .earliest = INT64_MAX });
}

void event_queue_add(EventQueue *queue, const QueuedEvent *events, size_t count)
{
    while (count) {
        if (!queue->blocks.count || column_last(&queue->blocks)->count == BLOCK_EVENTS)
            add_block(queue);
        EventBlock *block = column_last(&queue->blocks);
        const size_t taken = MIN(count, BLOCK_EVENTS - block->count);
        int64_t earliest = block->earliest;
        for (size_t i = 0; i < taken; i++)
            earliest = MIN(earliest, events[i].ts);
        block->earliest = earliest;
        block->count += (uint32_t)taken;
        column_append(&column_last(&queue->chunks)->events, events, taken);
        events += taken;
        count -= taken;
    }
}

void event_queue_free(EventQueue *queue)
{
    for (size_t i = 0; i < queue->blocks.count; i++)
        column_free(&queue->blocks.at[i].order);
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

typedef struct {
    EventQueue *queue;
    COLUMN(Head) heap;
    IntColumn times;
    EventConsumer *consume;
    void *context;
} Merge;

typedef COLUMN(QueuedEvent) Batch;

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

static void sort_block(Merge *merge, EventBlock *block, const QueuedEvent *events)
{
    column_reserve(&merge->times, (size_t)block->count);
    for (size_t i = 0; i < block->count; i++)
        merge->times.at[i] = events[i].ts;
    block->order = sort_order(merge->times.at, block->count, 1);
}

static void retire_block(EventQueue *queue, EventBlock *block)
{
    EventChunk *chunk = &queue->chunks.at[block->chunk];
    column_free(&block->order);
    if (--chunk->blocks == 0)
        column_free(&chunk->events);
}

/* Moves events from the first block to the batch, for as long as no other block has earlier ones.
 */
static void take_lead(Merge *merge, Batch *batch)
{
    Head *heap = merge->heap.at, head = heap[0];
    const size_t count = merge->heap.count;
    const Head rival = count == 1 ? (Head){ INT64_MAX, UINT32_MAX, 0 }
                                  : heap[1 + (count > 2 && precedes(&heap[2], &heap[1]))];
    EventBlock *block = &merge->queue->blocks.at[head.block];
    const QueuedEvent *events = merge->queue->chunks.at[block->chunk].events.at + block->first;
    if (head.next == 0)
        sort_block(merge, block, events);

    const uint32_t *order = block->order.at;
    const uint32_t size = block->count,
                   end = (uint32_t)MIN(size, head.next + (BATCH_EVENTS - batch->count));
    QueuedEvent *out = batch->at + batch->count;
    do {
        *out++ = events[order[head.next++]];
        if (head.next < size)
            head.ts = events[order[head.next]].ts;
    } while (head.next < end && precedes(&head, &rival));
    batch->count = (size_t)(out - batch->at);

    if (head.next == size) {
        retire_block(merge->queue, block);
        head = heap[--merge->heap.count];
    }
    heap[0] = head;
    sift_down(heap, merge->heap.count, 0);
}

static bool fill(void *context, void *piece)
{
    Merge *merge = context;
    Batch *batch = piece;
    batch->count = 0;
    while (merge->heap.count && batch->count < BATCH_EVENTS) {
        column_reserve(batch, (size_t)BATCH_EVENTS);
        take_lead(merge, batch);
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
    for (size_t i = merge.heap.count / 2; i-- > 0;)
        sift_down(merge.heap.at, merge.heap.count, i);

    const unsigned stages = queue->blocks.count > 1 ? 2 : 1;
    pipeline_run(&(Pipeline){ &merge, sizeof(Batch), fill, pass, commit, release },
                 MIN(jobs, stages));
    column_free(&merge.heap);
    column_free(&merge.times);
    event_queue_free(queue);
}
