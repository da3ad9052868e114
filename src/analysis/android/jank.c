#include "analysis/android/jank.h"

#include "analysis/android/marks.h"
#include "analysis/apps.h"
#include "analysis/task_names.h"
#include "base/alloc.h"
#include "base/numbers.h"
#include "model/task_state.h"
#include "model/units.h"
#include "symbols/names.h"

/* A stage of one frame, and the thread whose doings explain it, if any. */
typedef struct {
    JankStage stage;
    ThreadId thread;
    Interval time;
} Loss;

static int64_t length_of(Interval time)
{
    return time.end - time.start;
}

static void consider(Loss *worst, Loss loss)
{
    if (length_of(loss.time) > length_of(worst->time))
        *worst = loss;
}

/* Since when the UI thread had been asleep, behind an earlier frame, as the drawing began. */
static int64_t queued_since(const Trace *trace, const AppFrame *frame)
{
    const int64_t start = trace->slices.ts.at[frame->render];
    const Series states = series_of_states(trace, slice_own_thread(trace, frame->ui));
    const uint32_t state = series_at(&states, start);
    if (state == NO_ID ||
        task_state_class(trace->states.state.at[series_row(&states, state)]) != STATE_SLEEPING)
        return start;
    const int64_t since = MAX(series_start(&states, state), trace->slices.ts.at[frame->ui]);
    const Series drawings = series_of_lane(trace, trace->slices.track.at[frame->render], 0);
    const uint32_t busy = series_at(&drawings, since);
    return busy != NO_ID && mark_of(trace, series_row(&drawings, busy)) ? MIN(since, start) : start;
}

static void consider_slices(const Trace *trace, const AppFrame *frame, Interval time, Loss *worst)
{
    const ThreadId ui = slice_own_thread(trace, frame->ui);
    Interval ui_time = place_time(trace, place_of(PLACE_SLICE, frame->ui));
    if (frame->render == NO_ID) {
        consider(worst, (Loss){ STAGE_UI, ui, ui_time });
        consider(worst, (Loss){ STAGE_APP, NO_ID, { ui_time.end, time.end } });
        return;
    }
    const int64_t start = trace->slices.ts.at[frame->render];
    const int64_t end = MAX(frame->render_end, trace_slice_end(trace, frame->render));
    if (ui == NO_ID) {
        consider(worst, (Loss){ STAGE_APP, NO_ID, { time.start, start } });
    } else {
        ui_time.end = MIN(ui_time.end, queued_since(trace, frame));
        consider(worst, (Loss){ STAGE_UI, ui, ui_time });
        consider(worst, (Loss){ STAGE_QUEUE, NO_ID, { ui_time.end, start } });
    }
    consider(worst, (Loss){ STAGE_RENDER, slice_own_thread(trace, frame->render), { start, end } });
    consider(worst, (Loss){ STAGE_GPU, NO_ID, { end, time.end } });
}

static ThreadId main_thread_of(const Trace *trace, ProcessId process)
{
    for (ThreadId id = 0; id < trace->threads.count; id++)
        if (trace->threads.at[id].process == process && task_is_main_thread(trace, id))
            return id;
    return NO_ID;
}

/* Where only the app's own slices were recorded, those of its main thread may fill the frame. */
static bool is_filled(const Trace *trace, ThreadId thread, Interval time)
{
    if (thread == NO_ID || trace->threads.at[thread].track == NO_ID || time.start >= time.end)
        return false;
    const Series slices = series_of_lane(trace, trace->threads.at[thread].track, 0);
    return series_stretch(&slices, time.start, time.end).busy >= 0.5f;
}

ThreadId frame_ui_thread(const Trace *trace, const AppFrame *frame)
{
    return frame->ui == NO_ID ? main_thread_of(trace, frame->process)
                              : slice_own_thread(trace, frame->ui);
}

static Loss loss_of(const Trace *trace, const AppFrame *frame)
{
    if (frame->outcome != FRAME_APP_LATE)
        return (Loss){ STAGE_SYSTEM, .thread = NO_ID };
    const ThreadId ui = frame_ui_thread(trace, frame);
    const Interval time = { frame->ts, frame->ts + MAX(frame->dur, 0) };
    Loss worst = { STAGE_APP, .thread = NO_ID };
    if (frame->ui != NO_ID || frame->render != NO_ID)
        consider_slices(trace, frame, time, &worst);
    else if (is_filled(trace, ui, time))
        worst = (Loss){ STAGE_UI, ui, time };
    else
        worst.time = time;
    consider(&worst,
             (Loss){ STAGE_LATE_START, ui, { frame->ts - MAX(frame->late_start, 0), frame->ts } });
    return worst;
}

static bool are_alike(const JankCause *a, const JankCause *b)
{
    return a->process == b->process && a->stage == b->stage && a->spent.kind == b->spent.kind &&
           text_equal(a->jank, b->jank);
}

static void name_after_group(JankCause *cause, const Spending *spending, const JankCause *group)
{
    const Spent *shared = spending_work_named(spending, group->spent.name);
    if (!shared || shared->name == cause->spent.name || shared->time < cause->stage_time / 3)
        return;
    if (jank_is_explained(cause) && spent_lies_in(spending->profile->trace, &cause->spent, shared))
        cause->within = shared->name;
    else
        cause->spent = *shared;
}

/* `groups` may be NULL. */
static JankCause cause_of_loss(const Profile *profile, const AppFrame *frame, Loss loss,
                               const Janks *groups)
{
    Spending spending = { .profile = profile };
    spending_add(&spending, loss.thread, loss.time);
    JankCause cause = {
        .process = frame->process,
        .stage = loss.stage,
        .spent = spending_largest(&spending),
        .stage_time = spending.total,
        .jank = loss.stage == STAGE_SYSTEM ? slice_jank(profile->trace, frame->slice) : TEXT(""),
        .count = 1,
        .time = saturating_add(MAX(frame->late_start, 0), MAX(frame->dur, 0)),
        .worst = frame,
    };
    for (size_t i = 0; groups && i < groups->causes.count; i++)
        if (are_alike(&cause, &groups->causes.at[i]))
            name_after_group(&cause, &spending, &groups->causes.at[i]);
    spending_free(&spending);
    return cause;
}

JankCause jank_cause_of(const Profile *profile, const Janks *janks, const AppFrame *frame)
{
    return cause_of_loss(profile, frame, loss_of(profile->trace, frame), janks);
}

JankCause jank_cause_in(const Profile *profile, const Scope *scope, const AppFrame *frame)
{
    Janks janks = janks_find(profile, scope, NULL);
    const JankCause cause = jank_cause_of(profile, &janks, frame);
    janks_free(&janks);
    return cause;
}

typedef struct {
    const Profile *profile;
    Janks janks;
    COLUMN(Spending) spendings; /* by cause */
    Map positions;
} Grouping;

static void add_janky(Grouping *self, const AppFrame *frame)
{
    const Loss loss = loss_of(self->profile->trace, frame);
    const JankCause own = cause_of_loss(self->profile, frame, loss, NULL);
    const uint64_t key = text_hash(own.jank) << 16 | own.stage << 8 | own.spent.kind;
    const uint32_t at = map_intern(&self->positions, key, frame->process, self->spendings.count);
    if (at == self->spendings.count) {
        column_push(&self->janks.causes, own);
        column_push(&self->spendings, (Spending){ .profile = self->profile });
    } else {
        JankCause *cause = &self->janks.causes.at[at];
        cause->count++;
        cause->time = saturating_add(cause->time, own.time);
        cause->worst = frame->overrun > cause->worst->overrun ? frame : cause->worst;
    }
    spending_add(&self->spendings.at[at], loss.thread, loss.time);
}

bool frame_is_selected(const Scope *scope, const AppFrame *frame)
{
    const SliceId slices[] = { frame->slice, frame->ui, frame->render };
    for (size_t i = 0; i < COUNT_OF(slices); i++)
        if (slices[i] != NO_ID &&
            intervals_touch(scope_track(scope, scope->trace->slices.track.at[slices[i]]), frame->ts,
                            frame->ts + MAX(frame->dur, 0)))
            return true;
    return false;
}

Janks janks_find(const Profile *profile, const Scope *scope, const Progress *progress)
{
    const AppFrames *frames = profile_frames(profile);
    Grouping self = { .profile = profile };
    for (uint32_t row = 0; row < frames->all.count && !progress_cancelled(progress); row++) {
        if (!frame_is_selected(scope, &frames->all.at[row]))
            continue;
        column_push(&self.janks.frames, row);
        if (frame_is_janky(&frames->all.at[row]))
            add_janky(&self, &frames->all.at[row]);
    }
    for (size_t i = 0; i < self.spendings.count; i++) {
        self.janks.causes.at[i].spent = spending_largest(&self.spendings.at[i]);
        self.janks.causes.at[i].stage_time = self.spendings.at[i].total;
        spending_free(&self.spendings.at[i]);
    }
    column_free(&self.spendings);
    map_free(&self.positions);
    SORT_BY(&self.janks.causes, i, -self.janks.causes.at[i].time, 1);
    return self.janks;
}

void janks_free(Janks *janks)
{
    column_free(&janks->causes);
    column_free(&janks->frames);
}

/* `alone` is said where nothing more is known, and `place` after what is. */
static const struct {
    const char *name, *alone, *place;
} STAGES[] = {
    [STAGE_LATE_START] = { "late-start", "a late start", " before the frame" },
    [STAGE_UI] = { "ui", "work on the UI thread", " on the UI thread" },
    [STAGE_QUEUE] = { "queue", "waiting for the frame before", "" },
    [STAGE_RENDER] = { "render", "work on the render thread", " on the render thread" },
    [STAGE_GPU] = { "gpu", "waiting for the GPU", "" },
    [STAGE_APP] = { "app", "untraced work of the app", "" },
    [STAGE_SYSTEM] = { "system", "", "" },
};

const char *jank_stage_name(JankStage stage)
{
    return STAGES[stage].name;
}

void jank_describe(const Trace *trace, const JankCause *cause, size_t width, Buffer *words)
{
    const Spent *spent = &cause->spent;
    if (jank_is_explained(cause)) {
        spent_describe(trace, spent, width, words);
        if (cause->within) {
            buffer_add(words, TEXT(" in "));
            name_shorten(words, trace_text(trace, cause->within), width, "...");
        }
        buffer_add(words, text_of(STAGES[cause->stage].place));
        return;
    }
    buffer_printf(words, "%s%.*s", STAGES[cause->stage].alone, TEXT_ARG(cause->jank));
    if (spent_is_telling(spent)) {
        buffer_printf(words, " (%.0f%% ", 100 * units_share(spent->time, cause->stage_time));
        spent_describe(trace, spent, width, words);
        buffer_add_char(words, ')');
    }
}

Lead frame_lead(const Trace *trace, const AppFrame *frame)
{
    Lead lead = { .place = place_of(PLACE_SLICE, frame->slice) };
    lead.longest = lead.place;
    if (frame->process != NO_ID)
        selection_add_processes(&lead.narrowing, trace, &frame->process, 1);
    return lead;
}
