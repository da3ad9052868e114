/* The program's end of the channel. */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "record/preload/preload.h"

enum {
    REGISTERS_SIZE = MESSAGE_REGISTERS * sizeof(uint64_t),
    LARGEST_COPY = LARGEST_SLOT - sizeof(Message) - REGISTERS_SIZE,
    STACK_A_PRICE = 8 << 10, /* each such part of a copy costs as much as the sample itself */
};

/* NOLINTNEXTLINE(bugprone-reserved-identifier): the top of the main thread's stack, in glibc */
extern void *__libc_stack_end __attribute__((weak));

Channel *channel;
static char path[64];
static uint64_t inode;
static _Atomic bool is_silent;

/* The path is in /proc, and may be another process's once the recorder has gone. System calls are
 * made directly: the wrappers are points of cancellation, or missing in older C libraries. */
bool sender_is_in_reach(void)
{
    struct statx status;
    return syscall(SYS_faccessat, AT_FDCWD, path, R_OK | W_OK) == 0 &&
           syscall(SYS_statx, AT_FDCWD, path, 0, STATX_INO, &status) == 0 &&
           status.stx_ino == inode && status.stx_size == channel_size();
}

bool sender_connect(void)
{
    const char *value = is_silent ? NULL : getenv(CHANNEL_VARIABLE);
    for (inode = 0; value && *value >= '0' && *value <= '9'; value++)
        inode = inode * 10 + (uint64_t)(*value - '0');
    if (!value || *value++ != ':' || strlen(value) >= sizeof path)
        return false;
    memcpy(path, value, strlen(value) + 1);
    const int fd =
        sender_is_in_reach() ? (int)syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    void *shared = mmap(NULL, channel_size(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    syscall(SYS_close, fd);
    if (shared == MAP_FAILED)
        return false;
    madvise(shared, channel_size(), MADV_DONTDUMP);
    channel = shared;
    return true;
}

bool sender_is_open(void)
{
    return channel && !is_silent && !atomic_load_explicit(&channel->is_closed, RELAXED);
}

void sender_fall_silent(void)
{
    const bool was_open = sender_is_open();
    is_silent = true;
    if (was_open && !sender_send((Message){ .variant = HEAP_NOTE_SANDBOX }))
        atomic_fetch_add(&channel->missed[MISSED_FREES], 1);
}

/* ---- Slots ---- */

typedef struct {
    Message *message; /* NULL if there is no room */
    _Atomic uint8_t *state;
    size_t size;
} Slot;

static Slot take_from(unsigned shelf)
{
    _Atomic uint32_t *next = &channel->next[shelf];
    for (uint32_t i; atomic_load_explicit(next, RELAXED) < SHELF[shelf].slots &&
                     (i = atomic_fetch_add(next, 1)) < SHELF[shelf].slots;) {
        _Atomic uint8_t *state = channel_states(channel, shelf) + i;
        uint8_t expected = SLOT_FREE;
        if (atomic_compare_exchange_strong(state, &expected, SLOT_TAKEN))
            return (Slot){ channel_slot(channel, shelf, i), state, SHELF[shelf].slot_size };
    }
    return (Slot){ 0 };
}

/* A part of the stack is better than no sample. The first shelf has no room for any. */
static Slot take_slot(size_t size)
{
    unsigned fitting = 0;
    while (SHELF[fitting].slot_size < size)
        fitting++;
    Slot slot = { 0 };
    for (unsigned shelf = fitting; !slot.message && shelf < SHELVES; shelf++)
        slot = take_from(shelf);
    for (unsigned shelf = fitting; !slot.message && shelf > 1; shelf--)
        slot = take_from(shelf - 1);
    return slot;
}

int64_t sender_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static void stamp(Message *message)
{
    message->time = sender_now();
    message->pid = (int32_t)syscall(SYS_getpid);
    message->tid = (int32_t)syscall(SYS_gettid);
}

static void publish(Slot slot, const Message *message)
{
    *slot.message = *message;
    atomic_store_explicit(slot.state, SLOT_WRITTEN, memory_order_release);
}

bool sender_send(Message message)
{
    const Slot slot = take_slot(sizeof message);
    if (slot.message) {
        stamp(&message);
        publish(slot, &message);
    }
    return slot.message != NULL;
}

/* ---- Stacks ---- */

/* Returns the stack pointer. The order is that of MESSAGE_REGISTER_MASK. */
static inline __attribute__((always_inline)) uintptr_t save_registers(uint64_t *saved)
{
#if defined(__x86_64__)
    __asm__ volatile("mov %%rbx, (%0); mov %%rbp, 8(%0); mov %%rsp, 16(%0);"
                     "lea (%%rip), %%rax; mov %%rax, 24(%0); mov %%r12, 32(%0);"
                     "mov %%r13, 40(%0); mov %%r14, 48(%0); mov %%r15, 56(%0)" ::"D"(saved)
                     : "rax", "memory");
    return saved[2];
#elif defined(__aarch64__)
    __asm__ volatile("stp x19, x20, [%0]\n stp x21, x22, [%0, 16]\n stp x23, x24, [%0, 32]\n"
                     "stp x25, x26, [%0, 48]\n stp x27, x28, [%0, 64]\n stp x29, x30, [%0, 80]\n"
                     "mov x9, sp\n adr x10, .\n stp x9, x10, [%0, 96]" ::"r"(saved)
                     : "x9", "x10", "memory");
    return saved[12];
#else
    return saved[0] = 0;
#endif
}

/* How much of the stack is worth a copy, if its top is that near; else 0. A thread's descriptor
 * lies just above its stack. */
static size_t distance_to_top(uintptr_t pointer, bool is_main)
{
    const uintptr_t main_top = &__libc_stack_end ? (uintptr_t)__libc_stack_end : 0;
    const uintptr_t distance = (is_main ? main_top : (uintptr_t)pthread_self()) - pointer;
    return distance <= LARGEST_COPY ? distance : 0;
}

/* AddressSanitizer would take over memcpy, and object to the gaps between variables. */
static void copy_words(uint64_t *to, const volatile uint64_t *from, size_t size)
{
    for (size_t i = 0; i < size / sizeof *to; i++)
        to[i] = from[i];
}

/* A coroutine or a signal handler may be on a stack of any size, so the kernel copies all that is
 * not known to be readable. It keeps other maps far from the main stack. */
static size_t copy_stack(void *to, uintptr_t pointer, size_t size, size_t distance,
                         const Message *of)
{
    static THREAD_LOCAL size_t readable;
    if (distance && (of->pid == of->tid || distance <= readable)) {
        copy_words(to, (const volatile uint64_t *)pointer, size);
        return size;
    }
    const struct iovec local = { to, size }, remote = { (void *)pointer, size };
    const long copied = syscall(SYS_process_vm_readv, of->tid, &local, 1L, &remote, 1L, 0L);
    if (distance && copied == (long)distance)
        readable = distance;
    return copied > 0 ? (size_t)copied : 0;
}

static void charge(Budget *budget, int64_t now, size_t copied)
{
    if (atomic_load_explicit(&budget->due, RELAXED) < now)
        atomic_store_explicit(&budget->due, now, RELAXED);
    atomic_fetch_add(&budget->due, SAMPLE_PRICE + (int64_t)copied * SAMPLE_PRICE / STACK_A_PRICE);
    budget_review(budget, now);
}

bool sender_send_with_stack(Message message, Budget *budget)
{
    uint64_t registers[MESSAGE_REGISTERS] = { 0 };
    const uintptr_t pointer = save_registers(registers);
    stamp(&message);
    const size_t distance = distance_to_top(pointer, message.pid == message.tid);
    const size_t wanted = distance ? distance : LARGEST_COPY;
    const Slot slot = take_slot(sizeof message + REGISTERS_SIZE + wanted);
    size_t copied = 0;
    if (slot.message) {
        char *state = (char *)(slot.message + 1);
        const size_t room = slot.size - sizeof message - REGISTERS_SIZE;
        copy_words((uint64_t *)state, registers, REGISTERS_SIZE);
        copied = copy_stack(state + REGISTERS_SIZE, pointer, wanted < room ? wanted : room,
                            distance, &message);
        message.state_size = (uint16_t)(REGISTERS_SIZE + copied);
        publish(slot, &message);
    }
    charge(budget, message.time, copied);
    return slot.message != NULL;
}
