/* Command lines, resident sizes and usable CPUs. The living processes are visited in turn, and only
 * so many in a round, so that the cost does not grow with their number. */
#include "formats/perf/notes/processes.h"

#include <unistd.h>

#include "base/alloc.h"
#include "record/changes.h"
#include "record/command_line.h"
#include "record/cpu_allowance.h"
#include "record/exec_watch.h"
#include "record/host.h"
#include "record/note.h"
#include "record/probe.h"

enum {
    MILLISECOND = 1000000,
    ROUND = 15 * MILLISECOND, /* rounds come sooner when buffers fill */
    VISITS_A_ROUND = 16,
    LEAST_CHANGE = 128, /* a size is noted once it has changed by this part of itself */
};

/* What has not changed is noted again, because `top` forgets. */
static const int64_t REPEAT = INT64_C(4000) * MILLISECOND;

typedef struct {
    pid_t pid;
    int64_t noted;    /* when its line was; 0 if it is due */
    int64_t resident; /* as last noted */
} Living;

typedef struct {
    ExecWatch *watch; /* may be NULL */
    bool is_attached;
    COLUMN(Living) living;
    Map by_pid;
    size_t turn;
    int64_t last_round;
    CpuAllowance allowance;
    uint32_t cpus;
    Buffer file;
} Census;

static void enter(Census *self, pid_t pid)
{
    const uint32_t at = map_intern(&self->by_pid, (uint32_t)pid, 0, self->living.count);
    *column_reach(&self->living, at) = (Living){ .pid = pid };
}

static void leave(Census *self, pid_t pid)
{
    const uint32_t at = map_remove(&self->by_pid, (uint32_t)pid, 0);
    if (at == NO_ID || at == --self->living.count)
        return;
    self->living.at[at] = self->living.at[self->living.count];
    map_put(&self->by_pid, (uint32_t)self->living.at[at].pid, 0, at);
}

static void note_number(Buffer *out, pid_t pid, ProcessNote variant, const void *value, size_t size)
{
    emit_note(out, (NoteHead){ pid, pid, host_now(), NOTE_PROCESS, (uint8_t)variant }, TEXT(""),
              (Text){ value, size });
}

/* False if the process is no more. */
static bool visit(Census *self, Living *process, int64_t now, Buffer *out)
{
    Text sizes = host_read(&self->file, "/proc/%d/statm", process->pid);
    int64_t pages;
    text_word(&sizes);
    if (!text_to_int(text_word(&sizes), &pages))
        return false;
    const int64_t bytes = pages * sysconf(_SC_PAGESIZE);
    const bool is_due = !process->noted || now - process->noted >= REPEAT;
    if (bytes && (is_due || llabs(bytes - process->resident) > process->resident / LEAST_CHANGE)) {
        note_number(out, process->pid, PROCESS_RESIDENT, &bytes, sizeof bytes);
        process->resident = bytes;
    }
    if (!is_due || !bytes)
        return true;
    const pid_t parent = self->is_attached ? (pid_t)host_status(process->pid, "PPid") : 0;
    if (command_line_note(out, process->pid, parent) == LINE_NOTED)
        process->noted = now;
    const uint32_t cpus = cpu_allowance_add(&self->allowance, process->pid);
    if (cpus != self->cpus)
        note_number(out, 0, PROCESS_CPUS, &cpus, sizeof cpus);
    self->cpus = cpus;
    return true;
}

static void visit_some(Census *self, size_t count, Buffer *out)
{
    self->last_round = host_now();
    for (count = MIN(count, self->living.count); count; count--) {
        self->turn = self->turn < self->living.count ? self->turn : 0;
        Living *process = &self->living.at[self->turn];
        if (visit(self, process, self->last_round, out))
            self->turn++;
        else
            leave(self, process->pid);
    }
}

/* In a pid namespace with the /proc of another, a pid would name a stranger. */
static bool proc_is_ours(void)
{
    char link[16];
    const ssize_t size = readlink("/proc/self", link, sizeof link);
    int64_t pid;
    return size > 0 && text_to_int((Text){ link, (size_t)size }, &pid) && pid == getpid();
}

static bool open_census(void **state, const ProbeSetup *setup, Error *error)
{
    (void)error;
    if (proc_is_ours()) {
        Census *self = *state = ALLOC(Census, 1);
        self->is_attached = !setup->command;
    }
    return true;
}

static bool add_events(void *state, EventSet *set, Error *error)
{
    (void)error;
    Census *self = state;
    self->watch = self->watch ? self->watch : exec_watch_start(set);
    return true;
}

static void start(void *state, const EventSet *set, Buffer *out)
{
    Census *self = state;
    for (size_t i = 0; i < set->processes.count; i++)
        enter(self, set->processes.at[i]);
    if (self->is_attached)
        visit_some(self, SIZE_MAX, out);
}

static void poll_census(void *state, bool is_last, Buffer *out)
{
    Census *self = state;
    if (self->watch)
        exec_watch_collect(self->watch, out);
    if (!is_last && host_now() - self->last_round >= ROUND)
        visit_some(self, VISITS_A_ROUND, out);
}

/* An exit may be seen before its fork. Such a process leaves at its first visit. */
static void see(void *state, const Sighting *seen, Buffer *out)
{
    (void)out;
    const PerfRecord *record = &seen->record;
    if (record->type == RECORD_COMM && record->misc & MISC_COMM_EXEC) {
        Cursor body = record->body;
        enter(state, (pid_t)cursor_u32(&body));
    } else if (record->type == RECORD_FORK || record->type == RECORD_EXIT) {
        const TaskRecord task = task_record_read(record);
        if (task.pid == task.tid)
            (record->type == RECORD_FORK ? enter : leave)(state, task.pid);
    }
}

static void close_census(void *state)
{
    Census *self = state;
    if (self->watch)
        exec_watch_stop(self->watch);
    column_free(&self->living);
    map_free(&self->by_pid);
    buffer_free(&self->file);
    free(self);
}

const Probe processes_probe = {
    .open = open_census,
    .add_events = add_events,
    .start = start,
    .poll = poll_census,
    .see = see,
    .close = close_census,
};
