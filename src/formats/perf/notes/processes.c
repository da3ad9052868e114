/* Gives processes their command lines and resident sizes. A line belongs to one image, which is a
 * process from its fork or exec until the next exec, and a process is known by its last image. */
#include "formats/perf/notes/processes.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "formats/perf/notes.h"
#include "model/process_tree.h"

typedef struct {
    int64_t since;
    uint32_t earlier; /* of the same process, or NO_ID */
    StringId command;
} Image;

typedef struct {
    const PerfNotes *notes;
    Trace *trace;
    COLUMN(Image) images; /* the first of each process has the process's id */
    IdColumn latest;      /* by process */
    IdColumn counters;    /* by process: its track, or NO_ID */
    uint32_t cpus;
    Buffer text;
} Reading;

static void list_images(Reading *self)
{
    for (ProcessId id = 0; id < self->trace->processes.count; id++) {
        column_push(&self->images, (Image){ INT64_MIN, NO_ID, 0 });
        column_push(&self->latest, id);
        column_push(&self->counters, NO_ID);
    }
    const PerfMachine *machine = self->notes->machine;
    for (size_t i = 0; i < machine->execs.count; i++) {
        const Exec exec = machine->execs.at[i];
        column_push(&self->images, (Image){ exec.time, self->latest.at[exec.process], 0 });
        self->latest.at[exec.process] = (uint32_t)self->images.count - 1;
    }
}

/* A process that has called exec more often than this since is not worth the search. */
static Image *image_at(const Reading *self, ProcessId process, int64_t time)
{
    enum { MOST_EXECS = 64 };
    Image *image = &self->images.at[self->latest.at[process]];
    for (int steps = 0; steps < MOST_EXECS && image->since > time; steps++)
        image = &self->images.at[image->earlier];
    return image->since > time ? NULL : image;
}

static bool lives_at(const Process *process, int64_t time)
{
    return (process->start == NO_NUMBER || process->start <= time) &&
           (process->end == NO_NUMBER || time <= process->end);
}

static StringId join_words(Reading *self, Text words)
{
    buffer_cut(&self->text, 0);
    for (size_t i = 0; i < words.size; i++)
        buffer_add_char(&self->text, words.at[i] ? words.at[i] : ' ');
    return builder_string(self->notes->builder, text_trim(buffer_text(&self->text)));
}

/* The first line of an image counts: later ones may be titles that it wrote over its arguments. */
static void read_command(Reading *self, const Note *note, ProcessId id, Cursor body)
{
    const int64_t began = (int64_t)cursor_u64(&body);
    const int32_t parent_pid = (int32_t)cursor_u32(&body);
    const Text words = cursor_bytes(&body, cursor_u32(&body));
    Process *process = &self->trace->processes.at[id];
    Image *image = image_at(self, id, note->time);
    if (body.failed || !lives_at(process, began) || !image || image->since > began)
        return;
    if (!image->command)
        image->command = join_words(self, words);
    if (process->parent == NO_ID && parent_pid > 0 && parent_pid != note->pid) {
        const ThreadId parent =
            perf_machine_find_thread(self->notes->machine, parent_pid, note->moment);
        process->parent = parent == NO_ID ? NO_ID : self->trace->threads.at[parent].process;
    }
}

static void read_resident(Reading *self, const Note *note, ProcessId id, Cursor body)
{
    Builder *builder = self->notes->builder;
    const uint64_t bytes = cursor_u64(&body);
    if (body.failed || !lives_at(&self->trace->processes.at[id], note->time))
        return;
    TrackId *track = &self->counters.at[id];
    if (*track == NO_ID)
        *track = builder_bytes_track(builder, id, RESIDENT_COUNTER);
    builder_counter(builder, *track, note->time, (double)bytes);
}

static void read_note(Reading *self, const Note *note)
{
    Cursor body = perf_notes_body(self->notes, note);
    const ProcessId id = self->trace->threads.at[note->thread].process;
    const bool has_process = id != NO_ID && id != IDLE_PROCESS;
    if (note->variant == PROCESS_COMMAND && has_process)
        read_command(self, note, id, body);
    else if (note->variant == PROCESS_RESIDENT && has_process)
        read_resident(self, note, id, body);
    else if (note->variant == PROCESS_CPUS)
        self->cpus = cursor_u32(&body);
}

/* Until it calls exec, a child has the line that its parent had. Births are in time order. */
static void inherit_commands(Reading *self)
{
    const PerfMachine *machine = self->notes->machine;
    for (size_t i = 0; i < machine->births.count; i++) {
        const ProcessId id = self->trace->threads.at[machine->births.at[i].child].process;
        const Process *process = &self->trace->processes.at[id];
        if (process->parent == NO_ID || process->start == NO_NUMBER || self->images.at[id].command)
            continue;
        const Image *image = image_at(self, process->parent, process->start);
        self->images.at[id].command = image ? image->command : 0;
    }
}

/* The command that the recorder started is first seen as it calls exec. */
static void start_command(Reading *self)
{
    const PerfMachine *machine = self->notes->machine;
    if (!machine->execs.count)
        return;
    const Exec first = machine->execs.at[0];
    Process *process = &self->trace->processes.at[first.process];
    if (process->start == NO_NUMBER && process->parent == NO_ID &&
        !self->images.at[first.process].command)
        process->start = first.time;
}

static void settle(Reading *self)
{
    Builder *builder = self->notes->builder;
    start_command(self);
    inherit_commands(self);
    for (ProcessId id = 0; id < self->latest.count; id++) {
        Process *process = &self->trace->processes.at[id];
        const StringId command = self->images.at[self->latest.at[id]].command;
        process->command = command ? command : process->command;
        if (self->counters.at[id] != NO_ID && process->end != NO_NUMBER)
            builder_counter(builder, self->counters.at[id], process->end, 0);
    }
    buffer_cut(&self->text, 0);
    if (self->cpus)
        buffer_printf(&self->text, "%" PRIu32, self->cpus);
    builder_setting(builder, SETTING_USABLE_CPUS, buffer_text(&self->text));
}

void read_process_notes(const PerfNotes *notes, const Note *list, size_t count)
{
    Reading self = { .notes = notes, .trace = notes->builder->trace };
    list_images(&self);
    for (size_t i = 0; i < count; i++)
        read_note(&self, &list[i]);
    settle(&self);
    column_free(&self.images);
    column_free(&self.latest);
    column_free(&self.counters);
    buffer_free(&self.text);
}
