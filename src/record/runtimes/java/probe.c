/* Gives the stacks of a HotSpot JVM their Java frames, and the timeline its collector's pauses.
 *
 * Java's frames lie on the native stack, so a sample's own copy has them. What is read from the JVM
 * is only what its code and methods are, which seldom changes. */
#include "record/probe.h"
#include "base/alloc.h"
#include "record/runtimes/java/launcher.h"
#include "record/runtimes/java/pauses.h"
#include "record/runtimes/java/walk.h"
#include "record/warning.h"
#include "symbols/frame_state.h"

enum { RETRY_INTERVAL = 2 * 1000 * 1000 };

typedef struct JavaProbe JavaProbe;

typedef struct {
    JavaProbe *probe;
    pid_t pid, vm_thread;
    JvmImage image;
    uint64_t entry;
    JvmVerdict verdict;
    int64_t tried_at;
    bool has_code, is_watched;
    JvmWalker walker;
} Jvm;

struct JavaProbe {
    const RecordSettings *settings;
    Binaries *binaries;
    COLUMN(Jvm *) jvms;
    Map by_pid;
    RuntimeNotes notes;
    PauseWatch *pauses;
    int64_t now;
    Buffer pending; /* notes that came up while another record was being written */
    const char *told;
};

static bool open_probe(void **state, const ProbeSetup *setup, Error *error)
{
    (void)error;
    const RecordSettings *settings = setup->settings;
    if (settings->no_runtimes || settings->call_graph == CALL_GRAPH_NONE)
        return true;
    JavaProbe *self = *state = ALLOC(JavaProbe, 1);
    self->settings = settings;
    self->binaries = setup->binaries;
    self->notes = runtime_notes_new(RUNTIME_JVM, settings->window != 0);
    self->pauses = pause_watch_new();
    if (setup->command)
        jvm_add_launch_options(setup->command[0], setup->options);
    return true;
}

static void tell(JavaProbe *self, const char *cause)
{
    if (cause != self->told)
        emit_warning(&self->pending, host_now(), "Java has only native stacks, as %s", cause);
    self->told = cause;
}

static void tell_of_verdict(JavaProbe *self, JvmVerdict verdict)
{
    if (verdict == JVM_DENIED)
        tell(self, "its memory may not be read: record with sudo, or set kernel.yama.ptrace_scope "
                   "to 0");
    else if (verdict == JVM_UNKNOWN)
        tell(self, "its frames are read only in HotSpot 11 and later on x86-64: open a recording "
                   "of Flight Recorder instead");
}

/* ---- Processes ---- */

static Jvm *jvm_of(const JavaProbe *self, pid_t pid)
{
    const uint32_t index = map_get(&self->by_pid, (uint32_t)pid, 0);
    return index == NO_ID ? NULL : self->jvms.at[index];
}

static void remove_jvm(JavaProbe *self, pid_t pid)
{
    const uint32_t index = map_remove(&self->by_pid, (uint32_t)pid, 0);
    if (index == NO_ID)
        return;
    Jvm *jvm = self->jvms.at[index];
    pause_watch_remove(self->pauses, pid);
    jvm_code_free(&jvm->walker.code);
    jvm_methods_free(&jvm->walker.methods);
    column_free(&jvm->walker.frames);
    free(jvm);
    self->jvms.at[index] = self->jvms.at[--self->jvms.count];
    if (index < self->jvms.count)
        map_put(&self->by_pid, (uint32_t)self->jvms.at[index]->pid, 0, index);
}

/* Its library and its threads may become known in either order. */
static Jvm *reach_jvm(JavaProbe *self, pid_t pid)
{
    if (map_intern(&self->by_pid, (uint32_t)pid, 0, self->jvms.count) == self->jvms.count) {
        Jvm *jvm = ALLOC(Jvm, 1);
        *jvm = (Jvm){ .probe = self, .pid = pid, .verdict = JVM_NOT_YET };
        jvm->walker.code.layout = jvm->walker.methods.layout = &jvm->walker.layout;
        jvm->walker.methods.notes = &self->notes;
        column_push(&self->jvms, jvm);
    }
    return jvm_of(self, pid);
}

static void watch_pauses(Jvm *jvm)
{
    if (jvm->is_watched || !jvm->has_code || !jvm->vm_thread)
        return;
    const uint64_t counters = jvm_fetch(&jvm->walker.layout, 0, JVM_COUNTERS, sizeof counters);
    if (counters)
        pause_watch_add(jvm->probe->pauses, jvm->pid, jvm->vm_thread, counters);
    jvm->is_watched = true;
}

/* Only once the JVM is known to have come far: it has run generated code, or started its threads.
 */
static bool open_jvm(Jvm *jvm)
{
    if (jvm->has_code || !jvm->entry || host_now() - jvm->tried_at < RETRY_INTERVAL)
        return jvm->has_code;
    if (jvm->verdict == JVM_NOT_YET) {
        jvm->verdict = jvm_layout_read(&jvm->walker.layout, jvm->pid, &jvm->image, jvm->entry);
        tell_of_verdict(jvm->probe, jvm->verdict);
    }
    jvm->has_code = jvm->verdict == JVM_READ && jvm_code_open(&jvm->walker.code);
    jvm->tried_at = host_now();
    watch_pauses(jvm);
    return jvm->has_code;
}

/* ---- Stacks ---- */

static UnwindStep leave_frame(void *context, FrameState *state, bool is_interrupted,
                              UnwoundStack *stack)
{
    Jvm *jvm = context;
    JavaProbe *self = jvm->probe;
    JvmWalker *walker = &jvm->walker;
    if (!open_jvm(jvm) || !jvm_code_holds(&walker->code, state->registers.pc))
        return UNWIND_STEP_FOREIGN;
    walker->now = self->now;
    const JvmCallee callee = is_interrupted ? JVM_INTERRUPTED
                             : stack->addresses[stack->count - 2] >= RUNTIME_WORD_TAG
                                 ? JVM_CALLS_JAVA
                                 : JVM_CALLS_NATIVE;
    const bool has_caller = jvm_walker_step(walker, state, callee);
    runtime_notes_chain(&self->notes, &walker->frames, self->now, stack, &self->pending);
    return has_caller ? UNWIND_STEP_TAKEN : UNWIND_STEP_FAILED;
}

static UnwindGuide guide_of(void *state, int32_t pid)
{
    Jvm *jvm = jvm_of(state, pid);
    return (UnwindGuide){ jvm ? leave_frame : NULL, jvm };
}

/* ---- Records ---- */

static void follow_map(JavaProbe *self, const MapRecord *map, Maps *maps)
{
    if (!text_starts(text_base_name(text_of(map->path.at)), "libjvm.so"))
        return;
    const Text place = binaries_note(self->binaries, map).place;
    const JvmImage image = place.size ? jvm_image_read(place.at) : (JvmImage){ 0 };
    if (!image.has_tables)
        tell_of_verdict(self, JVM_UNKNOWN);
    if (!image.has_tables || image.entry_offset - map->offset >= map->size)
        return;
    if (self->settings->call_graph != CALL_GRAPH_UNWIND)
        tell(self, "its frames are found while unwinding: record without -g and --call-graph");
    Jvm *jvm = reach_jvm(self, map->pid);
    jvm->image = image;
    jvm->entry = map->start + (image.entry_offset - map->offset);
    maps->guide_of = guide_of;
    maps->guides = self;
    if (jvm->vm_thread)
        open_jvm(jvm);
}

static void follow_name(JavaProbe *self, const PerfRecord *record)
{
    Cursor body = record->body;
    const pid_t pid = (pid_t)cursor_u32(&body), tid = (pid_t)cursor_u32(&body);
    if (record->misc & MISC_COMM_EXEC)
        remove_jvm(self, pid);
    if (!text_is(cursor_string(&body), "VM Thread"))
        return;
    Jvm *jvm = reach_jvm(self, pid);
    jvm->vm_thread = tid;
    jvm->tried_at = 0;
    open_jvm(jvm);
    watch_pauses(jvm);
}

static void flush(void *state, Buffer *out)
{
    JavaProbe *self = state;
    pause_watch_take(self->pauses, out);
    buffer_add(out, buffer_text(&self->pending));
    buffer_cut(&self->pending, 0);
}

static bool follow(void *state, const Sighting *seen, Maps *maps, Buffer *out)
{
    JavaProbe *self = state;
    const PerfRecord *record = &seen->record;
    MapRecord map;
    self->now = MAX(self->now, seen->time);
    if (map_record_read(&map, record))
        follow_map(self, &map, maps);
    else if (record->type == RECORD_COMM)
        follow_name(self, record);
    else if (record->type == RECORD_EXIT && !maps_of(maps, task_record_read(record).pid))
        remove_jvm(self, task_record_read(record).pid);
    if (self->jvms.count || self->pending.count)
        flush(self, out);
    return false;
}

static void close_probe(void *state)
{
    JavaProbe *self = state;
    while (self->jvms.count)
        remove_jvm(self, self->jvms.at[0]->pid);
    pause_watch_free(self->pauses);
    column_free(&self->jvms);
    map_free(&self->by_pid);
    runtime_notes_free(&self->notes);
    buffer_free(&self->pending);
    free(self);
}

const Probe java_probe = {
    .open = open_probe,
    .follow = follow,
    .finish = flush,
    .close = close_probe,
};
