/* Walks a thread's time, state by state, and blames each stretch on what it was spent on. */
#include "analysis/why/why.h"

#include "analysis/android/jank.h"
#include "analysis/apps.h"
#include "analysis/gpu/gpu.h"
#include "analysis/task_names.h"
#include "analysis/timeline/series.h"
#include "analysis/why/why_causes.h"
#include "analysis/why/why_device.h"
#include "base/alloc.h"
#include "base/sort.h"
#include "model/units.h"

enum { MAX_HOPS = 6 };

typedef struct {
    const Trace *trace;
    const Progress *progress;
    SliceId asked; /* or NO_ID */
    Causes causes;
    Map replies; /* a remote call's slice: the server's */
    bool has_replies;
    Map locks; /* numbers those that were waited for */
    bool lacks_wakers, lacks_functions;
} Walk;

/* Whose time is being explained, and under which line. */
typedef struct {
    CauseId cause;
    ThreadId thread;
    TrackId track; /* its slices; may be NO_ID */
    unsigned hops; /* from the thread that was asked about */
} Subject;

/* A stretch of time within one event, or between events. */
typedef struct {
    int64_t start, end;
    uint32_t position; /* NO_ID between events */
    uint32_t row;      /* likewise */
} Part;

static void explain(Walk *walk, Subject subject, int64_t from, int64_t to);

/* The part that begins at `from`. It ends after `from`, and at `to` at the latest. */
static Part part_at(const Series *series, int64_t from, int64_t to)
{
    const uint32_t next = series_seek(series, from + 1);
    Part part = { from, next < series->end ? MIN(series_start(series, next), to) : to, NO_ID,
                  NO_ID };
    const int64_t end = next > series->first ? series_end(series, next - 1) : from;
    if (end > from) {
        part.end = MIN(part.end, end);
        part.position = next - 1;
        part.row = series_row(series, next - 1);
    }
    return part;
}

/* The same for the innermost slice of a track. Those that hold a moment are the first few lanes. */
static Part innermost_at(const Trace *trace, TrackId track, int64_t from, int64_t to)
{
    Part inside = { from, to, NO_ID, NO_ID };
    uint32_t low = 0, high = track == NO_ID ? 0 : trace->tracks.at[track].depths;
    while (low < high) {
        const uint32_t depth = low + (high - low) / 2;
        const Series lane = series_of_lane(trace, track, depth);
        const Part part = part_at(&lane, from, inside.end);
        if (part.row == NO_ID) {
            inside.end = part.end;
            high = depth;
        } else {
            inside = part;
            low = depth + 1;
        }
    }
    return inside;
}

static Place place_at(PlaceKind kind, uint32_t id, int64_t ts)
{
    return (Place){ kind, id, { ts, ts + 1 } };
}

static Place slice_target(const Trace *trace, SliceId slice, int64_t ts)
{
    return place_at(PLACE_SLICE, slice, MAX(ts, trace->slices.ts.at[slice]));
}

/* Slices that differ only in a trailing number are the same work. */
static uint32_t work_key(const Trace *trace, SliceId slice)
{
    return slice == NO_ID ? NO_ID : trace->stacks.location.at[trace->index.slice_stack.at[slice]];
}

static StringId slice_name(const Trace *trace, SliceId slice)
{
    return slice == NO_ID ? 0 : trace->slices.name.at[slice];
}

static void explain_work(Walk *walk, Subject subject, const Blame *state)
{
    const Trace *trace = walk->trace;
    for (int64_t ts = state->start; ts < state->end && !progress_cancelled(walk->progress);) {
        const Part part = innermost_at(trace, subject.track, ts, state->end);
        causes_add(&walk->causes, subject.cause,
                   &(Blame){ .kind = WHY_SLICE,
                             .key = work_key(trace, part.row),
                             .start = ts,
                             .end = part.end,
                             .target = part.row == NO_ID ? state->target
                                                         : slice_target(trace, part.row, ts),
                             .name = slice_name(trace, part.row) });
        ts = part.end;
    }
}

/* The CPU that a runnable thread got next or, failing that, had last; or NO_ID. */
static uint32_t awaited_cpu(const Series *states, uint32_t position)
{
    static const int steps[] = { 1, 2, -1, -2 };
    const ThreadStates *table = &states->trace->states;
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        const int64_t at = (int64_t)position + steps[i];
        if (at >= states->first && at < states->end &&
            table->state.at[series_row(states, (uint32_t)at)] == TASK_RUNNING)
            return table->detail.at[series_row(states, (uint32_t)at)];
    }
    return NO_ID;
}

static void explain_queueing(Walk *walk, Subject subject, const Blame *state, uint32_t cpu)
{
    const Trace *trace = walk->trace;
    const Series holders = cpu == NO_ID ? (Series){ 0 } : series_of_cpu(trace, cpu);
    for (int64_t ts = state->start; ts < state->end;) {
        const Part part = cpu == NO_ID ? (Part){ ts, state->end, NO_ID, NO_ID }
                                       : part_at(&holders, ts, state->end);
        const ThreadId holder = part.row == NO_ID ? NO_ID : trace->sched.thread.at[part.row];
        causes_add(&walk->causes, subject.cause,
                   &(Blame){ .kind = WHY_CPU,
                             .key = holder,
                             .start = ts,
                             .end = part.end,
                             .target = holder == NO_ID ? state->target
                                                       : place_at(PLACE_SCHED, part.row, ts),
                             .thread = holder,
                             .known = task_process(trace, subject.thread),
                             .cpu = cpu });
        ts = part.end;
    }
}

/* The slice in which another thread served the call, or NO_ID. */
static SliceId reply_to(Walk *walk, SliceId call)
{
    const Trace *trace = walk->trace;
    if (!slice_is_remote_call(trace, call))
        return NO_ID;
    for (size_t i = 0; !walk->has_replies && i < trace->flows.count; i++) {
        const Flow flow = trace->flows.at[i];
        if (slice_is_remote_call(trace, flow.out) &&
            place_thread(trace, place_of(PLACE_SLICE, flow.in)) != NO_ID)
            map_put(&walk->replies, flow.out, 0, flow.in);
    }
    walk->has_replies = true;
    return map_get(&walk->replies, call, 0);
}

/* What the server traced while it served a call, or NO_ID. */
static SliceId widest_child(const Trace *trace, SliceId parent)
{
    const Slices *slices = &trace->slices;
    const Series lane =
        series_of_lane(trace, slices->track.at[parent], slices->depth.at[parent] + 1u);
    const int64_t start = slices->ts.at[parent], end = trace_slice_end(trace, parent);
    const uint32_t peak =
        lane.first < lane.end && start < end ? series_stretch(&lane, start, end).peak : NO_ID;
    const SliceId child = peak == NO_ID ? NO_ID : series_row(&lane, peak);
    return child != NO_ID && slices->parent.at[child] == parent &&
                   !slice_is_remote_call(trace, child)
               ? child
               : NO_ID;
}

static void follow(Walk *walk, Subject subject, const Blame *blame)
{
    const CauseId cause = causes_add(&walk->causes, subject.cause, blame);
    const ThreadId other = blame->thread;
    if (other != NO_ID && other != subject.thread && subject.hops < MAX_HOPS)
        explain(walk,
                (Subject){ cause, other, walk->trace->threads.at[other].track, subject.hops + 1 },
                blame->start, blame->end);
}

static Blame blame_server(const Trace *trace, SliceId reply, Part part)
{
    const SliceId work = widest_child(trace, reply);
    const Place target = slice_target(trace, reply, part.start);
    const ThreadId thread = place_thread(trace, target);
    const ProcessId process = task_process(trace, thread);
    const uint32_t server = process == NO_ID ? ~thread : process;
    return (Blame){ .kind = WHY_REMOTE,
                    .protocol = trace->slices.category.at[part.row],
                    .key = (uint64_t)server << 32 | work_key(trace, work),
                    .start = part.start,
                    .end = part.end,
                    .target = target,
                    .thread = thread,
                    .name = slice_name(trace, work) };
}

/* Who ended the wait at `position`. The line leads to what that thread was doing as it did. */
static Blame blame_waker(Walk *walk, const Series *states, uint32_t position, Place wait)
{
    const Trace *trace = walk->trace;
    Blame blame = { .kind = WHY_WAKER, .target = wait, .thread = NO_ID };
    if (position + 1 == states->end)
        return blame;
    const uint32_t row = series_row(states, position + 1);
    const TaskState next = trace->states.state.at[row];
    const ThreadId waker = trace->states.detail.at[row];
    if (task_state_class(next) != STATE_RUNNABLE || waker == NO_ID) {
        walk->lacks_wakers = true;
        return blame;
    }
    blame.by_interrupt =
        next & TASK_FROM_INTERRUPT || waker == IDLE_THREAD || waker == place_thread(trace, wait);
    if (blame.by_interrupt)
        return blame;

    blame.thread = waker;
    const int64_t ts = trace->states.ts.at[row] - 1;
    const Series doings = series_of_states(trace, waker);
    const Part doing = part_at(&doings, ts, ts + 1);
    const Part slice = innermost_at(trace, trace->threads.at[waker].track, ts, ts + 1);
    if (slice.row != NO_ID)
        blame.target = slice_target(trace, slice.row, ts);
    else if (doing.row != NO_ID)
        blame.target = place_at(PLACE_STATE, doing.row, ts);
    return blame;
}

/* Adds the lock at which the thread was seen during a wait. If no waker is known, the thread that
 * held it each time takes that place. */
static void blame_lock(const Trace *trace, ThreadId thread, Interval wait, Blame *blame)
{
    const LockWait *all = trace->lock_waits.at;
    size_t row = 0;
    BISECT(row, trace->lock_waits.count, all[row].ts < wait.start);
    bool has_one_holder = true;
    for (; row < trace->lock_waits.count && all[row].ts < wait.end; row++) {
        const LockWait *seen = &all[row];
        if (seen->thread != thread || (seen->kind != LOCK_MUTEX && seen->kind != LOCK_READ_WRITE))
            continue;
        if (!blame->lock || blame->lock->holder == NO_ID)
            blame->lock = seen;
        has_one_holder &= seen->holder == NO_ID || seen->holder == blame->lock->holder;
    }
    blame->is_holder = blame->lock && blame->lock->holder != NO_ID && has_one_holder &&
                       blame->thread == NO_ID && !blame->by_interrupt;
    if (blame->is_holder)
        blame->thread = blame->lock->holder;
}

/* Waits add up if they are for one lock, or else inside the same work. */
static uint64_t waker_key(Walk *walk, const Blame *waker, SliceId inside)
{
    const uint32_t who = waker->by_interrupt ? IDLE_THREAD : waker->thread;
    if (!waker->lock)
        return (uint64_t)who << 32 | work_key(walk->trace, inside);
    const uint32_t lock = map_intern(&walk->locks, (uint64_t)waker->lock->address, waker->is_holder,
                                     walk->locks.used);
    return (uint64_t)who << 32 | (NO_ID - 1 - lock);
}

static CauseId blame_kernel(Walk *walk, Subject subject, const Blame *state)
{
    const ThreadStates *states = &walk->trace->states;
    const uint32_t function = states->detail.at[state->target.id];
    Blame blame = *state;
    blame.kind = WHY_FUNCTION;
    blame.name = function == NO_ID ? 0 : function;
    blame.for_io = states->state.at[state->target.id] & TASK_IO_WAIT;
    blame.key = (uint64_t)blame.name << 1 | blame.for_io;
    walk->lacks_functions |= !blame.name && !subject.hops;
    return blame.name || blame.for_io ? causes_add(&walk->causes, subject.cause, &blame)
                                      : subject.cause;
}

static void explain_wait(Walk *walk, Subject subject, const Blame *state, Blame waker)
{
    const Trace *trace = walk->trace;
    if (state->state == STATE_BLOCKED)
        subject.cause = blame_kernel(walk, subject, state);
    blame_lock(trace, subject.thread, place_time(trace, place_of(PLACE_STATE, state->target.id)),
               &waker);
    for (int64_t ts = state->start; ts < state->end;) {
        const Part part = innermost_at(trace, subject.track, ts, state->end);
        const SliceId reply = state->state == STATE_SLEEPING ? reply_to(walk, part.row) : NO_ID;
        Blame blame = waker;
        if (reply != NO_ID) {
            blame = blame_server(trace, reply, part);
        } else {
            const SliceId inside = part.row == walk->asked ? NO_ID : part.row;
            blame.key = waker_key(walk, &waker, inside);
            blame.start = ts;
            blame.end = part.end;
            blame.name = waker.lock ? 0 : slice_name(trace, inside);
        }
        blame.known = task_process(trace, subject.thread);
        follow(walk, subject, &blame);
        ts = part.end;
    }
}

static void explain(Walk *walk, Subject subject, int64_t from, int64_t to)
{
    const Trace *trace = walk->trace;
    const Series states = series_of_states(trace, subject.thread);
    while (from < to && !progress_cancelled(walk->progress)) {
        const Part part = part_at(&states, from, to);
        const StateClass which =
            part.row == NO_ID ? STATE_GONE : task_state_class(trace->states.state.at[part.row]);
        const Blame state = {
            .kind = which == STATE_GONE ? WHY_UNKNOWN : WHY_STATE,
            .key = which,
            .start = from,
            .end = part.end,
            .target = part.row == NO_ID ? place_at(PLACE_THREAD, subject.thread, from)
                                        : place_at(PLACE_STATE, part.row, from),
            .state = which,
        };
        Subject inner = subject;
        inner.cause = causes_add(&walk->causes, subject.cause, &state);
        if (which == STATE_RUNNABLE)
            explain_queueing(walk, inner, &state, awaited_cpu(&states, part.position));
        else if (which == STATE_SLEEPING || which == STATE_BLOCKED)
            explain_wait(walk, inner, &state,
                         blame_waker(walk, &states, part.position, state.target));
        else
            explain_work(walk, inner, &state);
        from = part.end;
    }
}

/* The start of a thread is no wake-up, though its creator stands as the waker. */
static bool records_wakers(const Trace *trace)
{
    const ThreadStates *states = &trace->states;
    for (size_t row = 0; row < states->ts.count; row++)
        if (task_state_class(states->state.at[row]) == STATE_RUNNABLE &&
            states->detail.at[row] != NO_ID &&
            states->ts.at[row] != trace->threads.at[states->thread.at[row]].start)
            return true;
    return false;
}

static bool records_blocked_functions(const Trace *trace)
{
    const ThreadStates *states = &trace->states;
    for (size_t row = 0; row < states->ts.count; row++)
        if (task_state_class(states->state.at[row]) == STATE_BLOCKED &&
            states->detail.at[row] != NO_ID && states->detail.at[row])
            return true;
    return false;
}

static const char *state_lack(const Trace *trace, Why *why, const char *what, Lack lack)
{
    Buffer text = { 0 };
    buffer_printf(&text, "%s%s%s.", what, REMEDY_ARG(trace, lack));
    const char *advice = arena_text(&why->strings, buffer_text(&text));
    buffer_free(&text);
    return advice;
}

static const char *advise(const Walk *walk, Why *why)
{
    const Trace *trace = walk->trace;
    const int64_t notable = why->dur / 10;
    if (!trace->states.ts.count)
        return state_lack(
            trace, why,
            "This recording has no scheduling data, so it cannot tell work from waiting",
            LACK_SCHEDULING);
    if (why->thread == NO_ID)
        return "This slice belongs to no thread. Ask about its time on one of the threads instead.";
    if (walk->lacks_wakers && !records_wakers(trace))
        return state_lack(trace, why,
                          "No wake-up was recorded, so waiting for a CPU counts as sleep",
                          LACK_WAKERS);
    if (walk->lacks_functions && why->by_state[STATE_BLOCKED] > notable &&
        !records_blocked_functions(trace))
        return state_lack(trace, why, "Where the kernel blocked was not recorded",
                          LACK_BLOCKED_FUNCTIONS);
    return NULL;
}

static const char *tell_of_lag(Why *why, int64_t at_start, int64_t at_end)
{
    if (!at_start && !at_end)
        return NULL;
    Buffer text = { 0 };
    buffer_add(&text, TEXT("This is its time on the GPU, which "));
    if (at_start)
        buffer_printf(&text, "began %s later and ", units_duration(at_start).text);
    buffer_printf(&text, "ended %s later.", units_duration(at_end).text);
    const char *advice = arena_text(&why->strings, buffer_text(&text));
    buffer_free(&text);
    return advice;
}

/* The first `name_size` bytes of the title name what is asked about. */
static Why answer(Walk *walk, Subject subject, int64_t from, int64_t to, Buffer *title,
                  size_t name_size)
{
    walk->causes = causes_new(walk->trace);
    Interval time = { from, to };
    const bool by_device = walk->asked != NO_ID &&
                           explain_by_device(&walk->causes, walk->asked, &time, walk->progress);
    if (!by_device)
        explain(walk, subject, from, to);

    Why why = { .thread = subject.thread, .ts = time.start, .dur = MAX(time.end - time.start, 0) };
    why.title = arena_text(&why.strings, buffer_text(title));
    buffer_free(title);
    causes_write(&walk->causes, &why);
    causes_judge(&walk->causes, text_head(text_of(why.title), name_size), walk->asked, &why);
    why.advice =
        by_device ? tell_of_lag(&why, time.start - from, time.end - to) : advise(walk, &why);
    causes_free(&walk->causes);
    map_free(&walk->replies);
    map_free(&walk->locks);
    return why;
}

static const char *tell_of_jank(const Trace *trace, Why *why, const JankCause *cause)
{
    Buffer text = { 0 };
    jank_describe(trace, cause, SIZE_MAX, &text);
    if (cause->stage == STAGE_LATE_START)
        buffer_printf(&text, "; its late start of %s is included here",
                      units_duration(cause->worst->late_start).text);
    const char *words = arena_text(&why->strings, buffer_text(&text));
    buffer_free(&text);
    return words;
}

Why why_slice(const Profile *profile, const Scope *scope, SliceId slice, const Progress *progress)
{
    const Trace *trace = profile->trace;
    const AppFrame *frame = frames_janky_at(profile_frames(profile), slice);
    const JankCause cause = frame && frame->outcome == FRAME_APP_LATE
                                ? jank_cause_in(profile, scope, frame)
                                : (JankCause){ 0 };
    const bool began_late = cause.count && cause.stage == STAGE_LATE_START;
    const TrackId own = trace->slices.track.at[slice];
    const Track *track = &trace->tracks.at[own];
    Subject subject = { ROOT_CAUSE, slice_thread_behind(trace, slice), own, 0 };
    if (began_late && frame_ui_thread(trace, frame) != NO_ID)
        subject.thread = frame_ui_thread(trace, frame);
    if (subject.thread != NO_ID && (track->kind != TRACK_CALLS || began_late) &&
        trace->threads.at[subject.thread].track != NO_ID)
        subject.track = trace->threads.at[subject.thread].track;

    Buffer title = { 0 };
    const Text jank = slice_jank(trace, slice);
    if (slice_is_frame(trace, slice))
        buffer_add(&title, jank.size ? TEXT("janky frame ") : TEXT("frame "));
    buffer_add(&title, trace_text(trace, trace->slices.name.at[slice]));
    const size_t name_size = title.count;
    if (subject.thread != NO_ID) {
        buffer_add(&title, TEXT(" on "));
        task_name_in_full(&title, trace, subject.thread, NO_ID);
    }
    Walk walk = { .trace = trace, .progress = progress, .asked = slice };
    const int64_t from = began_late ? frame->ts - frame->late_start : trace->slices.ts.at[slice];
    Why why = answer(&walk, subject, from, trace_slice_end(trace, slice), &title, name_size);
    why.jank = jank.size ? arena_text(&why.strings, jank) : NULL;
    why.cause = cause.count ? tell_of_jank(trace, &why, &cause) : NULL;
    tell_of_device_work(trace, slice, &why);
    return why;
}

Why why_range(const Trace *trace, ThreadId thread, int64_t from, int64_t to,
              const Progress *progress)
{
    Buffer title = { 0 };
    task_name_in_full(&title, trace, thread, NO_ID);
    const Subject subject = { ROOT_CAUSE, thread,
                              thread == NO_ID ? NO_ID : trace->threads.at[thread].track, 0 };
    Walk walk = { .trace = trace, .progress = progress, .asked = NO_ID };
    return answer(&walk, subject, time_clamp(from), time_clamp(to), &title, title.count);
}

Why why_device(const Trace *trace, TrackId device, Interval time, const Progress *progress)
{
    time = (Interval){ time_clamp(time.start), time_clamp(time.end) };
    Why why = { .thread = NO_ID, .ts = time.start, .dur = MAX(time.end - time.start, 0) };
    Buffer title = { 0 };
    gpu_name(&title, trace, devices_find(&trace->devices, device));
    why.title = arena_text(&why.strings, buffer_text(&title));
    buffer_free(&title);
    Causes causes = causes_new(trace);
    if (why.dur)
        explain_device(&causes, device, time, progress);
    causes_write(&causes, &why);
    causes_judge(&causes, TEXT("The program"), NO_ID, &why);
    causes_free(&causes);
    return why;
}

void why_free(Why *why)
{
    column_free(&why->lines);
    arena_free(&why->strings);
}
