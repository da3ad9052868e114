/* The numbers of the perf.data container, as Linux perf and simpleperf write it. They are spelled
 * out because files come from newer kernels than the headers that this program is built with. */
#pragma once

#include <stdint.h>

#define PERF_MAGIC "PERFILE2"
#define PERF_MAGIC_BIG_ENDIAN "2ELIFREP"

enum {
    PIPE_HEADER_SIZE = 16,
    FILE_HEADER_SIZE = 104,
    RECORD_HEADER_SIZE = 8,
    SECTION_SIZE = 16,
    SMALLEST_ATTR_SIZE = 64,
    PERF_BUILD_ID_SIZE = 20,
    FEATURE_COUNT = 256,
};

enum {
    RECORD_MMAP = 1,
    RECORD_LOST = 2,
    RECORD_COMM = 3,
    RECORD_EXIT = 4,
    RECORD_THROTTLE = 5,
    RECORD_FORK = 7,
    RECORD_SAMPLE = 9,
    RECORD_MMAP2 = 10,
    RECORD_LOST_SAMPLES = 13,
    RECORD_SWITCH = 14,
    RECORD_SWITCH_CPU_WIDE = 15,
    RECORD_KSYMBOL = 17,
    RECORD_CALLCHAIN_DEFERRED = 22,
    RECORD_ATTR = 64,
    RECORD_EVENT_TYPE = 65,
    RECORD_TRACING_DATA = 66,
    RECORD_BUILD_ID = 67,
    RECORD_FINISHED_ROUND = 68,
    RECORD_AUXTRACE = 71,
    RECORD_EVENT_UPDATE = 78,
    RECORD_FEATURE = 80,
    RECORD_COMPRESSED = 81,
    RECORD_COMPRESSED2 = 83,
    RECORD_SIMPLEPERF = 32768, /* types above this have a 32-bit size, and no `misc` */
    RECORD_KALLSYMS = 32769,
    RECORD_SPLIT = 32772,
    RECORD_SPLIT_END = 32773,
    RECORD_EVENT_IDS = 32774,
    RECORD_SIMPLEPERF_TRACING_DATA = 32777,
};

enum {
    MISC_MODE_MASK = 7,
    MISC_KERNEL = 1,
    MISC_USER = 2,
    MISC_HYPERVISOR = 3,
    MISC_GUEST_KERNEL = 4,
    MISC_GUEST_USER = 5,
    MISC_COMM_EXEC = 1 << 13,
    MISC_FORK_WITHOUT_MAPS = 1 << 13,
    MISC_SWITCH_OUT = 1 << 13,
    MISC_SWITCH_PREEMPTED = 1 << 14,
    MISC_MMAP_BUILD_ID = 1 << 14,
    MISC_BUILD_ID_SIZE = 1 << 15,
    MISC_LOST_BY_FILTER = 1 << 15,
};

enum {
    FEATURE_TRACING_DATA = 1,
    FEATURE_BUILD_IDS = 2,
    FEATURE_HOST = 3,
    FEATURE_RELEASE = 4,
    FEATURE_VERSION = 5,
    FEATURE_ARCH = 6,
    FEATURE_CPU_COUNT = 7,
    FEATURE_CPU = 8,
    FEATURE_COMMAND = 11,
    FEATURE_EVENT_NAMES = 12,
    FEATURE_DIRECTORY = 24,
    FEATURE_COMPRESSION = 27,
    FEATURE_SIMPLEPERF = 128, /* the first of simpleperf's own */
    FEATURE_FILES = 128,
    FEATURE_META = 129,
    FEATURE_FILES2 = 132,
};

/* The bits of an event's sample_type. */
enum {
    FIELD_IP = 1 << 0,
    FIELD_TID = 1 << 1,
    FIELD_TIME = 1 << 2,
    FIELD_ADDRESS = 1 << 3,
    FIELD_READ = 1 << 4,
    FIELD_CHAIN = 1 << 5,
    FIELD_ID = 1 << 6,
    FIELD_CPU = 1 << 7,
    FIELD_PERIOD = 1 << 8,
    FIELD_STREAM_ID = 1 << 9,
    FIELD_RAW = 1 << 10,
    FIELD_BRANCHES = 1 << 11,
    FIELD_REGISTERS = 1 << 12,
    FIELD_STACK = 1 << 13,
    FIELD_IDENTIFIER = 1 << 16,
};

enum {
    READ_ENABLED = 1 << 0,
    READ_RUNNING = 1 << 1,
    READ_ID = 1 << 2,
    READ_GROUP = 1 << 3,
    READ_LOST = 1 << 4,
};

enum { BRANCH_CALL_STACK = 1 << 11, BRANCH_INDEX = 1 << 17, BRANCH_COUNTERS = 1 << 19 };

/* An event's one-bit options. */
enum {
    ATTR_INHERIT = 1 << 1,
    ATTR_EXCLUDE_USER = 1 << 4,
    ATTR_EXCLUDE_KERNEL = 1 << 5,
    ATTR_FREQUENCY = 1 << 10,
    ATTR_PRECISION_SHIFT = 15, /* of two bits */
    ATTR_SAMPLE_ID_ALL = 1 << 18,
    ATTR_EXCLUDE_GUEST = 1 << 20,
    ATTR_USE_CLOCK_ID = 1 << 25,
    ATTR_CONTEXT_SWITCH = 1 << 26,
};

enum {
    EVENT_HARDWARE = 0,
    EVENT_SOFTWARE = 1,
    EVENT_TRACEPOINT = 2,
    EVENT_CACHE = 3,
    EVENT_FIRST_DEVICE = 6
};

enum {
    SOFTWARE_CPU_CLOCK = 0,
    SOFTWARE_TASK_CLOCK = 1,
    SOFTWARE_CONTEXT_SWITCHES = 3,
    SOFTWARE_DUMMY = 9,
};

enum { REGISTERS_NONE = 0, REGISTERS_32_BIT = 1 };
enum { CLOCK_ID_MONOTONIC = 1 };
enum { UPDATE_NAME = 2 };
enum { KSYMBOL_UNREGISTER = 1 };
enum { PROTECTION_JIT = 0x4000 };

/* Values in a call chain from CONTEXT_FIRST up set the mode of the addresses that follow. */
#define CONTEXT_FIRST ((uint64_t)-4095)
#define CONTEXT_KERNEL ((uint64_t)-128)
#define CONTEXT_USER ((uint64_t)-512)
#define CONTEXT_HYPERVISOR ((uint64_t)-32)
#define CONTEXT_GUEST_KERNEL ((uint64_t)-2176)
#define CONTEXT_GUEST_USER ((uint64_t)-2560)
#define CONTEXT_USER_DEFERRED ((uint64_t)-640) /* only a cookie follows */

#define KERNEL_MAP_NAME "[kernel.kallsyms]"

/* The user registers that recorders ask for: all that the kernel can give. */
#define REGISTER_MASK_X86_64 UINT64_C(0xFF0FFF)
#define REGISTER_MASK_ARM64 UINT64_C(0x1FFFFFFFF)
#define REGISTER_MASK_ARM UINT64_C(0xFFFF)
