/* Names what makes a profile less useful than it could be, and the remedy for each. */
#include "analysis/calls/origin.h"
#include "analysis/calls/tally.h"
#include "base/alloc.h"
#include "model/units.h"
#include "report/report.h"
#include "report/table/overview.h"
#include "symbols/names.h"

enum { ENOUGH_SAMPLES = 100, OBJECTS_NAMED = 3, WARNINGS_NAMED = 3 };

#define NOTABLE_SHARE 0.01
#define NEARLY_ALL 0.9

static bool is_sampled(const CallTree *tree)
{
    const MetricId metric = tree->measures[0].metric;
    return metric != NO_ID && !(tree->profile->trace->metrics.at[metric].flags & METRIC_SLICES);
}

static bool is_traced(const CallTree *tree)
{
    return tree->profile->trace->metrics.at[tree->measures[0].metric].flags & METRIC_TRACED;
}

static bool is_derived(const Trace *trace, const Measure *measure)
{
    return trace->metrics.at[measure->metric].flags & METRIC_DERIVED;
}

/* Waits between switches are measured, so their shares are right however few they are. */
static bool is_measured(const Trace *trace, const Measure *measure)
{
    const MetricId off_cpu = trace_metric_that(trace, MEASURES_OFF_CPU_TIME);
    return is_derived(trace, measure) && off_cpu != NO_ID && measure->unit == UNIT_NANOSECONDS &&
           units_share(trace->metrics.at[off_cpu].total,
                       trace->metrics.at[measure->metric].total) >= NEARLY_ALL;
}

static void advise_on_emptiness(Report *report, const CallTree *tree)
{
    const Trace *trace = tree->profile->trace;
    if (!weight_is_zero(tree->measures[0].whole)) {
        report_add_note(report, "nothing is selected: `report filters` shows what each step keeps");
        return;
    }
    for (size_t i = 0; i < trace->metrics.count; i++) {
        if (trace->metrics.at[i].count) {
            report_add_note(report, "this metric has no events: try --metric %s",
                            trace_string(trace, trace->metrics.at[i].name));
            return;
        }
    }
    if (trace->facts.is_cut)
        report_add_note(report, "--cut kept no sample or slice: check --time, --pid and --tid");
    else if (trace->sched.ts.count || trace->states.ts.count)
        report_add_note(report, "the trace has no samples or slices: try `report states`");
    else if (trace->counters.ts.count || trace->logs.count || trace->call_sums.count)
        report_add_note(report, "the trace has no samples or slices: try the timeline, or SQL");
    else if (trace->facts.remedies[LACK_SAMPLES])
        report_add_note(report, "the recording has no samples: let the program run longer, or %s",
                        trace_string(trace, trace->facts.remedies[LACK_SAMPLES]));
    else
        report_add_note(report, "the recording has no samples");
}

static void advise_on_few_samples(Report *report, const Trace *trace, const Measure *measure)
{
    const bool has_more = measure->whole.count >= ENOUGH_SAMPLES;
    const bool needs_name = trace->metrics.count > 1 && !text_is(measure->name, "samples");
    const Text name = needs_name ? measure->name : TEXT("");
    const StringId remedy =
        has_more || is_derived(trace, measure) ? 0 : trace->facts.remedies[LACK_SAMPLES];
    report_add_note(report, "only %s sample%s%s%.*s, too few for reliable shares: %s%s%s",
                    units_count(measure->sum.count).text, measure->sum.count == 1 ? "" : "s",
                    name.size ? " of " : "", TEXT_ARG(name),
                    has_more ? "select more time" : "record for longer", remedy ? ", or " : "",
                    trace_string(trace, remedy));
}

/* A wait whose stack was not recorded has only a mark, such as "[sleeping]". The stacks outside the
 * selection count too, since they show how the recorder was set. */
static void advise_on_stacks(Report *report, const Trace *trace, const Measure *measure)
{
    const Metric *metric = &trace->metrics.at[measure->metric];
    bool has_code = false;
    for (uint32_t i = 0; i < metric->run_count; i++) {
        const SampleRun *run = &trace->runs.at[metric->first_run + i];
        for (uint32_t row = run->first; row < run->first + run->count; row++) {
            const StackId stack = trace->samples.stack.at[row];
            if (trace->stacks.depth.at[stack] > 1)
                return;
            has_code |=
                stack != EMPTY_STACK &&
                !(trace->locations.at[trace->stacks.location.at[stack]].flags & LOCATION_MARK);
        }
    }
    if (is_derived(trace, measure) && !has_code)
        report_add_note(report, "the waits have no call stacks%s%s",
                        REMEDY_ARG(trace, LACK_WAIT_STACKS));
    else
        report_add_note(report, "the samples have no call stacks%s%s",
                        REMEDY_ARG(trace, LACK_STACKS));
}

void report_advise_on_samples(Report *report, const CallTree *tree)
{
    const Measure *measure = &tree->measures[0];
    const Trace *trace = tree->profile->trace;
    if (!is_sampled(tree) || !measure->sum.count)
        return;
    if (trace->facts.has_time && !is_traced(tree) && !is_measured(trace, measure) &&
        measure->sum.count < ENOUGH_SAMPLES &&
        (measure->sum.count == measure->whole.count || !tree->scope.all_time))
        advise_on_few_samples(report, trace, measure);

    bool has_callers = false;
    for (size_t i = 0; i < measure->stacks.count && !has_callers; i++)
        has_callers = trace->stacks.depth.at[measure->stacks.at[i].id] > 1;
    if (!has_callers && trace->facts.has_time)
        advise_on_stacks(report, trace, measure);

    const double bare = units_share(measure->self.at[ROOT_NODE].value, measure->sum.value);
    if (bare >= NOTABLE_SHARE)
        report_add_note(report, "%s of the weight has no frame, and is in no function's row",
                        units_percent(bare).text);
}

typedef enum { CODE_UNJUDGED, CODE_OTHER, CODE_OWN, CODE_UNNAMED } Code;

/* Only that object's code counts as unnamed, and only if it is a library. */
static Code code_at(const Profile *profile, LocationId location, Text object)
{
    Symbols *symbols = profile->symbols;
    const FunctionId host = symbols_function_of(symbols, location);
    const Function *function = symbols_function(symbols, host);
    bool is_own = origin_at_hand(profile, host) == ORIGIN_OWN;
    if (!is_own && function->unknown &&
        text_equal(trace_text(profile->trace, profile->trace->objects.at[function->object].name),
                   object))
        return CODE_UNNAMED;
    const size_t levels =
        symbols_is_resolved(symbols, location) ? symbols_frame_count(symbols, location) : 0;
    for (size_t level = 0; level < levels && !is_own; level++)
        is_own =
            origin_at_hand(profile, symbols_frame(symbols, location, level).function) == ORIGIN_OWN;
    return is_own ? CODE_OWN : CODE_OTHER;
}

/* Whether nearly all that a library's unnamed code calls is the user's own, as where it starts a
 * thread. Its names would then explain nothing. */
static bool only_calls_back(const CallTree *tree, Text object)
{
    const Trace *trace = tree->profile->trace;
    const Measure *measure = &tree->measures[0];
    uint8_t *codes = ALLOC(uint8_t, trace->locations.count);
    int64_t inside = 0;
    bool is_library = false;
    for (size_t i = 0; i < measure->stacks.count; i++) {
        bool has_own = false;
        for (StackId stack = measure->stacks.at[i].id;
             stack != EMPTY_STACK && !(has_own && is_library);
             stack = trace->stacks.parent.at[stack]) {
            const LocationId location = trace->stacks.location.at[stack];
            if (!codes[location])
                codes[location] = (uint8_t)code_at(tree->profile, location, object);
            has_own |= codes[location] == CODE_OWN;
            if (codes[location] == CODE_UNNAMED) {
                is_library = true;
                inside = wrapping_add(inside, has_own ? 0 : measure->stacks.at[i].weight);
                break;
            }
        }
    }
    free(codes);
    return is_library && units_share(inside, measure->sum.value) < NOTABLE_SHARE;
}

void report_advise_on_symbols(Report *report, const CallTree *tree)
{
    Table *missing = missing_symbol_table(tree);
    const size_t total = table_find_column(missing, "total");
    const size_t problem = table_find_column(missing, "problem");
    size_t notable = 0;
    for (size_t position = 0; position < missing->row_count; position++) {
        const size_t row = table_row(missing, position);
        const int64_t sum = tree->measures[0].sum.value;
        const double self = units_share(table_cell(missing, row, 0).integer, sum);
        const double inside = units_share(table_cell(missing, row, total).integer, sum);
        if (inside < NOTABLE_SHARE ||
            (self < NOTABLE_SHARE && only_calls_back(tree, table_value(missing, row, "name").text)))
            continue;
        if (notable++ < OBJECTS_NAMED)
            report_add_note(report, "%.*s (unnamed code: %s self, %s total)",
                            TEXT_ARG(table_cell(missing, row, problem).text),
                            units_percent(self).text, units_percent(inside).text);
    }
    const size_t named = MIN(notable, OBJECTS_NAMED);
    if (notable && missing->row_count > named)
        report_add_note(report, "%zu more %s symbols: `report info` lists them all",
                        missing->row_count - named,
                        missing->row_count - named > 1 ? "objects lack" : "object lacks");
    table_free(missing);
}

static void advise_on_mangling(Report *report, const CallTree *tree)
{
    for (FunctionId id = 0; !name_can_demangle() && id < tree->function_count; id++) {
        const Text name = call_tree_function(tree, id).name;
        if (text_starts(name, "_Z") || text_starts(name, "_R")) {
            report_add_note(report, "C++ and Rust names stay mangled: this build lacks libiberty");
            return;
        }
    }
}

static void advise_on_debug_info(Report *report, const CallTree *tree)
{
    size_t named = 0;
    for (ObjectId id = 1; id < tree->profile->trace->objects.count && named < OBJECTS_NAMED; id++) {
        const char *problem = symbols_debug_problem(tree->profile->symbols, id);
        bool is_new = problem;
        for (size_t i = 0; is_new && i < report->notes.count; i++)
            is_new = !text_starts(report->notes.at[i], problem);
        if (is_new) {
            report_add_note(report, "%s; inlined calls or lines are lost", problem);
            named++;
        }
    }
}

static void repeat_warnings(Report *report, const Trace *trace, const char *prefix)
{
    size_t serious = 0;
    for (size_t i = 0; i < trace->warnings.count; i++) {
        const Warning *warning = &trace->warnings.at[i];
        if (warning->severity == WARNING_NOTE || serious++ >= WARNINGS_NAMED)
            continue;
        const char *message = trace_string(trace, warning->message);
        if (warning->count > 1)
            report_add_note(report, "%s%s (%s)", prefix, message,
                            units_count((int64_t)MIN(warning->count, INT64_MAX)).text);
        else
            report_add_note(report, "%s%s", prefix, message);
    }
    if (serious > WARNINGS_NAMED)
        report_add_note(report, "%s%zu more warning%s: `report info` lists them all", prefix,
                        serious - WARNINGS_NAMED, serious - WARNINGS_NAMED > 1 ? "s" : "");
}

void report_add_advice(Report *report, const CallTree *tree)
{
    repeat_warnings(report, tree->profile->trace, "");
    if (tree->profile->base)
        repeat_warnings(report, tree->profile->base->trace, "in the base: ");
    report_add_tree_advice(report, tree);
}

void report_add_tree_advice(Report *report, const CallTree *tree)
{
    report_advise_on_inputs(report, tree->profile->trace, tree->measures[0].metric);
    if (!call_tree_has_weight(tree, ROOT_NODE))
        advise_on_emptiness(report, tree);
    else
        report_advise_on_samples(report, tree);
    if (measure_is_unfolded(tree->measures))
        report_add_note(report,
                        "the file has no stacks: paths of three or more functions are estimates");
    report_advise_on_symbols(report, tree);
    advise_on_mangling(report, tree);
    advise_on_debug_info(report, tree);
    report_advise_on_base(report, tree);
}

static int64_t weight_of_function(const CallTree *tree, FunctionId function)
{
    Neighbours found = neighbours_of(tree, &function, 1);
    const int64_t total = found.total[0].value;
    neighbours_free(&found);
    return total;
}

/* Every function is without a frame in its prologue, which is not worth a warning. */
void report_add_function_advice(Report *report, const CallTree *tree, FunctionId function)
{
    enum { UNSURE_FRACTION = 20 };
    const Weight unsure = unsure_caller_weight(tree, function);
    if (!unsure.count || unsure.value < weight_of_function(tree, function) / UNSURE_FRACTION)
        return;
    report_add_note(report,
                    "the callers of %s are unsure: it had no frame of its own in %s samples, so "
                    "their stacks skip its caller%s%s",
                    call_tree_function(tree, function).name.at, units_count(unsure.count).text,
                    REMEDY_ARG(tree->profile->trace, LACK_CALLERS));
}
