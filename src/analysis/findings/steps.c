/* What a build, a script or a pipeline waited for, and the CPUs that it left idle. */
#include "analysis/steps/steps.h"

#include "analysis/calls/origin.h"
#include "analysis/findings/survey.h"
#include "analysis/task_names.h"
#include "base/alloc.h"
#include "base/sort.h"
#include "base/utf8.h"

enum { LEAST_TIME = 20 * 1000 * 1000, SENTENCE_CELLS = 150, MOST_PARTS = 3, MANY_STEPS = 100 };

/* Shares of the path. */
static const double TRIFLING = 0.02, SLIGHT = 0.05, NOTABLE = 0.1, MOST = 0.5, NEARLY_ALL = 0.85;

/* One process, or the runs of a program. */
typedef struct {
    uint32_t node, runs;
    int64_t time;
    bool is_rest; /* without its long runs, which are parts of their own */
} Part;

typedef COLUMN(Part) Parts;

static double share_of(const Steps *steps, int64_t time)
{
    return units_share(time, interval_length(steps->time));
}

/* A program's runs stay together, unless a few long ones have most of its time. */
static void add_parts(Parts *parts, const Steps *steps, const Program *program)
{
    const StringId name = steps_process(steps, program->longest)->name;
    const size_t before = parts->count;
    int64_t in_long_runs = 0;
    for (uint32_t node = 0; node < steps->times.count; node++) {
        const int64_t time = steps->times.at[node].critical;
        if (steps_process(steps, node)->name == name && share_of(steps, time) >= SLIGHT) {
            column_push(parts, (Part){ node, 1, time, false });
            in_long_runs += time;
        }
    }
    const int64_t longest = steps->times.at[program->longest].critical;
    const Part rest = { program->longest,
                        program->critical_runs - (uint32_t)(parts->count - before),
                        program->critical - in_long_runs, true };
    if (longest < program->critical / 4 || longest <= rest.time) {
        parts->count = before;
        column_push(parts,
                    (Part){ program->longest, program->critical_runs, program->critical, false });
    } else if (share_of(steps, rest.time) >= SLIGHT) {
        column_push(parts, rest);
    }
}

/* At least one, and the longest first. */
static Parts parts_of(const Steps *steps)
{
    Parts parts = { 0 };
    Programs programs = steps_by_program(steps);
    for (size_t i = 0; i < programs.count; i++)
        if (i == 0 || share_of(steps, programs.at[i].critical) >= SLIGHT)
            add_parts(&parts, steps, &programs.at[i]);
    column_free(&programs);
    SORT_BY(&parts, i, -parts.at[i].time, 1);
    return parts;
}

/* ---- When to speak ---- */

/* Like programs that one parent keeps from start to end are a pool of workers, or ranks. */
static bool is_pool(const Steps *steps, uint32_t node)
{
    const uint32_t parent = steps->tree.nodes.at[node].parent;
    if (parent == NO_ID)
        return false;
    size_t alike = 0;
    EACH_CHILD (child, &steps->tree, parent)
        alike += steps_process(steps, child)->name == steps_process(steps, node)->name &&
                 share_of(steps, interval_length(steps->times.at[child].life)) >= NEARLY_ALL;
    return alike > 1;
}

/* Not if the time goes to the first program itself or its workers, whatever else they start; nor if
 * all the others only wrap one step. */
static bool is_made_of_steps(const Steps *steps)
{
    int64_t in_steps = 0;
    double all = 0, longest = 0;
    for (uint32_t node = 1; node < steps->times.count; node++) {
        const ProcessNode *own = &steps->tree.nodes.at[node];
        in_steps += own->is_step ? steps->times.at[node].critical : 0;
        all += share_of(steps, steps->times.at[node].alone);
        longest = MAX(longest, share_of(steps, steps->times.at[node].alone));
    }
    if (all - longest < TRIFLING)
        return false;
    const double share = share_of(steps, in_steps);
    return share >= MOST || (share >= NOTABLE && steps->tree.steps >= MANY_STEPS);
}

/* A leak matters more than the order of steps. So does a fault or hot line of the
 * user's own, if the script is little more than a wrapper around that program. */
static bool gives_way(const Survey *survey, bool has_main_program)
{
    for (size_t i = 0; i < survey->findings.list.count; i++) {
        const Finding *other = &survey->findings.list.at[i];
        const Text kind = text_of(other->kind);
        const bool is_own = other->lead.has_code &&
                            !call_tree_function(survey->tree, other->lead.function).unknown &&
                            origin_of(survey->profile, other->lead.function) == ORIGIN_OWN;
        if (!other->is_aside && (text_is_among(kind, "leak heap") ||
                                 (has_main_program && (text_is_among(kind, "lock disk network") ||
                                                       (is_own && other->share >= 2 * NOTABLE)))))
            return true;
    }
    return false;
}

/* ---- Words ---- */

static const char *name_of(Survey *survey, const Steps *steps, Part part)
{
    const ProcessId id = steps->tree.nodes.at[part.node].process;
    if (part.runs > 1 || part.is_rest)
        return survey_printf(survey, "`%s` (%s %s)",
                             survey_name(survey, task_process_name(steps->trace, id)),
                             units_count(part.runs).text, part.is_rest ? "more" : "runs");
    Buffer name = { 0 };
    task_name_process(&name, steps->trace, id, false);
    const char *kept = survey_printf(survey, "`%s`%s", survey_name(survey, buffer_text(&name)),
                                     steps->tree.nodes.at[part.node].size > 1 ? " itself" : "");
    buffer_free(&name);
    return kept;
}

static bool are_cpus_full(const Steps *steps)
{
    return steps->cpus && steps->idle <= NOTABLE * steps->cpus;
}

static const char *idle_cpus(Survey *survey, const Steps *steps)
{
    const uint32_t jobs = trace_job_count(steps->trace);
    if (!steps->cpus && jobs > 1)
        return survey_printf(survey, "%.1f of %u jobs are idle on average",
                             MAX(jobs - steps->at_once, 0), jobs);
    if (!steps->cpus)
        return survey_printf(survey, "%.1f steps run at once on average", steps->at_once);
    if (steps->idle >= SLIGHT)
        return survey_printf(survey, "%.1f of %u core%s idle on average", steps->idle, steps->cpus,
                             steps->cpus > 1 ? "s are" : " is");
    return steps->cpus > 1 ? survey_printf(survey, "none of %u cores is idle", steps->cpus)
                           : "the one core is never idle";
}

/* Whether the steps got less than two thirds of the CPU time that they wanted and could have had.
 */
static bool is_crowded_out(const Steps *steps)
{
    double had = 0;
    for (size_t node = 0; node < steps->times.count; node++)
        had += share_of(steps, steps->times.at[node].cpu);
    const double wanted = steps->cpus - steps->idle;
    return steps->trace->states.ts.count && wanted >= MOST && had < wanted * 2 / 3;
}

static const char *remedy_of(const Steps *steps, Part first)
{
    const StepTimes *own = &steps->times.at[first.node];
    if (steps->knows_cpu && first.runs == 1 && own->busy < interval_length(own->life) / 4)
        return "that step mostly waits: shorten its wait, or run other steps meanwhile";
    if (is_crowded_out(steps))
        return "other programs often held the CPUs that its steps wanted: run less beside it";
    if (are_cpus_full(steps))
        return "only less work or more cores will shorten it: begin with the longest steps";
    if (first.runs == 1 && share_of(steps, first.time) >= MOST)
        return "speed up or split that step";
    if (steps->at_once < 1.2)
        return "the steps run one at a time: run those that do not need each other in parallel";
    return "run more steps at once, start the long ones first, or split them";
}

static const char *sentence_of(Survey *survey, const Steps *steps, const Parts *parts)
{
    const char *idle = idle_cpus(survey, steps);
    const Part first = parts->at[0];
    const char *text = survey_printf(survey, "%s takes %s of the %s critical path",
                                     name_of(survey, steps, first), units_duration(first.time).text,
                                     units_duration(interval_length(steps->time)).text);
    for (size_t i = 0; i < MIN(parts->count, MOST_PARTS); i++) {
        const Part part = parts->at[i];
        const char *more = text;
        if (i)
            more = survey_printf(survey, "%s, %s %s", text, name_of(survey, steps, part),
                                 units_duration(part.time).text);
        else if (part.runs > 1)
            more = survey_printf(survey, "%s (longest: %s, %s)", text,
                                 name_of(survey, steps, (Part){ .node = part.node, .runs = 1 }),
                                 units_duration(steps->times.at[part.node].critical).text);
        if (utf8_width(text_of(more)) + strlen(idle) <= SENTENCE_CELLS)
            text = more;
    }
    return survey_printf(survey, "%s; %s", text, idle);
}

static void tell(Survey *survey, const Steps *steps, const Parts *parts)
{
    const Part first = parts->at[0];
    const double share = share_of(steps, first.time);
    const bool is_aside = gives_way(survey, steps->knows_cpu && first.runs == 1 && share >= MOST);
    /* To show a short step, the timeline would have to zoom in and lose the whole. */
    const uint32_t shown =
        share_of(steps, steps->times.at[first.node].critical) >= NOTABLE ? first.node : 0;
    const Finding finding = {
        .kind = "critical-path",
        .remedy = remedy_of(steps, first),
        .cost = first.time,
        .unit = UNIT_NANOSECONDS,
        .share = share,
        .is_aside = is_aside,
        .is_overview = !is_aside,
        .evidence = EVIDENCE_TIME,
        .lead = { .place = place_of(PLACE_PROCESS, steps->tree.nodes.at[shown].process) },
    };
    survey_add(survey, finding, "%s", sentence_of(survey, steps, parts));
}

void steps_rule(Survey *survey)
{
    if (!survey->tree->scope.all_threads)
        return;
    Steps steps = steps_new(survey->trace, survey->tree->scope.bounds);
    if (interval_length(steps.time) >= LEAST_TIME && is_made_of_steps(&steps)) {
        Parts parts = parts_of(&steps);
        if (!is_pool(&steps, parts.at[0].node))
            tell(survey, &steps, &parts);
        column_free(&parts);
    }
    steps_free(&steps);
}
