/* Says where the time is instead: in waits, outside the trace, or in one process. */
#include "analysis/findings/nothing_hot.h"

#include "analysis/calls/origin.h"
#include "analysis/states.h"
#include "analysis/task_names.h"
#include "base/alloc.h"

static const double IDLE = 0.99, NOTABLE = 0.1;

static NodeId heaviest_wait(const Blame *blame)
{
    const Weight *self = blame->tree->measures[0].self.at;
    NodeId best = ROOT_NODE;
    for (NodeId node = 1; node < blame->charged.count; node++)
        if (blame->charged.at[node] == ROOT_NODE && self[node].value > self[best].value)
            best = node;
    return best;
}

/* The call by which the user's code came to a node; the node itself if none did. */
static NodeId users_call(const CallTree *tree, NodeId node)
{
    const CallNodes *nodes = tree->nodes;
    for (NodeId call = node; nodes->parent.at[call] != ROOT_NODE; call = nodes->parent.at[call])
        if (origin_of(tree->profile, nodes->function.at[nodes->parent.at[call]]) == ORIGIN_OWN)
            return call;
    return node;
}

bool tell_of_idling(Survey *survey, const Blame *blame)
{
    const CallTree *tree = blame->tree;
    const Measure *measure = &tree->measures[0];
    const int64_t waited = measure->sum.value - blame->sums[0].value;
    const double share = units_share(waited, measure->sum.value);
    const NodeId wait = heaviest_wait(blame);
    if (share < IDLE || wait == ROOT_NODE)
        return false;
    const NodeId call = users_call(tree, wait), caller = tree->nodes->parent.at[call];
    const FunctionId *functions = tree->nodes->function.at;
    Finding finding = { .kind = "idle",
                        .cost = waited,
                        .unit = measure->unit,
                        .share = share,
                        .is_aside = true,
                        .evidence = EVIDENCE_CALLS,
                        .lead = lead_to_code(functions[caller == ROOT_NODE ? call : caller], 0) };
    survey_lead_metric(survey, &finding.lead, measure->metric);
    survey_add(survey, finding,
               "The threads hardly run: they wait %s of the time, above all in %s%s%s",
               units_percent(share).text, survey_function(survey, functions[call]),
               caller == ROOT_NODE ? "" : ", called by ",
               caller == ROOT_NODE ? "" : survey_function(survey, functions[caller]));
    return true;
}

/* The heaviest function with a role, or NO_ID, and what all of them weigh. */
static FunctionId heaviest_with_role(const Blame *blame, SliceRole role, int64_t *sum)
{
    FunctionId top = NO_ID;
    *sum = 0;
    for (FunctionId function = 0; function < blame->tree->function_count; function++) {
        const int64_t amount = blame_amount(blame, function);
        if (amount <= 0 || blame_role(blame, function) != role)
            continue;
        *sum += amount;
        if (top == NO_ID || amount > blame_amount(blame, top))
            top = function;
    }
    return top;
}

bool tell_of_opaque_tasks(Survey *survey, const Blame *blame)
{
    int64_t sum;
    const FunctionId top = heaviest_with_role(blame, SLICE_TASK, &sum);
    if (top == NO_ID || sum < blame->sums[0].value / 3)
        return false;
    Finding finding = charged_finding(survey, blame, &(Charge){ .line.function = top }, "untraced");
    finding.is_aside = true;
    finding.remedy = "trace more categories, or record samples too";
    survey_add(survey, finding,
               "%s takes %s of the busy time (%s), and no slice in it says for what",
               survey_function(survey, top), units_percent(finding.share).text,
               units_duration(finding.cost).text);
    return true;
}

bool tell_of_little_io(Survey *survey, const Blame *blame)
{
    int64_t sum;
    const FunctionId top = heaviest_with_role(blame, SLICE_IO_CALL, &sum);
    const Interval bounds = blame->tree->scope.bounds;
    const double share = units_share(sum, bounds.end - bounds.start);
    if (top == NO_ID || sum <= blame->sums[0].value / 2 || share >= NOTABLE)
        return false;
    const Finding finding = { .kind = "little-io",
                              .cost = sum,
                              .unit = UNIT_NANOSECONDS,
                              .share = share,
                              .is_aside = true,
                              .evidence = EVIDENCE_IO };
    survey_add(survey, finding,
               "I/O is not what takes the time: its calls add up to %s in %s, above all %s (%s)",
               units_duration(sum).text, units_duration(bounds.end - bounds.start).text,
               survey_function(survey, top), units_duration(blame_amount(blame, top)).text);
    return true;
}

typedef struct {
    int64_t time;
    const ThreadTimes *busiest;
} Usage;

static void tell_usage(Survey *survey, Usage usage, int64_t whole)
{
    const Trace *trace = survey->trace;
    const ThreadId thread = usage.busiest->thread;
    const int64_t ran = usage.busiest->time[STATE_RUNNING];
    const ProcessId id = task_process(trace, thread);
    Finding finding = { .kind = "busiest",
                        .cost = usage.time,
                        .unit = UNIT_NANOSECONDS,
                        .share = units_share(usage.time, whole),
                        .is_aside = true,
                        .evidence = EVIDENCE_THREADS };
    selection_add_processes(&finding.lead.narrowing, trace, &id, 1);
    Buffer process = { 0 }, name = { 0 };
    task_name_process(&process, trace, id, false);
    task_name_thread(&name, trace, thread, false);
    const char *part = task_is_main_thread(trace, thread) ? "its main thread"
                                                          : survey_name(survey, buffer_text(&name));
    survey_add(survey, finding, "%s takes %s of the CPU time (%s)%s",
               survey_name(survey, buffer_text(&process)), units_percent(finding.share).text,
               units_duration(usage.time).text,
               ran < usage.time
                   ? survey_printf(survey, ", above all in %s (%s)", part, units_duration(ran).text)
                   : "");
    buffer_free(&process);
    buffer_free(&name);
}

bool tell_of_busiest_process(Survey *survey)
{
    enum { LEAST_TIME = 10 * 1000 * 1000 };
    const Trace *trace = survey->trace;
    if (!trace->states.ts.count)
        return false;
    StateTimes all = state_times(&survey->tree->scope, survey->profile->jobs, survey->progress);
    Usage *usages = ALLOC(Usage, trace->processes.count), most = { 0 };
    int64_t whole = 0;
    for (const ThreadTimes *times = all.at; times < all.at + all.count; times++) {
        const ProcessId process = task_process(trace, times->thread);
        if (times->thread == IDLE_THREAD || process == NO_ID)
            continue;
        Usage *usage = &usages[process];
        whole += times->time[STATE_RUNNING];
        usage->time += times->time[STATE_RUNNING];
        if (!usage->busiest || times->time[STATE_RUNNING] > usage->busiest->time[STATE_RUNNING])
            usage->busiest = times;
        most = usage->time > most.time ? *usage : most;
    }
    const bool stands_out = most.time >= LEAST_TIME && units_share(most.time, whole) >= NOTABLE;
    if (stands_out)
        tell_usage(survey, most, whole);
    free(usages);
    column_free(&all);
    return stands_out;
}
