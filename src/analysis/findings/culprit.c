#include "analysis/findings/culprit.h"

#include "analysis/calls/origin.h"
#include "base/alloc.h"

void suspects_add(Suspects *suspects, StackId stack, double weight)
{
    uint32_t position = map_get(&suspects->positions, stack, 0);
    if (position == NO_ID) {
        position = (uint32_t)suspects->list.count;
        map_put(&suspects->positions, stack, 0, position);
        column_push(&suspects->list, (Suspect){ .stack = stack });
    }
    suspects->list.at[position].weight += weight;
}

int64_t suspects_add_samples(Suspects *suspects, const Running *running, ThreadId thread,
                             Interval time, double scale)
{
    const Rows rows = running_rows_during(running, thread, time);
    int64_t count = 0;
    for (uint32_t row = rows.first; row < rows.end; row++) {
        if (running_role(running, row) == SLICE_IDLE || !running_has(running, thread, row))
            continue;
        suspects_add(suspects, running->trace->samples.stack.at[row],
                     (double)running_time(running, row) * scale);
        count++;
    }
    return count;
}

void suspects_add_slices(Suspects *suspects, const Trace *trace, SliceId outer, double scale)
{
    const Slices *slices = &trace->slices;
    const TrackId track = slices->track.at[outer];
    const int64_t end = trace_slice_end(trace, outer);
    for (uint32_t depth = slices->depth.at[outer] + 1u;; depth++) {
        const Series lane = series_of_lane(trace, track, depth);
        const uint32_t first = series_seek(&lane, slices->ts.at[outer]);
        const uint32_t last = series_seek(&lane, end);
        if (first == last)
            return;
        for (uint32_t position = first; position < last; position++) {
            const SliceId slice = series_row(&lane, position);
            const StackId stack = trace->index.slice_stack.at[slice];
            const double time = (double)(trace_slice_end(trace, slice) - slices->ts.at[slice]);
            suspects_add(suspects, trace->stacks.parent.at[stack], -time * scale);
            if (trace_slice_role(trace, slice) != SLICE_IDLE)
                suspects_add(suspects, stack, time * scale);
        }
    }
}

typedef struct {
    FunctionId function;
    uint32_t latest; /* the suspect that added last, so that recursion counts once */
    uint32_t depth;  /* the least at which it was seen */
    double weight;
} Charge;

typedef struct {
    COLUMN(Charge) list;
    Map positions;
} Charges;

static void charge(Charges *charges, Charge more)
{
    const uint32_t position = map_get(&charges->positions, more.function, 0);
    if (position == NO_ID) {
        map_put(&charges->positions, more.function, 0, (uint32_t)charges->list.count);
        column_push(&charges->list, more);
        return;
    }
    Charge *known = &charges->list.at[position];
    known->weight += known->latest == more.latest ? 0 : more.weight;
    known->latest = more.latest;
    known->depth = MIN(known->depth, more.depth);
}

static Charges charge_functions(const Suspects *suspects, const CallTree *tree, uint32_t skipped)
{
    Charges charges = { 0 };
    for (uint32_t i = 0; i < suspects->list.count; i++) {
        const CallNodes *nodes = tree->nodes;
        const Suspect suspect = suspects->list.at[i];
        const NodeId leaf = call_tree_stack_node(tree, suspect.stack);
        uint32_t depth = 0;
        for (NodeId node = leaf; node != NO_ID && node != ROOT_NODE; node = nodes->parent.at[node])
            depth++;
        for (NodeId node = leaf; depth > skipped; node = nodes->parent.at[node], depth--)
            charge(&charges, (Charge){ nodes->function.at[node], i, depth, suspect.weight });
    }
    return charges;
}

static int rank_of(Culprit culprit)
{
    return 2 * culprit.is_script + culprit.is_own;
}

static Culprit best_of(const Charges *charges, const CallTree *tree, double least)
{
    Culprit best = { .function = NO_ID };
    uint32_t best_depth = 0;
    for (size_t i = 0; i < charges->list.count; i++) {
        const Charge *one = &charges->list.at[i];
        if (one->weight < least || one->weight <= 0)
            continue;
        const FunctionInfo info = call_tree_function(tree, one->function);
        if (info.unknown || info.flags & LOCATION_MARK)
            continue;
        const Culprit culprit = { one->function, one->weight,
                                  origin_of(tree->profile, one->function) == ORIGIN_OWN,
                                  info.language != LANGUAGE_UNKNOWN };
        if (rank_of(culprit) > rank_of(best) ||
            (rank_of(culprit) == rank_of(best) && one->depth > best_depth)) {
            best = culprit;
            best_depth = one->depth;
        }
    }
    return best;
}

Culprit suspects_convict(const Suspects *suspects, const CallTree *tree, double least,
                         uint32_t skipped)
{
    Charges charges = charge_functions(suspects, tree, skipped);
    const Culprit best = best_of(&charges, tree, least);
    column_free(&charges.list);
    map_free(&charges.positions);
    return best;
}

void suspects_free(Suspects *suspects)
{
    column_free(&suspects->list);
    map_free(&suspects->positions);
}
