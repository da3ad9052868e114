/* The library that `--allocations` preloads. It runs inside other people's programs, so it takes no
 * lock, allocates nothing, holds no descriptor, leaves errno alone and needs only the C library. */
#pragma once

#include <stdbool.h>

#include "formats/perf/notes/heap.h"
#include "record/preload/channel.h"

#define EXPORTED __attribute__((visibility("default")))
#define THREAD_LOCAL __attribute__((tls_model("initial-exec"))) _Thread_local
#define RELAXED memory_order_relaxed

#pragma GCC visibility push(hidden)

/* ---- sender.c ---- */

/* NULL until sender_connect has succeeded. */
extern Channel *channel;

bool sender_connect(void);

/* Whether messages are read, and may be sent. While not, the library makes no system call. */
bool sender_is_open(void);

/* For the rest of this process and its children. What it has allocated is then no leak. */
void sender_fall_silent(void);

/* Nanoseconds on the clock of the recording. */
int64_t sender_now(void);

/* Whether a program that this process starts now could load the library and connect. */
bool sender_is_in_reach(void);

/* Both fill in the time and the thread, and return false if there is no room. The second adds the
 * caller's stack, and charges a budget for it. */
bool sender_send(Message message);
bool sender_send_with_stack(Message message, Budget *budget);

/* ---- sampling.c ---- */

/* Does nothing once it has succeeded, and until then nothing is sampled. */
void sampling_start(void);

/* To be called after the allocation, and before the free. `caller` is the return address. */
void sampling_allocated(void *block, size_t size, const void *caller);
void sampling_freeing(void *block);

typedef struct {
    uintptr_t start, end;
} Span;

enum { MOST_BLOCKS = 1 << 19 };

/* An estimate; 0 if nothing is sampled. */
uint64_t sampling_bytes_in_use(void);

/* Lists the sampled blocks that are in use, and returns how many. `table` is where they are kept.
 */
size_t sampling_list_blocks(Span blocks[MOST_BLOCKS], Span *table);

#pragma GCC visibility pop
