/* Chooses the allocations that are recorded, and remembers them until they are freed.
 *
 * Allocations are counted by site: the caller, the depth of the stack and the order of the size.
 * One is taken at random from each run of 2^n at a site, and stands for the run, so sums are
 * unbiased however n is chosen. It is the lesser of what two aims allow. Variety: a site gives
 * about SITE_SAMPLES each time that its count doubles, so a slow leak is seen beside any churn.
 * Volume: no sample stands for more than SAMPLE_BYTES. Each aim has a budget that relaxes it. */
#include <errno.h>
#include <sys/mman.h>

#include "record/preload/preload.h"

enum {
    SITE_SAMPLES_LOG = 6,
    SAMPLE_BYTES_LOG = 17,
    LONGEST_RUN_LOG = 30,
    SITES_LOG = 12,
    LANES = 64, /* sets of sites, which keep threads off each other's cache lines */
    BUCKETS_LOG = 16,
    WAYS = 8,
    CROWD_LOG = 14, /* each time that so many more samples are in use, the rate is halved */
};

typedef struct {
    _Atomic uintptr_t address;
    uint64_t size;
    uint32_t site;
    uint32_t count; /* the site's, when it was allocated */
    uint32_t run;
} Block;

/* The kernel clears it in the child of a fork: what that inherits is the parent's to free. */
typedef struct {
    _Atomic uint64_t seed;
    _Atomic uint32_t crowding; /* halvings */
    _Alignas(64) _Atomic uint32_t in_use;
    _Atomic uint32_t threads;
    _Atomic uint64_t bytes_in_use;
    _Alignas(64) _Atomic uint8_t taken[1 << BUCKETS_LOG]; /* a bit for each way */
    _Atomic uint32_t counts[LANES << SITES_LOG];
    Block blocks[1 << BUCKETS_LOG][WAYS];
} State;

static State *state;
static THREAD_LOCAL uint32_t lane_end;

static const uint64_t GOLDEN = 0x9E3779B97F4A7C15u;

void sampling_start(void)
{
    const int saved = errno;
    if (!channel && sender_connect()) {
        State *fresh = mmap(NULL, sizeof *fresh, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (fresh != MAP_FAILED && madvise(fresh, sizeof *fresh, MADV_WIPEONFORK) == 0 &&
            sender_send((Message){ .variant = HEAP_NOTE_START })) {
            madvise(fresh, sizeof *fresh, MADV_NOHUGEPAGE);
            state = fresh;
        } else {
            atomic_fetch_add(&channel->missed[MISSED_PROGRAMS], 1);
        }
    }
    errno = saved;
}

/* ---- Blocks in use ---- */

static size_t bucket_of(const void *block)
{
    return (size_t)((uintptr_t)block * GOLDEN >> (64 - BUCKETS_LOG));
}

static void count_in_use(const Block *block, int change)
{
    atomic_fetch_add(&state->bytes_in_use, block->size * block->run * (uint64_t)change);
    const uint32_t crowding =
        (atomic_fetch_add(&state->in_use, (uint32_t)change) + (uint32_t)change) >> CROWD_LOG;
    if (crowding != atomic_load_explicit(&state->crowding, RELAXED))
        atomic_store_explicit(&state->crowding, crowding, RELAXED);
}

/* WAYS if the bucket is full. */
static unsigned take_way(size_t bucket)
{
    unsigned way = 0;
    while (way < WAYS && atomic_fetch_or(&state->taken[bucket], (uint8_t)(1 << way)) & 1 << way)
        way++;
    return way;
}

static void give_up_way(size_t bucket, unsigned way)
{
    atomic_store(&state->blocks[bucket][way].address, 0);
    atomic_fetch_and(&state->taken[bucket], (uint8_t) ~(1 << way));
}

static __attribute__((noinline)) void take_sample(void *block, size_t size, uint32_t site,
                                                  uint32_t run, Budget *budget)
{
    if (!block || !sender_is_open())
        return;
    const int saved = errno;
    const size_t bucket = bucket_of(block);
    const unsigned way = take_way(bucket);
    const Message message = {
        .variant = HEAP_NOTE_ALLOCATION, .address = (uintptr_t)block, .size = size, .count = run
    };
    if (way < WAYS && sender_send_with_stack(message, budget)) {
        Block *kept = &state->blocks[bucket][way];
        kept->size = size;
        kept->site = site;
        kept->count = atomic_load_explicit(&state->counts[site], RELAXED);
        kept->run = run;
        atomic_store(&kept->address, (uintptr_t)block);
        count_in_use(kept, 1);
    } else {
        if (way < WAYS)
            give_up_way(bucket, way);
        atomic_fetch_add(&channel->missed[MISSED_ALLOCATIONS], 1);
    }
    errno = saved;
}

/* If a busy site allocated little while the block was in use, then the blocks of its run came one
 * after another, and the heap never held them all. */
static uint32_t most_at_once(const Block *block)
{
    const uint32_t since =
        atomic_load_explicit(&state->counts[block->site], RELAXED) - block->count;
    return block->count / 4 >= block->run && since < block->run ? since + 1 : block->run;
}

static __attribute__((noinline)) void search_bucket(void *block, size_t bucket, unsigned ways)
{
    for (; ways; ways &= ways - 1) {
        const unsigned way = (unsigned)__builtin_ctz(ways);
        const Block *kept = &state->blocks[bucket][way];
        if (atomic_load_explicit(&kept->address, memory_order_acquire) != (uintptr_t)block)
            continue;
        const Message message = { .variant = HEAP_NOTE_FREE,
                                  .address = (uintptr_t)block,
                                  .count = most_at_once(kept) };
        const int saved = errno;
        if (sender_is_open() && !sender_send(message))
            atomic_fetch_add(&channel->missed[MISSED_FREES], 1);
        errno = saved;
        count_in_use(kept, -1);
        give_up_way(bucket, way);
        return;
    }
}

void sampling_freeing(void *block)
{
    if (!state || !block)
        return;
    const size_t bucket = bucket_of(block);
    const unsigned ways = atomic_load_explicit(&state->taken[bucket], RELAXED);
    if (ways)
        search_bucket(block, bucket, ways);
}

uint64_t sampling_bytes_in_use(void)
{
    return state ? state->bytes_in_use : 0;
}

size_t sampling_list_blocks(Span blocks[MOST_BLOCKS], Span *table)
{
    _Static_assert(WAYS << BUCKETS_LOG == MOST_BLOCKS, "all must fit");
    size_t count = 0;
    for (size_t bucket = 0; bucket < 1 << BUCKETS_LOG; bucket++) {
        for (unsigned ways = state->taken[bucket]; ways; ways &= ways - 1) {
            const Block *block = &state->blocks[bucket][__builtin_ctz(ways)];
            const uintptr_t address = block->address;
            if (address)
                blocks[count++] = (Span){ address, address + block->size };
        }
    }
    *table = (Span){ (uintptr_t)state, (uintptr_t)(state + 1) };
    return count;
}

/* ---- Choosing ---- */

static int log_of(uint64_t number)
{
    return 63 - __builtin_clzll(number | 1);
}

static int halvings_of(unsigned budget)
{
    return (int)(atomic_load_explicit(&channel->budgets[budget].halvings, RELAXED) & 31);
}

static uint32_t site_of(const void *caller, int size_log)
{
    if (!lane_end)
        lane_end = (atomic_fetch_add(&state->threads, 1) % LANES + 1) << SITES_LOG;
    const uint64_t key =
        (uintptr_t)caller ^ (uint64_t)(uintptr_t)&caller << 20 ^ (uint64_t)size_log << 58;
    return lane_end - 1 - (uint32_t)(key * GOLDEN >> (64 - SITES_LOG));
}

static __attribute__((noinline)) uint64_t renew_seed(void)
{
    const uint64_t seed = (uint64_t)sender_now() * GOLDEN | 1;
    atomic_store_explicit(&state->seed, seed, RELAXED);
    return seed;
}

/* Threads that share a lane may lose counts, which biases nothing. */
void sampling_allocated(void *block, size_t size, const void *caller)
{
    if (!state)
        return;
    const int size_log = log_of(size);
    const uint32_t site = site_of(caller, size_log);
    const uint32_t count = atomic_load_explicit(&state->counts[site], RELAXED);
    atomic_store_explicit(&state->counts[site], count + 1, RELAXED);

    const int for_variety = log_of(count) - SITE_SAMPLES_LOG + halvings_of(BUDGET_VARIETY);
    const int for_volume = SAMPLE_BYTES_LOG - 1 - size_log + halvings_of(BUDGET_VOLUME);
    int run_log = (for_variety < for_volume ? for_variety : for_volume) +
                  (int)atomic_load_explicit(&state->crowding, RELAXED);
    run_log = run_log < 0 ? 0 : run_log > LONGEST_RUN_LOG ? LONGEST_RUN_LOG : run_log;

    const uint64_t seed = atomic_load_explicit(&state->seed, RELAXED);
    uint64_t draw =
        ((seed ? seed : renew_seed()) + ((uint64_t)site << 32) + (count >> run_log)) * GOLDEN;
    draw = (draw ^ draw >> 32) * GOLDEN >> 32;
    const uint32_t run = UINT32_C(1) << run_log;
    if (((count ^ draw) & (run - 1)) == 0)
        take_sample(block, size, site, run,
                    &channel->budgets[for_variety < for_volume ? BUDGET_VARIETY : BUDGET_VOLUME]);
}
