#include "analysis/calls/blame.h"

#include "analysis/calls/comparison.h"
#include "analysis/calls/origin.h"
#include "analysis/selection/slice_choice.h"
#include "analysis/timeline/series.h"
#include "base/alloc.h"
#include "base/portions.h"
#include "formats/common/libraries.h"

/* What a function is, as bits. What it calls is idle with it, up to the user's next frame. */
enum {
    JUDGED = 1 << 0,
    OWN = 1 << 1,
    IDLE = 1 << 2,
    WAITS = 1 << 3,
    RESTS = 1 << 4,
    UNNAMED = 1 << 5
};

/* What a metric counts while a thread waits. */
typedef enum { CLOCK_NONE, CLOCK_CPU, CLOCK_WALL } Clock;

/* A CPU time that stands beside the recorded metric was shared out among its samples, also among
 * those that found their thread asleep. */
static Clock clock_of(const CallTree *tree)
{
    const Trace *trace = tree->profile->trace;
    const MetricId id = tree->measures[0].metric;
    const Metric *metric = &trace->metrics.at[id];
    const bool is_clock =
        metric->role == MEASURES_THREAD_TIME || metric->role == MEASURES_WALL_TIME;
    if (metric->unit == UNIT_BYTES || (metric->flags & METRIC_TRACED && !is_clock))
        return CLOCK_NONE;
    switch (metric->role) {
    case MEASURES_CPU_TIME: return id == trace->facts.default_metric ? CLOCK_CPU : CLOCK_WALL;
    case MEASURES_UNKNOWN:
    case MEASURES_THREAD_TIME:
    case MEASURES_WALL_TIME: return CLOCK_WALL;
    case MEASURES_OFF_CPU_TIME:
    case MEASURES_SYNC_TIME: return CLOCK_NONE;
    default: return CLOCK_CPU;
    }
}

static bool is_own(const FunctionInfo *info)
{
    return origin_of(info->profile, info->id) == ORIGIN_OWN;
}

static LocationId location_of(const FunctionInfo *info)
{
    return symbols_function(info->profile->symbols, info->id)->location;
}

static SliceRole role_of(const FunctionInfo *info)
{
    const Trace *trace = info->profile->trace;
    const Location *location = &trace->locations.at[location_of(info)];
    return origin_is_slice(info->profile, info->id)
               ? trace_role(trace, location->category, location->name)
               : trace_location_role(trace, location_of(info));
}

static bool weighs_heap(const CallTree *tree)
{
    const Metric *metric = &tree->profile->trace->metrics.at[tree->measures[0].metric];
    return metric->unit == UNIT_BYTES || metric->role == MEASURES_ALLOCATED_OBJECTS ||
           metric->role == MEASURES_LEAKED_OBJECTS;
}

static uint8_t judge(const CallTree *tree, FunctionId function, Clock clock)
{
    const FunctionInfo info = call_tree_function(tree, function);
    const uint8_t bits = JUDGED | (is_own(&info) ? OWN : 0) | (info.unknown ? UNNAMED : 0);
    const SliceRole role = role_of(&info);
    if (clock == CLOCK_NONE)
        return weighs_heap(tree) && name_is_allocator(info.name) ? JUDGED : bits;
    if (role == SLICE_IDLE || role == SLICE_REMOTE_CALL || role == SLICE_COLLECTIVE)
        return JUDGED | IDLE;
    if (origin_is_slice(info.profile, info.id))
        return slice_name_is_waiting(info.name) ? JUDGED | IDLE : bits;
    if (!(bits & OWN) && name_is_waiting(info.name))
        return clock == CLOCK_WALL ? JUDGED | IDLE : bits | WAITS;
    return bits | (clock == CLOCK_WALL && name_is_resting(info.name) ? RESTS : 0);
}

/* Code without a name tells less than a named caller elsewhere. */
static bool yields_to(const CallTree *tree, FunctionId unnamed, NodeId owner)
{
    const FunctionInfo caller = call_tree_function(tree, tree->nodes->function.at[owner]);
    return owner != ROOT_NODE && !caller.unknown &&
           !text_equal(caller.object, call_tree_function(tree, unnamed).object);
}

/* A node above the one at hand. */
typedef struct {
    NodeId end, owner;
    bool is_idle;
} Ancestor;

/* The work on one portion of the nodes. */
typedef struct {
    const CallTree *tree;
    Clock clock;
    _Atomic uint8_t *kinds; /* by function; shared by all */
    COLUMN(Ancestor) path;
} Descent;

/* Returns who is charged for the node, or ROOT_NODE. Its ancestors must have been entered. */
static inline NodeId enter(Descent *descent, NodeId node)
{
    const CallTree *tree = descent->tree;
    while (column_last(&descent->path)->end <= node)
        descent->path.count--;
    const Ancestor parent = *column_last(&descent->path);
    column_push(&descent->path, (Ancestor){ .end = tree->nodes->end.at[node] });
    if (!call_tree_has_weight(tree, node))
        return ROOT_NODE;

    const FunctionId function = tree->nodes->function.at[node];
    uint8_t kind = atomic_load_explicit(&descent->kinds[function], memory_order_relaxed);
    if (!kind)
        descent->kinds[function] = kind = judge(tree, function, descent->clock);
    const bool owns = kind & OWN && !(kind & UNNAMED && yields_to(tree, function, parent.owner));
    const NodeId owner = owns ? node : parent.owner;
    /* CPU time in a call that waits is real, unless it is that of the kernel's idle loop. */
    const bool is_idle = kind & IDLE || (kind & WAITS && !owner) || (parent.is_idle && !owns);
    column_last(&descent->path)->owner = owner;
    column_last(&descent->path)->is_idle = is_idle;
    return is_idle || kind & RESTS ? ROOT_NODE : owner ? owner : node;
}

static void descend_to(Descent *descent, NodeId node)
{
    const NodeId *parents = descent->tree->nodes->parent.at;
    IdColumn above = { 0 };
    while ((node = parents[node]) != ROOT_NODE)
        column_push(&above, node);
    column_push(&descent->path, (Ancestor){ .end = NO_ID });
    while (above.count)
        enter(descent, above.at[--above.count]);
    column_free(&above);
}

typedef struct {
    Descent start;
    NodeId *charged;
    Weights weights[MAX_JOBS]; /* by portion */
} Charging;

static void charge_portion(void *context, Portion portion)
{
    Charging *pass = context;
    Descent descent = pass->start;
    const CallTree *tree = descent.tree;
    Weights weights = { 0 };
    column_resize(&weights, tree->function_count * tree->measure_count);
    descend_to(&descent, (NodeId)portion.first);
    for (NodeId node = (NodeId)MAX(portion.first, 1); node < portion.end; node++) {
        const NodeId payer = enter(&descent, node);
        if (payer == ROOT_NODE)
            continue;
        pass->charged[node] = payer;
        for (size_t i = 0; i < tree->measure_count; i++)
            weight_add(&weights.at[tree->nodes->function.at[payer] * tree->measure_count + i],
                       tree->measures[i].self.at[node]);
    }
    pass->weights[portion.index] = weights;
    column_free(&descent.path);
}

Blame blame_new(const CallTree *tree)
{
    const size_t count = tree->function_count * tree->measure_count;
    Blame blame = { .tree = tree };
    column_resize(&blame.charged, tree->nodes->parent.count);
    Charging pass = { { tree, clock_of(tree), .kinds = alloc_zeroed(tree->function_count, 1) },
                      .charged = blame.charged.at };
    const Portions portions = portions_of(blame.charged.count, count, tree->profile->jobs);
    portions_run(portions, charge_portion, &pass);
    free(pass.start.kinds);

    blame.weights = pass.weights[0];
    for (size_t portion = 1; portion < portions.count; portion++) {
        for (size_t i = 0; i < count; i++)
            weight_add(&blame.weights.at[i], pass.weights[portion].at[i]);
        column_free(&pass.weights[portion]);
    }
    for (size_t i = 0; i < tree->measure_count; i++) {
        blame.sums[i] = tree->measures[i].self.at[ROOT_NODE];
        for (FunctionId function = 0; function < tree->function_count; function++)
            weight_add(&blame.sums[i], blame_weights(&blame, function)[i]);
    }
    return blame;
}

void blame_free(Blame *blame)
{
    column_free(&blame->charged);
    column_free(&blame->weights);
}

int64_t blame_amount(const Blame *blame, FunctionId function)
{
    const Weight *weights = blame_weights(blame, function);
    return blame_amount_of(blame->tree, weights[0], weights + 1);
}

typedef struct {
    const Blame *blame;
    FunctionId function;
    Weight (*totals)[MAX_MEASURES]; /* by portion */
} Totalling;

static void total_portion(void *context, Portion portion)
{
    const Totalling *pass = context;
    const CallTree *tree = pass->blame->tree;
    const CallNodes *nodes = tree->nodes;
    NodeId inside_until = ROOT_NODE;
    for (NodeId above = (NodeId)portion.first; above != ROOT_NODE; above = nodes->parent.at[above])
        inside_until =
            nodes->function.at[above] == pass->function ? nodes->end.at[above] : inside_until;
    for (size_t node = MAX(portion.first, 1); node < portion.end; node++) {
        if (nodes->function.at[node] == pass->function)
            inside_until = MAX(inside_until, nodes->end.at[node]);
        if (node >= inside_until || pass->blame->charged.at[node] == ROOT_NODE)
            continue;
        for (size_t i = 0; i < tree->measure_count; i++)
            weight_add(&pass->totals[portion.index][i], tree->measures[i].self.at[node]);
    }
}

void blame_add_totals(const Blame *blame, FunctionId function, Weight *totals)
{
    const Portions portions = portions_of(blame->charged.count, 0, blame->tree->profile->jobs);
    Totalling pass = { blame, function, alloc_zeroed(portions.count, sizeof *pass.totals) };
    portions_run(portions, total_portion, &pass);
    for (size_t portion = 0; portion < portions.count; portion++)
        for (size_t i = 0; i < blame->tree->measure_count; i++)
            weight_add(&totals[i], pass.totals[portion][i]);
    free(pass.totals);
}

static bool is_note(const FunctionInfo *info)
{
    const Trace *trace = info->profile->trace;
    return info->flags & LOCATION_MARK ||
           (text_starts(info->name, "(") && text_ends(info->name, ")") &&
            !trace->locations.at[location_of(info)].file) ||
           (origin_is_slice(info->profile, info->id) && slice_name_is_profilers(info->name));
}

void blame_acquit(Blame *blame, FunctionId function)
{
    Weight *weights = blame->weights.at + function * blame->tree->measure_count;
    for (size_t i = 0; i < blame->tree->measure_count; i++) {
        weight_add(&blame->sums[i], (Weight){ -weights[i].value, -weights[i].count });
        weights[i] = (Weight){ 0 };
    }
}

static void adjust_for_slice(Blame *blame, SliceId slice, int64_t amount)
{
    const CallTree *tree = blame->tree;
    const NodeId node =
        call_tree_stack_node(tree, tree->profile->trace->index.slice_stack.at[slice]);
    if (node == NO_ID || blame->charged.at[node] == ROOT_NODE)
        return;
    const FunctionId payer = tree->nodes->function.at[blame->charged.at[node]];
    weight_add(&blame->weights.at[payer * tree->measure_count], (Weight){ amount, 0 });
    weight_add(&blame->sums[0], (Weight){ amount, 0 });
}

static bool has_calls(const CallTree *tree)
{
    const Trace *trace = tree->profile->trace;
    for (TrackId id = 0; id < trace->tracks.count; id++) {
        const Track *track = &trace->tracks.at[id];
        if (track->kind == TRACK_CALLS && track->count &&
            track->metric == tree->measures[0].metric && scope_track(&tree->scope, id).count)
            return true;
    }
    return false;
}

/* A slice that never ended is the last of its lane, and its children are the last of theirs. */
static void acquit_lane(Blame *blame, Series lane, bool doubts_all)
{
    const Slices *slices = &lane.trace->slices;
    const SliceChoice choice = { .trace = lane.trace, .scope = blame->tree->scope };
    for (uint32_t position = lane.end; position-- > lane.first;) {
        const SliceId slice = series_row(&lane, position), parent = slices->parent.at[slice];
        const bool doubts_slice = doubts_all || slices->dur.at[slice] == UNFINISHED;
        const bool doubts_parent =
            parent != NO_ID && (doubts_all || slices->dur.at[parent] == UNFINISHED);
        if (!doubts_slice && !doubts_parent)
            break;
        if (doubts_slice)
            adjust_for_slice(blame, slice, -slice_choice_length(&choice, slice));
        if (doubts_parent)
            adjust_for_slice(blame, parent, slice_choice_length(&choice, slice));
    }
}

void blame_acquit_doubtful_slices(Blame *blame)
{
    const Trace *trace = blame->tree->profile->trace;
    const bool doubts_async = has_calls(blame->tree);
    for (TrackId id = 0; id < trace->tracks.count; id++) {
        const Track *track = &trace->tracks.at[id];
        if (track->metric != blame->tree->measures[0].metric)
            continue;
        for (uint32_t depth = 0; depth < track->depths; depth++)
            acquit_lane(blame, series_of_lane(trace, id, depth),
                        doubts_async && track->kind != TRACK_CALLS);
    }
}

SliceRole blame_role(const Blame *blame, FunctionId function)
{
    const FunctionInfo info = call_tree_function(blame->tree, function);
    return role_of(&info);
}

FunctionId blame_heaviest(const Blame *blame)
{
    enum { PREFERENCE = 4 };
    FunctionId best = NO_ID;
    int64_t most = 0;
    for (FunctionId function = 0; function < blame->tree->function_count; function++) {
        int64_t weight = blame_weights(blame, function)->value;
        if (weight <= most)
            continue;
        const FunctionInfo info = call_tree_function(blame->tree, function);
        if (!is_own(&info))
            weight = (weight - 1) / PREFERENCE + 1;
        if (weight > most && role_of(&info) == SLICE_WORK && !is_note(&info))
            best = function, most = weight;
    }
    return best;
}
