/* Replays a system trace's events into a builder. */
#include "formats/ftrace/player.h"
#include "model/counter_units.h"

/* A thread that keeps beginning slices for this long under one that never ends has probably lost
 * an end marker. */
#define SUSPICIOUS_NANOSECONDS INT64_C(2000000000)

/* Events were merged on another core, so each has a long way to come. */
enum { EVENTS_AHEAD = 48 };

/* No marker's cookie is likely to equal this one, which instants use to find a free lane. */
#define INSTANT_COOKIE UINT64_C(0x8000000000000001)

void player_init(Player *player, Builder *builder, HostId host, const Progress *progress)
{
    StringCache *strings = string_cache_new(builder->strings);
    *player = (Player){
        .builder = builder,
        .strings = strings,
        .progress = progress,
        .tasks = { .builder = builder, .host = host },
        .sched = { .builder.trace = builder->trace, .lock = PTHREAD_MUTEX_INITIALIZER },
        .binder = { .builder = builder, .strings = strings },
        .calls = { .builder = builder },
        .slices = { .builder = builder },
        .counters = { .builder = builder },
        .gpus = { .builder = builder },
        .era = KERNEL_BEFORE_4_8,
        .started = INT64_MIN,
        .complete = INT64_MIN,
    };
}

void player_count(Player *player, const KernelTally *tally)
{
    player->tally.malformed += tally->malformed;
    player->tally.unknown += tally->unknown;
    player->tally.free_text += tally->free_text;
    player->tally.wakings += tally->wakings;
}

/* ---- Scheduling ---- */

static inline ThreadId named_thread(Player *player, const SystemEvent *event, NameSource source)
{
    const ThreadId thread = task_table_find(&player->tasks, event->tid, NO_PID);
    task_table_name_thread(&player->tasks, thread, event->name, source);
    return thread;
}

static int16_t cpu_of(const SystemEvent *event)
{
    return (int16_t)(event->place <= MAX_CPU ? (int)event->place : NO_CPU);
}

static void play_leave(Player *player, const SystemEvent *event)
{
    SchedStep *step = sched_steps_note(&player->sched, SCHED_LEAVE, event->ts,
                                       named_thread(player, event, NAME_FROM_KERNEL));
    step->cpu = cpu_of(event);
    step->state = event->state;
    step->flag = event->flag;
}

/* Notes who now runs on the CPU, and returns who did before, or NO_ID. */
static ThreadId take_cpu(Player *player, const SystemEvent *event, ThreadId thread)
{
    PlayerCpu *cpu = column_reach(&player->cpus, event->place);
    const ThreadId previous = cpu->running - 1;
    cpu->running = thread + 1;
    return previous;
}

static void play_enter(Player *player, const SystemEvent *event)
{
    const ThreadId thread = named_thread(player, event, NAME_FROM_KERNEL);
    const ThreadId previous = take_cpu(player, event, thread);
    const bool is_switch = event->kind == EVENT_COMPACT_SWITCH;
    if (is_switch && previous == NO_ID)
        return;
    SchedStep *step =
        sched_steps_note(&player->sched, is_switch ? SCHED_SWITCH : SCHED_ENTER, event->ts, thread);
    step->other = previous;
    step->cpu = cpu_of(event);
    step->state = event->state;
    step->priority = event->priority;
}

static void play_waking(Player *player, const SystemEvent *event)
{
    if (event->kind == EVENT_WAKEUP && player->tally.wakings)
        return;
    const ThreadId waker = event->kind == EVENT_COMPACT_WAKING
                               ? column_reach(&player->cpus, event->place)->running - 1
                               : task_table_find(&player->tasks, event->waker, NO_PID);
    if (waker == NO_ID)
        return;
    SchedStep *step = sched_steps_note(&player->sched, SCHED_WAKE, event->ts,
                                       named_thread(player, event, NAME_GUESSED));
    step->other = waker;
    step->flag = event->flag;
}

static void play_blocked(Player *player, const SystemEvent *event)
{
    SchedStep *step = sched_steps_note(&player->sched, SCHED_BLOCK, event->ts,
                                       task_table_find(&player->tasks, event->tid, NO_PID));
    step->other = event->name;
    step->flag = event->flag;
}

static void play_cpu_counter(Player *player, const SystemEvent *event)
{
    const bool is_idle = event->kind == EVENT_CPU_IDLE;
    TrackId *known = &column_reach(&player->cpus, event->place)->counters[is_idle];
    if (!*known) {
        Builder *builder = player->builder;
        const StringId name = builder_string(builder, is_idle ? TEXT("cpuidle") : TEXT("cpufreq"));
        const TrackId track = builder_new_track(builder, TRACK_COUNTER, name);
        builder->trace->tracks.at[track].cpu = (int32_t)event->place;
        builder->trace->tracks.at[track].unit = is_idle ? 0 : builder_string(builder, TEXT("kHz"));
        *known = track + 1;
    }
    builder_counter(player->builder, *known - 1, event->ts, (double)event->integer);
}

/* ---- Tasks ---- */

static void rename_task(Player *player, ThreadId thread, StringId name)
{
    TaskTable *tasks = &player->tasks;
    task_table_name_thread(tasks, thread, name, NAME_FROM_KERNEL);
    task_table_name_process(tasks, task_table_led_by(tasks, thread), name, NAME_FROM_LISTING);
}

static void play_new_task(Player *player, const SystemEvent *event)
{
    TaskTable *tasks = &player->tasks;
    if (event->tid == 0)
        return;
    const ThreadId creator = task_table_find(tasks, event->waker, NO_PID);
    const ThreadId thread = event->flag ? task_table_clone(tasks, event->ts, creator, event->tid)
                                        : task_table_fork(tasks, event->ts, creator, event->tid);
    rename_task(player, thread, event->name);
    sched_steps_note(&player->sched, SCHED_WAKE, event->ts, thread)->other = creator;
}

ThreadId player_thread(Player *player, const SystemEvent *event)
{
    return task_table_find(&player->tasks, event->tid, event->pid);
}

static void play_process(Player *player, const SystemEvent *event)
{
    ProcessDetail detail;
    player_detail(player, &detail);
    TaskTable *tasks = &player->tasks;
    const ProcessId parent = detail.parent < 0 ? NO_ID : task_table_process(tasks, detail.parent);
    const ProcessId id = task_table_process(tasks, event->pid);
    if (id == IDLE_PROCESS)
        return;
    task_table_name_process(tasks, id, event->name, NAME_FROM_LISTING);
    Process *process = &player->builder->trace->processes.at[id];
    if (process->parent == NO_ID && parent != id)
        process->parent = parent;
    if (detail.uid >= 0)
        process->uid = detail.uid;
    if (detail.command)
        process->command = detail.command;
    if (detail.has_start && process->start == NO_NUMBER)
        process->start = detail.start;
}

/* ---- atrace ---- */

static void flush_marks(Player *player)
{
    if (player->marks.count)
        builder_brackets(player->builder, &player->marks);
}

/* A begin or an end. No branch depends on which, since that could not be predicted. */
static void play_bracket(Player *player, const SystemEvent *event)
{
    const ThreadId thread = player_thread(player, event);
    TrackId track = player->builder->trace->threads.at[thread].track;
    if (track == NO_ID)
        track = builder_thread_track(player->builder, thread);
    if (kernel_slices_in_call(&player->slices, thread)) {
        flush_marks(player);
        kernel_slices_end_call(&player->slices, thread, event->ts);
    }
    const bool is_end = event->kind == EVENT_MARK_END;
    player->marks.at[player->marks.count++] =
        (Bracket){ { .ts = event->ts, .track = track, .name = event->name }, is_end };
    if (player->marks.count == MAX_BRACKETS)
        flush_marks(player);

    PlayerStack *stack = column_reach(&player->stacks, thread);
    const bool is_first = !stack->latest;
    stack->latest ^= (stack->latest ^ event->ts) & ((int64_t)is_end - 1);
    if (is_first)
        stack->first = stack->latest;
}

static void play_instant(Player *player, const SystemEvent *event)
{
    const TrackId track = builder_thread_track(player->builder, player_thread(player, event));
    builder_instant(player->builder,
                    &(SliceEvent){ .ts = event->ts, .track = track, .name = event->name });
}

static TrackId process_track(Player *player, const SystemEvent *event, TrackKind kind,
                             StringId name)
{
    const ProcessId process =
        event->pid > 0
            ? task_table_process(&player->tasks,
                                 task_table_outer_pid(&player->tasks, event->tid, event->pid))
            : NO_ID;
    return builder_process_track(player->builder, process, kind, name);
}

static void play_async_mark(Player *player, const SystemEvent *event)
{
    Builder *builder = player->builder;
    AsyncDetail detail;
    player_detail(player, &detail);
    const TrackId track = process_track(player, event, TRACK_ASYNC, detail.track);
    SliceEvent slice = { .ts = event->ts, .name = event->name };

    if (event->kind == EVENT_MARK_ASYNC_INSTANT) {
        slice.track = builder_async_track(builder, track, INSTANT_COOKIE, true);
        builder_instant(builder, &slice);
        return;
    }
    slice.track = builder_async_track(builder, track, detail.cookie, false);
    if (event->kind == EVENT_MARK_ASYNC_END) {
        if (slice.track != NO_ID)
            builder_end(builder, &slice);
        else
            builder_warn(builder, WARNING_NOTE, 1,
                         "async slices ended whose begin was not recorded");
    } else if (slice.track == NO_ID || event->flag) {
        slice.track = builder_async_track(builder, track, detail.cookie, true);
        builder_begin(builder, &slice);
    }
}

static void play_counter(Player *player, const SystemEvent *event)
{
    static const char *const units[] = {
        [COUNTER_BYTES] = "bytes", [COUNTER_ENERGY] = ENERGY_USED_UNIT,
        [COUNTER_POWER] = "mW",    [COUNTER_CHARGE] = "uAh",
        [COUNTER_CURRENT] = "uA",  [COUNTER_VOLTAGE] = "uV",
        [COUNTER_PERCENT] = "%",
    };
    CounterDetail detail;
    player_detail(player, &detail);
    const TrackId track = process_track(player, event, TRACK_COUNTER, event->name);
    StringId *unit = &player->builder->trace->tracks.at[track].unit;
    if (event->place != COUNTER_PLAIN && event->place < COUNT_OF(units) && !*unit)
        *unit = string_cache_intern(player->strings, text_of(units[event->place]));
    Counters *counters = &player->builder->trace->counters;
    if (event->flag)
        column_put(&counters->args, counters->ts.count, detail.args);
    builder_counter(player->builder, track, event->ts, detail.value);
}

static void play_task_counter(Player *player, const SystemEvent *event)
{
    TaskValue value;
    player_detail(player, &value);
    task_counters_play(&player->counters, event, &value, player_thread(player, event));
}

static void play_gpu_counter(Player *player, const SystemEvent *event)
{
    GpuValue value;
    player_detail(player, &value);
    gpu_tracks_play_counter(&player->gpus, event, &value);
}

/* ---- The replay ---- */

static void play_binder(Player *player, const SystemEvent *event)
{
    const ThreadId thread = task_table_find(&player->tasks, event->tid, NO_PID);
    if (event->kind == EVENT_BINDER_SEND) {
        BinderDetail detail;
        player_detail(player, &detail);
        binder_send(&player->binder, event, &detail, thread);
    } else if (event->kind == EVENT_BINDER_RECEIVE) {
        binder_receive(&player->binder, event, thread);
    } else {
        binder_fail(&player->binder, event->ts, thread);
    }
}

/* Plays an event that may use slices, which must therefore have all earlier marks. */
static size_t play_after_marks(Player *player, const SystemEvent *event, size_t count)
{
    TaskTable *tasks = &player->tasks;
    flush_marks(player);
    switch (event->kind) {
    case EVENT_CALL_ENTRY:
    case EVENT_CALL_EXIT:
        kernel_calls_play(&player->calls, event, task_table_find(tasks, event->tid, NO_PID));
        break;
    case EVENT_BINDER_SEND:
    case EVENT_BINDER_RECEIVE:
    case EVENT_BINDER_FAILURE: play_binder(player, event); break;
    case EVENT_SYSTEM_CALL:
    case EVENT_INTERRUPT:
    case EVENT_SUSPEND_STEP:
        kernel_slices_play(&player->slices, event, task_table_find(tasks, event->tid, NO_PID));
        break;
    case EVENT_MARK_INSTANT: play_instant(player, event); break;
    case EVENT_MARK_ASYNC_BEGIN:
    case EVENT_MARK_ASYNC_END:
    case EVENT_MARK_ASYNC_INSTANT:
        task_table_find(tasks, event->tid, NO_PID);
        play_async_mark(player, event);
        break;
    default: return player->play_private(player->context, event, count);
    }
    return 1;
}

/* Plays at least the first of the events up to `end`, and returns how many. */
static size_t play(Player *player, const SystemEvent *event, const SystemEvent *end)
{
    TaskTable *tasks = &player->tasks;
    if (event->kind == EVENT_MARK_BEGIN || event->kind == EVENT_MARK_END) {
        play_bracket(player, event);
        return 1;
    }
    switch (event->kind) {
    case EVENT_LEAVE: play_leave(player, event); break;
    case EVENT_ENTER:
    case EVENT_COMPACT_SWITCH: play_enter(player, event); break;
    case EVENT_WAKING:
    case EVENT_WAKEUP:
    case EVENT_COMPACT_WAKING: play_waking(player, event); break;
    case EVENT_BLOCKED: play_blocked(player, event); break;
    case EVENT_CPU_FREQUENCY:
    case EVENT_CPU_IDLE: play_cpu_counter(player, event); break;
    case EVENT_NEW_TASK: play_new_task(player, event); break;
    case EVENT_RENAME:
        rename_task(player, task_table_find(tasks, event->tid, NO_PID), event->name);
        break;
    case EVENT_TASK_FREED: task_table_end(tasks, event->ts, event->tid); break;
    case EVENT_TASK_COUNTER: play_task_counter(player, event); break;
    case EVENT_GPU_COUNTER: play_gpu_counter(player, event); break;
    case EVENT_SIGN_OF_LIFE: task_table_find(tasks, event->tid, NO_PID); break;
    case EVENT_MARK_COUNTER:
        task_table_find(tasks, event->tid, NO_PID);
        play_counter(player, event);
        break;
    case EVENT_COUNTER: play_counter(player, event); break;
    case EVENT_THREAD:
        task_table_name_thread(tasks, player_thread(player, event), event->name, event->place);
        break;
    case EVENT_PROCESS: play_process(player, event); break;
    case EVENT_DETAIL:
        memcpy(player->detail + event->place * DETAIL_PART,
               (const char *)event + offsetof(SystemEvent, tid), DETAIL_PART);
        break;
    default: return play_after_marks(player, event, (size_t)(end - event));
    }
    return 1;
}

/* Until every CPU is recorded, a slice could begin whose end is missing. */
static void crop(Player *player, const SystemEvent *event)
{
    player->cropped += event->kind != EVENT_LEAVE && event->kind != EVENT_SIGN_OF_LIFE;
    if (event->ts < player->started)
        return;
    if (event->kind == EVENT_COMPACT_SWITCH)
        take_cpu(player, event, named_thread(player, event, NAME_FROM_KERNEL));
    else if (event->kind >= EVENT_SIGN_OF_LIFE)
        task_table_find(&player->tasks, event->tid, NO_PID);
}

static bool play_all(void *context, const QueuedEvent *events, size_t count)
{
    Player *player = context;
    const int64_t first_time = MAX(player->started, player->complete);
    const SystemEvent *event = (const SystemEvent *)events, *end = event + count;
    while (event < end) {
        __builtin_prefetch((const void *)((uintptr_t)event + EVENTS_AHEAD * sizeof *event));
        if (event->ts < first_time && event->kind <= EVENT_MARK_COUNTER)
            crop(player, event++);
        else
            event += play(player, event, end);
    }
    flush_marks(player);
    sched_steps_hand_over(&player->sched);
    return !progress_cancelled(player->progress);
}

static void schedule(void *context)
{
    sched_steps_take(&((Player *)context)->sched);
}

static bool is_stuck(const Player *player, ThreadId thread)
{
    const Trace *trace = player->builder->trace;
    const PlayerStack *stack = &player->stacks.at[thread];
    if (stack->latest - stack->first <= SUSPICIOUS_NANOSECONDS)
        return false;
    SliceId open = builder_open_slice(player->builder, trace->threads.at[thread].track);
    while (open != NO_ID && stack->latest - trace->slices.ts.at[open] <= SUSPICIOUS_NANOSECONDS)
        open = trace->slices.parent.at[open];
    return open != NO_ID;
}

static uint64_t count_stuck_stacks(const Player *player)
{
    uint64_t count = 0;
    for (ThreadId thread = 0; thread < player->stacks.count; thread++)
        count += is_stuck(player, thread);
    return count;
}

static void report(const Player *player)
{
    Builder *builder = player->builder;
    builder_warn(builder, WARNING_ERROR, player->tally.malformed,
                 "malformed kernel events and atrace markers skipped");
    builder_warn(builder, WARNING_NOTE, player->tally.unknown,
                 "kernel events of kinds that are not shown");
    builder_warn(builder, WARNING_NOTE, player->tally.free_text,
                 "trace markers that are free text, and make no slice");
    builder_warn(builder, WARNING_NOTE, player->cropped,
                 "kernel events left out because not every CPU was being recorded yet");
    builder_warn(builder, WARNING_LOSS, player->sched.builder.mismatches,
                 "gaps in the context switches of a CPU: events were lost");
    builder_warn(builder, WARNING_NOTE, count_stuck_stacks(player),
                 "threads stay inside a slice that never ends: if its end was lost, their later "
                 "slices are nested wrongly");
}

void player_run(Player *player, EventQueue *queue, unsigned jobs)
{
    player->sched.era = player->era;
    event_queue_drain(queue, jobs, &(EventConsumer){ player, play_all, schedule });
    schedule(player);
    report(player);
    player->builder->trace->threads.at[IDLE_THREAD].name =
        string_cache_intern(player->strings, TEXT("swapper"));
    kernel_calls_finish(&player->calls);
    binder_finish(&player->binder);
    task_table_finish(&player->tasks);
    task_counters_finish(&player->counters);
    kernel_slices_free(&player->slices);
    gpu_tracks_free(&player->gpus);
    sched_steps_free(&player->sched);
    column_free(&player->cpus);
    column_free(&player->stacks);
    string_cache_free(player->strings);
}
