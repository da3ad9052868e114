/* Names the frames of JavaScript in Node's native stacks, from the log of code that V8 writes. The
 * log is read along with the samples, so each finds the code that was there at its time. */
#include <inttypes.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "record/chains.h"
#include "record/emit.h"
#include "record/mapped_file.h"
#include "record/runtimes/node/frames.h"
#include "record/runtimes/node/options.h"
#include "record/runtimes/node/watch.h"
#include "record/warning.h"
#include "symbols/jit.h"

typedef struct {
    CodeLog log; /* its descriptor is -1 until one is found */
    CodeRanges addons;
    bool is_unlogged;
} NodeProcess;

typedef struct {
    Binaries *binaries;
    bool is_attached, has_options;
    NodeWatch *watch;
    RuntimeNotes notes;
    Scripts *scripts;
    COLUMN(NodeProcess) processes;
    Map by_pid;
    Map parents;      /* of those that were forked, until their exec */
    Map header_sizes; /* of bytecode, by the place of a file */
    Buffer chain;
    FrameHints hints;
    IdColumn steps;
    bool told_of_no_log, told_of_files;
} NodeProbe;

static bool open_probe(void **state, const ProbeSetup *setup, Error *error)
{
    (void)error;
    if (setup->settings->no_runtimes)
        return true;
    NodeProbe *self = *state = ALLOC(NodeProbe, 1);
    self->binaries = setup->binaries;
    self->is_attached = !setup->command;
    self->has_options = setup->command && node_options_add(setup);
    self->notes = runtime_notes_new(RUNTIME_NODE, setup->settings->window != 0);
    self->scripts = scripts_new(&self->notes);
    return true;
}

static bool add_events(void *state, EventSet *set, Error *error)
{
    (void)error;
    NodeProbe *self = state;
    if (self->has_options && !self->watch)
        self->watch = node_watch_start(set);
    return true;
}

/* ---- Processes ---- */

static NodeProcess *process_of(const NodeProbe *self, pid_t pid)
{
    const uint32_t index = map_get(&self->by_pid, (uint32_t)pid, 0);
    return index == NO_ID ? NULL : &self->processes.at[index];
}

static NodeProcess *reach_process(NodeProbe *self, pid_t pid)
{
    const size_t count = self->processes.count;
    if (map_intern(&self->by_pid, (uint32_t)pid, 0, count) == count)
        column_push(&self->processes, (NodeProcess){ .log = { .tail = { .pid = pid, .fd = -1 },
                                                              .scripts = self->scripts } });
    return process_of(self, pid);
}

static void remove_process(NodeProbe *self, pid_t pid)
{
    map_remove(&self->parents, (uint32_t)pid, 0);
    const uint32_t index = map_remove(&self->by_pid, (uint32_t)pid, 0);
    if (index == NO_ID)
        return;
    NodeProcess *process = &self->processes.at[index];
    code_log_close(&process->log);
    column_free(&process->addons);
    *process = self->processes.at[--self->processes.count];
    if (index < self->processes.count)
        map_put(&self->by_pid, (uint32_t)process->log.tail.pid, 0, index);
}

/* The watch opens a dump before it removes it, so one of the two has it. */
static void follow_dump(NodeProbe *self, const MapRecord *map, int64_t time, Buffer *out)
{
    Buffer no_id = { 0 };
    const int found = mapped_file_open(map, &no_id);
    const int held = self->watch ? node_watch_take_dump(self->watch, map->inode) : -1;
    buffer_free(&no_id);
    if (found >= 0 && held >= 0)
        close(held);
    LogTail *tail = &reach_process(self, map->pid)->log.tail;
    if (tail->fd < 0)
        tail->fd = found >= 0 ? found : held;
    else
        close(found >= 0 ? found : held);
    if (self->has_options && !self->watch && !self->told_of_files)
        emit_warning(out, time,
                     "Node's jit-*.dump and isolate-*.log stay in its working directory, as "
                     "descriptors or locked memory were short: raise ulimit -n or -l");
    self->told_of_files = true;
}

static void follow_engine(NodeProbe *self, CodeLog *log, const MapRecord *map)
{
    column_push(&log->copies, (EngineCopy){ map->start, map->size, map->offset });
    const char *place = binaries_note(self->binaries, map).place.at;
    if (map_get(&self->header_sizes, (uintptr_t)place, 0) == NO_ID)
        map_put(&self->header_sizes, (uintptr_t)place, 0, (uint8_t)bytecode_header_size(place));
    log->bytecode_header =
        MAX(log->bytecode_header, map_get(&self->header_sizes, (uintptr_t)place, 0));
}

static void follow_map(NodeProbe *self, const MapRecord *map, int64_t time, Buffer *out)
{
    if (code_log_is_named(map->path))
        follow_dump(self, map, time, out);
    else if (node_is_named(map->path))
        reach_process(self, map->pid);
    NodeProcess *process = process_of(self, map->pid);
    if (!process)
        return;
    const Text name = text_base_name(map->path);
    if (node_is_named(name))
        follow_engine(self, &process->log, map);
    else if (text_ends(name, ".node"))
        column_push(&process->addons, (CodeRange){ map->start, map->start + map->size });
    else if (text_starts(name, "libc.so") || text_starts(name, "libc-"))
        process->log.tail.streams = log_tail_find_streams(
            binaries_note(self->binaries, map).place.at, map->start, map->offset);
}

static bool follow(void *state, const Sighting *seen, Maps *maps, Buffer *out)
{
    NodeProbe *self = state;
    const PerfRecord *record = &seen->record;
    maps->visit = self->processes.count ? frames_take_hint : NULL;
    maps->visitor = &self->hints;
    self->hints.count = 0;
    MapRecord map;
    if (map_record_read(&map, record)) {
        follow_map(self, &map, seen->time, out);
    } else if (record->type == RECORD_FORK || record->type == RECORD_EXIT ||
               (record->type == RECORD_COMM && record->misc & MISC_COMM_EXEC)) {
        const TaskRecord task = task_record_read(record);
        if (record->type == RECORD_COMM || !maps_of(maps, task.pid))
            remove_process(self, task.pid);
        else if (record->type == RECORD_FORK && process_of(self, task.parent_pid))
            map_put(&self->parents, (uint32_t)task.pid, 0, (uint32_t)task.parent_pid);
    }
    return false;
}

/* ---- Stacks ---- */

static Cursor user_part(Cursor chain)
{
    while (cursor_left(&chain) && cursor_u64(&chain) != CONTEXT_USER)
        continue;
    return chain;
}

/* As a reader will find it, whichever way the stack was taken. */
static Cursor chain_of_sample(NodeProbe *self, const Sighting *seen, Maps *maps)
{
    const PerfSample *sample = seen->sample;
    const Cursor by_kernel = user_part(sample->chain);
    if (cursor_left(&by_kernel))
        return by_kernel;
    buffer_cut(&self->chain, 0);
    if (seen->event->fields & FIELD_STACK) {
        chain_emit_sample_frames(maps, seen, &self->chain);
    } else if ((seen->record.misc & MISC_MODE_MASK) == MISC_USER) {
        emit_u64(&self->chain, CONTEXT_USER);
        emit_u64(&self->chain, sample->ip);
    }
    return user_part(cursor_on(buffer_text(&self->chain), HOST_IS_BIG_ENDIAN));
}

static bool has_generated_code(Cursor chain, Maps *maps, pid_t pid)
{
    UnwindMap map;
    while (cursor_left(&chain))
        if (maps_find(maps_of(maps, pid), cursor_u64(&chain), &map) && !map.file)
            return true;
    return false;
}

static int open_perf_map(pid_t pid)
{
    char *path =
        alloc_printf("/proc/%d/root/tmp/perf-%" PRId64 ".map", pid, jit_inner_pid((uint64_t)pid));
    const int fd = file_open_regular(path);
    free(path);
    return fd;
}

static void do_without_dump(NodeProbe *self, NodeProcess *process, NoteHead head, Buffer *out)
{
    CodeLog *log = &process->log;
    log->is_map = true;
    log->tail.fd = open_perf_map(log->tail.pid);
    log->tail.streams = 0;
    process->is_unlogged = log->tail.fd < 0;
    if (!process->is_unlogged || self->told_of_no_log)
        return;
    self->told_of_no_log = true;
    emit_warning(out, head.time,
                 "JavaScript has no names, as Node (pid %d) writes no log of its code: %s",
                 log->tail.pid,
                 self->is_attached
                     ? "start it as `node --perf-prof --interpreted-frames-native-stack`, or with "
                       "`tracepane record --`"
                     : "it needs version 12.22, a working directory that it may write to, and the "
                       "$NODE_OPTIONS that it is given");
}

/* Leaves no steps if the log knows none of its frames. */
static void name_chain(NodeProbe *self, const NodeProcess *process, Cursor chain)
{
    self->steps.count = 0;
    FrameNamer namer = { .hints = &self->hints,
                         .log = &process->log,
                         .addons = &process->addons,
                         .steps = &self->steps };
    frames_name(&namer, chain);
    self->steps.count = namer.has_code ? self->steps.count : 0;
}

static void review(void *state, const Sighting *seen, const PerfRecord *written, Maps *maps,
                   Buffer *out)
{
    NodeProbe *self = state;
    const bool is_sample = written->type == RECORD_SAMPLE && seen->sample;
    NoteHead head;
    Cursor chain, body;
    if (is_sample)
        head = (NoteHead){ .pid = seen->sample->pid, .tid = seen->sample->tid, .time = seen->time };
    else if (!perf_record_is_note(written) || !note_parse(written->body, &head, &chain, &body))
        return;
    const uint32_t parent = map_get(&self->parents, (uint32_t)head.pid, 0);
    NodeProcess *process = process_of(self, parent == NO_ID ? head.pid : (pid_t)parent);
    if (!process || process->is_unlogged)
        return;
    chain = is_sample ? chain_of_sample(self, seen, maps) : user_part(chain);
    if (process->log.tail.fd < 0 && cursor_left(&chain) &&
        (self->is_attached || has_generated_code(chain, maps, head.pid)))
        do_without_dump(self, process, head, out);
    if (process->log.tail.fd < 0 || !cursor_left(&chain))
        return;
    code_log_advance(&process->log, head.time);
    name_chain(self, process, chain);
    const RuntimeStack stack = { .frames = self->steps.at,
                                 .depth = self->steps.count,
                                 .is_in_place = true };
    if (stack.depth)
        runtime_notes_emit(&self->notes, head, &stack, out);
}

static void close_probe(void *state)
{
    NodeProbe *self = state;
    if (self->watch)
        node_watch_stop(self->watch);
    while (self->processes.count)
        remove_process(self, self->processes.at[0].log.tail.pid);
    column_free(&self->processes);
    map_free(&self->by_pid);
    map_free(&self->parents);
    map_free(&self->header_sizes);
    buffer_free(&self->chain);
    column_free(&self->hints);
    column_free(&self->steps);
    scripts_free(self->scripts);
    runtime_notes_free(&self->notes);
    free(self);
}

const Probe node_probe = {
    .open = open_probe,
    .add_events = add_events,
    .follow = follow,
    .review = review,
    .close = close_probe,
};
