/* The layout of a bundle of ftrace events. */
#pragma once

#include "base/buffer.h"
#include "base/string_pool.h"
#include "base/wire.h"

enum {
    BUNDLE_CPU = 1,
    BUNDLE_EVENT = 2,
    BUNDLE_LOST_EVENTS = 3,
    BUNDLE_COMPACT = 4,
    BUNDLE_CLOCK = 5,
    BUNDLE_KERNEL_TIME = 6,
    BUNDLE_BOOT_TIME = 7,
    BUNDLE_LAST_READ = 9,
    BUNDLE_PREVIOUS_END = 10,
    BUNDLE_SCHEMA = 11,
};

enum {
    FTRACE_TIME = 1,
    FTRACE_TID = 2,
    FTRACE_PRINT = 3,
    FTRACE_SWITCH = 4,
    FTRACE_FLAGS = 5,
    FTRACE_CPU_FREQUENCY = 11,
    FTRACE_CPU_IDLE = 13,
    FTRACE_WAKEUP = 17,
    FTRACE_BLOCKED = 18,
    FTRACE_WAKING = 20,
    FTRACE_BINDER_SEND = 50,
    FTRACE_BINDER_RECEIVE = 51,
    FTRACE_WAKEUP_NEW = 114,
    FTRACE_NEW_TASK = 235,
    FTRACE_RENAME = 236,
    FTRACE_TASK_FREED = 240,
    FTRACE_GENERIC = 327,
    FTRACE_GRAPH_ENTRY = 437,
    FTRACE_GRAPH_EXIT = 438,
    FTRACE_BINDER_RETURN = 486,
};

enum { PRINT_ADDRESS = 1, PRINT_TEXT };

enum {
    COMPACT_SWITCH_TIMES = 1,
    COMPACT_SWITCH_STATES = 2,
    COMPACT_SWITCH_TIDS = 3,
    COMPACT_SWITCH_PRIORITIES = 4,
    COMPACT_NAME = 5,
    COMPACT_SWITCH_NAMES = 6,
    COMPACT_WAKING_TIMES = 7,
    COMPACT_WAKING_TIDS = 8,
    COMPACT_WAKING_CPUS = 9,
    COMPACT_WAKING_PRIORITIES = 10,
    COMPACT_WAKING_NAMES = 11,
    COMPACT_WAKING_FLAGS = 12,
    COMPACT_FIELDS,
};

/* Switches and wakings, as parallel arrays of varints. */
typedef struct {
    Cursor arrays[COMPACT_FIELDS];
    Buffer joined[COMPACT_FIELDS];
} CompactSched;

/* Replaces `names` by those that the arrays refer to. False if the message is malformed. */
bool compact_sched_open(CompactSched *compact, Text bytes, StringCache *strings, IdColumn *names);
void compact_sched_close(CompactSched *compact);

static inline StringId compact_sched_next_name(const IdColumn *names, Cursor *indexes)
{
    const uint64_t index = cursor_varint(indexes);
    return !indexes->failed && index < names->count ? names->at[index] : 0;
}
