/* Records each system call: its number, times and result, and what tells its file. */
#include "formats/perf/notes/system_calls.h"

#include <poll.h>

#include "base/alloc.h"
#include "record/call_points.h"
#include "record/changes.h"
#include "record/journal.h"
#include "record/note.h"
#include "record/open_files.h"
#include "record/peek.h"
#include "record/warning.h"

/* A ring is full, if ever, between its last sample and the time when it was emptied. */
typedef struct {
    int64_t sampled, emptied;
} RingProgress;

typedef struct {
    CallPoints points;
    SystemCall kinds[SYSTEM_CALL_NUMBERS], unknown;
    bool is_command;
    const EventSet *set;
    Buffer inherited; /* notes on what the command starts with */

    /* For `see` and `poll`. */
    FileQuestions questions;
    COLUMN(RingProgress) rings; /* by CPU */
    uint64_t lost;

    Journal journal; /* for `follow` */
} Calls;

static bool open_calls(void **state, const ProbeSetup *setup, Error *error)
{
    if (!setup->settings->system_calls)
        return true;
    Calls *self = *state = ALLOC(Calls, 1);
    self->is_command = setup->command != NULL;
    self->journal.kind = NOTE_SYSTEM_CALLS;
    self->unknown = system_call_unknown();
    system_calls_number(HOST_ARCH, self->kinds);
    return call_points_open(&self->points, error) ||
           fail(error, "cannot record system calls: %s", error->message);
}

static const SystemCall *kind_of(const Calls *self, int64_t number)
{
    return (uint64_t)number < SYSTEM_CALL_NUMBERS ? &self->kinds[number] : &self->unknown;
}

static void add_enter(const Calls *self, Journal *journal, JournalEntry entry, int64_t number,
                      int64_t flags, const int64_t *arguments, Buffer *out)
{
    int64_t numbers[JOURNAL_MOST_NUMBERS] = { number, flags };
    entry.type = CALL_ENTER;
    entry.numbers = numbers;
    entry.count = 2;
    const char *letters = kind_of(self, number)->arguments;
    for (int i = 0; letters[i]; i++) {
        if (letters[i] != '.' && letters[i] != 'u') {
            numbers[1] |= CALL_ARGUMENT << i;
            numbers[entry.count++] = letters[i] == 'p' ? arguments[i] != 0 : (int32_t)arguments[i];
        }
    }
    journal_add(journal, &entry, out);
}

/* ---- What was there before ---- */

/* The command may be over as soon as it starts. So it is asked while it waits for that, by when it
 * has put its descriptors in order. */
static void list_inherited(Calls *self, pid_t pid)
{
    enum { MOST_MILLISECONDS = 200 };
    Peek peek = { 0 };
    for (int i = 0; i < MOST_MILLISECONDS; i++) {
        if (peek_call(&peek, pid, pid) && text_is(kind_of(self, peek.where.call)->name, "read"))
            break;
        poll(NULL, 0, 1);
    }
    peek_free(&peek);
    open_files_list(pid, &self->inherited);
}

static bool add_events(void *state, EventSet *set, Error *error)
{
    Calls *self = state;
    if (!call_points_add_events(&self->points, set, error))
        return false;
    if (self->is_command && !self->inherited.count)
        list_inherited(self, set->processes.at[0]);
    return true;
}

static void find_calls_under_way(const Calls *self, pid_t pid, Buffer *out)
{
    Journal journal = { .kind = NOTE_SYSTEM_CALLS };
    NumberList threads = host_threads(pid);
    Peek peek = { 0 };
    for (size_t i = 0; i < threads.count; i++)
        if (peek_call(&peek, pid, threads.at[i]) && peek.where.call >= 0)
            add_enter(self, &journal,
                      (JournalEntry){ .time = host_now(), .pid = pid, .tid = threads.at[i] },
                      peek.where.call, CALL_FOUND, (const int64_t *)peek.where.arguments, out);
    journal_flush(&journal, out);
    journal_free(&journal);
    peek_free(&peek);
    column_free(&threads);
}

static void emit_number(Buffer *out, uint8_t variant, int64_t time, int64_t number)
{
    emit_note(out, (NoteHead){ .time = time, .kind = NOTE_SYSTEM_CALLS, .variant = variant },
              TEXT(""), (Text){ (const char *)&number, sizeof number });
}

static void start(void *state, const EventSet *set, Buffer *out)
{
    Calls *self = state;
    self->set = set;
    emit_number(out, CALLS_MACHINE, host_now(),
                HOST_ARCH == ARCH_ARM64 ? MACHINE_ARM64 : MACHINE_X86_64);
    if (!call_points_have_paths(&self->points))
        emit_warning(out, host_now(),
                     "files that are open for less than 40 ms may have no names: "
                     "only a newer kernel puts paths in its tracepoints");
    buffer_add(out, buffer_text(&self->inherited));
    for (size_t i = 0; i < set->processes.count && !self->is_command; i++) {
        open_files_list(set->processes.at[i], out);
        find_calls_under_way(self, set->processes.at[i], out);
    }
}

/* ---- As records leave the rings ---- */

static void poll_calls(void *state, bool is_last, Buffer *out)
{
    Calls *self = state;
    const int64_t now = host_now();
    for (size_t cpu = 0; cpu < self->rings.count; cpu++)
        self->rings.at[cpu].emptied = MIN(self->rings.at[cpu].emptied, now);
    if (!is_last)
        file_questions_answer(&self->questions, out);
    journal_remind(NOTE_SYSTEM_CALLS, out);
}

static void see_loss(Calls *self, const Sighting *seen, Buffer *out)
{
    Cursor body = seen->record.body;
    cursor_skip(&body, sizeof(uint64_t));
    self->lost += cursor_u64(&body);
    cursor_skip(&body, 2 * sizeof(uint64_t)); /* the thread and time of RECORDED_FIELDS */
    const uint32_t cpu = cursor_u32(&body);
    const RingProgress *ring = column_reach(&self->rings, cpu);
    emit_number(out, CALLS_LOST, ring->sampled, MIN(ring->emptied, seen->time));
    self->questions.renewed = 0;
}

static void see_enter(Calls *self, const CallPoint *point, const PerfSample *sample)
{
    const SystemCall *kind = kind_of(self, perf_sample_field(sample, point->number, -1));
    for (int i = 0; kind->arguments[i]; i++) {
        const char letter = kind->arguments[i];
        const int fd =
            letter == 'p' && !i ? WORKING_DIRECTORY : (int)call_point_argument(point, sample, i);
        if (kind->effect == EFFECT_CLOSE || (kind->effect == EFFECT_REPLACE && letter == 'n'))
            file_questions_close(&self->questions, sample->pid, fd);
        else if (letter == 'f' || letter == 's' || letter == 'd' || (letter == 'p' && !i))
            file_questions_use(&self->questions, (FileQuestion){ sample->pid, sample->tid, fd });
    }
    if (kind->effect == EFFECT_CHANGE_DIRECTORY)
        file_questions_close(&self->questions, sample->pid, WORKING_DIRECTORY);
}

static void see(void *state, const Sighting *seen, Buffer *out)
{
    Calls *self = state;
    if (seen->record.type == RECORD_LOST)
        see_loss(self, seen, out);
    if (!seen->sample)
        return;
    RingProgress *ring = column_reach(&self->rings, (uint32_t)seen->sample->cpu);
    ring->sampled = seen->time;
    ring->emptied = INT64_MAX;
    const CallPoint *point = call_point_of(&self->points, seen);
    if (point && point->kind == POINT_ENTER)
        see_enter(self, point, seen->sample);
}

/* ---- In time order ---- */

static void follow_sample(Calls *self, const CallPoint *point, const Sighting *seen, Buffer *out)
{
    const PerfSample *sample = seen->sample;
    int64_t numbers[SYSTEM_CALL_ARGUMENTS] = { perf_sample_field(sample, point->number, -1) };
    JournalEntry entry = { CALL_LEAVE, seen->time, sample->pid, sample->tid, numbers, 2, { 0 } };
    TracedPath path;
    if (point->kind == POINT_ENTER) {
        const int64_t number = numbers[0];
        for (int i = 0; kind_of(self, number)->arguments[i]; i++)
            numbers[i] = call_point_argument(point, sample, i);
        add_enter(self, &self->journal, entry, number,
                  sample->register_abi == REGISTERS_32_BIT ? CALL_32_BIT : 0, numbers, out);
    } else if (point->kind == POINT_LEAVE) {
        numbers[1] = perf_sample_field(sample, point->value, 0);
        journal_add(&self->journal, &entry, out);
    } else if (call_point_path(point, sample, &path)) {
        entry.type = CALL_PATH;
        entry.text = path.text;
        numbers[1] = path.is_cut;
        journal_add(&self->journal, &entry, out);
    }
}

static void follow_task(Calls *self, const Sighting *seen, Buffer *out)
{
    const TaskRecord task = task_record_read(&seen->record);
    const int64_t child[] = { task.pid, task.tid };
    JournalEntry entry = {
        .type = CALL_EXIT, .time = seen->time, .pid = task.pid, .tid = task.tid
    };
    if (seen->record.type == RECORD_FORK)
        entry =
            (JournalEntry){ CALL_FORK,       seen->time, task.parent_pid, task.parent_tid, child,
                            COUNT_OF(child), { 0 } };
    journal_add(&self->journal, &entry, out);
}

/* The forks that stand for threads which were there before have no time. */
static bool follow(void *state, const Sighting *seen, Maps *maps, Buffer *out)
{
    (void)maps;
    Calls *self = state;
    const CallPoint *point = call_point_of(&self->points, seen);
    if (point)
        follow_sample(self, point, seen, out);
    else if (seen->time && (seen->record.type == RECORD_FORK || seen->record.type == RECORD_EXIT))
        follow_task(self, seen, out);
    return point || journal_follow(&self->journal, seen, out);
}

/* The kernel tells of a loss only with the next record that fits. */
static void finish(void *state, Buffer *out)
{
    Calls *self = state;
    journal_flush(&self->journal, out);
    if (event_set_losses(self->set) <= self->lost)
        return;
    for (const RingProgress *ring = self->rings.at; ring < self->rings.at + self->rings.count;
         ring++)
        if (ring->sampled)
            emit_number(out, CALLS_LOST, ring->sampled, MIN(ring->emptied, host_now()));
}

static void close_calls(void *state)
{
    Calls *self = state;
    call_points_close(&self->points);
    buffer_free(&self->inherited);
    file_questions_free(&self->questions);
    column_free(&self->rings);
    journal_free(&self->journal);
    free(self);
}

const Probe system_calls_probe = {
    .open = open_calls,
    .add_events = add_events,
    .start = start,
    .poll = poll_calls,
    .see = see,
    .follow = follow,
    .finish = finish,
    .close = close_calls,
};
