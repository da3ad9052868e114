/* A radix sort of call chains, from the root down, that makes the stacks as it goes. */
#include "model/stack_batch.h"

#include "base/alloc.h"
#include "model/builder_state.h"

enum { FULL_SIZE = 1 << 26, LOOK_AHEAD = 16 };

/* Chains that begin with the frames of one stack: a part of Sorter.order. */
typedef struct {
    uint32_t first, count;
    uint32_t depth;
    StackId stack;
} Group;

/* The latest stack that ends in some location. All children of a stack are made before those of any
 * other, so this tells whether a child exists. */
typedef struct {
    uint32_t parent; /* plus one */
    StackId stack;
    uint32_t group; /* in Sorter.pending */
} Child;

typedef struct {
    uint32_t ticket;
    LocationId leaf;
} Request;

typedef struct {
    Builder *builder;
    bool is_first; /* the trace had no stacks, so none can be made twice */
    const uint32_t *frames;
    IdColumn order; /* the starts of the chains */
    IdColumn moved, destinations;
    COLUMN(Group) pending;
    Child *children;
    COLUMN(Request) requests; /* grouped by chain */
    IdColumn request_ends;    /* by chain */
    IdColumn results;
} Sorter;

uint32_t stack_batch_chain(StackBatch *batch, const LocationId *leaf_first, size_t count)
{
    const uint32_t number = (uint32_t)batch->starts.count;
    column_push(&batch->starts, builder_next_id(batch->frames.count, "frames"));
    column_reserve(&batch->frames, batch->frames.count + count + 2);
    uint32_t *next = batch->frames.at + batch->frames.count;
    batch->frames.count += count + 2;
    while (count)
        *next++ = leaf_first[--count];
    next[0] = NO_ID;
    next[1] = number;
    return number;
}

bool stack_batch_is_full(const StackBatch *batch)
{
    return batch->frames.count + batch->chains.count >= FULL_SIZE;
}

static void group_requests(Sorter *sorter, const StackBatch *batch)
{
    column_resize(&sorter->request_ends, batch->starts.count);
    uint32_t *ends = sorter->request_ends.at;
    const size_t count = batch->chains.count;
    for (size_t i = 0; i < count; i++)
        ends[batch->chains.at[i]]++;
    for (uint32_t chain = 0, start = 0; chain < batch->starts.count; chain++) {
        const uint32_t size = ends[chain];
        ends[chain] = start;
        start += size;
    }
    column_reserve(&sorter->requests, count);
    for (uint32_t i = 0; i < count; i++)
        sorter->requests.at[ends[batch->chains.at[i]]++] = (Request){ i, batch->leaves.at[i] };
}

static inline Child *child_of(Sorter *sorter, StackId parent, LocationId location)
{
    Child *child = &sorter->children[location];
    if (child->parent != parent + 1) {
        const StackId stack = sorter->is_first
                                  ? builder_new_stack(sorter->builder, parent, location)
                                  : builder_stack(sorter->builder, parent, location);
        *child = (Child){ parent + 1, stack, NO_ID };
    }
    return child;
}

/* `end` is the NO_ID after a chain whose stack is `stack`. */
static void answer_requests(Sorter *sorter, const uint32_t *end, StackId stack)
{
    const uint32_t chain = end[1], *ends = sorter->request_ends.at;
    for (uint32_t i = chain ? ends[chain - 1] : 0; i < ends[chain]; i++) {
        const Request request = sorter->requests.at[i];
        sorter->results.at[request.ticket] =
            request.leaf == NO_ID ? stack : child_of(sorter, stack, request.leaf)->stack;
    }
}

static void follow_chain(Sorter *sorter, Group group)
{
    const uint32_t *next = sorter->frames + sorter->order.at[group.first] + group.depth;
    for (; *next != NO_ID; next++)
        group.stack = child_of(sorter, group.stack, *next)->stack;
    answer_requests(sorter, next, group.stack);
}

/* Makes a pending group for each child that chains go on to. Returns how many chains go on; their
 * starts are then in `moved`, and their groups in `destinations`. */
static size_t count_children(Sorter *sorter, Group group)
{
    const uint32_t *starts = sorter->order.at + group.first, *level = sorter->frames + group.depth;
    size_t kept = 0;
    for (size_t i = 0; i < group.count; i++) {
        if (i + LOOK_AHEAD < group.count)
            __builtin_prefetch(level + starts[i + LOOK_AHEAD]);
        const uint32_t *next = level + starts[i];
        if (*next == NO_ID) {
            answer_requests(sorter, next, group.stack);
            continue;
        }
        Child *child = child_of(sorter, group.stack, *next);
        if (child->group == NO_ID) {
            child->group = (uint32_t)sorter->pending.count;
            column_push(&sorter->pending,
                        (Group){ .depth = group.depth + 1, .stack = child->stack });
        }
        sorter->pending.at[child->group].count++;
        sorter->moved.at[kept] = starts[i];
        sorter->destinations.at[kept++] = child->group;
    }
    return kept;
}

static void split_group(Sorter *sorter, Group group)
{
    const size_t first_child = sorter->pending.count;
    const size_t kept = count_children(sorter, group);
    Group *groups = sorter->pending.at;
    for (size_t i = first_child; i < sorter->pending.count; i++)
        groups[i].first = group.first += groups[i].count;
    for (size_t i = kept; i-- > 0;)
        sorter->order.at[--groups[sorter->destinations.at[i]].first] = sorter->moved.at[i];
}

static void sort_chains(Sorter *sorter)
{
    column_reserve(&sorter->moved, sorter->order.count);
    column_reserve(&sorter->destinations, sorter->order.count);
    column_push(&sorter->pending, (Group){ .count = (uint32_t)sorter->order.count });
    while (sorter->pending.count) {
        const Group group = sorter->pending.at[--sorter->pending.count];
        if (group.count == 1)
            follow_chain(sorter, group);
        else
            split_group(sorter, group);
    }
}

IdColumn stack_batch_finish(StackBatch *batch, Builder *builder)
{
    Sorter sorter = {
        .builder = builder,
        .is_first = builder->trace->stacks.parent.count == 1,
        .frames = batch->frames.at,
        .order = batch->starts,
        .children = ALLOC(Child, builder->trace->locations.count),
        .results = batch->chains,
    };
    if (batch->starts.count) {
        group_requests(&sorter, batch);
        sort_chains(&sorter);
    }
    free(sorter.children);
    column_free(&sorter.moved);
    column_free(&sorter.destinations);
    column_free(&sorter.pending);
    column_free(&sorter.requests);
    column_free(&sorter.request_ends);
    column_free(&batch->frames);
    column_free(&batch->starts);
    column_free(&batch->leaves);
    *batch = (StackBatch){ 0 };
    return sorter.results;
}
