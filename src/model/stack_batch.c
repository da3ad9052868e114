/* A radix sort of call chains, from the root down, that grows a tree as it goes. One core sorts the
 * trunk. The limbs grow on all cores, and are grafted in an order that does not depend on them. */
#include "model/stack_batch.h"

#include "base/alloc.h"
#include "base/huge_column.h"
#include "base/portions.h"
#include "base/sort.h"
#include "base/workers.h"
#include "model/builder_samples.h"
#include "model/builder_state.h"

enum { FULL_SIZE = 1 << 26, FEWEST_LIMBS = 4, FEW_CHAINS = 4096, TICKETS_A_TASK = 1 << 16 };
enum { LOOK_AHEAD = 32, NEARLY_DONE = 16 /* chains in a group */ };

/* Those of one chain, in Chains.requests. */
typedef struct {
    uint32_t first, end;
} Requests;

typedef struct {
    uint32_t start;  /* in `frames` */
    LocationId next; /* its frame at the depth of its group */
    Requests requests;
} Chain;

/* What all sorters read. Each has its own parts of the columns. */
typedef struct {
    const uint32_t *frames;
    COLUMN(Chain) order;
    IdColumn requests; /* grouped by chain: a leaf at first, then its node, and then its stack */
} Chains;

/* Chains that begin with the frames of one node: a part of Chains.order. */
typedef struct {
    uint32_t first, count;
    uint32_t depth;
    uint32_t node;
} Group;

typedef struct {
    uint32_t parent;
    uint32_t value; /* its location, and once it is grafted its stack */
} Node;

/* The latest node that ends in some location. All children of a node are made before those of any
 * other, so this tells whether a child exists. */
typedef struct {
    uint32_t parent; /* plus one */
    uint32_t node;
    uint32_t group; /* in Sorter.pending */
} Child;

typedef struct {
    Chains *chains;
    COLUMN(Node) nodes;
    COLUMN(Requests) answered;
    COLUMN(Group) pending;
    COLUMN(Chain) moved;
    Child *children;
    char apart[64]; /* from the next core's sorter */
} Sorter;

/* The trunk is one too. */
typedef struct {
    Group group;                     /* whose node is the trunk's */
    Sorter *sorter;                  /* that grew it */
    size_t root, end;                /* of its nodes there */
    size_t first_answer, answer_end; /* likewise */
    StackId first_stack;
} Limb;

typedef struct {
    StackBatch *batch;
    Builder *builder;
    Chains chains;
    Sorter *sorters; /* by worker; the first also has the trunk */
    Limb trunk;
    COLUMN(Limb) limbs;
    IdColumn by_size; /* the largest limb first */
} Tree;

void stack_batch_expect(StackBatch *batch, uint64_t tickets)
{
    const size_t count = (size_t)MIN(tickets, FULL_SIZE);
    column_expect(&batch->chains, count);
    column_expect(&batch->leaves, count);
    column_expect(&batch->frames, MIN(count, PAGES_UNIT));
}

uint32_t stack_batch_chain(StackBatch *batch, const LocationId *leaf_first, size_t count)
{
    const uint32_t number = (uint32_t)batch->starts.count;
    column_push(&batch->starts, builder_next_id(batch->frames.count, "frames"));
    column_reserve(&batch->frames, batch->frames.count + count + 1);
    uint32_t *next = batch->frames.at + batch->frames.count;
    batch->frames.count += count + 1;
    while (count)
        *next++ = leaf_first[--count];
    *next = NO_ID;
    return number;
}

uint32_t stack_batch_add(StackBatch *batch, const uint32_t *chains, const LocationId *leaves,
                         size_t count)
{
    const uint32_t first = (uint32_t)batch->chains.count;
    column_append(&batch->chains, chains, count);
    column_append(&batch->leaves, leaves, count);
    return first;
}

bool stack_batch_is_full(const StackBatch *batch)
{
    return batch->frames.count + batch->chains.count >= FULL_SIZE;
}

/* Leaves in `batch->chains` where each ticket's request is. */
static void group_requests(Chains *chains, StackBatch *batch)
{
    const size_t count = batch->chains.count, chain_count = batch->starts.count;
    uint32_t *places = batch->chains.at, *next = ALLOC(uint32_t, chain_count);
    for (size_t i = 0; i < count; i++)
        next[places[i]]++;
    column_expect(&chains->order, chain_count);
    for (uint32_t chain = 0, first = 0; chain < chain_count; chain++) {
        const Requests own = { first, first + next[chain] };
        column_push(&chains->order, (Chain){ batch->starts.at[chain], .requests = own });
        next[chain] = own.first;
        first = own.end;
    }
    column_expect(&chains->requests, count);
    for (size_t i = 0; i < count; i++) {
        places[i] = next[places[i]]++;
        chains->requests.at[places[i]] = batch->leaves.at[i];
    }
    free(next);
    column_free(&batch->leaves);
}

static inline uint32_t add_node(Sorter *sorter, uint32_t parent, LocationId location)
{
    column_push(&sorter->nodes, (Node){ parent, location });
    return (uint32_t)sorter->nodes.count - 1;
}

static inline Child *child_of(Sorter *sorter, uint32_t parent, LocationId location)
{
    Child *child = &sorter->children[location];
    if (child->parent != parent + 1)
        *child = (Child){ parent + 1, add_node(sorter, parent, location), NO_ID };
    return child;
}

/* Those of a chain that leads to `node`. */
static void answer_requests(Sorter *sorter, Requests own, uint32_t node)
{
    uint32_t *requests = sorter->chains->requests.at;
    for (uint32_t i = own.first; i < own.end; i++)
        requests[i] = requests[i] == NO_ID ? node : child_of(sorter, node, requests[i])->node;
    column_push(&sorter->answered, own);
}

static void follow_chain(Sorter *sorter, Group group)
{
    const Chains *chains = sorter->chains;
    const uint32_t *next = chains->frames + chains->order.at[group.first].start + group.depth;
    for (; *next != NO_ID; next++)
        group.node = add_node(sorter, group.node, *next);
    answer_requests(sorter, chains->order.at[group.first].requests, group.node);
}

/* Moves a group of two on to where they part, or one ends. */
static void follow_pair(Sorter *sorter, Group *group)
{
    const Chain *pair = sorter->chains->order.at + group->first;
    const uint32_t *one = sorter->chains->frames + pair[0].start,
                   *other = sorter->chains->frames + pair[1].start;
    for (; one[group->depth] == other[group->depth] && one[group->depth] != NO_ID; group->depth++)
        group->node = add_node(sorter, group->node, one[group->depth]);
}

typedef struct {
    const Chains *chains;
    Group group;
} Reading;

static inline void read_next_frames(void *context, Portion portion)
{
    const Reading *reading = context;
    Chain *chains = reading->chains->order.at + reading->group.first;
    const uint32_t *level = reading->chains->frames + reading->group.depth;
    const uint32_t *requests =
        reading->group.count <= NEARLY_DONE ? reading->chains->requests.at : NULL;
    for (size_t i = portion.first; i < portion.end; i++) {
        if (i + LOOK_AHEAD < portion.end)
            __builtin_prefetch(level + chains[i + LOOK_AHEAD].start);
        chains[i].next = level[chains[i].start];
        if (requests)
            __builtin_prefetch(requests + chains[i].requests.first);
    }
}

/* Most chains take the usual way at a fork, which the first is likely to show. Leaves those that go
 * with it at the front of the group, and the others in `moved`. Returns how many stay. */
static uint32_t part_ways(Sorter *sorter, Group group)
{
    Chain *chains = sorter->chains->order.at + group.first, *moved = sorter->moved.at;
    const uint64_t usual = chains[0].next == NO_ID ? UINT64_MAX : chains[0].next;
    uint32_t staying = 0;
    for (uint32_t i = 0; i < group.count; i++) {
        const Chain chain = chains[i];
        chains[staying] = chain;
        moved[i - staying] = chain;
        staying += chain.next == usual;
    }
    return staying;
}

static inline Group *group_of(Sorter *sorter, Group parent, LocationId location)
{
    Child *child = child_of(sorter, parent.node, location);
    if (child->group == NO_ID) {
        child->group = (uint32_t)sorter->pending.count;
        column_push(&sorter->pending, (Group){ .depth = parent.depth + 1, .node = child->node });
    }
    return &sorter->pending.at[child->group];
}

/* Makes a pending group for each child that chains go on to. Their `next` must be read. */
static void split_group(Sorter *sorter, Group group)
{
    column_expect(&sorter->moved, group.count);
    Chain *order = sorter->chains->order.at, *moved = sorter->moved.at;
    const size_t first_child = sorter->pending.count;
    const uint32_t staying = part_ways(sorter, group);
    if (staying)
        group_of(sorter, group, order[group.first].next)->count = staying;

    size_t kept = 0;
    for (size_t i = 0; i < group.count - staying; i++) {
        const LocationId next = moved[i].next;
        if (next == NO_ID) {
            answer_requests(sorter, moved[i].requests, group.node);
            continue;
        }
        group_of(sorter, group, next)->count++;
        moved[kept++] = moved[i];
    }

    for (size_t i = first_child; i < sorter->pending.count; i++)
        sorter->pending.at[i].first = group.first += sorter->pending.at[i].count;
    if (staying)
        sorter->pending.at[first_child].first -= staying;
    while (kept--)
        order[--group_of(sorter, group, moved[kept].next)->first] = moved[kept];
}

static Sorter *sorter_of(Tree *tree, unsigned worker)
{
    Sorter *sorter = &tree->sorters[worker];
    if (!sorter->chains)
        *sorter = (Sorter){ &tree->chains,
                            .children = ALLOC(Child, tree->builder->trace->locations.count) };
    return sorter;
}

static void grow_trunk(Tree *tree, unsigned jobs)
{
    Sorter *sorter = sorter_of(tree, 0);
    const uint32_t count = (uint32_t)tree->chains.order.count;
    column_push(&sorter->pending,
                (Group){ .count = count, .node = add_node(sorter, NO_ID, EMPTY_STACK) });
    while (sorter->pending.count) {
        const Group group = sorter->pending.at[--sorter->pending.count];
        if (group.count > MAX(count / FEWEST_LIMBS, FEW_CHAINS)) {
            portions_run(portions_of(group.count, 0, jobs), read_next_frames,
                         &(Reading){ &tree->chains, group });
            split_group(sorter, group);
        } else {
            column_push(&tree->limbs, (Limb){ .group = group });
        }
    }
    tree->trunk = (Limb){ .sorter = sorter,
                          .end = sorter->nodes.count,
                          .answer_end = sorter->answered.count };
    for (uint32_t i = 0; i < tree->limbs.count; i++)
        column_push(&tree->by_size, i);
    SORT_BY(&tree->by_size, i, -(int64_t)tree->limbs.at[i].group.count, 1);
}

static void grow_limb(void *context, size_t index, unsigned worker)
{
    Tree *tree = context;
    Limb *limb = &tree->limbs.at[tree->by_size.at[index]];
    Sorter *sorter = limb->sorter = sorter_of(tree, worker);
    Group group = limb->group;
    column_expect(&sorter->nodes, 2 * (size_t)group.count);
    limb->first_answer = sorter->answered.count;
    limb->root = group.node = add_node(sorter, NO_ID, NO_ID);
    for (column_push(&sorter->pending, group); sorter->pending.count;) {
        group = sorter->pending.at[--sorter->pending.count];
        if (group.count == 2)
            follow_pair(sorter, &group);
        if (group.count == 1) {
            follow_chain(sorter, group);
        } else {
            read_next_frames(&(Reading){ &tree->chains, group }, (Portion){ .end = group.count });
            split_group(sorter, group);
        }
    }
    limb->end = sorter->nodes.count;
    limb->answer_end = sorter->answered.count;
}

/* ---- Grafting: a limb's nodes get stacks, and its requests those of their nodes ---- */

static Node *rooted_nodes(const Tree *tree, const Limb *limb)
{
    Node *nodes = limb->sorter->nodes.at;
    nodes[limb->root].value = tree->trunk.sorter->nodes.at[limb->group.node].value;
    return nodes;
}

static void settle_requests(const Tree *tree, const Limb *limb)
{
    const Node *nodes = limb->sorter->nodes.at;
    uint32_t *requests = tree->chains.requests.at;
    for (size_t answer = limb->first_answer; answer < limb->answer_end; answer++) {
        const Requests own = limb->sorter->answered.at[answer];
        for (uint32_t i = own.first; i < own.end; i++)
            requests[i] = nodes[requests[i]].value;
    }
}

static void graft_among_others(const Tree *tree, const Limb *limb)
{
    Node *nodes = rooted_nodes(tree, limb);
    for (Node *node = nodes + limb->root + 1; node < nodes + limb->end; node++)
        node->value = builder_stack(tree->builder, nodes[node->parent].value, node->value);
    settle_requests(tree, limb);
}

static void graft_in_place(const Tree *tree, const Limb *limb)
{
    Node *nodes = rooted_nodes(tree, limb);
    StackId stack = limb->first_stack;
    for (Node *node = nodes + limb->root + 1; node < nodes + limb->end; node++) {
        stacks_set(&tree->builder->trace->stacks, stack, nodes[node->parent].value, node->value);
        node->value = stack++;
    }
    settle_requests(tree, limb);
}

static void graft_limb(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const Tree *tree = context;
    graft_in_place(tree, &tree->limbs.at[tree->by_size.at[index]]);
}

/* In a trace that had no stacks, none can be made twice, so each limb has its place beforehand. */
static void graft_first_stacks(Tree *tree, unsigned jobs)
{
    size_t count = tree->trunk.end;
    for (Limb *limb = tree->limbs.at; limb < tree->limbs.at + tree->limbs.count; limb++) {
        limb->first_stack = (StackId)count;
        count += limb->end - limb->root - 1;
    }
    tree->trunk.first_stack = builder_add_stacks(tree->builder, count - 1);
    graft_in_place(tree, &tree->trunk);
    workers_run(jobs, tree->limbs.count, graft_limb, tree);
}

static void redeem_tickets(void *context, size_t task, unsigned worker)
{
    (void)worker;
    const Tree *tree = context;
    IdColumn *tickets = &tree->batch->chains;
    const size_t end = MIN((task + 1) * TICKETS_A_TASK, tickets->count);
    for (size_t i = task * TICKETS_A_TASK; i < end; i++)
        tickets->at[i] = tree->chains.requests.at[tickets->at[i]];
}

static void make_stacks(Tree *tree, unsigned jobs)
{
    group_requests(&tree->chains, tree->batch);
    grow_trunk(tree, jobs);
    workers_run(jobs, tree->limbs.count, grow_limb, tree);
    column_free(&tree->batch->frames);
    if (tree->builder->trace->stacks.parent.count == 1) {
        graft_first_stacks(tree, jobs);
    } else {
        graft_among_others(tree, &tree->trunk);
        for (size_t i = 0; i < tree->limbs.count; i++)
            graft_among_others(tree, &tree->limbs.at[i]);
    }
    workers_run(jobs, (tree->batch->chains.count + TICKETS_A_TASK - 1) / TICKETS_A_TASK,
                redeem_tickets, tree);
}

static void sorter_free(Sorter *sorter)
{
    free(sorter->children);
    column_free(&sorter->nodes);
    column_free(&sorter->answered);
    column_free(&sorter->pending);
    column_free(&sorter->moved);
}

IdColumn stack_batch_finish(StackBatch *batch, Builder *builder, unsigned jobs)
{
    Tree tree = {
        .batch = batch,
        .builder = builder,
        .chains = { .frames = batch->frames.at },
        .sorters = ALLOC(Sorter, jobs),
    };
    if (batch->starts.count)
        make_stacks(&tree, jobs);
    for (unsigned worker = 0; worker < jobs; worker++)
        sorter_free(&tree.sorters[worker]);
    free(tree.sorters);
    column_free(&tree.limbs);
    column_free(&tree.by_size);
    column_free(&tree.chains.order);
    column_free(&tree.chains.requests);
    column_free(&batch->starts);
    column_free(&batch->frames);
    column_free(&batch->leaves);
    const IdColumn results = batch->chains;
    *batch = (StackBatch){ 0 };
    return results;
}
