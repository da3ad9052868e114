#include "analysis/android/spending.h"

#include <ctype.h>

#include "analysis/android/marks.h"
#include "analysis/task_names.h"
#include "base/alloc.h"
#include "base/numbers.h"
#include "model/task_state.h"
#include "symbols/names.h"

/* The row of the event that is under way at the start of `time`, or NO_ID. Cuts `time` short where
 * that changes. */
static uint32_t row_during(const Series *series, Interval *time)
{
    const uint32_t next = series_seek(series, time->start + 1);
    if (next < series->end)
        time->end = MIN(time->end, series_start(series, next));
    if (next == series->first || series_end(series, next - 1) <= time->start)
        return NO_ID;
    time->end = MIN(time->end, series_end(series, next - 1));
    return series_row(series, next - 1);
}

static SliceId innermost_during(const Trace *trace, TrackId track, Interval *time)
{
    SliceId innermost = NO_ID;
    for (uint32_t depth = 0; track != NO_ID && depth < trace->tracks.at[track].depths; depth++) {
        const Series lane = series_of_lane(trace, track, depth);
        const SliceId slice = row_during(&lane, time);
        if (slice == NO_ID)
            break;
        innermost = slice;
    }
    return innermost;
}

static StringId stem_of(const Trace *trace, SliceId slice)
{
    return slice == NO_ID ? 0 : trace_name_stem(trace, trace->slices.name.at[slice]);
}

static StringId name_of(const Trace *trace, SliceId slice)
{
    const AppSlice *mark = mark_of(trace, slice);
    return mark && mark->role == APP_SERVED_CALL ? mark->subject : stem_of(trace, slice);
}

static SpentKind kind_of_state(const Trace *trace, uint32_t row, bool in_slice)
{
    const TaskState state = row == NO_ID ? TASK_UNKNOWN : trace->states.state.at[row];
    switch (task_state_class(state)) {
    case STATE_RUNNING: return SPENT_RUNNING;
    case STATE_RUNNABLE: return SPENT_RUNNABLE;
    case STATE_BLOCKED: return state & TASK_IO_WAIT ? SPENT_ON_IO : SPENT_BLOCKED;
    case STATE_SLEEPING: return in_slice ? SPENT_SLEEPING : SPENT_IDLE;
    default: return in_slice ? SPENT_IN_SLICE : SPENT_UNSEEN;
    }
}

/* Calls and locks count whole, whatever the thread's state. */
static Spent classify(const Profile *profile, SliceId slice, uint32_t state)
{
    const Trace *trace = profile->trace;
    const SliceRole role = trace_slice_role(trace, slice);
    const Contention *wait = contention_of(trace, profile_contentions(profile), slice);
    const Transaction *call = transaction_of(profile_transactions(profile), slice);
    Spent spent = { kind_of_state(trace, state, slice != NO_ID), name_of(trace, slice), NO_ID,
                    .place = place_of(PLACE_SLICE, slice) };
    if (wait) {
        spent = (Spent){ SPENT_ON_LOCK, wait->monitor ? wait->monitor->owner : 0, wait->owner,
                         .place = place_of(PLACE_SLICE, wait->slice) };
    } else if (call) {
        spent = (Spent){ SPENT_ON_CALL, 0, call->server, .place = spent.place };
    } else if (role == SLICE_GARBAGE_COLLECTION) {
        spent.kind = SPENT_COLLECTING;
        spent.name = 0;
    } else if (spent.kind == SPENT_RUNNABLE) {
        spent.name = 0;
        spent.place = place_of(PLACE_STATE, state);
    } else if (slice == NO_ID) {
        spent.place = place_of(PLACE_STATE, state);
    }
    return spent;
}

static void add_time(Spent *sum, const Spent *stretch)
{
    sum->time = saturating_add(sum->time, stretch->time);
    if (stretch->longest > sum->longest) {
        sum->longest = stretch->longest;
        sum->place = stretch->place;
        sum->other = stretch->other;
    }
}

static void add_part(Spending *self, const Spent *stretch)
{
    const uint32_t other = stretch->kind == SPENT_ON_CALL
                               ? task_process(self->profile->trace, stretch->other)
                               : stretch->other;
    const uint64_t key = (uint64_t)other << 32 | stretch->name;
    const uint32_t at = map_intern(&self->positions, key, stretch->kind, self->parts.count);
    if (at == self->parts.count)
        column_push(&self->parts, (Spent){ stretch->kind, .name = stretch->name });
    add_time(&self->parts.at[at], stretch);
    self->by_kind[stretch->kind] = saturating_add(self->by_kind[stretch->kind], stretch->time);
    self->total = saturating_add(self->total, stretch->time);
}

static bool recurs_outside(const Trace *trace, SliceId slice)
{
    enum { FARTHEST = 64 };
    SliceId outer = trace->slices.parent.at[slice];
    for (int i = 0; i < FARTHEST && outer != NO_ID; i++, outer = trace->slices.parent.at[outer])
        if (stem_of(trace, outer) == stem_of(trace, slice))
            return true;
    return false;
}

/* That a frame's time went into the frame would tell nothing. */
static void add_work(Spending *self, SliceId slice, Spent stretch)
{
    const Trace *trace = self->profile->trace;
    for (; slice != NO_ID; slice = trace->slices.parent.at[slice]) {
        if (recurs_outside(trace, slice) || slice_draws_frame(trace, slice))
            continue;
        const StringId name = name_of(trace, slice);
        const uint32_t at = map_intern(&self->positions, name, SPENT_KINDS, self->work.count);
        if (at == self->work.count)
            column_push(&self->work, (Spent){ stretch.kind, .name = name });
        stretch.place = place_of(PLACE_SLICE, slice);
        stretch.longest = trace_slice_end(trace, slice) - trace->slices.ts.at[slice];
        add_time(&self->work.at[at], &stretch);
    }
}

static bool is_work(SpentKind kind)
{
    return kind == SPENT_RUNNING || kind == SPENT_IN_SLICE;
}

void spending_add(Spending *self, ThreadId thread, Interval time)
{
    if (thread == NO_ID)
        return;
    const Trace *trace = self->profile->trace;
    const Series states = series_of_states(trace, thread);
    while (time.start < time.end) {
        Interval part = time;
        const uint32_t state = row_during(&states, &part);
        const SliceId slice = innermost_during(trace, trace->threads.at[thread].track, &part);
        Spent stretch = classify(self->profile, slice, state);
        stretch.time = stretch.longest = part.end - part.start;
        if (!stretch.place.kind)
            stretch.place = (Place){ PLACE_THREAD, thread, part };
        add_part(self, &stretch);
        if (is_work(stretch.kind))
            add_work(self, slice, stretch);
        time.start = part.end;
    }
}

void spending_free(Spending *self)
{
    column_free(&self->parts);
    column_free(&self->work);
    map_free(&self->positions);
}

static uint32_t depth_of(const Spending *self, const Spent *work)
{
    return self->profile->trace->slices.depth.at[work->place.id];
}

/* NULL if no slice has that much. */
static const Spent *innermost_with(const Spending *self, int64_t least)
{
    const Spent *best = NULL;
    for (size_t i = 0; i < self->work.count; i++) {
        const Spent *work = &self->work.at[i];
        if (work->time < least)
            continue;
        const int deeper = best ? (int)depth_of(self, work) - (int)depth_of(self, best) : 1;
        if (deeper > 0 || (!deeper && work->time > best->time))
            best = work;
    }
    return best;
}

Spent spending_largest(const Spending *self)
{
    SpentKind kind = 0;
    for (SpentKind other = 1; other < SPENT_UNSEEN; other++)
        if (self->by_kind[other] > self->by_kind[kind])
            kind = other;
    Spent largest = { kind, .other = NO_ID };
    for (size_t i = 0; i < self->parts.count; i++)
        if (self->parts.at[i].kind == kind && self->parts.at[i].time > largest.time)
            largest = self->parts.at[i];
    if (!is_work(kind))
        return largest;
    largest.name = 0;
    largest.time = self->by_kind[kind];
    const Spent *work = innermost_with(self, largest.time / 3);
    if (!work)
        work = innermost_with(self, largest.time / 5);
    return work ? *work : largest;
}

const Spent *spending_work_named(const Spending *self, StringId name)
{
    const uint32_t at = map_get(&self->positions, name, SPENT_KINDS);
    return at == NO_ID || !name ? NULL : &self->work.at[at];
}

bool spent_lies_in(const Trace *trace, const Spent *spent, const Spent *outer)
{
    SliceId slice = spent->place.kind == PLACE_SLICE ? spent->place.id : NO_ID;
    while (slice != NO_ID && name_of(trace, slice) != outer->name)
        slice = trace->slices.parent.at[slice];
    return slice != NO_ID;
}

const char *spent_kind_name(SpentKind kind)
{
    static const char *const names[SPENT_KINDS] = {
        [SPENT_RUNNING] = "running",   [SPENT_IN_SLICE] = "slice",  [SPENT_COLLECTING] = "garbage",
        [SPENT_RUNNABLE] = "runnable", [SPENT_ON_CALL] = "call",    [SPENT_ON_LOCK] = "lock",
        [SPENT_ON_IO] = "io",          [SPENT_BLOCKED] = "blocked", [SPENT_SLEEPING] = "sleeping",
        [SPENT_IDLE] = "idle",         [SPENT_UNSEEN] = "unknown",
    };
    return names[kind];
}

bool spent_is_only_named(const Trace *trace, const Spent *spent)
{
    return spent->name &&
           (is_work(spent->kind) || (spent->kind == SPENT_SLEEPING &&
                                     strcasestr(trace_string(trace, spent->name), "sleep")));
}

void spent_describe(const Trace *trace, const Spent *spent, size_t width, Buffer *words)
{
    static const struct {
        const char *named, *plain;
    } phrases[SPENT_KINDS] = {
        [SPENT_RUNNING] = { "", "running" },
        [SPENT_IN_SLICE] = { "", "various slices" },
        [SPENT_COLLECTING] = { "", "garbage collection" },
        [SPENT_RUNNABLE] = { "", "waiting for a CPU" },
        [SPENT_ON_CALL] = { "calling ", "calling another process" },
        [SPENT_ON_LOCK] = { "waiting for a lock of ", "waiting for a lock" },
        [SPENT_ON_IO] = { "waiting for I/O in ", "waiting for I/O" },
        [SPENT_BLOCKED] = { "blocking in ", "blocking in the kernel" },
        [SPENT_SLEEPING] = { "sleeping in ", "sleeping" },
        [SPENT_IDLE] = { "", "waiting outside any slice" },
        [SPENT_UNSEEN] = { "", "not started, or not recorded" },
    };
    Buffer name = { 0 };
    if (spent->name || spent->other == NO_ID)
        buffer_add(&name, trace_text(trace, spent->name));
    else if (spent->kind == SPENT_ON_CALL)
        task_name_process(&name, trace, task_process(trace, spent->other), false);
    else
        task_name_thread(&name, trace, spent->other, false);
    if (!spent_is_only_named(trace, spent))
        buffer_add(words,
                   text_of(name.count ? phrases[spent->kind].named : phrases[spent->kind].plain));
    name_shorten(words, buffer_text(&name), width, "...");
    buffer_free(&name);
}

void spent_capitalize(const Trace *trace, const Spent *spent, Buffer *words)
{
    if (words->count && !spent_is_only_named(trace, spent))
        words->at[0] = (char)toupper((unsigned char)words->at[0]);
}

size_t spent_room(size_t taken)
{
    enum { SENTENCE = 144, LEAST = 20, MOST = 48 };
    return MIN(SENTENCE - MIN(taken, SENTENCE - LEAST), MOST);
}
