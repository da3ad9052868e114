/* Sorts threads by the whole-trace totals of the index. */
#include "analysis/timeline/thread_order.h"

#include "analysis/task_names.h"
#include "analysis/timeline/series.h"
#include "base/alloc.h"
#include "base/map.h"

static const double SLIGHT = 0.002;

typedef struct {
    double process_weight, kin_weight, weight;
    bool slight;
    ProcessId process;
    ThreadId thread;
} Ranked;

typedef COLUMN(Ranked) Ranking;

static int compare_ranked(const void *left, const void *right)
{
    const Ranked *a = left, *b = right;
    if (a->slight != b->slight)
        return a->slight - b->slight;
    if (a->process_weight != b->process_weight)
        return a->process_weight > b->process_weight ? -1 : 1;
    if (a->process != b->process)
        return a->process < b->process ? -1 : 1;
    if (a->kin_weight != b->kin_weight)
        return a->kin_weight > b->kin_weight ? -1 : 1;
    if (a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    return (a->thread > b->thread) - (a->thread < b->thread);
}

static void rank(Ranking *ranking, const Trace *trace, ThreadId thread, double weight)
{
    column_push(ranking, (Ranked){ 0, 0, weight, false, task_process(trace, thread), thread });
}

static Ranking weigh_threads(const Trace *trace, MetricId metric)
{
    Ranking ranking = { 0 };
    for (size_t i = 0; i < trace->index.thread_totals.count; i++) {
        const Total *total = &trace->index.thread_totals.at[i];
        if (total->metric == metric)
            rank(&ranking, trace, total->id, (double)total->weight);
    }
    for (ThreadId thread = 0; metric == NO_ID && thread < trace->threads.count; thread++) {
        const Series states = series_of_states(trace, thread);
        if (states.first < states.end)
            rank(&ranking, trace, thread,
                 series_stretch(&states, trace->facts.start, trace->facts.end + 1).busy);
    }
    return ranking;
}

/* Sums the weights of the threads that have a process and the stem of their name in common. */
static void weigh_kin(Ranking *ranking, const Trace *trace)
{
    Map firsts = { 0 };
    uint32_t *first = ALLOC(uint32_t, ranking->count);
    for (uint32_t i = 0; i < ranking->count; i++) {
        const Ranked *ranked = &ranking->at[i];
        const uint64_t stem = text_hash(task_thread_stem(trace, ranked->thread));
        first[i] = MIN(map_get(&firsts, stem, ranked->process), i);
        map_put(&firsts, stem, ranked->process, first[i]);
        ranking->at[first[i]].kin_weight += ranked->weight;
    }
    for (size_t i = 0; i < ranking->count; i++)
        ranking->at[i].kin_weight = ranking->at[first[i]].kin_weight;
    free(first);
    map_free(&firsts);
}

IdColumn thread_order(const Trace *trace, MetricId metric)
{
    Ranking ranking = weigh_threads(trace, metric);
    const size_t processes = trace->processes.count;
    double *by_process = ALLOC(double, processes + 1);
    double heaviest = 0;
    for (size_t i = 0; i < ranking.count; i++) {
        by_process[MIN(ranking.at[i].process, processes)] += ranking.at[i].weight;
        heaviest = MAX(heaviest, ranking.at[i].weight);
    }
    for (size_t i = 0; i < ranking.count; i++) {
        ranking.at[i].process_weight = by_process[MIN(ranking.at[i].process, processes)];
        ranking.at[i].slight = ranking.at[i].weight < heaviest * SLIGHT;
    }
    free(by_process);
    weigh_kin(&ranking, trace);

    if (ranking.count)
        qsort(ranking.at, ranking.count, sizeof *ranking.at, compare_ranked);
    IdColumn threads = { 0 };
    for (size_t i = 0; i < ranking.count; i++)
        column_push(&threads, ranking.at[i].thread);
    column_free(&ranking);
    return threads;
}

size_t thread_order_select(IdColumn *threads, const Scope *scope)
{
    IdColumn others = { 0 };
    size_t selected = 0;
    for (size_t i = 0; i < threads->count; i++) {
        const ThreadId thread = threads->at[i];
        if (thread == NO_ID ? scope->all_threads : scope_thread(scope, thread).count > 0)
            threads->at[selected++] = thread;
        else
            column_push(&others, thread);
    }
    for (size_t i = 0; i < others.count; i++)
        threads->at[selected + i] = others.at[i];
    column_free(&others);
    return selected;
}
