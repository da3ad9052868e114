/* Preloads the library in record/preload, and makes notes of its messages. The library and the
 * channel are files in memory, which the command opens through our descriptors in /proc. So it
 * inherits none, and nothing outlasts the processes. */
#include "formats/perf/notes/heap.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "record/chains.h"
#include "record/host.h"
#include "record/note.h"
#include "record/preload/channel.h"
#include "record/preload_image.h"
#include "record/preloading.h"

enum { WORD = 8, BODY_SIZE = 3 * WORD, REGISTERS_SIZE = MESSAGE_REGISTERS * WORD };

typedef struct {
    int library_fd, channel_fd;
    char *library_path;
    Channel *channel;
    uint64_t missed[MISSED_KINDS]; /* as far as notes have told */
    Buffer body;
    Buffer chain; /* for the thread that unwinds */
} Heap;

/* ---- Opening ---- */

static bool make_library(Heap *heap)
{
    heap->library_fd = memfd_create("/libtracepane-heap.so", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    return heap->library_fd >= 0 && file_write(heap->library_fd, preload_image, preload_image_size);
}

/* The seal keeps the command from taking pages away under us. */
static bool make_channel(Heap *heap)
{
    heap->channel_fd = memfd_create("tracepane-heap", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (heap->channel_fd < 0 || ftruncate(heap->channel_fd, (off_t)channel_size()) < 0 ||
        fcntl(heap->channel_fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) < 0)
        return false;
    void *shared =
        mmap(NULL, channel_size(), PROT_READ | PROT_WRITE, MAP_SHARED, heap->channel_fd, 0);
    heap->channel = shared == MAP_FAILED ? NULL : shared;
    return heap->channel != NULL;
}

/* AddressSanitizer ends a program in which it is not the first library. */
static void add_environment(Heap *heap, Environment *environment)
{
    struct stat status = { 0 };
    fstat(heap->channel_fd, &status);
    heap->library_path = alloc_printf("/proc/%d/fd/%d", getpid(), heap->library_fd);
    environment_prepend(environment, "LD_PRELOAD", heap->library_path, ':');
    environment_prepend(environment, "ASAN_OPTIONS", "verify_asan_link_order=0", ':');
    column_push(environment, alloc_printf(CHANNEL_VARIABLE "=%" PRIu64 ":/proc/%d/fd/%d",
                                          (uint64_t)status.st_ino, getpid(), heap->channel_fd));
}

static bool open_heap(void **state, const ProbeSetup *setup, Error *error)
{
    if (!setup->settings->allocations)
        return true;
    if (!setup->command)
        return fail(error, "--allocations needs a command, not -p: its library can be loaded "
                           "only when a program starts");
    if (!MESSAGE_REGISTER_MASK)
        return fail(error, "--allocations works only on x86-64 and aarch64");
    if (getauxval(AT_SECURE))
        return fail(error, "--allocations needs a tracepane without privileges of its own, whose "
                           "files in /proc the command may open: use a plain copy, or sudo");
    if (!preloading_check(setup->command[0], error))
        return false;
    Heap *heap = *state = ALLOC(Heap, 1);
    heap->channel_fd = -1;
    if (!make_library(heap) ||
        fcntl(heap->library_fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE) < 0 ||
        !make_channel(heap))
        return fail(error, "cannot prepare to sample allocations: %s", strerror(errno));
    add_environment(heap, setup->environment);
    binaries_offer(setup->binaries, heap->library_path);
    return true;
}

static void close_heap(void *state)
{
    Heap *heap = state;
    if (heap->channel) {
        heap->channel->is_closed = true;
        munmap(heap->channel, channel_size());
    }
    if (heap->library_fd >= 0)
        close(heap->library_fd);
    if (heap->channel_fd >= 0)
        close(heap->channel_fd);
    free(heap->library_path);
    buffer_free(&heap->body);
    buffer_free(&heap->chain);
    free(heap);
}

/* ---- Emptying the channel ---- */

/* Until it is unwound, an allocation's body goes on with its registers and stack. */
static void add_note(Heap *heap, const Message *message, Text state, Buffer *out)
{
    buffer_cut(&heap->body, 0);
    emit_u64(&heap->body, message->address);
    emit_u64(&heap->body, message->size);
    emit_u64(&heap->body, message->count);
    buffer_add(&heap->body, state);
    const NoteHead head = { message->pid, message->tid, message->time, NOTE_HEAP,
                            (uint8_t)message->variant };
    emit_note(out, head, TEXT(""), buffer_text(&heap->body));
}

static void empty_shelf(Heap *heap, unsigned shelf, Buffer *out)
{
    _Atomic uint8_t *const states = channel_states(heap->channel, shelf);
    const size_t slots = SHELF[shelf].slots, room = SHELF[shelf].slot_size - sizeof(Message);
    for (_Atomic uint8_t *state = states;
         (state = memchr((void *)state, SLOT_WRITTEN, slots - (size_t)(state - states))); state++) {
        if (atomic_load_explicit(state, memory_order_acquire) != SLOT_WRITTEN)
            continue;
        const Message *slot = channel_slot(heap->channel, shelf, (size_t)(state - states));
        Message message = *slot;
        message.time = MIN(message.time, host_now());
        add_note(heap, &message, (Text){ (const char *)(slot + 1), MIN(message.state_size, room) },
                 out);
        atomic_store_explicit(state, SLOT_FREE, memory_order_release);
    }
    /* Reusing the first slots keeps the rest out of the command's resident size. */
    heap->channel->next[shelf] = 0;
}

static void empty_channel(Heap *heap, Buffer *out)
{
    for (unsigned shelf = 0; shelf < SHELVES; shelf++)
        empty_shelf(heap, shelf, out);
}

static void start_heap(void *state, const EventSet *set, Buffer *out)
{
    (void)set;
    add_note(state, &(Message){ .variant = HEAP_NOTE_REQUEST, .time = host_now() }, TEXT(""), out);
}

static void poll_heap(void *state, bool is_last, Buffer *out)
{
    static const uint16_t variants[MISSED_KINDS] = {
        [MISSED_ALLOCATIONS] = HEAP_NOTE_MISSED_ALLOCATIONS,
        [MISSED_FREES] = HEAP_NOTE_MISSED_FREES,
        [MISSED_PROGRAMS] = HEAP_NOTE_MISSED_PROGRAMS,
    };
    Heap *heap = state;
    if (is_last)
        heap->channel->is_closed = true;
    empty_channel(heap, out);
    const int64_t now = host_now();
    for (unsigned i = 0; i < BUDGETS; i++)
        budget_review(&heap->channel->budgets[i], now);
    for (unsigned i = 0; i < MISSED_KINDS; i++) {
        const uint32_t more = (uint32_t)MIN(heap->channel->missed[i] - heap->missed[i], UINT32_MAX);
        if (more)
            add_note(heap, &(Message){ .variant = variants[i], .time = now, .count = more },
                     TEXT(""), out);
        heap->missed[i] += more;
    }
}

/* A process's last stacks must be unwound before its maps are forgotten. */
static void see_record(void *state, const Sighting *seen, Buffer *out)
{
    const PerfRecord *record = &seen->record;
    if (record->type == RECORD_EXIT ||
        (record->type == RECORD_COMM && record->misc & MISC_COMM_EXEC))
        empty_channel(state, out);
}

/* ---- Unwinding ---- */

/* Leaves out the library's own frames, so that the leaf is the function that allocated. */
static Text unwind_caller(Heap *heap, Maps *maps, int32_t pid, Text state)
{
    const UnwindSample sample = {
        .register_mask = MESSAGE_REGISTER_MASK,
        .registers = text_head(state, REGISTERS_SIZE),
        .stack = text_from(state, REGISTERS_SIZE),
    };
    buffer_cut(&heap->chain, 0);
    chain_emit_user_frames(maps, pid, sample, &heap->chain);
    uint64_t *words = (uint64_t *)heap->chain.at;
    const size_t count = heap->chain.count / WORD;
    size_t leaf = 1;
    UnwindMap own;
    if (count > 1 && maps_find(maps_of(maps, pid), words[1], &own))
        while (leaf + 1 < count && words[leaf] >= own.start && words[leaf] < own.end)
            leaf++;
    /* A reader takes the leaf for the instruction itself, not for a return address. */
    if (leaf > 1 && words[leaf] >= UNWIND_END_COUNT)
        words[leaf]--;
    words[leaf - 1] = words[0];
    return text_from(buffer_text(&heap->chain), (leaf - 1) * WORD);
}

static bool follow_record(void *state, const Sighting *seen, Maps *maps, Buffer *out)
{
    NoteHead head;
    Cursor body;
    if (!sighting_is_note(seen, NOTE_HEAP, &head, &body) || head.variant != HEAP_NOTE_ALLOCATION)
        return false;
    const Text bytes = { (const char *)body.at, cursor_left(&body) };
    emit_note(out, head, unwind_caller(state, maps, head.pid, text_from(bytes, BODY_SIZE)),
              text_head(bytes, BODY_SIZE));
    return true;
}

const Probe heap_probe = {
    .open = open_heap,
    .start = start_heap,
    .poll = poll_heap,
    .see = see_record,
    .follow = follow_record,
    .close = close_heap,
};
