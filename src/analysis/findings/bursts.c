/* Each sample belongs to its outermost call that is small on the thread, if it has one. A stretch
 * is a run of samples with one such owner. Lengths are counted in samples, not on the clock, so
 * that it does not matter how often the thread lost its CPU. */
#include "analysis/findings/bursts.h"

#include "base/alloc.h"
#include "base/huge_column.h"
#include "base/numbers.h"
#include "base/sort.h"
#include "base/workers.h"

enum {
    LEAST_SAMPLES = 10,    /* of a stretch */
    LEAST_TIME = 10000000, /* likewise */
    MOST_STRANGERS = 2,    /* samples in a row that are not the owner's, inside a stretch */
    SURROUNDINGS = 100,    /* samples that are compared, on each side */
    LEAST_SURROUNDINGS = 40,
    SAMPLES_A_JOB = 1 << 13,
};

static const double SMALL = 0.2;       /* of the thread's samples */
static const double NO_PHASE = 0.05;   /* likewise; see is_burst */
static const double LEAST_ALIKE = 0.6; /* of the samples before and after */

/* Positions are those in Search.rows. */
typedef struct {
    uint32_t first, last, hits;
    NodeId node;
} Run;

typedef struct {
    uint32_t samples; /* in stretches or not */
    Run run;          /* the latest */
    uint32_t burst;   /* its position in the result, plus 1 */
} Owner;

typedef struct {
    const Running *running;
    const CallNodes *nodes;
    ThreadId thread;
    int64_t thread_time;
    IdColumn rows, leaves; /* the thread's selected samples, and their nodes */
    IntColumn sorted;      /* those nodes in order, so that a subtree's are a range */
    IdColumn tops;         /* by position: its outermost small node, or ROOT_NODE */
    IdColumn functions;    /* of all the tops */
    COLUMN(Owner) owners;  /* by function */
    COLUMN(Run) stretches;
    Bursts bursts;
    char apart[64]; /* from the next core's */
} Search;

/* False for a thread with an event loop, whose work comes in stretches by design. */
static bool gather_samples(Search *search)
{
    const Running *running = search->running;
    const Rows rows = running_rows(running, search->thread);
    search->rows.count = search->leaves.count = 0;
    search->thread_time = 0;
    column_expect(&search->rows, rows.end - rows.first);
    column_expect(&search->leaves, rows.end - rows.first);
    for (uint32_t row = rows.first; row < rows.end; row++) {
        const SliceRole role = running_role(running, row);
        if (role == SLICE_IDLE)
            return false;
        if (role == SLICE_GARBAGE_COLLECTION || !running_has(running, search->thread, row))
            continue;
        column_push(&search->rows, row);
        column_push(&search->leaves,
                    running->tree->map->stack_nodes.at[running->trace->samples.stack.at[row]]);
        search->thread_time = saturating_add(search->thread_time, running_time(running, row));
    }
    return search->rows.count >= LEAST_SAMPLES + 2 * LEAST_SURROUNDINGS;
}

static size_t samples_below(const Search *search, NodeId node)
{
    const IntColumn *sorted = &search->sorted;
    const size_t first = sort_lower_bound(sorted->at, 0, sorted->count, node);
    return sort_lower_bound(sorted->at, first, sorted->count, search->nodes->end.at[node]) - first;
}

static NodeId top_of(const Search *search, NodeId leaf)
{
    NodeId top = ROOT_NODE;
    for (NodeId node = leaf; node != ROOT_NODE && (double)samples_below(search, node) <=
                                                      SMALL * (double)search->rows.count;
         node = search->nodes->parent.at[node])
        top = node;
    return top;
}

static void find_tops(Search *search)
{
    const size_t count = search->leaves.count;
    column_expect(&search->sorted, count);
    column_expect(&search->tops, count);
    search->sorted.count = search->tops.count = count;
    for (size_t i = 0; i < count; i++)
        search->sorted.at[i] = search->leaves.at[i];
    IdColumn order = sort_order(search->sorted.at, count, 1);
    for (size_t i = 0; i < count; i++)
        search->sorted.at[i] = search->leaves.at[order.at[i]];

    search->functions.count = 0;
    for (NodeId i = 0, top = ROOT_NODE, until = 0; i < count; i++) {
        const NodeId leaf = (NodeId)search->sorted.at[i];
        if (leaf >= until) {
            top = top_of(search, leaf);
            until = top == ROOT_NODE ? leaf + 1 : search->nodes->end.at[top];
            if (top != ROOT_NODE)
                column_push(&search->functions, search->nodes->function.at[top]);
        }
        search->tops.at[order.at[i]] = top;
    }
    column_free(&order);
}

static Owner *owner_of(const Search *search, NodeId top)
{
    return &search->owners.at[search->nodes->function.at[top]];
}

static void close_run(Search *search, Run *run)
{
    if (run->hits >= LEAST_SAMPLES && run->hits >= 0.8 * (run->last - run->first + 1))
        column_push(&search->stretches, *run);
    *run = (Run){ 0 };
}

static void find_stretches(Search *search)
{
    search->stretches.count = 0;
    for (uint32_t at = 0; at < search->leaves.count; at++) {
        const NodeId top = search->tops.at[at];
        if (top == ROOT_NODE)
            continue;
        Owner *owner = owner_of(search, top);
        if (!owner->run.hits || at - owner->run.last > MOST_STRANGERS + 1) {
            close_run(search, &owner->run);
            owner->run = (Run){ .first = at, .node = top };
        }
        owner->run.last = at;
        owner->run.hits++;
        owner->samples++;
    }
    for (size_t i = 0; i < search->functions.count; i++)
        close_run(search, &search->owners.at[search->functions.at[i]].run);
}

/* The call with which a sample's path leaves the path to `top`. */
static FunctionId branch_of(const Search *search, uint32_t position, NodeId top)
{
    const CallNodes *nodes = search->nodes;
    NodeId branch = search->leaves.at[position];
    for (NodeId node = branch; node > top || top >= nodes->end.at[node];
         node = nodes->parent.at[node])
        branch = node;
    return nodes->function.at[branch];
}

typedef struct {
    double alike;   /* the share of the samples before a stretch that have their like after it */
    double changes; /* the share of them at which the thread turns from one usual call to another */
} Surroundings;

static Surroundings look_around(const Search *search, Run run)
{
    const uint32_t count =
        MIN(MIN(run.first, (uint32_t)search->rows.count - 1 - run.last), (uint32_t)SURROUNDINGS);
    if (count < LEAST_SURROUNDINGS)
        return (Surroundings){ 0 };
    const FunctionId own = search->nodes->function.at[run.node];
    FunctionId before[SURROUNDINGS];
    uint32_t alike = 0, changes = 0;
    for (uint32_t i = 0; i < count; i++) {
        before[i] = branch_of(search, run.first - 1 - i, run.node);
        changes += i && before[i] != before[i - 1] && before[i] != own && before[i - 1] != own;
    }
    for (uint32_t i = 0; i < count; i++) {
        const FunctionId after = branch_of(search, run.last + 1 + i, run.node);
        uint32_t match = alike;
        while (match < count && before[match] != after)
            match++;
        if (match < count)
            before[match] = before[alike++];
    }
    return (Surroundings){ (double)alike / count, (double)changes / count };
}

static Interval span_of(const Search *search, uint32_t first, uint32_t last)
{
    const int64_t *ts = search->running->trace->samples.ts.at;
    return (Interval){ ts[search->rows.at[first]], ts[search->rows.at[last]] + 1 };
}

static double pace_of(const Search *search, uint32_t first, uint32_t last)
{
    const Interval span = span_of(search, first, last);
    return (double)(span.end - span.start) / (last - first);
}

/* The caller must be a main part of the thread, or any branch of a deep recursion would do. A chore
 * that is all there is to do in a quiet time leaves its samples far apart. Where the work around a
 * stretch is one long call too, both are phases of a loop, unless the owner is tiny. */
static bool is_burst(const Search *search, Run run)
{
    const uint32_t count = (uint32_t)search->rows.count;
    const NodeId caller = search->nodes->parent.at[run.node];
    if (caller != ROOT_NODE && samples_below(search, caller) + 1 < count / 3)
        return false;
    if (pace_of(search, run.first, run.last) > 10 * pace_of(search, 0, count - 1))
        return false;
    const Surroundings around = look_around(search, run);
    return around.alike >= LEAST_ALIKE && owner_of(search, run.node)->samples <=
                                              (around.changes >= 0.04 ? SMALL : NO_PHASE) * count;
}

static int64_t time_of(const Search *search, Run run)
{
    int64_t time = 0;
    for (uint32_t at = run.first; at <= run.last; at++)
        time = saturating_add(time, running_time(search->running, search->rows.at[at]));
    return time;
}

static void add_stretch(Search *search, Run run)
{
    const int64_t time = time_of(search, run);
    if (time < LEAST_TIME || !is_burst(search, run))
        return;
    Owner *owner = owner_of(search, run.node);
    if (!owner->burst) {
        column_push(&search->bursts, (Burst){ search->thread, .thread_time = search->thread_time });
        owner->burst = (uint32_t)search->bursts.count;
    }
    Burst *burst = &search->bursts.at[owner->burst - 1];
    burst->count++;
    burst->samples += run.hits;
    burst->time = saturating_add(burst->time, time);
    if (time > burst->longest_time) {
        burst->longest_time = time;
        burst->node = run.node;
        burst->longest = span_of(search, run.first, run.last);
    }
}

static void search_thread(Search *search)
{
    find_tops(search);
    find_stretches(search);
    size_t kept = 0;
    for (size_t i = 0; i < search->stretches.count; i++)
        add_stretch(search, search->stretches.at[i]);
    /* What mostly runs outside its stretches is part of the usual work. */
    for (size_t i = 0; i < search->bursts.count; i++) {
        const Burst burst = search->bursts.at[i];
        if (2 * burst.samples >= owner_of(search, burst.node)->samples)
            search->bursts.at[kept++] = burst;
    }
    search->bursts.count = kept;
    for (size_t i = 0; i < search->functions.count; i++)
        search->owners.at[search->functions.at[i]] = (Owner){ 0 };
}

typedef struct {
    const Running *running;
    const Progress *progress;
    const SampleRun *runs;
    Search *searches; /* by worker */
    Bursts *found;    /* by run */
} Hunt;

static void search_run(void *context, size_t run, unsigned worker)
{
    const Hunt *hunt = context;
    Search *search = &hunt->searches[worker];
    search->running = hunt->running;
    search->nodes = hunt->running->tree->nodes;
    search->thread = hunt->runs[run].thread;
    if (search->thread == IDLE_THREAD || progress_cancelled(hunt->progress) ||
        !gather_samples(search))
        return;
    column_resize(&search->owners, hunt->running->tree->function_count);
    search->bursts = (Bursts){ 0 };
    search_thread(search);
    hunt->found[run] = search->bursts;
}

static void search_free(Search *search)
{
    column_free(&search->rows);
    column_free(&search->leaves);
    column_free(&search->sorted);
    column_free(&search->tops);
    column_free(&search->functions);
    column_free(&search->owners);
    column_free(&search->stretches);
}

Bursts bursts_find(const Running *running, const Progress *progress)
{
    const Metric *metric = &running->trace->metrics.at[running->metric];
    const size_t worthwhile =
        1 + running->trace->samples.ts.count / (SAMPLES_A_JOB + running->tree->function_count);
    const unsigned jobs = (unsigned)MIN(running->tree->profile->jobs, worthwhile);
    Hunt hunt = { running, progress, running->trace->runs.at + metric->first_run,
                  ALLOC(Search, jobs), ALLOC(Bursts, metric->run_count) };
    workers_run(jobs, metric->run_count, search_run, &hunt);
    Bursts bursts = { 0 };
    for (size_t run = 0; run < metric->run_count; run++) {
        column_append(&bursts, hunt.found[run].at, hunt.found[run].count);
        column_free(&hunt.found[run]);
    }
    for (unsigned worker = 0; worker < jobs; worker++)
        search_free(&hunt.searches[worker]);
    free(hunt.searches);
    free(hunt.found);
    return bursts;
}
