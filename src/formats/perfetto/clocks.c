/* A graph of clocks, whose links are the snapshots that two of them share. */
#include "formats/perfetto/clocks.h"

#include "base/alloc.h"
#include "base/numbers.h"
#include "base/sort.h"

/* Real traces have about ten clocks, and need two hops. The limits keep routing cheap in others. */
enum { FIRST_PRIVATE_ID = 64, LAST_PRIVATE_ID = 127, MAX_LINKS = 16, MAX_HOPS = 3 };

static bool is_private(uint32_t id)
{
    return id >= FIRST_PRIVATE_ID && id <= LAST_PRIVATE_ID;
}

static uint32_t find_clock(const Clocks *clocks, uint32_t id, uint32_t sequence)
{
    return map_get(&clocks->by_id, id, is_private(id) ? sequence : 0);
}

static uint32_t make_clock(Clocks *clocks, uint32_t id, uint32_t sequence)
{
    uint32_t index = find_clock(clocks, id, sequence);
    if (index == NO_ID) {
        index = (uint32_t)clocks->all.count;
        column_push(&clocks->all, (Clock){ .route = NO_ID, .multiplier = 1 });
        map_put(&clocks->by_id, id, is_private(id) ? sequence : 0, index);
    }
    return index;
}

static void link_clocks(Clocks *clocks, uint32_t from, int64_t time, uint32_t to, int64_t to_time)
{
    Clock *clock = &clocks->all.at[from];
    size_t i = 0;
    while (i < clock->links.count && clock->links.at[i].to != to)
        i++;
    if (i == MAX_LINKS)
        return;
    if (i == clock->links.count) {
        column_push(&clock->links, (ClockLink){ .to = to });
        clocks->changes++;
    }
    /* A clock that went back was set, or belongs to the next of several concatenated traces. */
    ClockLink *link = &clock->links.at[i];
    while (link->times.count && *column_last(&link->times) >= time)
        link->offsets.count = --link->times.count;
    column_push(&link->times, time);
    column_push(&link->offsets, wrapping_subtract(to_time, time));
}

void clocks_snapshot(Clocks *clocks, uint32_t sequence, const Perfetto__ClockSnapshot *snapshot)
{
    clocks->short_cut.id = 0;
    if (!clocks->primary && snapshot->primary_trace_clock) {
        clocks->primary = snapshot->primary_trace_clock;
        clocks->changes++;
    }
    uint32_t indexes[MAX_LINKS];
    const size_t count = MIN(snapshot->n_clocks, MAX_LINKS);
    for (size_t i = 0; i < count; i++) {
        const Perfetto__ClockSnapshot__Clock *reading = snapshot->clocks[i];
        indexes[i] = make_clock(clocks, reading->id, sequence);
        Clock *clock = &clocks->all.at[indexes[i]];
        clocks->has_boot |= reading->id == CLOCK_BOOT;
        clock->multiplier = reading->unit_multiplier_ns ? (int64_t)reading->unit_multiplier_ns : 1;
        clock->incremental = reading->is_incremental;
        clock->now = saturating_multiply((int64_t)reading->timestamp, clock->multiplier);
    }
    for (size_t from = 0; from < count; from++)
        for (size_t to = 0; to < count; to++)
            if (indexes[from] != indexes[to] &&
                (is_private(snapshot->clocks[from]->id) || !is_private(snapshot->clocks[to]->id)))
                link_clocks(clocks, indexes[from], clocks->all.at[indexes[from]].now, indexes[to],
                            clocks->all.at[indexes[to]].now);
}

void clocks_pair_ftrace(Clocks *clocks, int64_t kernel_time, int64_t boot_time)
{
    const uint32_t from = make_clock(clocks, CLOCK_FTRACE, 0);
    clocks->short_cut.id = 0;
    link_clocks(clocks, from, kernel_time, make_clock(clocks, CLOCK_BOOT, 0), boot_time);
}

/* The first link of a path of at most `hops` links, or NO_ID. */
static uint32_t first_link(const Clocks *clocks, const Clock *from, uint32_t goal, unsigned hops)
{
    for (uint32_t i = 0; i < from->links.count; i++) {
        const uint32_t next = from->links.at[i].to;
        if (next == goal ||
            (hops > 1 && first_link(clocks, &clocks->all.at[next], goal, hops - 1) != NO_ID))
            return i;
    }
    return NO_ID;
}

/* The next link of the shortest path to the primary clock, or NULL. */
static const ClockLink *route(const Clocks *clocks, Clock *clock)
{
    if (clock->routed_at != clocks->changes) {
        const uint32_t goal = find_clock(clocks, clocks->primary ? clocks->primary : CLOCK_BOOT, 0);
        clock->routed_at = clocks->changes;
        clock->route = NO_ID;
        const bool has_arrived = clock - clocks->all.at == goal;
        for (unsigned hops = 1; !has_arrived && hops <= MAX_HOPS && clock->route == NO_ID; hops++)
            clock->route = first_link(clocks, clock, goal, hops);
    }
    return clock->route == NO_ID ? NULL : &clock->links.at[clock->route];
}

static int64_t cross(const ClockLink *link, int64_t time)
{
    size_t snapshot = link->times.count - 1;
    if (time < link->times.at[snapshot]) {
        const size_t later = sort_lower_bound(link->times.at, 0, snapshot, time + 1);
        snapshot = later ? later - 1 : 0;
    }
    return wrapping_add(time, link->offsets.at[snapshot]);
}

static bool is_ordinary(int64_t time)
{
    return time >= 0 && time <= TIME_LIMIT;
}

/* `start` has the clock and its time. */
static int64_t follow_route(Clocks *clocks, ClockShortCut start)
{
    const ClockLink *link = route(clocks, &clocks->all.at[start.clock]);
    clocks->unconverted += !link;
    int64_t time = start.from;
    bool is_lasting = link;
    for (; link; link = route(clocks, &clocks->all.at[link->to])) {
        is_lasting &= is_ordinary(time) && time >= *column_last(&link->times);
        time = cross(link, time);
    }
    start.offset = wrapping_subtract(time, start.from);
    if (is_lasting)
        clocks->short_cut = start;
    return time;
}

int64_t clocks_convert(Clocks *clocks, uint32_t id, uint32_t sequence, int64_t time)
{
    if (clocks_is_primary(clocks, id))
        return time_clamp(time);
    const ClockShortCut *known = &clocks->short_cut;
    const bool is_known = known->id == id && known->sequence == sequence;
    const uint32_t index = is_known ? known->clock : find_clock(clocks, id, sequence);
    if (index == NO_ID) {
        clocks->unconverted++;
        return time_clamp(time);
    }
    Clock *clock = &clocks->all.at[index];
    time = saturating_multiply(time, clock->multiplier);
    if (clock->incremental)
        time = clock->now = wrapping_add(clock->now, time);
    if (is_known && time >= known->from && time <= TIME_LIMIT)
        return time_clamp(wrapping_add(time, known->offset));
    return time_clamp(follow_route(clocks, (ClockShortCut){ id, sequence, index, time, 0 }));
}

void clocks_free(Clocks *clocks)
{
    for (size_t i = 0; i < clocks->all.count; i++) {
        Clock *clock = &clocks->all.at[i];
        for (size_t j = 0; j < clock->links.count; j++) {
            column_free(&clock->links.at[j].times);
            column_free(&clock->links.at[j].offsets);
        }
        column_free(&clock->links);
    }
    column_free(&clocks->all);
    map_free(&clocks->by_id);
}
