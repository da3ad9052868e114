/* The headers and the templates that cost a compilation most. */
#include "analysis/compilation.h"

#include "analysis/findings/survey.h"
#include "analysis/selection/pattern.h"
#include "base/alloc.h"
#include "symbols/names.h"

enum {
    LEAST_COST = 50 * 1000 * 1000,
    LEAST_PART = 5,         /* of the compilation, for all headers or all templates */
    LEAST_SECOND_PART = 20, /* of those, for a second one to be named */
    DEEP_RECURSION = 32,
    NAME_CELLS = 30,
};

typedef struct {
    const char *kind, *title;
    const char *(*name)(Survey *survey, Text name);
    const char *(*remedy)(Survey *survey, const Culprit *culprit, const char *name);
} Subject;

static const char *short_name(Survey *survey, Text name)
{
    Buffer shown = { 0 };
    name_shorten(&shown, name, NAME_CELLS, "...");
    const char *kept = survey_printf(survey, "%s", buffer_string(&shown));
    buffer_free(&shown);
    return kept;
}

/* The compiler may have run on Windows. A bare word, such as "memory", would not read as a name. */
static const char *header_name(Survey *survey, Text path)
{
    path = text_base_name(path);
    const size_t slash = text_find_last(path, '\\');
    path = slash == TEXT_NOT_FOUND ? path : text_from(path, slash + 1);
    const char *name = short_name(survey, path);
    return text_find_char(path, '.') == TEXT_NOT_FOUND ? survey_printf(survey, "<%s>", name) : name;
}

static const char *header_remedy(Survey *survey, const Culprit *header, const char *name)
{
    return header->compilations > 1
               ? survey_printf(survey, "precompile %s, or include it in fewer files", name)
               : survey_printf(survey, "precompile %s, or include less than all of it", name);
}

static const char *template_remedy(Survey *survey, const Culprit *template, const char *name)
{
    if (template->nesting >= DEEP_RECURSION)
        return survey_printf(survey, "replace the recursion of %s by a loop or a pack expansion",
                             name);
    return template->compilations > 1
               ? survey_printf(survey, "use %s in fewer files, behind code that is no template",
                               name)
               : survey_printf(survey, "use %s in a file of its own, which seldom changes", name);
}

static Lead lead_to(const Trace *trace, const Culprit *culprit)
{
    Lead lead = { .place = place_of(PLACE_SLICE, culprit->longest) };
    lead.place.time = place_time(trace, lead.place);
    Buffer step = { 0 };
    buffer_printf(&step, "%s=", trace_string(trace, trace->facts.keys.subject));
    pattern_escape(&step, culprit->name);
    buffer_add(&step, text_of(culprit->has_arguments ? "<*" : ""));
    Error error;
    selection_add(&lead.narrowing, STEP_DURING_ARG, buffer_string(&step), &error);
    buffer_free(&step);
    return lead;
}

static const char *tell_culprit(Survey *survey, const Subject *subject, const Compilations *all,
                                const Culprit *culprit)
{
    const char *often =
        all->count == 1 ? ""
        : culprit->compilations == 1
            ? ", once"
            : survey_printf(survey, ", %s times", units_count(culprit->compilations).text);
    return survey_printf(survey, "%s (%s%s)", subject->name(survey, culprit->name),
                         units_duration(culprit->time).text, often);
}

static void tell(Survey *survey, const Subject *subject, const Compilations *all,
                 const CompileCost *cost)
{
    if (cost->first.time <= 0 || cost->time < MAX(all->time / LEAST_PART, LEAST_COST))
        return;
    const Finding finding = {
        .kind = subject->kind,
        .remedy = subject->remedy(survey, &cost->first, subject->name(survey, cost->first.name)),
        .cost = cost->time,
        .unit = UNIT_NANOSECONDS,
        .share = units_share(cost->time, all->time),
        .evidence = EVIDENCE_TIME,
        .lead = lead_to(survey->trace, &cost->first),
    };
    const char *whole =
        all->count > 1
            ? survey_printf(survey, "%s in %s compilations", units_duration(all->time).text,
                            units_count(all->count).text)
            : survey_printf(survey, "the %s compilation", units_duration(all->time).text);
    const bool has_second = cost->second.time > cost->time / LEAST_SECOND_PART;
    survey_add(survey, finding, "%s take %s of %s, above all %s%s%s", subject->title,
               units_duration(cost->time).text, whole,
               tell_culprit(survey, subject, all, &cost->first), has_second ? " and " : "",
               has_second ? tell_culprit(survey, subject, all, &cost->second) : "");
}

void compilation_rule(Survey *survey)
{
    static const Subject headers = { "headers", "Headers", header_name, header_remedy };
    static const Subject templates = { "templates", "Templates", short_name, template_remedy };
    const Trace *trace = survey->trace;
    SliceChoice choice;
    Error error;
    if (!trace->facts.keys.subject ||
        !(trace_may_have(trace, SLICE_HEADER) || trace_may_have(trace, SLICE_INSTANTIATION)) ||
        !slice_choice_open(&choice, survey->profile, &survey->tree->selection, survey->progress,
                           &error))
        return;
    const Compilations all = compilations_of(&choice, survey->profile->jobs);
    tell(survey, &headers, &all, &all.headers);
    tell(survey, &templates, &all, &all.templates);
    slice_choice_free(&choice);
}
