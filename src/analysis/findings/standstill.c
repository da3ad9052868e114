/* A process that waits for its only child to end, while that waits to read or write: the usual
 * hang on a pipe. Whose pipe it is has not been recorded, so this is told and not judged. */
#include "analysis/findings/survey.h"
#include "analysis/task_names.h"
#include "analysis/waits/waits.h"
#include "base/alloc.h"
#include "model/task_state.h"

/* The moment that is looked at lies a part before the end, where Ctrl-C has woken nobody yet. */
enum { LEAST_TIME = 100 * 1000 * 1000, LAST_PART = 10 };

/* The threads that a process and its children have at that moment. */
typedef struct {
    size_t own, of_children;
    ThreadId thread, child; /* one of each */
} Family;

typedef struct {
    Interval time;
    StackId stack;
} Wait;

static bool is_alive(const Trace *trace, ThreadId thread, int64_t ts)
{
    const Series states = series_of_states(trace, thread);
    const uint32_t at = states.end ? series_at(&states, ts) : NO_ID;
    return at != NO_ID &&
           task_state_class(trace->states.state.at[series_row(&states, at)]) != STATE_GONE;
}

/* By process. The caller frees them. */
static Family *families_at(const Trace *trace, int64_t ts)
{
    Family *families = ALLOC(Family, trace->processes.count);
    for (ThreadId id = 0; id < trace->threads.count; id++) {
        const ProcessId process = task_process(trace, id);
        if (process == NO_ID || !is_alive(trace, id, ts))
            continue;
        families[process].own++;
        families[process].thread = id;
        const ProcessId parent = trace->processes.at[process].parent;
        if (parent != NO_ID) {
            families[parent].of_children++;
            families[parent].child = id;
        }
    }
    return families;
}

/* Zero if the thread did not wait then, or only in many short waits that were summed. */
static Wait wait_at(const Trace *trace, MetricId off_cpu, ThreadId thread, int64_t ts)
{
    const SampleRun *run = trace_find_run(trace, off_cpu, thread);
    const Series waits = run ? series_of_run(trace, run, 0) : (Series){ 0 };
    const uint32_t row = waits.end ? series_at(&waits, ts) : NO_ID;
    if (row == NO_ID || (trace->samples.repeats.count && trace->samples.repeats.at[row]))
        return (Wait){ 0 };
    return (Wait){ { series_start(&waits, row), series_end(&waits, row) },
                   trace->samples.stack.at[row] };
}

/* If the stack has the kernel's frames they must be those of a pipe; else the C library's tell. */
static Transfer transfer_of(const Profile *profile, StackId stack)
{
    const Trace *trace = profile->trace;
    for (bool has_kernel = false; stack != EMPTY_STACK; stack = trace->stacks.parent.at[stack]) {
        const LocationId location = trace->stacks.location.at[stack];
        const bool is_kernel = trace->locations.at[location].flags & LOCATION_KERNEL;
        if (has_kernel && !is_kernel)
            break;
        has_kernel = is_kernel;
        const FunctionId function = symbols_function_of(profile->symbols, location);
        const Transfer transfer =
            wait_call_transfer(function_bare_name(symbols_function(profile->symbols, function)));
        if (transfer)
            return transfer;
    }
    return TRANSFER_NONE;
}

static const char *thread_words(Survey *survey, ThreadId thread)
{
    Buffer name = { 0 };
    task_name_thread(&name, survey->trace, thread, true);
    const char *shown = survey_name(survey, buffer_text(&name));
    buffer_free(&name);
    return shown;
}

/* " in run (build.py:4)"; empty if the line is unknown. */
static const char *line_words(Survey *survey, Frame caller)
{
    return caller.line ? survey_printf(survey, " in %s", survey_line(survey, caller)) : "";
}

static bool tell(Survey *survey, WaitReader *reader, const Family *family, int64_t ts)
{
    const Trace *trace = survey->trace;
    const MetricId off_cpu = trace_metric_that(trace, MEASURES_OFF_CPU_TIME);
    const Wait parent = wait_at(trace, off_cpu, family->thread, ts);
    const Wait child = wait_at(trace, off_cpu, family->child, ts);
    const Scope *scope = &survey->tree->scope;
    const int64_t start = MAX(parent.time.start, child.time.start);
    const int64_t end = MIN(parent.time.end, child.time.end);
    const int64_t time =
        start < end ? intervals_overlap(scope_thread(scope, family->thread), start, end) : 0;
    const double share = units_share(time, scope->bounds.end - scope->bounds.start);
    if (time < LEAST_TIME || share < 0.5)
        return false;
    const StackWait reaping = wait_of_stack(reader, parent.stack, true);
    const Transfer transfer = transfer_of(survey->profile, child.stack);
    if (reaping.awaited != AWAITS_CHILD || !transfer)
        return false;

    const bool reads = transfer == TRANSFER_READ;
    const Frame caller = wait_caller(reader, reaping);
    const Frame stuck = wait_caller(reader, wait_of_stack(reader, child.stack, true));
    Finding finding = {
        .kind = "standstill",
        .remedy = reads ? "if that is a pipe between them, close its writing end in both first"
                        : "if that is a pipe between them, read it to its end first",
        .cost = time,
        .unit = UNIT_NANOSECONDS,
        .share = share,
        .evidence = EVIDENCE_CALLS,
        .lead = lead_to_code(caller.function, caller.line),
    };
    survey_lead_metric(survey, &finding.lead, off_cpu);
    survey_add(survey, finding, "%s waits%s for the end of its child %s, which waits%s to %s",
               thread_words(survey, family->thread), line_words(survey, caller),
               thread_words(survey, family->child), line_words(survey, stuck),
               reads ? "read" : "write");
    return true;
}

void standstill_rule(Survey *survey)
{
    const Trace *trace = survey->trace;
    if (trace->processes.count < 2 || trace_metric_that(trace, MEASURES_OFF_CPU_TIME) == NO_ID)
        return;
    const Interval bounds = survey->tree->scope.bounds;
    const int64_t ts = bounds.end - (bounds.end - bounds.start) / LAST_PART;
    Family *families = families_at(trace, ts);
    WaitReader reader = wait_reader_new(survey->profile);
    for (const Family *family = families; family < families + trace->processes.count; family++)
        if (family->own == 1 && family->of_children == 1 &&
            !families[task_process(trace, family->child)].of_children &&
            tell(survey, &reader, family, ts))
            break;
    wait_reader_free(&reader);
    free(families);
}
