/* Reads what the tracing service says about the machine: processes, memory, logs and losses. */
#include "formats/perfetto/fields.h"
#include "formats/perfetto/reader.h"

#include <inttypes.h>

enum { STATS_PROCESS = 1, STATS_PID = 1, STATS_OOM_SCORE = 10, KILOBYTE = 1024 };
enum {
    LOG_EVENT = 1,
    LOG_PID = 2,
    LOG_TID,
    LOG_TIME = 5,
    LOG_TAG,
    LOG_PRIORITY,
    LOG_MESSAGE,
    LOG_ARG
};
enum { LOG_ARG_NAME = 1, LOG_ARG_INT, LOG_ARG_FLOAT, LOG_ARG_STRING, LOG_ARG_FIELDS };
enum { PHASE_START = 1, KERNEL_THREADS_PID = 2 };

/* By field of ProcessStats.Process. */
static const char *const PROCESS_COUNTERS[] = {
    NULL,
    NULL,
    "mem.virt",
    "mem.rss",
    "mem.rss.anon",
    "mem.rss.file",
    "mem.rss.shmem",
    "mem.swap",
    "mem.locked",
    "mem.rss.watermark",
    "oom_score_adj",
};

/* By key: the first lines of /proc/meminfo. */
static const char *const MEMORY_COUNTERS[] = {
    NULL,
    "MemTotal",
    "MemFree",
    "MemAvailable",
    "Buffers",
    "Cached",
    "SwapCached",
    "Active",
    "Inactive",
    "Active(anon)",
    "Inactive(anon)",
    "Active(file)",
    "Inactive(file)",
    "Unevictable",
    "Mlocked",
    "SwapTotal",
    "SwapFree",
    "Dirty",
    "Writeback",
    "AnonPages",
    "Mapped",
    "Shmem",
    "Slab",
};

static void name_thread(Reader *reader, int64_t ts, int32_t tid, int32_t pid, Text name)
{
    event_add(&reader->events, (SystemEvent){ .ts = ts,
                                              .kind = EVENT_THREAD,
                                              .place = NAME_FROM_LISTING,
                                              .tid = tid,
                                              .name = reader_intern(reader, name),
                                              .pid = pid });
}

/* The kernel adds to a worker's name what it happens to be working on. */
static Text without_current_work(Text name)
{
    return text_starts(name, "kworker/")
               ? text_head(name, MIN(text_find_char(name, '-'), text_find_char(name, '+')))
               : name;
}

static void read_process(Reader *reader, int64_t ts, const Perfetto__ProcessTree__Process *process)
{
    if (process->n_nspid)
        task_table_nest(&reader->player.tasks, process->pid, process->pid,
                        process->nspid[process->n_nspid - 1]);
    if (!process->n_cmdline)
        return;
    Buffer command = { 0 };
    for (size_t i = 0; i < process->n_cmdline; i++)
        buffer_printf(&command, "%s%s", i ? " " : "", process->cmdline[i]);
    Text first = text_of(process->cmdline[0]);
    if (process->ppid == KERNEL_THREADS_PID && process->n_cmdline == 1) {
        first = without_current_work(first);
        buffer_cut(&command, first.size);
    }
    /* A program that rewrites its arguments leaves them all in the first. */
    const Text name = process->n_cmdline == 1 ? text_split(&first, ' ') : first;

    const ProcessDetail detail = {
        .parent = process->has_ppid ? process->ppid : -1,
        .uid = process->has_uid ? process->uid : -1,
        .command = reader_intern(reader, buffer_text(&command)),
        .has_start = process->has_start_from_boot,
        .start = process->has_start_from_boot ? clocks_convert(&reader->clocks, CLOCK_BOOT, 0,
                                                               (int64_t)process->start_from_boot)
                                              : 0,
    };
    const SystemEvent event = {
        .ts = ts, .kind = EVENT_PROCESS, .name = reader_intern(reader, name), .pid = process->pid
    };
    event_add_detailed(&reader->events, event, &detail, sizeof detail);
    if (process->cmdline_is_comm)
        name_thread(reader, ts, process->pid, process->pid, buffer_text(&command));
    buffer_free(&command);
}

void process_tree_read(Reader *reader, const Payload *payload)
{
    const Perfetto__ProcessTree *tree =
        reader_unpack(reader, &perfetto__process_tree__descriptor, payload->bytes);
    reader->is_system_trace = true;
    for (size_t i = 0; tree && i < tree->n_processes; i++)
        read_process(reader, payload->ts, tree->processes[i]);
    for (size_t i = 0; tree && i < tree->n_threads; i++) {
        const Perfetto__ProcessTree__Thread *thread = tree->threads[i];
        if (thread->n_nstid)
            task_table_nest(&reader->player.tasks, thread->tid, thread->tgid,
                            thread->nstid[thread->n_nstid - 1]);
        const Text name = text_of(thread->name);
        name_thread(reader, payload->ts, thread->tid, thread->tgid,
                    thread->tid == thread->tgid ? without_current_work(name) : name);
    }
}

void counter_emit(Reader *reader, int64_t ts, int32_t pid, StringId name, CounterUnit unit,
                  double value)
{
    const SystemEvent event = { .ts = ts,
                                .kind = EVENT_COUNTER,
                                .flag = reader->args.count > 0,
                                .place = EVENT_PLACE(unit),
                                .name = name,
                                .pid = pid };
    const CounterDetail detail = { value, builder_args(reader->builder, &reader->args) };
    event_add_detailed(&reader->events, event, &detail, DETAIL_PART);
}

/* Sizes come in kilobytes. */
static void emit_counter(Reader *reader, int64_t ts, int32_t pid, const char *name,
                         CounterUnit unit, int64_t number)
{
    counter_emit(reader, ts, pid, reader_intern(reader, text_of(name)), unit,
                 (double)number * (unit == COUNTER_BYTES ? KILOBYTE : 1));
}

void process_stats_read(Reader *reader, const Payload *payload)
{
    Cursor message = wire_message(payload->bytes);
    for (WireField process; wire_next(&message, &process);) {
        WireField fields[COUNT_OF(PROCESS_COUNTERS)] = { 0 };
        if (process.number != STATS_PROCESS)
            continue;
        reader->malformed += !fields_gather(process.bytes, fields, COUNT_OF(fields));
        for (size_t i = STATS_PID + 1; i < COUNT_OF(fields); i++)
            if (fields[i].number)
                emit_counter(
                    reader, payload->ts, (int32_t)fields[STATS_PID].value, PROCESS_COUNTERS[i],
                    i == STATS_OOM_SCORE ? COUNTER_PLAIN : COUNTER_BYTES, (int64_t)fields[i].value);
    }
    reader->malformed += message.failed;
}

void system_stats_read(Reader *reader, const Payload *payload)
{
    const Perfetto__SystemStats *stats =
        reader_unpack(reader, &perfetto__system_stats__descriptor, payload->bytes);
    for (size_t i = 0; stats && i < stats->n_meminfo; i++) {
        const uint32_t key = stats->meminfo[i]->key;
        if (key && key < COUNT_OF(MEMORY_COUNTERS))
            emit_counter(reader, payload->ts, NO_PID, MEMORY_COUNTERS[key], COUNTER_BYTES,
                         (int64_t)stats->meminfo[i]->kilobytes);
    }
    for (size_t cpu = 0; stats && cpu < MIN(stats->n_cpufreq_khz, MAX_CPU); cpu++)
        event_add(&reader->events, (SystemEvent){ .ts = payload->ts,
                                                  .kind = EVENT_CPU_FREQUENCY,
                                                  .place = EVENT_PLACE(cpu),
                                                  .integer = stats->cpufreq_khz[cpu] });
    for (size_t i = 0; stats && i < stats->n_thermal_zones; i++)
        emit_counter(reader, payload->ts, NO_PID, stats->thermal_zones[i]->type, COUNTER_PLAIN,
                     (int64_t)stats->thermal_zones[i]->temp);
    for (size_t gpu = 0; stats && gpu < stats->n_gpufreq_mhz; gpu++) {
        const SystemEvent event = { .ts = payload->ts,
                                    .kind = EVENT_GPU_COUNTER,
                                    .place = EVENT_PLACE(gpu),
                                    .name = reader_intern(reader, TEXT("gpufreq")) };
        const GpuValue value = { (double)stats->gpufreq_mhz[gpu],
                                 reader_intern(reader, TEXT("MHz")) };
        event_add_detailed(&reader->events, event, &value, sizeof value);
    }
}

/* ---- Losses ---- */

void trace_stats_read(Reader *reader, const Payload *payload)
{
    const Perfetto__TraceStats *stats =
        reader_unpack(reader, &perfetto__trace_stats__descriptor, payload->bytes);
    if (!stats)
        return;
    Losses *losses = &reader->losses;
    losses->overwritten = losses->discarded = losses->dropped = 0;
    for (size_t i = 0; i < stats->n_buffers; i++) {
        losses->overwritten += stats->buffers[i]->chunks_overwritten;
        losses->discarded += stats->buffers[i]->chunks_discarded;
        losses->dropped += stats->buffers[i]->trace_writer_packet_loss;
    }
}

void ftrace_stats_read(Reader *reader, const Payload *payload)
{
    const Perfetto__FtraceStats *stats =
        reader_unpack(reader, &perfetto__ftrace_stats__descriptor, payload->bytes);
    if (!stats)
        return;
    uint64_t lost = 0;
    for (size_t i = 0; i < stats->n_cpus; i++)
        lost += stats->cpus[i]->overrun + stats->cpus[i]->dropped_events;
    Losses *losses = &reader->losses;
    *(stats->phase == PHASE_START ? &losses->kernel_at_start : &losses->kernel_at_end) = lost;
    losses->keeps_old_kernel_events |= stats->preserve_ftrace_buffer != 0;
    const Text errors = text_trim(text_of(stats->atrace_errors));
    builder_warn(reader->builder, WARNING_NOTE, errors.size && stats->phase == PHASE_START,
                 "atrace complained: %.*s", TEXT_ARG(errors));
}

void losses_report(const Losses *losses, Builder *builder)
{
    builder_warn(
        builder, WARNING_LOSS, losses->overwritten,
        "chunks were overwritten when the ring buffer wrapped: raise size_kb to keep the start");
    builder_warn(builder, WARNING_LOSS, losses->discarded,
                 "chunks were discarded when the buffer was full: raise size_kb to keep the end");
    builder_warn(builder, WARNING_LOSS, losses->dropped,
                 "times a writer lost packets because the recorder fell behind");
    builder_warn(builder, WARNING_LOSS,
                 losses->kernel_at_end - MIN(losses->kernel_at_start, losses->kernel_at_end),
                 "kernel events were lost: raise buffer_size_kb in ftrace_config");
}

/* ---- logcat ---- */

/* The binary event log has arguments in place of a message. */
static void describe_log_args(Text event, Buffer *text)
{
    Cursor message = wire_message(event);
    for (WireField arg; wire_next(&message, &arg);) {
        WireField fields[LOG_ARG_FIELDS] = { 0 };
        if (arg.number != LOG_ARG || !fields_gather(arg.bytes, fields, LOG_ARG_FIELDS))
            continue;
        if (text->count)
            buffer_add_char(text, ' ');
        buffer_add(text, fields[LOG_ARG_NAME].bytes);
        buffer_add_char(text, '=');
        buffer_add(text, fields[LOG_ARG_STRING].bytes);
        if (fields[LOG_ARG_INT].number)
            buffer_printf(text, "%" PRId64, (int64_t)fields[LOG_ARG_INT].value);
        if (fields[LOG_ARG_FLOAT].number) {
            const union {
                uint32_t bits;
                float real;
            } value = { (uint32_t)fields[LOG_ARG_FLOAT].value };
            buffer_printf(text, "%g", (double)value.real);
        }
    }
}

void log_read(Reader *reader, const Payload *payload)
{
    Buffer text = { 0 };
    Cursor message = wire_message(payload->bytes);
    for (WireField line; wire_next(&message, &line); buffer_cut(&text, 0)) {
        WireField fields[LOG_ARG + 1] = { 0 };
        if (line.number != LOG_EVENT)
            continue;
        reader->malformed += !fields_gather(line.bytes, fields, COUNT_OF(fields));
        buffer_add(&text, fields[LOG_MESSAGE].bytes);
        if (fields[LOG_ARG].number)
            describe_log_args(line.bytes, &text);
        const SystemEvent event = {
            .ts = clocks_convert(&reader->clocks, CLOCK_WALL, 0, (int64_t)fields[LOG_TIME].value),
            .kind = EVENT_LOG,
            .place =
                fields[LOG_PRIORITY].value ? (uint8_t)fields[LOG_PRIORITY].value : PRIORITY_INFO,
            .tid = (int32_t)fields[LOG_TID].value,
            .name = reader_intern(reader, fields[LOG_TAG].bytes),
            .pid = (int32_t)fields[LOG_PID].value,
        };
        const StringId body = reader_intern(reader, buffer_text(&text));
        event_add_detailed(&reader->events, event, &body, sizeof body);
    }
    reader->malformed += message.failed;
    buffer_free(&text);
}

void log_play(Reader *reader, const SystemEvent *event)
{
    LogLine line = {
        .ts = event->ts,
        .thread = player_thread(&reader->player, event),
        .priority = event->place,
        .tag = event->name,
    };
    player_detail(&reader->player, &line.message);
    column_push(&reader->builder->trace->logs, line);
}
