#include "formats/common/call_slices.h"

#include "base/alloc.h"

enum { HIGHEST_ERROR = 4095 };

typedef struct {
    OpenFiles *files; /* NULL once it has ended */
    bool was_seen;
    int64_t number, path_number;
    SliceEvent slice;
    TracedCall call; /* its kind is NULL between calls */
} Task;

typedef struct {
    SliceEvent slice;
    int64_t dur, result; /* UNFINISHED and NO_NUMBER if there is none */
    FileId file, source;
    StringId error; /* if the tracer named it */
} EndedCall;

struct CallSlices {
    Builder *builder;
    Arch arch;
    FileNames names;
    COLUMN(Task) tasks;
    Map by_tid;
    Map files_by_name; /* of those that a tracer named */
    int64_t lost_until;
    uint64_t dropped;
    COLUMN(EndedCall) waiting; /* for the names of their files */
    StringId category, result_key, error_key, file_key, source_key;
    ByteColumn packed;
};

CallSlices *call_slices_new(Builder *builder, Arch arch)
{
    CallSlices *slices = ALLOC(CallSlices, 1);
    *slices = (CallSlices){
        .builder = builder,
        .arch = arch,
        .names.builder = builder,
        .category = builder_string(builder, TEXT(SYSTEM_CALL_CATEGORY)),
        .result_key = builder_string(builder, TEXT("args.ret")),
        .error_key = builder_string(builder, TEXT("args.errno")),
        .file_key = builder_string(builder, TEXT("args.fname")),
        .source_key = builder_string(builder, TEXT("args.source")),
    };
    return slices;
}

/* ---- Slices ---- */

static bool is_error(int64_t result)
{
    return result < 0 && result >= -HIGHEST_ERROR;
}

static void put_result(CallSlices *slices, int64_t result)
{
    args_put_number(&slices->packed, slices->result_key, ARG_INT, is_error(result) ? -1 : result);
    if (!is_error(result))
        return;
    const char *name = system_error_name(-result);
    if (name)
        args_put_string(&slices->packed, slices->error_key,
                        builder_string(slices->builder, text_of(name)));
    else
        args_put_number(&slices->packed, slices->error_key, ARG_INT, -result);
}

static void put_file(CallSlices *slices, StringId key, FileId file)
{
    const StringId name = file_name(&slices->names, file);
    if (name)
        args_put_string(&slices->packed, key, name);
}

static void add_slice(CallSlices *slices, EndedCall *call)
{
    put_file(slices, slices->file_key, call->file);
    put_file(slices, slices->source_key, call->source);
    if (call->result != NO_NUMBER && call->error)
        args_put_number(&slices->packed, slices->result_key, ARG_INT, call->result);
    else if (call->result != NO_NUMBER)
        put_result(slices, call->result);
    if (call->error)
        args_put_string(&slices->packed, slices->error_key, call->error);
    call->slice.args = builder_args(slices->builder, &slices->packed);
    builder_slice(slices->builder, &call->slice, call->dur);
}

static void end_call(CallSlices *slices, Task *task, int64_t dur, int64_t result, StringId error)
{
    EndedCall call = { task->slice, dur, result, task->call.file, task->call.source, error };
    task->call.kind = NULL;
    task->call.has_path = false;
    if (file_name_is_final(&slices->names, call.file) &&
        file_name_is_final(&slices->names, call.source))
        add_slice(slices, &call);
    else
        column_push(&slices->waiting, call);
}

/* ---- Tasks ---- */

static CallScene scene_of(CallSlices *slices, const Task *task)
{
    FdTable *table = &task->files->table;
    table->forgotten = MAX(table->forgotten, slices->lost_until);
    return (CallScene){ task->files, &slices->names, slices->arch };
}

static void abandon_call(CallSlices *slices, Task *task)
{
    const CallScene scene = scene_of(slices, task);
    task->call.has_path &= task->path_number == task->number;
    call_abandon(&scene, &task->call);
}

static void drop_call(CallSlices *slices, Task *task)
{
    if (!task->call.kind)
        return;
    abandon_call(slices, task);
    task->call.kind = NULL;
    slices->dropped++;
}

/* It may have ended in a gap, and a like one begun. */
static bool is_in_doubt(const CallSlices *slices, const Task *task)
{
    return task->call.start <= slices->lost_until;
}

/* For a call that does not return. `end` may be NO_NUMBER. */
static void cut_call(CallSlices *slices, Task *task, int64_t end)
{
    if (is_in_doubt(slices, task))
        drop_call(slices, task);
    if (!task->call.kind)
        return;
    abandon_call(slices, task);
    end_call(slices, task, end == NO_NUMBER ? UNFINISHED : end - task->slice.ts, NO_NUMBER, 0);
}

static void end_task(CallSlices *slices, Task *task, int64_t end)
{
    cut_call(slices, task, end);
    if (task->files && !--task->files->users) {
        fd_table_free(&task->files->table);
        free(task->files);
    }
    *task = (Task){ 0 };
}

/* Valid until the next call. */
static Task *task_numbered(CallSlices *slices, int32_t tid)
{
    const uint32_t row = map_intern(&slices->by_tid, (uint32_t)tid, 0, slices->tasks.count);
    return column_reach(&slices->tasks, row);
}

static Task *join(Task *task, OpenFiles *files)
{
    task->files = files;
    files->users++;
    return task;
}

/* One whose birth was not seen shares the files of its process's first thread. */
static Task *task_of(CallSlices *slices, Caller caller)
{
    Task *task = task_numbered(slices, caller.tid);
    if (task->files)
        return task;
    Task *first = task_numbered(slices, caller.pid);
    OpenFiles *files = first->files ? first->files : join(first, ALLOC(OpenFiles, 1))->files;
    task = task_numbered(slices, caller.tid);
    return task->files ? task : join(task, files);
}

void call_slices_fork(CallSlices *slices, Caller parent, Caller child, int64_t now)
{
    if (parent.tid == child.tid)
        return;
    drop_call(slices, task_numbered(slices, child.tid));
    end_task(slices, task_numbered(slices, child.tid), now);
    const Task *maker = task_of(slices, parent);
    OpenFiles *files = scene_of(slices, maker).files;
    const bool is_thread = parent.pid == child.pid;
    const FdTable table = call_fork(files, maker->call.kind ? &maker->call : NULL, is_thread, now);
    if (!is_thread) {
        files = ALLOC(OpenFiles, 1);
        files->table = table;
    }
    join(task_numbered(slices, child.tid), files);
}

/* A first thread keeps the files while others live: one that calls exec takes its number. */
void call_slices_exit(CallSlices *slices, Caller caller, int64_t now)
{
    Task *task = task_numbered(slices, caller.tid);
    if (caller.tid == caller.pid && task->files && task->files->users > 1)
        cut_call(slices, task, now);
    else
        end_task(slices, task, now);
}

/* ---- Calls ---- */

/* What a tracer calls a file counts for more than what the calls before it suggest. */
static FileId file_called(CallSlices *slices, FileId presumed, StringId name)
{
    FileNames *names = &slices->names;
    if (!name)
        return presumed;
    if (file_name_is_final(names, presumed) && file_name(names, presumed) != name) {
        presumed = map_intern(&slices->files_by_name, name, 0, names->files.count);
        if (presumed == names->files.count)
            file_names_add(names, NULL);
    }
    if (!file_name_is_final(names, presumed))
        file_names_learn(names, presumed, builder_text(slices->builder, name));
    return presumed;
}

void call_slices_enter(CallSlices *slices, Caller caller, const CallEntry *entry, int64_t now)
{
    Task *task = task_of(slices, caller);
    if (entry->is_found && task->was_seen)
        return;
    drop_call(slices, task);
    task->was_seen = true;
    task->number = entry->number;
    task->slice = (SliceEvent){ .ts = now,
                                .track = builder_thread_track(slices->builder, entry->thread),
                                .name = entry->name,
                                .category = slices->category };
    task->call.kind = entry->kind;
    task->call.start = now;
    memcpy(task->call.arguments, entry->arguments, sizeof entry->arguments);
    const CallScene scene = scene_of(slices, task);
    call_begin(&scene, &task->call);
    task->call.file = file_called(slices, task->call.file, entry->file);
    task->call.source = file_called(slices, task->call.source, entry->source);
}

void call_slices_path(CallSlices *slices, Caller caller, int64_t number, TracedPath path)
{
    Task *task = task_of(slices, caller);
    task->path_number = number;
    task->call.has_path = true;
    task->call.path = path;
}

/* When another thread than the first calls exec, it is the first that returns. */
static void end_other_threads(CallSlices *slices, const Task *first, int64_t now)
{
    for (size_t i = 0; i < slices->tasks.count && first->files->users > 1; i++)
        if (slices->tasks.at[i].files == first->files && &slices->tasks.at[i] != first)
            end_task(slices, &slices->tasks.at[i], now);
}

void call_slices_leave(CallSlices *slices, Caller caller, const SystemCall *kind, int64_t number,
                       int64_t result, int64_t now)
{
    Task *task = task_of(slices, caller);
    const CallScene scene = scene_of(slices, task);
    task->was_seen = true;
    if (is_in_doubt(slices, task) || (number >= 0 && number != task->number))
        drop_call(slices, task);
    if (number < 0) {
        cut_call(slices, task, now);
    } else if (task->call.kind) {
        task->call.has_path &= task->path_number == number;
        call_return(&scene, &task->call, result, now);
        end_call(slices, task, now - task->slice.ts, result, 0);
    } else {
        task->call.has_path = false;
        call_return_unseen(&scene, kind, result, now);
        if (kind->effect == EFFECT_EXECUTE && !result)
            end_other_threads(slices, task, now);
    }
}

void call_slices_report(CallSlices *slices, Caller caller, const CallReport *report, int64_t now)
{
    Task *task = task_of(slices, caller);
    TracedCall *call = &task->call;
    if (!call->kind)
        return;
    const CallScene scene = scene_of(slices, task);
    call->pair = report->pair;
    if (report->result == NO_NUMBER && !report->error)
        call_abandon(&scene, call);
    else
        call_return(&scene, call, report->error ? -1 : report->result, now);
    if (system_call_position(call->kind, 'f') < 0)
        call->file = file_called(slices, call->file, report->opened);
    if (report->error && text_is(builder_text(slices->builder, report->error), "EBADF"))
        call->file = call->source = NO_ID;
    task->slice.ts = report->ts;
    end_call(slices, task, report->dur, report->result, report->error);
}

/* ---- What else is known ---- */

void call_slices_observe(CallSlices *slices, Caller caller, Descriptor seen, Text name, int64_t now)
{
    FdTable *table = &scene_of(slices, task_of(slices, caller)).files->table;
    Descriptor known = fd_table_get(table, seen.fd);
    if (known.since >= seen.since || table->forgotten >= seen.since || now < seen.since)
        return;
    /* One that is being closed can still be seen. */
    if (known.file == NO_ID && known.since)
        return;
    if (known.file == NO_ID)
        known = (Descriptor){ seen.since, seen.fd, file_names_add(&slices->names, NULL), 0, 0 };
    known.is_open = ANSWER_YES;
    known.closes_on_exec = known.closes_on_exec ? known.closes_on_exec : seen.closes_on_exec;
    fd_table_put(table, known);
    file_names_learn(&slices->names, known.file, name);
}

void call_slices_listed(CallSlices *slices, Caller caller, int64_t since)
{
    task_of(slices, caller)->files->table.listed = since;
}

void call_slices_lose(CallSlices *slices, int64_t until)
{
    slices->lost_until = MAX(slices->lost_until, until);
}

void call_slices_finish(CallSlices *slices)
{
    for (size_t i = 0; i < slices->tasks.count; i++)
        end_task(slices, &slices->tasks.at[i], NO_NUMBER);
    file_names_settle(&slices->names);
    for (size_t i = 0; i < slices->waiting.count; i++)
        add_slice(slices, &slices->waiting.at[i]);
    builder_warn(slices->builder, WARNING_LOSS, slices->dropped,
                 "system calls are left out because records around them were lost");
    file_names_free(&slices->names);
    column_free(&slices->tasks);
    map_free(&slices->by_tid);
    map_free(&slices->files_by_name);
    column_free(&slices->waiting);
    column_free(&slices->packed);
    free(slices);
}
