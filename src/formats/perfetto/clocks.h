/* Converts times from the clocks of a trace's writers to its primary clock, through snapshots that
 * read several clocks at once. A zeroed Clocks has BOOTTIME as its primary. */
#pragma once

#include "model/ids.h"
#include "proto/perfetto.pb-c.h"

enum {
    CLOCK_WALL = 1,
    CLOCK_STEADY = 3,
    CLOCK_STEADY_COARSE = 4,
    CLOCK_STEADY_RAW = 5,
    CLOCK_BOOT = 6
};

/* The kernel's own trace clock, where that is none of the above. */
#define CLOCK_FTRACE UINT32_MAX

/* The snapshots that hold two given clocks. */
typedef struct {
    uint32_t to;
    IntColumn times; /* on the first clock, ascending */
    IntColumn offsets;
} ClockLink;

typedef struct {
    COLUMN(ClockLink) links;
    uint32_t route;     /* the link that leads toward the primary clock, or NO_ID */
    uint32_t routed_at; /* the value of Clocks.changes when that was found */
    int64_t multiplier;
    int64_t now; /* of an incremental clock */
    bool incremental;
} Clock;

/* The latest conversion, if it took the last snapshot of each link, as later times then will. */
typedef struct {
    uint32_t id, sequence; /* the id is 0 if there is none */
    uint32_t clock;
    int64_t from, offset;
} ClockShortCut;

typedef struct {
    COLUMN(Clock) all;
    Map by_id;
    uint32_t primary; /* 0 until one is declared */
    bool has_boot;    /* in some snapshot */
    uint32_t changes;
    uint32_t snapshots;
    uint64_t unconverted;
    ClockShortCut short_cut;
} Clocks;

void clocks_snapshot(Clocks *clocks, uint32_t sequence, const Perfetto__ClockSnapshot *snapshot);

/* Notes that CLOCK_FTRACE showed `kernel_time` when BOOTTIME showed `boot_time`. */
void clocks_pair_ftrace(Clocks *clocks, int64_t kernel_time, int64_t boot_time);

static inline bool clocks_is_primary(const Clocks *clocks, uint32_t id)
{
    return !id || id == (clocks->primary ? clocks->primary : CLOCK_BOOT);
}

/* A time that cannot be converted is kept, and counted. This advances an incremental clock. */
int64_t clocks_convert(Clocks *clocks, uint32_t id, uint32_t sequence, int64_t time);

void clocks_free(Clocks *clocks);
