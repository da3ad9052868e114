/* builder_absorb: the events, less those that the cut leaves out. */
#include "model/absorb.h"

#include "base/alloc.h"
#include "model/task_state.h"

/* A builder leaves a column short where the rest of it is zero. */
#define OPTIONAL(column, row) ((row) < (column).count ? (column).at[row] : 0)

static bool keeps_process(const Absorber *absorber, ProcessId id)
{
    return !absorber->cut || cut_keeps_process(absorber->cut, absorber->from, id);
}

/* Tracks of no process, such as a CPU's frequency, belong to every cut. */
static void choose_threads_and_tracks(Absorber *absorber)
{
    const Trace *from = absorber->from;
    for (ThreadId id = 0; id < from->threads.count; id++)
        column_push(&absorber->thread_kept,
                    !absorber->cut || cut_keeps_thread(absorber->cut, from, id));
    for (size_t i = 0; i < from->tracks.count; i++) {
        const Track *track = &from->tracks.at[i];
        const bool kept = track->thread != NO_ID
                              ? absorber->thread_kept.at[track->thread]
                              : track->process == NO_ID || keeps_process(absorber, track->process);
        column_push(&absorber->track_kept, kept);
    }
}

/* `ts` is on the part's clock. */
static bool keeps_time(const Absorber *absorber, int64_t ts, int64_t dur)
{
    return !absorber->cut || cut_keeps_time(absorber->cut, absorbed_time(absorber, ts), dur);
}

static void push_times(const Absorber *absorber, IntColumn *starts, IntColumn *durations,
                       int64_t ts, int64_t dur)
{
    ts = absorbed_time(absorber, ts);
    column_push(starts, ts);
    column_push(durations, absorber->shift ? MIN(dur, TIME_LIMIT - ts) : dur);
}

static bool keeps_thread(const Absorber *absorber, ThreadId thread)
{
    return thread == NO_ID || absorber->thread_kept.at[thread];
}

static ArgsId absorb_args(Absorber *absorber, ArgsId args)
{
    if (!args)
        return 0;
    args_translate(absorber->from, args, absorber->strings.at, &absorber->packed);
    return builder_args(absorber->into, &absorber->packed);
}

static void absorb_samples(Absorber *absorber)
{
    const Samples *old = &absorber->from->samples;
    for (size_t row = 0; row < old->ts.count; row++) {
        const SampleRun *run = &absorber->from->runs.at[absorber->from_state->sample_run.at[row]];
        const int64_t dur = sample_lasts(old->state.at[row]) ? old->weight.at[row] : 0;
        if (!keeps_thread(absorber, run->thread) || !keeps_time(absorber, old->ts.at[row], dur))
            continue;
        const Sample sample = {
            .ts = absorbed_time(absorber, old->ts.at[row]),
            .weight = old->weight.at[row],
            .repeats = OPTIONAL(old->repeats, row),
            .metric = absorber->metrics.at[run->metric],
            .thread = absorbed(&absorber->threads, run->thread),
            .stack = absorber->stacks.at[old->stack.at[row]],
            .args = absorb_args(absorber, OPTIONAL(old->args, row)),
            .cpu = old->cpu.at[row],
            .state = old->state.at[row],
            .lag = OPTIONAL(old->lag, row),
            .fraction = OPTIONAL(absorber->from_state->fractions, row),
        };
        builder_sample(absorber->into, &sample);
    }
}

static SliceId absorb_slice(Absorber *absorber, SliceId row)
{
    const Slices *old = &absorber->from->slices;
    Slices *slices = &absorber->into->trace->slices;
    const SliceId id = builder_next_id(slices->ts.count, "slices");
    const ArgsId args = absorb_args(absorber, OPTIONAL(old->args, row));
    push_times(absorber, &slices->ts, &slices->dur, old->ts.at[row], old->dur.at[row]);
    column_push(&slices->track, absorber->tracks.at[old->track.at[row]]);
    column_push(&slices->name, absorber->strings.at[old->name.at[row]]);
    if (OPTIONAL(old->category, row))
        column_put(&slices->category, id, absorber->strings.at[old->category.at[row]]);
    if (OPTIONAL(old->depth, row))
        column_put(&slices->depth, id, old->depth.at[row]);
    if (args)
        column_put(&slices->args, id, args);
    builder_slice_role(absorber->into, id, trace_slice_role(absorber->from, row));
    if (row < old->thread_ts.count)
        builder_thread_time(absorber->into, id, old->thread_ts.at[row], old->thread_dur.at[row]);
    return id;
}

static void absorb_slices(Absorber *absorber)
{
    const Slices *old = &absorber->from->slices;
    absorber->into->state->parents_lost |= old->ts.count > 0;
    for (SliceId row = 0; row < old->ts.count; row++) {
        const bool kept = absorber->track_kept.at[old->track.at[row]] &&
                          keeps_time(absorber, old->ts.at[row], old->dur.at[row]);
        const SliceId id = kept ? absorb_slice(absorber, row) : NO_ID;
        if (absorber->from_state->flows.count)
            column_push(&absorber->slices, id);
    }
}

/* False if the cut took the end away. */
static bool absorb_flow_end(const Absorber *absorber, FlowEnd *end)
{
    const uint32_t old = end->id;
    const bool at_slice = end->binding == FLOW_AT_SLICE;
    end->id = absorbed(at_slice ? &absorber->slices : &absorber->tracks, old);
    const bool in_time = keeps_time(absorber, end->ts, 0);
    end->ts = absorbed_time(absorber, end->ts);
    if (old == NO_ID)
        return true;
    return at_slice ? end->id != NO_ID : absorber->track_kept.at[old] && in_time;
}

static void absorb_flows_and_counters(Absorber *absorber)
{
    for (size_t i = 0; i < absorber->from_state->flows.count; i++) {
        LooseFlow flow = absorber->from_state->flows.at[i];
        if (absorb_flow_end(absorber, &flow.out) && absorb_flow_end(absorber, &flow.in))
            builder_flow(absorber->into, flow.out, flow.in);
    }
    const Counters *old = &absorber->from->counters;
    for (size_t row = 0; row < old->ts.count; row++)
        if (absorber->track_kept.at[old->track.at[row]] && keeps_time(absorber, old->ts.at[row], 0))
            builder_counter(absorber->into, absorber->tracks.at[old->track.at[row]],
                            absorbed_time(absorber, old->ts.at[row]), old->value.at[row]);
}

static void absorb_sched(Absorber *absorber)
{
    const Sched *old = &absorber->from->sched;
    Sched *sched = &absorber->into->trace->sched;
    for (size_t row = 0; row < old->ts.count; row++) {
        if (!keeps_thread(absorber, old->thread.at[row]) ||
            !keeps_time(absorber, old->ts.at[row], old->dur.at[row]))
            continue;
        push_times(absorber, &sched->ts, &sched->dur, old->ts.at[row], old->dur.at[row]);
        column_push(&sched->thread, absorbed(&absorber->threads, old->thread.at[row]));
        column_push(&sched->cpu, old->cpu.at[row]);
        column_push(&sched->end_state, old->end_state.at[row]);
        column_push(&sched->priority, old->priority.at[row]);
    }
}

static uint32_t absorb_state_detail(const Absorber *absorber, TaskState state, uint32_t detail)
{
    switch (task_state_class(state)) {
    case STATE_RUNNING: return detail;
    case STATE_RUNNABLE: return absorbed(&absorber->threads, detail);
    default: return absorbed(&absorber->strings, detail);
    }
}

static void absorb_states(Absorber *absorber)
{
    const ThreadStates *old = &absorber->from->states;
    ThreadStates *states = &absorber->into->trace->states;
    for (size_t row = 0; row < old->ts.count; row++) {
        if (!keeps_thread(absorber, old->thread.at[row]) ||
            !keeps_time(absorber, old->ts.at[row], old->dur.at[row]))
            continue;
        push_times(absorber, &states->ts, &states->dur, old->ts.at[row], old->dur.at[row]);
        column_push(&states->thread, absorbed(&absorber->threads, old->thread.at[row]));
        column_push(&states->state, old->state.at[row]);
        column_push(&states->detail,
                    absorb_state_detail(absorber, old->state.at[row], old->detail.at[row]));
    }
}

static void absorb_logs_and_sums(Absorber *absorber)
{
    const Trace *from = absorber->from;
    const StringId *strings = absorber->strings.at;
    for (size_t i = 0; i < from->logs.count; i++) {
        LogLine line = from->logs.at[i];
        if (!keeps_thread(absorber, line.thread) || !keeps_time(absorber, time_clamp(line.ts), 0))
            continue;
        line.ts = absorbed_time(absorber, line.ts);
        line.thread = absorbed(&absorber->threads, line.thread);
        line.tag = strings[line.tag];
        line.message = strings[line.message];
        column_push(&absorber->into->trace->logs, line);
    }
    for (size_t i = 0; i < from->call_sums.count; i++) {
        CallSum sum = from->call_sums.at[i];
        if (!keeps_thread(absorber, sum.thread) || !keeps_time(absorber, time_clamp(sum.ts), 0))
            continue;
        sum.ts = absorbed_time(absorber, sum.ts);
        sum.thread = absorbed(&absorber->threads, sum.thread);
        sum.name = strings[sum.name];
        sum.category = strings[sum.category];
        sum.args = absorb_args(absorber, sum.args);
        column_push(&absorber->into->trace->call_sums, sum);
    }
}

void absorb_events(Absorber *absorber)
{
    choose_threads_and_tracks(absorber);
    absorb_samples(absorber);
    absorb_slices(absorber);
    absorb_flows_and_counters(absorber);
    absorb_sched(absorber);
    absorb_states(absorber);
    absorb_logs_and_sums(absorber);
}
