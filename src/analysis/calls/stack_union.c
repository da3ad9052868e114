/* One core makes the trunk: the nodes that have many stacks below them, and their children. Each of
 * those children is the root of a limb, which no stack leaves again. So the limbs are dealt out
 * among the cores, and grown and numbered side by side. */
#include "analysis/calls/stack_union.h"

#include "analysis/calls/node_builder.h"
#include "base/huge_column.h"
#include "base/portions.h"

enum { MOST_CROWNS = 32, LIMBS_A_CROWN = 8, IN_TRUNK = UINT8_MAX };

/* Where a stack leaves the trunk. */
typedef struct {
    StackId stack;
    NodeId root;
    uint32_t next_frame;
} Departure;

/* The limbs of one core, as a graft. */
typedef struct {
    COLUMN(Departure) departures;
    NodeBuilder builder;
    IdColumn places;
    char apart[64]; /* from the next core's */
} Crown;

typedef struct {
    uint32_t heavy_path; /* NO_ID for the root of a limb */
    uint8_t crown;
} TrunkNode;

typedef struct {
    const Stacks *stacks;
    const FrameTable *frames;
    size_t crown_count;
    Map heavy_paths; /* numbered from 1; by the one before, and a function */
    NodeBuilder trunk;
    COLUMN(TrunkNode) about; /* by its nodes */
    IdColumn places;         /* likewise */
    Crown crowns[MOST_CROWNS];
    ByteColumn crown_of; /* by stack */
    /* By stack: at first how many are below it, then its node in its builder, and at last in
     * `nodes`. */
    IdColumn stack_nodes;
    CallNodes *nodes;
} Union;

static inline NodeId follow(const FrameTable *frames, NodeBuilder *builder, NodeId node,
                            size_t frame, size_t end)
{
    for (; frame < end; frame++)
        node = node_builder_child(builder, node, frames->functions.at[frame],
                                  frames->inlined.at[frame]);
    return node;
}

static void find_heavy_paths(Union *self)
{
    const Stacks *stacks = self->stacks;
    const uint32_t *first = self->frames->first.at;
    uint32_t *below = self->stack_nodes.at;
    for (size_t stack = stacks->parent.count - 1; stack > EMPTY_STACK; stack--)
        below[stacks->parent.at[stack]] += below[stack] + 1;
    below[EMPTY_STACK] = ROOT_NODE;

    const size_t many = stacks->parent.count / (self->crown_count * LIMBS_A_CROWN);
    Map path_of = { 0 };
    map_put(&path_of, EMPTY_STACK, 0, 0);
    for (size_t stack = 1; stack < stacks->parent.count; stack++) {
        if (below[stack] <= many)
            continue;
        const LocationId location = stacks->location.at[stack];
        uint32_t path = map_get(&path_of, stacks->parent.at[stack], 0);
        for (size_t frame = first[location]; frame < first[location + 1]; frame++)
            path = map_intern(&self->heavy_paths, path, self->frames->functions.at[frame],
                              self->heavy_paths.used + 1);
        map_put(&path_of, stack, 0, path);
    }
    map_free(&path_of);
}

/* Takes a stack whose parent is in the trunk. `dealt` stacks have gone to limbs so far. */
static uint8_t climb_trunk(Union *self, StackId stack, uint64_t dealt)
{
    const FrameTable *frames = self->frames;
    const LocationId location = self->stacks->location.at[stack];
    NodeId node = self->stack_nodes.at[self->stacks->parent.at[stack]];
    for (uint32_t frame = frames->first.at[location]; frame < frames->first.at[location + 1];
         frame++) {
        const uint32_t path = self->about.at[node].heavy_path;
        node = follow(frames, &self->trunk, node, frame, frame + 1);
        if (node == self->about.count)
            column_push(
                &self->about,
                (TrunkNode){ map_get(&self->heavy_paths, path, frames->functions.at[frame]),
                             (uint8_t)(dealt * self->crown_count / self->stack_nodes.count) });
        const TrunkNode about = self->about.at[node];
        if (about.heavy_path == NO_ID) {
            column_push(&self->crowns[about.crown].departures,
                        (Departure){ stack, node, frame + 1 });
            return about.crown;
        }
    }
    self->stack_nodes.at[stack] = node;
    return IN_TRUNK;
}

static void grow_trunk(Union *self)
{
    const StackId *parents = self->stacks->parent.at;
    const size_t count = self->stack_nodes.count;
    column_resize(&self->crown_of, count);
    uint8_t *crown_of = self->crown_of.at;
    column_push(&self->about, (TrunkNode){ 0 });
    crown_of[EMPTY_STACK] = IN_TRUNK;
    for (size_t stack = 1, dealt = 0; stack < count; stack++) {
        crown_of[stack] = crown_of[parents[stack]];
        if (crown_of[stack] != IN_TRUNK)
            continue;
        crown_of[stack] = climb_trunk(self, (StackId)stack, dealt);
        dealt += crown_of[stack] == IN_TRUNK ? 0 : self->stack_nodes.at[stack] + 1;
    }
}

static void grow_crown(void *context, size_t index, unsigned worker)
{
    (void)worker;
    Union *self = context;
    Crown *crown = &self->crowns[index];
    const uint32_t *first = self->frames->first.at;
    NodeId *stack_nodes = self->stack_nodes.at;
    crown->builder = node_builder_new();
    column_expect(&crown->builder.nodes, self->stack_nodes.count / self->crown_count / 2);
    for (size_t stack = 1, departed = 0; stack < self->stack_nodes.count; stack++) {
        if (self->crown_of.at[stack] != index)
            continue;
        const LocationId location = self->stacks->location.at[stack];
        NodeId node = stack_nodes[self->stacks->parent.at[stack]];
        size_t frame = first[location];
        if (departed < crown->departures.count && crown->departures.at[departed].stack == stack) {
            const Departure departure = crown->departures.at[departed++];
            node = node_builder_child(&crown->builder, ROOT_NODE, departure.root, false);
            frame = departure.next_frame;
        }
        stack_nodes[stack] =
            follow(self->frames, &crown->builder, node, frame, first[location + 1]);
    }
    column_free(&crown->departures);
    node_builder_measure_graft(&crown->builder, &self->trunk);
}

static void place_crown(void *context, size_t index, unsigned worker)
{
    (void)worker;
    Union *self = context;
    Crown *crown = &self->crowns[index];
    crown->places = node_builder_place_graft(&crown->builder, &self->places, self->nodes);
}

static void renumber_stacks(void *context, Portion portion)
{
    const Union *self = context;
    for (size_t stack = portion.first; stack < portion.end; stack++) {
        const uint8_t crown = self->crown_of.at[stack];
        const IdColumn *places = crown == IN_TRUNK ? &self->places : &self->crowns[crown].places;
        self->stack_nodes.at[stack] = places->at[self->stack_nodes.at[stack]];
    }
}

static void unite_on_all_cores(Union *self, Portions portions)
{
    const unsigned jobs = (unsigned)self->crown_count;
    find_heavy_paths(self);
    grow_trunk(self);
    node_builder_close(&self->trunk);
    workers_run(jobs, jobs, grow_crown, self);
    self->places = node_builder_place_trunk(&self->trunk, self->nodes);
    workers_run(jobs, jobs, place_crown, self);
    portions_run(portions, renumber_stacks, self);

    for (size_t i = 0; i < self->crown_count; i++)
        column_free(&self->crowns[i].places);
    column_free(&self->places);
    column_free(&self->crown_of);
    column_free(&self->about);
    map_free(&self->heavy_paths);
}

static void unite_on_one_core(Union *self)
{
    const uint32_t *first = self->frames->first.at;
    NodeId *stack_nodes = self->stack_nodes.at;
    for (size_t stack = 1; stack < self->stack_nodes.count; stack++) {
        const LocationId location = self->stacks->location.at[stack];
        stack_nodes[stack] =
            follow(self->frames, &self->trunk, stack_nodes[self->stacks->parent.at[stack]],
                   first[location], first[location + 1]);
    }
    IdColumn places = node_builder_finish(&self->trunk, self->nodes);
    ids_translate(&self->stack_nodes, &places);
    column_free(&places);
}

IdColumn stacks_unite(const Stacks *stacks, const FrameTable *frames, unsigned jobs,
                      CallNodes *nodes)
{
    const Portions portions = portions_of(stacks->parent.count, 0, MIN(jobs, MOST_CROWNS));
    Union self = { stacks, frames, portions.count, .trunk = node_builder_new(), .nodes = nodes };
    column_resize(&self.stack_nodes, stacks->parent.count);
    if (portions.count > 1)
        unite_on_all_cores(&self, portions);
    else
        unite_on_one_core(&self);
    return self.stack_nodes;
}
