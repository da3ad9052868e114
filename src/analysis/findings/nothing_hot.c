/* Says where the time is instead: in waits, in the kernel, or outside the trace. */
#include "analysis/findings/nothing_hot.h"

#include "analysis/calls/origin.h"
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

bool tell_of_system_calls(Survey *survey, const Blame *blame)
{
    const CallTree *tree = blame->tree;
    const Weight *self = tree->measures[0].self.at;
    NodeId top = ROOT_NODE;
    bool has_calls = false;
    for (NodeId node = 1; node < blame->charged.count; node++) {
        const SliceRole role = blame_role(blame, tree->nodes->function.at[node]);
        if (role != SLICE_SYSTEM_CALL && role != SLICE_IO_CALL && self[node].value)
            return false;
        has_calls |= role == SLICE_SYSTEM_CALL;
        top = self[node].value > self[top].value ? node : top;
    }
    const int64_t elapsed = tree->scope.bounds.end - tree->scope.bounds.start;
    if (!has_calls || top == ROOT_NODE || survey->trace->states.ts.count ||
        units_share(self[top].value, elapsed) < NOTABLE)
        return false;
    const FunctionId function = tree->nodes->function.at[top];
    const Finding finding = { .kind = "system-call",
                              .cost = self[top].value,
                              .unit = UNIT_NANOSECONDS,
                              .share = units_share(self[top].value, tree->measures[0].sum.value),
                              .is_aside = true,
                              .evidence = EVIDENCE_THREADS };
    survey_add(survey, finding,
               "%s is the system call that takes longest: %s in %s call%s, over a run of %s",
               survey_function(survey, function), units_duration(finding.cost).text,
               units_count(self[top].count).text, self[top].count == 1 ? "" : "s",
               units_duration(elapsed).text);
    return true;
}
