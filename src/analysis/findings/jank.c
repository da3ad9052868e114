/* Janky frames, grouped by their app and cause. */
#include "analysis/android/jank.h"

#include "analysis/findings/survey.h"
#include "analysis/task_names.h"
#include "base/alloc.h"

enum { MOST_FINDINGS = 3, LONGEST_STAGE = 34 };

static const char *remedy_for(const JankCause *cause)
{
    if (cause->spent.time && cause->spent.kind == SPENT_RUNNABLE)
        return NULL;
    switch (cause->stage) {
    case STAGE_LATE_START:
        return spent_is_telling(&cause->spent) ? "keep the UI thread free when a frame is due"
                                               : NULL;
    case STAGE_UI: return "do less in each frame, or do it on another thread";
    case STAGE_RENDER:
    case STAGE_QUEUE:
    case STAGE_GPU: return "draw less in each frame: fewer layers, effects and large bitmaps";
    case STAGE_APP: return "record the atrace categories gfx and view to see where";
    default: return NULL;
    }
}

static int64_t count_frames(const Survey *survey, const Janks *janks, ProcessId process)
{
    const AppFrames *all = profile_frames(survey->profile);
    int64_t count = 0;
    for (size_t i = 0; i < janks->frames.count; i++)
        count += all->all.at[janks->frames.at[i]].process == process;
    return count;
}

static void describe_effect(Survey *survey, const Janks *janks, const JankCause *cause,
                            Buffer *words)
{
    const int64_t frames = count_frames(survey, janks, cause->process);
    if (frames == 1)
        buffer_add(words, TEXT("makes the only frame"));
    else
        buffer_printf(words, "makes %s of %s frames", units_count(cause->count).text,
                      units_count(frames).text);
    Buffer app = { 0 };
    task_name_process(&app, survey->trace, cause->process, false);
    buffer_printf(words, " of %s janky", survey_name(survey, buffer_text(&app)));
    buffer_free(&app);
    if (cause->worst->overrun > 0)
        buffer_printf(words, ", overrun %s%s", cause->count > 1 ? "up to " : "",
                      units_duration(cause->worst->overrun).text);
}

static void report(Survey *survey, const Janks *janks, const JankCause *cause)
{
    const Interval bounds = survey->tree->scope.bounds;
    const Finding finding = {
        .kind = "jank",
        .remedy = remedy_for(cause),
        .cost = cause->time,
        .unit = UNIT_NANOSECONDS,
        .share = MIN(units_share(cause->time, bounds.end - bounds.start), 1),
        .evidence = EVIDENCE_TIME,
        .lead = frame_lead(survey->trace, cause->worst),
    };
    Buffer words = { 0 }, effect = { 0 };
    describe_effect(survey, janks, cause, &effect);
    jank_describe(survey->trace, cause, spent_room(effect.count + LONGEST_STAGE), &words);
    spent_capitalize(survey->trace, jank_is_explained(cause) ? &cause->spent : &(Spent){ 0 },
                     &words);
    survey_add(survey, finding, "%s %s", buffer_string(&words), buffer_string(&effect));
    buffer_free(&words);
    buffer_free(&effect);
}

void jank_rule(Survey *survey)
{
    if (!profile_frames(survey->profile)->by_slice.used)
        return;
    Janks janks = janks_find(survey->profile, &survey->tree->scope, survey->progress);
    for (size_t i = 0; i < MIN(janks.causes.count, MOST_FINDINGS); i++)
        report(survey, &janks, &janks.causes.at[i]);
    janks_free(&janks);
}
