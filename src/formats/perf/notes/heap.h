/* Notes of the kind NOTE_HEAP. Every body is u64 address, u64 size, u64 count; it may grow. */
#pragma once

/* These numbers are stored. */
typedef enum {
    /* A program begins in the process, and the heap of any earlier one is gone. */
    HEAP_NOTE_START,
    /* A sampled block, with a chain. It stands for `count` allocations. */
    HEAP_NOTE_ALLOCATION,
    /* Of a sampled block. At most `count` of those that it stands for were in use at once. */
    HEAP_NOTE_FREE,
    /* At exit, nothing pointed to this sampled block. */
    HEAP_NOTE_LOST,
    /* `count` of these are not in the recording. */
    HEAP_NOTE_MISSED_ALLOCATIONS,
    HEAP_NOTE_MISSED_FREES,
    HEAP_NOTE_MISSED_PROGRAMS,
    /* Allocations were asked for. */
    HEAP_NOTE_REQUEST,
    /* The process installs a seccomp filter, and nothing more is known of its heap. */
    HEAP_NOTE_SANDBOX,
} HeapVariant;
