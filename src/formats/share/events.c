/* Arguments, slices, counters, scheduling and logs of a share file. */
#include <math.h>

#include "base/alloc.h"
#include "formats/share/reader.h"
#include "model/sched_builder.h"

/* ---- Arguments ---- */

typedef struct {
    ShareReader *reader;
    int64_t set; /* that `packed` holds the start of */
    ByteColumn packed;
} ArgsReader;

static void end_set(ArgsReader *self)
{
    map_put(&self->reader->arg_sets, (uint64_t)self->set, 0,
            builder_args(self->reader->builder, &self->packed));
}

static void read_arg(void *context)
{
    enum { SET, KEY, TYPE, INTEGER, REAL, STRING };
    ArgsReader *self = context;
    DbFile *file = &self->reader->file;
    if (db_integer(file, SET, NO_NUMBER) != self->set)
        end_set(self);
    self->set = db_integer(file, SET, NO_NUMBER);
    const StringId key = db_string_id(file, KEY);
    const ArgType type = share_value(share_arg_types, db_text(file, TYPE));
    if (!key)
        file->bad_references++;
    else if (type == ARG_NULL)
        args_put_null(&self->packed, key);
    else if (type == ARG_REAL)
        args_put_real(&self->packed, key, db_real(file, REAL, NAN));
    else if (type == ARG_STRING)
        args_put_string(&self->packed, key, db_string_id(file, STRING));
    else
        args_put_number(&self->packed, key, type, db_integer(file, INTEGER, 0));
}

void share_read_args(ShareReader *reader)
{
    ArgsReader self = { .reader = reader, .set = NO_NUMBER };
    db_file_scan(&reader->file, "args",
                 "arg_set_id, key, value_type, int_value, real_value, string_value", read_arg,
                 &self);
    end_set(&self);
    column_free(&self.packed);
}

/* ---- Slices ----
 *
 * They are begun and ended as their parents say, since times alone do not tell how slices that
 * touch were nested. The builder nests a track by time if the two disagree. */

typedef struct {
    ShareReader *reader;
    IntColumn ends; /* by SliceId; NO_NUMBER if it has none */
} SliceReader;

static TrackId track_of_kind(ShareReader *reader, int column, bool counter)
{
    const TrackId id = db_reference(&reader->file, column, &reader->tracks, NO_ID);
    return id != NO_ID && (reader->trace->tracks.at[id].kind == TRACK_COUNTER) == counter ? id
                                                                                          : NO_ID;
}

static void close_down_to(SliceReader *self, TrackId track, SliceId parent)
{
    Builder *builder = self->reader->builder;
    const Slices *slices = &builder->trace->slices;
    /* A name picks the slice out from under those that never end. */
    for (SliceId open = builder_open_slice(builder, track); open != NO_ID && open != parent;
         open = slices->parent.at[open])
        if (self->ends.at[open] != NO_NUMBER)
            builder_end(builder,
                        &(SliceEvent){ self->ends.at[open], track, slices->name.at[open], 0, 0 });
}

static void read_slice(void *context)
{
    enum { ID, TS, DUR, TRACK, CATEGORY, NAME, PARENT, ARGS };
    SliceReader *self = context;
    ShareReader *reader = self->reader;
    DbFile *file = &reader->file;
    const SliceEvent event = { .ts = share_time(file, TS),
                               .track = track_of_kind(reader, TRACK, false),
                               .name = db_string_id(file, NAME),
                               .category = db_string_id(file, CATEGORY),
                               .args = db_reference(file, ARGS, &reader->arg_sets, 0) };
    if (event.ts == NO_NUMBER || event.track == NO_ID) {
        reader->orphans++;
        return;
    }
    const int64_t dur = share_duration(file, DUR, event.ts);
    close_down_to(self, event.track, db_reference(file, PARENT, &reader->slices, NO_ID));
    const SliceId slice = builder_begin(reader->builder, &event);
    column_put(&self->ends, slice, dur == UNFINISHED ? NO_NUMBER : event.ts + dur);
    db_define(file, ID, &reader->slices, slice);
    share_read_rest(reader, slice);
}

static void read_flow(void *context)
{
    enum { OUT, IN };
    ShareReader *reader = context;
    const SliceId out = db_reference(&reader->file, OUT, &reader->slices, NO_ID);
    const SliceId in = db_reference(&reader->file, IN, &reader->slices, NO_ID);
    if (out != NO_ID && in != NO_ID)
        builder_flow(reader->builder, (FlowEnd){ .id = out, .binding = FLOW_AT_SLICE },
                     (FlowEnd){ .id = in, .binding = FLOW_AT_SLICE });
}

static void read_slices(ShareReader *reader)
{
    SliceReader self = { .reader = reader };
    share_scan_events(reader, TRACE_SLICES,
                      "id, ts, dur, track_id, category, name, parent_id, arg_set_id", read_slice,
                      &self);
    for (TrackId track = reader->first_track; track < reader->trace->tracks.count; track++)
        close_down_to(&self, track, NO_ID);
    column_free(&self.ends);
}

/* ---- The others, whose first two columns are a time and a thread or track ---- */

enum { TIME, OWNER, FIRST_DETAIL };

static bool is_placed(ShareReader *reader, int64_t ts, uint32_t owner)
{
    reader->orphans += ts == NO_NUMBER || owner == NO_ID;
    return ts != NO_NUMBER && owner != NO_ID;
}

static ThreadId thread_in(ShareReader *reader, int column)
{
    return db_reference(&reader->file, column, &reader->threads, NO_ID);
}

static void read_counter(void *context)
{
    enum { VALUE = FIRST_DETAIL };
    ShareReader *reader = context;
    const int64_t ts = share_time(&reader->file, TIME);
    const TrackId track = track_of_kind(reader, OWNER, true);
    if (!is_placed(reader, ts, track))
        return;
    builder_counter(reader->builder, track, ts, db_real(&reader->file, VALUE, NAN));
    share_read_rest(reader, reader->trace->counters.ts.count - 1);
}

static TaskState state_in(DbFile *file, int column)
{
    const Text letters = db_text(file, column);
    TaskState state;
    return letters.size && task_state_parse(letters, &state) ? state : TASK_UNKNOWN;
}

static void read_sched(void *context)
{
    enum { DUR = FIRST_DETAIL, CPU, END_STATE, PRIORITY };
    ShareReader *reader = context;
    DbFile *file = &reader->file;
    Sched *sched = &reader->trace->sched;
    const int64_t ts = share_time(file, TIME), cpu = db_bounded(file, CPU, MAX_CPU, NO_CPU);
    const int64_t priority = db_integer(file, PRIORITY, NO_PRIORITY);
    const ThreadId thread = thread_in(reader, OWNER);
    if (!is_placed(reader, ts, cpu == NO_CPU ? NO_ID : thread))
        return;
    column_push(&sched->ts, ts);
    column_push(&sched->dur, share_duration(file, DUR, ts));
    column_push(&sched->thread, thread);
    column_push(&sched->cpu, (int16_t)cpu);
    column_push(&sched->end_state, state_in(file, END_STATE));
    column_push(&sched->priority, (int16_t)MAX(NO_PRIORITY, MIN(priority, INT16_MAX)));
    share_read_rest(reader, sched->ts.count - 1);
}

static void read_state(void *context)
{
    enum { DUR = FIRST_DETAIL, STATE, CPU, IO_WAIT, BLOCKED_IN, WAKER, FROM_INTERRUPT };
    ShareReader *reader = context;
    DbFile *file = &reader->file;
    const int64_t ts = share_time(file, TIME);
    const ThreadId thread = thread_in(reader, OWNER);
    if (!is_placed(reader, ts, thread))
        return;
    TaskState state = state_in(file, STATE);
    uint32_t detail;
    if (task_state_class(state) == STATE_RUNNING) {
        detail = (uint32_t)db_bounded(file, CPU, MAX_CPU, NO_ID);
    } else if (task_state_class(state) == STATE_RUNNABLE) {
        detail = thread_in(reader, WAKER);
        state |= db_integer(file, FROM_INTERRUPT, 0) ? TASK_FROM_INTERRUPT : 0;
    } else {
        const int64_t io_wait = db_bounded(file, IO_WAIT, true, NO_NUMBER);
        const StringId function = db_string_id(file, BLOCKED_IN);
        detail = function ? function : NO_ID;
        state |= io_wait == NO_NUMBER ? 0 : io_wait ? TASK_IO_KNOWN | TASK_IO_WAIT : TASK_IO_KNOWN;
    }
    ThreadStates *states = &reader->trace->states;
    column_push(&states->ts, ts);
    column_push(&states->dur, share_duration(file, DUR, ts));
    column_push(&states->thread, thread);
    column_push(&states->state, state);
    column_push(&states->detail, detail);
    share_read_rest(reader, states->ts.count - 1);
}

static void read_log_line(void *context)
{
    ShareReader *reader = context;
    const LogLine line = { .ts = share_time(&reader->file, TIME),
                           .thread = thread_in(reader, OWNER) };
    if (!is_placed(reader, line.ts, line.thread))
        return;
    column_push(&reader->trace->logs, line);
    share_read_rest(reader, reader->trace->logs.count - 1);
}

static void read_call_sum(void *context)
{
    ShareReader *reader = context;
    const CallSum sum = { .ts = share_time(&reader->file, TIME),
                          .thread = thread_in(reader, OWNER) };
    if (!is_placed(reader, sum.ts, sum.thread))
        return;
    column_push(&reader->trace->call_sums, sum);
    share_read_rest(reader, reader->trace->call_sums.count - 1);
}

static void read_system_fact(void *context)
{
    ShareReader *reader = context;
    column_push(&reader->trace->system_facts,
                (SystemFact){ .number = db_integer(&reader->file, 0, 0) });
    share_read_rest(reader, reader->trace->system_facts.count - 1);
}

static void read_lock_wait(void *context)
{
    enum { HOLDER = OWNER + 1 };
    ShareReader *reader = context;
    const LockWait wait = { .ts = share_time(&reader->file, TIME),
                            .thread = thread_in(reader, OWNER),
                            .holder =
                                db_reference(&reader->file, HOLDER, &reader->threads, NO_ID) };
    if (!is_placed(reader, wait.ts, wait.thread))
        return;
    column_push(&reader->trace->lock_waits, wait);
    share_read_rest(reader, reader->trace->lock_waits.count - 1);
}

void share_read_events(ShareReader *reader)
{
    read_slices(reader);
    share_scan_events(reader, TRACE_FLOWS, "slice_out, slice_in", read_flow, reader);
    share_scan_events(reader, TRACE_COUNTERS, "ts, track_id, value", read_counter, reader);
    share_scan_events(reader, TRACE_SCHED, "ts, utid, dur, cpu, end_state, priority", read_sched,
                      reader);
    share_scan_events(
        reader, TRACE_STATES,
        "ts, utid, dur, state, cpu, io_wait, blocked_function, waker_utid, irq_context", read_state,
        reader);
    share_scan_events(reader, TRACE_LOGS, "ts, utid", read_log_line, reader);
    share_scan_events(reader, TRACE_CALL_SUMS, "ts, utid", read_call_sum, reader);
    if (db_file_has_column(&reader->file, stored_tables[TRACE_SYSTEM_FACTS].name, "number"))
        share_scan_events(reader, TRACE_SYSTEM_FACTS, "number", read_system_fact, reader);
    if (db_file_has_column(&reader->file, stored_tables[TRACE_LOCK_WAITS].name, "ts"))
        share_scan_events(reader, TRACE_LOCK_WAITS, "ts, utid, holder_utid", read_lock_wait,
                          reader);
}
