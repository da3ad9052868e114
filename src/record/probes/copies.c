/* Says where keep_binaries will put the files that have no build id. Among them is the list of
 * generated code that a runtime writes in a container: in a /tmp of its own, and under the pid that
 * it has there. */
#include "formats/perf/notes/copies.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/alloc.h"
#include "record/keep.h"
#include "record/mapped_file.h"
#include "record/note.h"
#include "record/probe.h"
#include "symbols/jit.h"

enum { MOST_RUNTIMES = 128 };

/* Its /tmp is held open, and so outlives its container. */
typedef struct {
    pid_t pid, inner_pid;
    int folder;
} Runtime;

typedef struct {
    Binaries *binaries;
    const SymbolOptions *options;
    Map seen; /* the set of pids that have generated code */
    COLUMN(Runtime) runtimes;
} Copies;

static bool open_probe(void **state, const ProbeSetup *setup, Error *error)
{
    (void)error;
    const SymbolOptions *options = setup->settings->symbols;
    if (options && options->cache_directory) {
        Copies *copies = *state = ALLOC(Copies, 1);
        *copies = (Copies){ .binaries = setup->binaries, .options = options };
    }
    return true;
}

static void add_runtime(Copies *copies, pid_t pid)
{
    char *path = alloc_printf("/proc/%d/root/tmp", pid);
    const Runtime runtime = { pid, (pid_t)jit_inner_pid((uint64_t)pid),
                              open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC) };
    free(path);
    if (runtime.folder < 0)
        return;
    if (runtime.inner_pid == pid && mapped_file_is_at(runtime.folder, "/tmp"))
        close(runtime.folder);
    else
        column_push(&copies->runtimes, runtime);
}

static void see(void *state, const Sighting *seen, Buffer *out)
{
    (void)out;
    Copies *copies = state;
    MapRecord map;
    if (!map_record_read(&map, &seen->record) || !perf_path_is_anonymous(map.path) ||
        copies->runtimes.count == MOST_RUNTIMES ||
        map_get(&copies->seen, (uint32_t)map.pid, 0) != NO_ID)
        return;
    map_put(&copies->seen, (uint32_t)map.pid, 0, 0);
    add_runtime(copies, map.pid);
}

static void emit_copy(const Copies *copies, const MappedFile *file, NoteHead head, Buffer *out)
{
    char *place = file->build_id.size ? NULL : keep_place(file, copies->options);
    if (!place)
        return;
    Buffer body = { 0 };
    emit_u64(&body, file->inode);
    buffer_printf(&body, "%s%c%s%c", file->path.at, '\0', place, '\0');
    emit_note(out, head, TEXT(""), buffer_text(&body));
    buffer_free(&body);
    free(place);
}

static void finish(void *state, Buffer *out)
{
    const Copies *copies = state;
    MappedFile file;
    for (size_t i = 0; binaries_get(copies->binaries, i, &file); i++)
        emit_copy(copies, &file, (NoteHead){ .kind = NOTE_COPY }, out);
    for (size_t i = 0; i < copies->runtimes.count; i++) {
        const Runtime *runtime = &copies->runtimes.at[i];
        char *name = alloc_printf("perf-%d.map", runtime->inner_pid);
        const int fd = openat(runtime->folder, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
        free(name);
        if (fd < 0)
            continue;
        file = binaries_adopt(copies->binaries, fd);
        emit_copy(copies, &file,
                  (NoteHead){ runtime->pid, runtime->pid, host_now(), NOTE_COPY, COPY_OF_PERF_MAP },
                  out);
    }
}

static void close_probe(void *state)
{
    Copies *copies = state;
    for (size_t i = 0; i < copies->runtimes.count; i++)
        close(copies->runtimes.at[i].folder);
    column_free(&copies->runtimes);
    map_free(&copies->seen);
    free(copies);
}

const Probe copies_probe = {
    .open = open_probe, .see = see, .finish = finish, .close = close_probe
};
