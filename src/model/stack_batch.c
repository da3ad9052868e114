/* A radix sort of call chains, from the root down, that grows a tree as it goes. One core sorts the
 * trunk. The limbs grow on all cores, and are grafted in an order that does not depend on them. */
#include "model/stack_batch.h"

#include "base/alloc.h"
#include "base/workers.h"
#include "model/builder_state.h"

enum { FULL_SIZE = 1 << 26, LOOK_AHEAD = 16, FEWEST_LIMBS = 4, FEW_CHAINS = 4096 };

typedef struct {
    uint32_t ticket;
    uint32_t value; /* a leaf in a request, and a node in its answer */
} Request;

/* What all sorters read. Each has its own parts of `order`. */
typedef struct {
    const uint32_t *frames;
    IdColumn order;           /* the starts of the chains */
    COLUMN(Request) requests; /* grouped by chain */
    IdColumn request_ends;    /* by chain */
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
    COLUMN(Request) answers;
    COLUMN(Group) pending;
    IdColumn moved, destinations;
    Child *children;
    char apart[64]; /* from the next core's sorter */
} Sorter;

typedef struct {
    Group group;      /* whose node is the trunk's */
    Sorter *sorter;   /* that grew it */
    size_t root, end; /* of its nodes there */
} Limb;

typedef struct {
    Chains chains;
    size_t location_count;
    Sorter *sorters; /* by worker; the first also has the trunk */
    COLUMN(Limb) limbs;
} Tree;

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

static void group_requests(Chains *chains, const StackBatch *batch)
{
    column_resize(&chains->request_ends, batch->starts.count);
    uint32_t *ends = chains->request_ends.at;
    const size_t count = batch->chains.count;
    for (size_t i = 0; i < count; i++)
        ends[batch->chains.at[i]]++;
    for (uint32_t chain = 0, start = 0; chain < batch->starts.count; chain++) {
        const uint32_t size = ends[chain];
        ends[chain] = start;
        start += size;
    }
    column_reserve(&chains->requests, count);
    for (uint32_t i = 0; i < count; i++)
        chains->requests.at[ends[batch->chains.at[i]]++] = (Request){ i, batch->leaves.at[i] };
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

/* `end` is the NO_ID after a chain that leads to `node`. */
static void answer_requests(Sorter *sorter, const uint32_t *end, uint32_t node)
{
    const uint32_t chain = end[1], *ends = sorter->chains->request_ends.at;
    for (uint32_t i = chain ? ends[chain - 1] : 0; i < ends[chain]; i++) {
        const Request request = sorter->chains->requests.at[i];
        const uint32_t leaf =
            request.value == NO_ID ? node : child_of(sorter, node, request.value)->node;
        column_push(&sorter->answers, (Request){ request.ticket, leaf });
    }
}

static void follow_chain(Sorter *sorter, Group group)
{
    const Chains *chains = sorter->chains;
    const uint32_t *next = chains->frames + chains->order.at[group.first] + group.depth;
    for (; *next != NO_ID; next++)
        group.node = add_node(sorter, group.node, *next);
    answer_requests(sorter, next, group.node);
}

/* Makes a pending group for each child that chains go on to. Returns how many chains go on; their
 * starts are then in `moved`, and their groups in `destinations`. */
static size_t count_children(Sorter *sorter, Group group)
{
    const uint32_t *starts = sorter->chains->order.at + group.first;
    const uint32_t *level = sorter->chains->frames + group.depth;
    size_t kept = 0;
    for (size_t i = 0; i < group.count; i++) {
        if (i + LOOK_AHEAD < group.count)
            __builtin_prefetch(level + starts[i + LOOK_AHEAD]);
        const uint32_t *next = level + starts[i];
        if (*next == NO_ID) {
            answer_requests(sorter, next, group.node);
            continue;
        }
        Child *child = child_of(sorter, group.node, *next);
        if (child->group == NO_ID) {
            child->group = (uint32_t)sorter->pending.count;
            column_push(&sorter->pending, (Group){ .depth = group.depth + 1, .node = child->node });
        }
        sorter->pending.at[child->group].count++;
        sorter->moved.at[kept] = starts[i];
        sorter->destinations.at[kept++] = child->group;
    }
    return kept;
}

static void split_group(Sorter *sorter, Group group)
{
    column_reserve(&sorter->moved, group.count);
    column_reserve(&sorter->destinations, group.count);
    const size_t first_child = sorter->pending.count;
    const size_t kept = count_children(sorter, group);
    Group *groups = sorter->pending.at;
    for (size_t i = first_child; i < sorter->pending.count; i++)
        groups[i].first = group.first += groups[i].count;
    uint32_t *order = sorter->chains->order.at;
    for (size_t i = kept; i-- > 0;)
        order[--groups[sorter->destinations.at[i]].first] = sorter->moved.at[i];
}

static Sorter *sorter_of(Tree *tree, unsigned worker)
{
    Sorter *sorter = &tree->sorters[worker];
    if (!sorter->chains)
        *sorter = (Sorter){ &tree->chains, .children = ALLOC(Child, tree->location_count) };
    return sorter;
}

static void grow_trunk(Tree *tree)
{
    Sorter *sorter = sorter_of(tree, 0);
    const uint32_t count = (uint32_t)tree->chains.order.count;
    column_push(&sorter->pending,
                (Group){ .count = count, .node = add_node(sorter, NO_ID, EMPTY_STACK) });
    while (sorter->pending.count) {
        const Group group = sorter->pending.at[--sorter->pending.count];
        if (group.count > MAX(count / FEWEST_LIMBS, FEW_CHAINS))
            split_group(sorter, group);
        else
            column_push(&tree->limbs, (Limb){ .group = group });
    }
}

static void grow_limb(void *context, size_t index, unsigned worker)
{
    Tree *tree = context;
    Limb *limb = &tree->limbs.at[index];
    Sorter *sorter = limb->sorter = sorter_of(tree, worker);
    Group group = limb->group;
    limb->root = group.node = add_node(sorter, NO_ID, NO_ID);
    for (column_push(&sorter->pending, group); sorter->pending.count;) {
        group = sorter->pending.at[--sorter->pending.count];
        if (group.count == 1)
            follow_chain(sorter, group);
        else
            split_group(sorter, group);
    }
    limb->end = sorter->nodes.count;
}

/* Gives stacks to the nodes after `root`, which has one. In a trace that had no stacks, none can be
 * made twice. */
static void graft(Builder *builder, Node *nodes, size_t root, size_t end, bool is_first)
{
    for (Node *node = nodes + root + 1; node < nodes + end; node++) {
        const StackId parent = nodes[node->parent].value;
        node->value = is_first ? builder_new_stack(builder, parent, node->value)
                               : builder_stack(builder, parent, node->value);
    }
}

static void make_stacks(Tree *tree, Builder *builder, unsigned jobs)
{
    const bool is_first = builder->trace->stacks.parent.count == 1;
    const Sorter *trunk = &tree->sorters[0];
    grow_trunk(tree);
    graft(builder, trunk->nodes.at, 0, trunk->nodes.count, is_first);
    workers_run(jobs, tree->limbs.count, grow_limb, tree);
    for (size_t i = 0; i < tree->limbs.count; i++) {
        const Limb *limb = &tree->limbs.at[i];
        Node *nodes = limb->sorter->nodes.at;
        nodes[limb->root].value = trunk->nodes.at[limb->group.node].value;
        graft(builder, nodes, limb->root, limb->end, is_first);
    }
}

static void finish_sorter(Sorter *sorter, IdColumn *results)
{
    for (size_t i = 0; i < sorter->answers.count; i++) {
        const Request answer = sorter->answers.at[i];
        results->at[answer.ticket] = sorter->nodes.at[answer.value].value;
    }
    free(sorter->children);
    column_free(&sorter->nodes);
    column_free(&sorter->answers);
    column_free(&sorter->pending);
    column_free(&sorter->moved);
    column_free(&sorter->destinations);
}

IdColumn stack_batch_finish(StackBatch *batch, Builder *builder, unsigned jobs)
{
    Tree tree = {
        .chains = { .frames = batch->frames.at, .order = batch->starts },
        .location_count = builder->trace->locations.count,
        .sorters = ALLOC(Sorter, jobs),
    };
    if (batch->starts.count) {
        group_requests(&tree.chains, batch);
        make_stacks(&tree, builder, jobs);
    }
    IdColumn results = batch->chains;
    for (unsigned worker = 0; worker < jobs; worker++)
        finish_sorter(&tree.sorters[worker], &results);
    free(tree.sorters);
    column_free(&tree.limbs);
    column_free(&tree.chains.requests);
    column_free(&tree.chains.request_ends);
    column_free(&batch->frames);
    column_free(&batch->starts);
    column_free(&batch->leaves);
    *batch = (StackBatch){ 0 };
    return results;
}
