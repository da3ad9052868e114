/* Memory that a function keeps adding to, or loses. To leave a working set unfreed at exit is no
 * leak: that stops growing long before the end, and something still points to it. */
#include "analysis/findings/leak.h"

#include "analysis/findings/charge_words.h"
#include "base/alloc.h"
#include "base/sort.h"
#include "model/heap_builder.h"

enum {
    LEAST_BYTES = 1 << 20,
    LEAST_SAMPLES = 10,
    /* Fewer may have had their pointers in the frame of main, which is gone at exit. */
    LEAST_LOST_BLOCKS = 500,
    MOST_SUSPECTS = 16,
    MOST_TOLD = 3,
};

/* As shares of a process's life: the least time in which the middle 80% of the bytes come, and each
 * fifth of them; and how late the last tenth must begin. */
static const double LEAST_SPREAD = 0.4, LEAST_STEP = 0.02, LATE = 0.75;

/* What a job must free for each byte that it keeps. Growing an array frees up to one. */
static const double LEAST_CHURN = 1.5;

typedef struct {
    int64_t ts, weight;
    ProcessId process;
} Piece;

typedef COLUMN(Piece) Pieces;

/* The selected samples of a metric that are charged to the function, by process and then time. */
static Pieces pieces_of(const Blame *blame, FunctionId function)
{
    const CallTree *tree = blame->tree;
    const Trace *trace = tree->profile->trace;
    const Metric *metric = &trace->metrics.at[tree->measures[0].metric];
    Pieces pieces = { 0 };
    for (uint32_t i = 0; i < metric->run_count; i++) {
        const SampleRun *run = &trace->runs.at[metric->first_run + i];
        for (uint32_t row = run->first; row < run->first + run->count; row++) {
            const int64_t ts = trace->samples.ts.at[row];
            if (!intervals_touch(scope_thread(&tree->scope, run->thread), ts, ts) ||
                !scope_has_sample(&tree->scope, row))
                continue;
            const NodeId node = call_tree_stack_node(tree, trace->samples.stack.at[row]);
            if (node != NO_ID && blame->charged.at[node] != ROOT_NODE &&
                tree->nodes->function.at[blame->charged.at[node]] == function)
                column_push(&pieces, (Piece){ ts, trace->samples.weight.at[row],
                                              trace->threads.at[run->thread].process });
        }
    }
    SORT_BY(&pieces, i, pieces.at[i].ts, 1);
    SORT_BY(&pieces, i, pieces.at[i].process, 1);
    return pieces;
}

/* ---- Growth ---- */

static double heap_size_at(const Trace *trace, ProcessId process, int64_t ts)
{
    const Counters *counters = &trace->counters;
    for (size_t row = sort_lower_bound(counters->ts.at, 0, counters->ts.count, ts + 1); row--;) {
        const Track *track = &trace->tracks.at[counters->track.at[row]];
        if (track->process == process && text_is(trace_text(trace, track->name), HEAP_COUNTER))
            return counters->value.at[row];
    }
    return 0;
}

static Interval life_of(const Survey *survey, ProcessId id)
{
    const Process *process = &survey->trace->processes.at[id];
    const Interval bounds = survey->tree->scope.bounds;
    return (
        Interval){ MAX(process->start == NO_NUMBER ? bounds.start : process->start, bounds.start),
                   MIN(process->end == NO_NUMBER ? bounds.end : process->end, bounds.end) };
}

static double total_of(const Trace *trace, MetricRole role, ProcessId process)
{
    const MetricId id = trace_metric_that(trace, role);
    double total = 0;
    for (uint32_t i = 0; id != NO_ID && i < trace->metrics.at[id].run_count; i++) {
        const SampleRun *run = &trace->runs.at[trace->metrics.at[id].first_run + i];
        for (uint32_t k = 0; k < run->count && trace->threads.at[run->thread].process == process;
             k++)
            total += (double)trace->samples.weight.at[run->first + k];
    }
    return total;
}

/* A job that keeps nearly all that it allocates, and then ends, has only gathered its data. */
static bool has_gathered(const Trace *trace, ProcessId process, double bytes)
{
    return trace->processes.at[process].end != NO_NUMBER &&
           total_of(trace, MEASURES_ALLOCATED_BYTES, process) -
                   total_of(trace, MEASURES_LEAKED_BYTES, process) <
               LEAST_CHURN * bytes;
}

/* The survivors in a full cache are of all ages too, so the heap itself must grow. */
static bool grows(const Survey *survey, const Piece *pieces, size_t count, bool is_lost)
{
    enum { MARKS = 5 }; /* when 10%, 30%, 50%, 70% and 90% had come */
    const ProcessId process = pieces->process;
    double bytes = 0, sum = 0;
    for (size_t i = 0; i < count; i++)
        bytes += (double)pieces[i].weight;
    if (process == NO_ID || count < LEAST_SAMPLES || bytes < LEAST_BYTES)
        return false;
    int64_t marks[MARKS] = { 0 };
    for (size_t i = 0, mark = 0; i < count; i++)
        for (sum += (double)pieces[i].weight;
             mark < MARKS && sum >= bytes * ((double)mark + 0.5) / MARKS;)
            marks[mark++] = pieces[i].ts;
    const Interval life = life_of(survey, process);
    const int64_t length = life.end - life.start, first = marks[0], last = marks[MARKS - 1];
    for (size_t mark = 1; mark < MARKS; mark++)
        if (units_share(marks[mark] - marks[mark - 1], length) < LEAST_STEP)
            return false;
    return units_share(last - first, length) >= LEAST_SPREAD &&
           units_share(last - life.start, length) >= LATE &&
           heap_size_at(survey->trace, process, last) -
                   heap_size_at(survey->trace, process, first) >=
               bytes / 2 &&
           (is_lost || !has_gathered(survey->trace, process, bytes));
}

static bool keeps_growing(const Survey *survey, const Blame *blame, FunctionId function,
                          bool is_lost)
{
    Pieces pieces = pieces_of(blame, function);
    bool found = false;
    for (size_t first = 0, end = 0; first < pieces.count && !found; first = end) {
        while (end < pieces.count && pieces.at[end].process == pieces.at[first].process)
            end++;
        found = grows(survey, pieces.at + first, end - first, is_lost);
    }
    column_free(&pieces);
    return found;
}

/* ---- Telling ---- */

typedef struct {
    Survey *survey;
    Blame leaked, blocks, lost; /* without a tree where the trace lacks the metric */
} Inquiry;

static Blame blame_for(Survey *survey, MetricRole role)
{
    const MetricId metric = trace_metric_that(survey->trace, role);
    const CallTree *tree = metric == NO_ID ? NULL : survey_tree(survey, metric);
    return tree ? blame_new(tree) : (Blame){ 0 };
}

static int64_t amount_of(const Blame *blame, FunctionId function)
{
    return blame->tree && function < blame->tree->function_count ? blame_amount(blame, function)
                                                                 : 0;
}

static bool loses_many(const Inquiry *inquiry, FunctionId function)
{
    const int64_t lost = amount_of(&inquiry->lost, function);
    const double share = units_share(lost, amount_of(&inquiry->leaked, function));
    return lost >= LEAST_BYTES && blame_weights(&inquiry->lost, function)->count >= LEAST_SAMPLES &&
           share * (double)amount_of(&inquiry->blocks, function) >= LEAST_LOST_BLOCKS;
}

static bool judge(const Inquiry *inquiry, FunctionId function)
{
    Survey *survey = inquiry->survey;
    const bool is_mostly_lost =
        amount_of(&inquiry->lost, function) > amount_of(&inquiry->leaked, function) / 2;
    const bool is_growing = keeps_growing(survey, &inquiry->leaked, function, is_mostly_lost);
    if (!is_growing && !loses_many(inquiry, function))
        return false;
    const bool tells_loss = is_mostly_lost || !is_growing;
    const Blame *blame = tells_loss ? &inquiry->lost : &inquiry->leaked;
    const Charge charge = blame_charge(blame, function);
    Finding finding = charged_finding(survey, blame, &charge, "leak");
    finding.share = units_share(finding.cost, inquiry->leaked.sums[0].value);
    finding.remedy = tells_loss ? "free each block before its last pointer is dropped"
                                : "free what is no longer needed, or put a limit on what keeps it";
    survey_add(survey, finding, "%s leaks %s%s: %s", charged_name(survey, function),
               units_amount(finding.cost, finding.unit).text, charged_place(survey, blame, &charge),
               tells_loss ? "nothing points to it at exit"
                          : "it keeps growing, and is never freed");
    return true;
}

void tell_of_leaks(Survey *survey)
{
    const Trace *trace = survey->trace;
    const MetricId leaked = trace_metric_that(trace, MEASURES_LEAKED_BYTES);
    if (leaked == NO_ID || !trace->facts.has_time ||
        trace->metrics.at[leaked].total < LEAST_BYTES || !heap_is_paired(trace))
        return;
    Inquiry inquiry = { survey, blame_for(survey, MEASURES_LEAKED_BYTES),
                        blame_for(survey, MEASURES_LEAKED_OBJECTS),
                        blame_for(survey, MEASURES_LOST_BYTES) };
    IdColumn suspects = { 0 };
    for (FunctionId id = 0; inquiry.leaked.tree && id < inquiry.leaked.tree->function_count; id++)
        if (blame_amount(&inquiry.leaked, id) >= LEAST_BYTES)
            column_push(&suspects, id);
    SORT_BY(&suspects, i, -blame_amount(&inquiry.leaked, suspects.at[i]), 1);
    for (size_t i = 0, told = 0; i < MIN(suspects.count, MOST_SUSPECTS) && told < MOST_TOLD; i++)
        told += judge(&inquiry, suspects.at[i]);
    column_free(&suspects);
    blame_free(&inquiry.leaked);
    blame_free(&inquiry.blocks);
    blame_free(&inquiry.lost);
}
