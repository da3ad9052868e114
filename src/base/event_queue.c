/* Sorts events in blocks that fit a cache, and merges the blocks. */
#include "base/event_queue.h"

#include <string.h>

#include "base/alloc.h"
#include "base/sort.h"
#include "base/workers.h"

enum { BLOCK_EVENTS = (2 << 20) / sizeof(QueuedEvent) };

void event_queue_add(EventQueue *queue, const QueuedEvent *events, size_t count)
{
    while (count) {
        if (!queue->blocks.count || column_last(&queue->blocks)->count == BLOCK_EVENTS) {
            EventBlock fresh = { 0 };
            if (queue->blocks.count)
                column_reserve(&fresh, (size_t)BLOCK_EVENTS);
            column_push(&queue->blocks, fresh);
        }
        EventBlock *block = column_last(&queue->blocks);
        const size_t taken = MIN(count, BLOCK_EVENTS - block->count);
        column_append(block, events, taken);
        events += taken;
        count -= taken;
    }
}

void event_queue_free(EventQueue *queue)
{
    for (size_t i = 0; i < queue->blocks.count; i++)
        column_free(&queue->blocks.at[i]);
    column_free(&queue->blocks);
}

static bool is_sorted(const EventBlock *block)
{
    for (size_t i = 1; i < block->count; i++)
        if (block->at[i].ts < block->at[i - 1].ts)
            return false;
    return true;
}

static void sort_block(void *context, size_t index, unsigned worker)
{
    (void)worker;
    EventBlock *block = &((EventQueue *)context)->blocks.at[index];
    if (is_sorted(block))
        return;
    int64_t *times = ALLOC(int64_t, block->count);
    for (size_t i = 0; i < block->count; i++)
        times[i] = block->at[i].ts;
    IdColumn order = sort_order(times, block->count, 1);
    sort_apply(block, &order);
    column_free(&order);
    free(times);
}

/* Where the merge stands in one block. */
typedef struct {
    int64_t ts;
    uint32_t block;
    uint32_t next;
} Head;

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

/* Where the events of the first block stop preceding those of all others. */
static uint32_t end_of_lead(const EventBlock *block, const Head *heap, size_t count)
{
    if (count == 1)
        return (uint32_t)block->count;
    const Head *rival = &heap[count > 2 && precedes(&heap[2], &heap[1]) ? 2 : 1];
    Head head = heap[0];
    while (++head.next < block->count) {
        head.ts = block->at[head.next].ts;
        if (!precedes(&head, rival))
            break;
    }
    return head.next;
}

void event_queue_drain(EventQueue *queue, unsigned jobs, EventConsumer *consume, void *context)
{
    size_t count = queue->blocks.count;
    workers_run(jobs, count, sort_block, queue);

    Head *heap = ALLOC(Head, count);
    for (uint32_t i = 0; i < count; i++)
        heap[i] = (Head){ .ts = queue->blocks.at[i].at[0].ts, .block = i };
    for (size_t i = count / 2; i-- > 0;)
        sift_down(heap, count, i);

    while (count) {
        EventBlock *block = &queue->blocks.at[heap->block];
        const uint32_t end = end_of_lead(block, heap, count);
        if (!consume(context, block->at + heap->next, end - heap->next))
            break;
        if (end < block->count) {
            heap->next = end;
            heap->ts = block->at[end].ts;
        } else {
            column_free(block);
            *heap = heap[--count];
        }
        sift_down(heap, count, 0);
    }
    free(heap);
    event_queue_free(queue);
}
