/* The memory that the preloaded library shares with the recorder. Any number of processes write
 * messages into its slots, without a lock and without waiting. A writer that dies costs one slot.
 * The recorder trusts none of it. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

/* Holds the channel's inode number, a colon and its path. */
#define CHANNEL_VARIABLE "TRACEPANE_HEAP"

/* Those that a call preserves, the stack pointer and the program counter, by perf's numbers. */
#if defined(__x86_64__)
#define MESSAGE_REGISTER_MASK UINT64_C(0xF001C2)
#define MESSAGE_REGISTERS 8
#elif defined(__aarch64__)
#define MESSAGE_REGISTER_MASK UINT64_C(0x1FFF80000)
#define MESSAGE_REGISTERS 14
#else
#define MESSAGE_REGISTER_MASK UINT64_C(0)
#define MESSAGE_REGISTERS 1
#endif

/* Becomes a note; formats/perf/notes/heap.h says what the fields mean. An allocation goes on with
 * `state_size` bytes: the registers, and the stack from its pointer up. */
typedef struct {
    int64_t time;
    uint64_t address, size;
    int32_t pid, tid;
    uint32_t count;
    uint16_t variant; /* HeapVariant */
    uint16_t state_size;
} Message;

/* Slots come in a few sizes, so that a shallow stack takes little room. */
enum { SHELVES = 5, LARGEST_SLOT = 60 << 10 };

static const struct {
    uint32_t slot_size, slots;
} SHELF[SHELVES] = {
    { sizeof(Message), 1 << 17 }, { 1 << 10, 4096 }, { 4 << 10, 2048 }, { 16 << 10, 768 },
    { LARGEST_SLOT, 256 },
};

enum { SLOT_FREE, SLOT_TAKEN, SLOT_WRITTEN };

/* Holds one reason for sampling to a rate. Each sample moves `due` on, and the further that is
 * ahead of the clock, the more often the rate is halved. */
typedef struct {
    _Alignas(64) _Atomic int64_t due;
    _Alignas(64) _Atomic uint32_t halvings;
} Budget;

enum { BUDGET_VARIETY, BUDGET_VOLUME, BUDGETS };

enum {
    MISSED_ALLOCATIONS,
    MISSED_FREES,
    MISSED_PROGRAMS, /* started where the library was out of reach */
    MISSED_KINDS
};

/* Then, for each shelf, a byte of state for each slot and the slots. */
typedef struct {
    _Atomic uint32_t is_closed; /* nobody reads any more */
    Budget budgets[BUDGETS];
    _Alignas(64) _Atomic uint32_t next[SHELVES]; /* where to look for a free slot */
    _Atomic uint64_t missed[MISSED_KINDS];
} Channel;

static inline size_t channel_offset(unsigned shelf)
{
    size_t offset = sizeof(Channel);
    for (unsigned i = 0; i < shelf; i++)
        offset += (size_t)SHELF[i].slots * (1 + SHELF[i].slot_size);
    return offset;
}

static inline size_t channel_size(void)
{
    return channel_offset(SHELVES);
}

static inline _Atomic uint8_t *channel_states(Channel *channel, unsigned shelf)
{
    return (_Atomic uint8_t *)((char *)channel + channel_offset(shelf));
}

static inline Message *channel_slot(Channel *channel, unsigned shelf, size_t slot)
{
    return (Message *)((char *)channel + channel_offset(shelf) + SHELF[shelf].slots +
                       slot * SHELF[shelf].slot_size);
}

/* What a sample with a shallow stack costs, in nanoseconds of a budget. */
enum { SAMPLE_PRICE = 250000 };

/* Writers call this after each sample, and the recorder in each round, for writers gone quiet. */
static inline void budget_review(Budget *budget, int64_t now)
{
    enum { FREE_SAMPLES = 1024, SAMPLES_A_HALVING = 256, MOST_HALVINGS = 20 };
    const int64_t due = atomic_load_explicit(&budget->due, memory_order_relaxed);
    const int64_t ahead = due > now ? (due - now) / SAMPLE_PRICE : 0;
    const int64_t wanted = ahead > FREE_SAMPLES ? (ahead - FREE_SAMPLES) / SAMPLES_A_HALVING : 0;
    const uint32_t halvings = wanted < MOST_HALVINGS ? (uint32_t)wanted : MOST_HALVINGS;
    if (halvings != atomic_load_explicit(&budget->halvings, memory_order_relaxed))
        atomic_store_explicit(&budget->halvings, halvings, memory_order_relaxed);
}
