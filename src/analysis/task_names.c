/* Names with fallbacks: a main thread is called after its process, and the rest by number. */
#include "analysis/task_names.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

enum { COMM_BYTES = 15, TELLING_BYTES = 3 };

/* A number is not repeated after a name that holds it, as the names of pools and streams do. */
static void add_name(Buffer *name, Text own, const char *kind, int64_t number, bool numbered)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRId64, number);
    own = text_trim(own);
    const size_t at = text_find(own, digits), end = at + strlen(digits);
    const bool holds_it = at != TEXT_NOT_FOUND && (at == 0 || own.at[at - 1] == ' ') &&
                          (end == own.size || own.at[end] == ' ');
    if (!own.size && number == NO_NUMBER)
        buffer_add(name, TEXT("(unnamed)"));
    else if (!own.size || own.size == strlen(digits) * holds_it)
        buffer_printf(name, "%s %s", kind, digits);
    else
        buffer_add(name, own);
    if (own.size && numbered && number >= 0 && !holds_it)
        buffer_printf(name, " %s", digits);
}

Text task_process_name(const Trace *trace, ProcessId process)
{
    if (process == NO_ID)
        return TEXT("");
    const Process *info = &trace->processes.at[process];
    return trace_text(trace, info->name ? info->name : info->alias);
}

Text task_process_label(const Trace *trace, ProcessId process)
{
    const StringId label = process == NO_ID ? 0 : trace->processes.at[process].label;
    return label ? trace_text(trace, label) : task_process_name(trace, process);
}

Text task_thread_label(const Trace *trace, ThreadId thread)
{
    if (thread == NO_ID)
        return TEXT("");
    const Thread *info = &trace->threads.at[thread];
    const bool is_namesake =
        task_is_main_thread(trace, thread) && trace->processes.at[info->process].name == info->name;
    const StringId label = is_namesake ? trace->processes.at[info->process].label : 0;
    return trace_text(trace, label ? label : info->name);
}

Text task_thread_stem(const Trace *trace, ThreadId thread)
{
    if (thread == NO_ID)
        return TEXT("");
    const Text name = text_trim(trace_text(trace, trace->threads.at[thread].name));
    size_t size = name.size;
    /* Some pools count in hexadecimal. */
    size -= size && name.at[size - 1] >= 'A' && name.at[size - 1] <= 'F';
    bool is_numbered = false;
    for (; size && strchr("0123456789 #-_:/.[]", name.at[size - 1]); size--)
        is_numbered |= is_digit(name.at[size - 1]);
    return is_numbered && (!size || size >= TELLING_BYTES) ? text_head(name, size) : name;
}

bool task_is_main_thread(const Trace *trace, ThreadId thread)
{
    const ProcessId process = task_process(trace, thread);
    return process != NO_ID && trace->processes.at[process].pid == trace->threads.at[thread].tid;
}

void task_name_thread(Buffer *name, const Trace *trace, ThreadId thread, bool numbered)
{
    if (thread == NO_ID) {
        buffer_add(name, TEXT("(no thread)"));
        return;
    }
    const Thread *info = &trace->threads.at[thread];
    Text own = task_thread_label(trace, thread);
    if (task_is_main_thread(trace, thread)) {
        /* The kernel keeps 15 bytes of a name, which for an Android app are the last ones. */
        const Text whole = task_process_name(trace, info->process);
        if (!own.size || (own.size == COMM_BYTES && text_ends(whole, own.at)))
            own = whole;
        /* In a parallel job, a rank says more than a name that is missing or only the tid. */
        const int32_t rank = trace->processes.at[info->process].rank;
        int64_t number;
        if (rank >= 0 && (!own.size || (text_to_int(own, &number) && number == info->tid))) {
            buffer_printf(name, "rank %" PRId32, rank);
            if (numbered)
                buffer_printf(name, " tid %" PRId64, info->tid);
            return;
        }
    }
    add_name(name, own, thread == IDLE_THREAD ? "idle" : "tid", info->tid, numbered);
}

static bool is_called_by_rank(const Trace *trace, ProcessId process)
{
    char name[24];
    snprintf(name, sizeof name, "rank %" PRId32, trace->processes.at[process].rank);
    return strcasecmp(task_process_name(trace, process).at, name) == 0;
}

void task_name_process(Buffer *name, const Trace *trace, ProcessId process, bool numbered)
{
    if (process == NO_ID) {
        buffer_add(name, TEXT("(no process)"));
        return;
    }
    const Process *info = &trace->processes.at[process];
    /* Without a pid it is only a producer's group of tracks, and does not stand for the rank. */
    if (info->rank >= 0 && info->pid != NO_NUMBER && !is_called_by_rank(trace, process))
        buffer_printf(name, "rank %" PRId32 " ", info->rank);
    const char *kind = process == IDLE_PROCESS ? "idle" : "pid";
    add_name(name, task_process_label(trace, process), kind, info->pid, numbered);
    if (info->rank >= 0 && info->pid == NO_NUMBER)
        buffer_printf(name, " of rank %" PRId32, info->rank);
    /* Host 0 is the unnamed one. */
    if (numbered && trace->hosts.count > 2 && trace->hosts.at[info->host])
        buffer_printf(name, " on %s", trace_string(trace, trace->hosts.at[info->host]));
}

void task_name_in_full(Buffer *text, const Trace *trace, ThreadId thread, ProcessId known)
{
    const ProcessId process = task_process(trace, thread);
    Text name = task_process_label(trace, process);
    if (text_starts(name, "/"))
        name = text_base_name(name);
    if (name.size && task_is_main_thread(trace, thread)) {
        buffer_printf(text, "%.*s %" PRId64, TEXT_ARG(name), trace->threads.at[thread].tid);
        return;
    }
    if (name.size && process != known)
        buffer_printf(text, "%.*s / ", TEXT_ARG(name));
    task_name_thread(text, trace, thread, true);
}

void task_name_track(Buffer *name, const Trace *trace, TrackId track)
{
    const Track *info = track == NO_ID ? NULL : &trace->tracks.at[track];
    if (info && info->cpu >= 0 && info->thread == NO_ID && info->process == NO_ID)
        buffer_printf(name, "CPU %" PRId32 " ", info->cpu);
    if (info && info->name)
        buffer_add(name, trace_text(trace, info->name));
    else if (info && info->thread != NO_ID)
        task_name_thread(name, trace, info->thread, false);
    else
        buffer_add(name, TEXT("(unnamed)"));
}

static uint64_t mix(uint64_t key, uint64_t value)
{
    key = (key ^ value) * 0x9E3779B97F4A7C15u;
    return key ^ key >> 32;
}

uint64_t task_process_key(const Trace *trace, ProcessId process)
{
    if (process == NO_ID)
        return 0;
    const Process *info = &trace->processes.at[process];
    const uint64_t host = text_hash(trace_text(trace, trace->hosts.at[info->host]));
    return mix(mix(host, (uint64_t)info->pid), (uint64_t)info->rank);
}

uint64_t task_thread_key(const Trace *trace, ThreadId thread)
{
    if (thread == NO_ID)
        return 0;
    const Thread *info = &trace->threads.at[thread];
    const uint64_t own =
        info->tid == NO_NUMBER ? text_hash(trace_text(trace, info->name)) : (uint64_t)info->tid;
    return mix(task_process_key(trace, info->process) + 1, own);
}
