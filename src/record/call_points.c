#include "record/call_points.h"

#include <errno.h>

#include "base/alloc.h"

/* Each new thread costs the program some 15 microseconds for each event and CPU, and attaching
 * costs that for each thread. So the calls that come last here are left out on large machines. */
static const char *const path_calls[] = {
    "openat",   "open",       "chdir",  "newfstatat", "statx",     "newstat",
    "newlstat", "access",     "creat",  "openat2",    "faccessat", "faccessat2",
    "readlink", "readlinkat", "execve", "unlink",     "unlinkat",  "rename",
    "renameat", "renameat2",  "mkdir",  "mkdirat",    "rmdir",
};
enum { BASIC_POINTS = 2, NEEDED_POINTS = 5, MOST_FOR_A_THREAD = 512, MOST_IN_ALL = 50000 };

static bool add_point(CallPoints *points, CallPoint point, const char *path, const char *value)
{
    Buffer text = { 0 };
    const Text format = tracefs_format(&points->tracefs, path, &text);
    point.id = tracepoint_id(format);
    point.number = tracepoint_field(format, point.kind == POINT_PATH ? "__syscall_nr" : "id");
    point.value = tracepoint_field(format, value);
    buffer_free(&text);
    if (!point.value.size || !tracefs_hold(&points->tracefs, point.id))
        return false;
    column_push(&points->list, point);
    return true;
}

bool call_points_open(CallPoints *points, Error *error)
{
    const Arch arch = HOST_ARCH;
    if (arch != ARCH_X86_64 && arch != ARCH_ARM64)
        return fail(error, "they are known only for x86-64 and ARM64");
    if (!tracefs_open(&points->tracefs, error))
        return false;
    const CallPoint enter = { .name = "sys_enter", .kind = POINT_ENTER };
    const CallPoint leave = { .name = "sys_exit", .kind = POINT_LEAVE };
    if (!add_point(points, enter, "raw_syscalls/sys_enter", "args[6]") ||
        !add_point(points, leave, "raw_syscalls/sys_exit", "ret"))
        return errno == ENOENT
                   ? fail(error, "this kernel has no tracepoints for them")
                   : fail(error,
                          "their tracepoints may not be read (%s): record with sudo, and in "
                          "a container with --cap-add PERFMON",
                          strerror(errno));
    for (size_t i = 0; i < COUNT_OF(path_calls); i++) {
        char *path = alloc_printf("syscalls/sys_enter_%s", path_calls[i]);
        add_point(points, (CallPoint){ .name = path_calls[i], .kind = POINT_PATH }, path, "_val");
        free(path);
    }
    return true;
}

/* The registers tell a 32-bit program, whose calls have other numbers. */
bool call_points_add_events(const CallPoints *points, EventSet *set, Error *error)
{
    tracefs_settle(&points->tracefs);
    const size_t affordable =
        MIN(MOST_FOR_A_THREAD, MOST_IN_ALL / set->threads.count) / set->cpus.count;
    for (size_t i = 0; i < MIN(points->list.count, MAX(affordable, NEEDED_POINTS)); i++) {
        const CallPoint *point = &points->list.at[i];
        struct perf_event_attr attr =
            event_set_describe(set, PERF_TYPE_TRACEPOINT, (uint64_t)point->id);
        attr.sample_type |= PERF_SAMPLE_RAW;
        if (point->kind == POINT_ENTER) {
            attr.sample_type |= PERF_SAMPLE_REGS_USER;
            attr.sample_regs_user = 1;
        }
        if (!event_set_add(set, attr, point->name, error))
            return i >= BASIC_POINTS;
    }
    return true;
}

void call_points_close(CallPoints *points)
{
    tracefs_close(&points->tracefs);
    column_free(&points->list);
}

bool call_points_have_paths(const CallPoints *points)
{
    return points->list.count > BASIC_POINTS;
}

const CallPoint *call_point_of(const CallPoints *points, const Sighting *seen)
{
    if (seen->sample && seen->event->type == EVENT_TRACEPOINT)
        for (size_t i = 0; i < points->list.count; i++)
            if ((uint64_t)points->list.at[i].id == seen->event->config)
                return &points->list.at[i];
    return NULL;
}

int64_t call_point_argument(const CallPoint *point, const PerfSample *sample, int position)
{
    const uint32_t size = point->value.size / SYSTEM_CALL_ARGUMENTS;
    const RawField field = { point->value.offset + (uint32_t)position * size, size };
    return perf_sample_field(sample, field, -1);
}

/* The field has its offset and, above that, its size with the NUL. */
bool call_point_path(const CallPoint *point, const PerfSample *sample, TracedPath *path)
{
    const uint32_t place = (uint32_t)perf_sample_field(sample, point->value, 0);
    Cursor raw = sample->raw;
    cursor_skip(&raw, place & UINT16_MAX);
    Cursor bytes = cursor_part(&raw, place >> 16, 1);
    const bool was_read = cursor_left(&bytes) > 0;
    path->text = cursor_string(&bytes);
    path->is_cut = text_drop_suffix(&path->text, "...");
    return was_read;
}
