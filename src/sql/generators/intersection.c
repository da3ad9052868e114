/* The sweeps whose result can be far larger than their input. They give it a batch at a time. */
#include "base/alloc.h"
#include "sql/generators/gathering.h"

/* A table in the sweep. */
typedef struct {
    Gathering *table;
    size_t next, end; /* the rows of the current partition that have not begun */
    IdColumn open;    /* those that have; some may have ended too */
    int64_t reach;    /* the time from which all of those have ended */
    size_t choice;    /* in `open`, for the next result */
} Lane;

typedef struct {
    Lane lanes[GENERATOR_MAX_ARGUMENTS];
    size_t count;
    int64_t now;
    Lane *begun;   /* whose newest row is being paired with the others' open ones; or NULL */
    int64_t group; /* the number of cuts so far */
} Sweep;

static void sweep_free(void *pointer)
{
    Sweep *sweep = pointer;
    for (size_t i = 0; i < sweep->count; i++) {
        gathering_release(sweep->lanes[i].table);
        column_free(&sweep->lanes[i].open);
    }
    free(sweep);
}

static bool begin_sweep(Generation *generation, bool (*resume)(Generation *generation))
{
    Sweep *sweep = ALLOC(Sweep, 1);
    generation->state = sweep;
    generation->free_state = sweep_free;
    for (; sweep->count < generation->argument_count; sweep->count++) {
        Gathering *table = gathering_in(generation, sweep->count, "_intervals");
        if (!table)
            return false;
        table->holders++;
        sweep->lanes[sweep->count].table = table;
    }
    generation->resume = resume;
    return true;
}

static const GatheredRow *row_at(const Lane *lane, size_t position)
{
    return &lane->table->rows.at[position];
}

/* An instant meets what begins at its time. */
static int64_t reach_of(const GatheredRow *row)
{
    return MAX(row->end, saturating_add(row->ts, 1));
}

/* ---- Several tables ---- */

/* Moves on to the next partition that all tables have; false if there is none. */
static bool next_partition(Sweep *sweep)
{
    const Lane *highest = sweep->lanes;
    for (size_t i = 0, alike = 0; alike < sweep->count; i = (i + 1) % sweep->count) {
        Lane *lane = &sweep->lanes[i];
        int order = -1;
        while (lane->next < lane->table->rows.count &&
               (order = gathering_compare(lane->table, row_at(lane, lane->next)->partition,
                                          highest->table,
                                          row_at(highest, highest->next)->partition)) < 0)
            lane->next = gathered_partition_end(&lane->table->rows, lane->next);
        if (order < 0)
            return false;
        alike = order ? 1 : alike + 1;
        highest = lane;
    }
    for (Lane *lane = sweep->lanes; lane < sweep->lanes + sweep->count; lane++) {
        lane->end = gathered_partition_end(&lane->table->rows, lane->next);
        lane->open.count = 0;
        lane->reach = INT64_MIN;
    }
    return true;
}

/* NULL at the end of the partition. */
static Lane *earliest_lane(Sweep *sweep)
{
    Lane *first = NULL;
    for (Lane *lane = sweep->lanes; lane < sweep->lanes + sweep->count; lane++)
        if (lane->next < lane->end &&
            (!first || row_at(lane, lane->next)->ts < row_at(first, first->next)->ts))
            first = lane;
    return first;
}

static void close_ended(Lane *lane, int64_t now)
{
    size_t kept = 0;
    for (size_t i = 0; i < lane->open.count; i++)
        if (reach_of(row_at(lane, lane->open.at[i])) > now)
            lane->open.at[kept++] = lane->open.at[i];
    lane->open.count = kept;
}

/* Open rows are looked at only if each of them will be in a result, which so pays for that. */
static void begin_row(Sweep *sweep, Lane *own)
{
    const GatheredRow *row = row_at(own, own->next);
    column_push(&own->open, (uint32_t)own->next);
    own->next++;
    own->reach = MAX(own->reach, reach_of(row));
    sweep->now = row->ts;
    for (size_t i = 0; i < sweep->count; i++)
        if (sweep->lanes[i].reach <= row->ts)
            return;
    for (Lane *lane = sweep->lanes; lane < sweep->lanes + sweep->count; lane++) {
        if (lane != own)
            close_ended(lane, row->ts);
        lane->choice = lane == own ? lane->open.count - 1 : 0;
    }
    sweep->begun = own;
}

static void generate_choice(Generation *generation, const Sweep *sweep)
{
    enum { FIRST_ID = 2, FIRST_PARTITION = FIRST_ID + GENERATOR_MAX_ARGUMENTS };
    SqlValue cells[FIRST_PARTITION];
    int64_t end = INT64_MAX;
    for (size_t i = 0; i < sweep->count; i++) {
        const Lane *lane = &sweep->lanes[i];
        const GatheredRow *row = row_at(lane, lane->open.at[lane->choice]);
        cells[FIRST_ID + i] = sql_integer(row->id);
        end = MIN(end, row->end);
        if (i == 0)
            gathering_generate(lane->table, row->partition, generation, FIRST_PARTITION);
    }
    cells[0] = sql_integer(sweep->now);
    cells[1] = generated_length(sweep->now, end);
    generate_cells(generation, 0, cells, FIRST_ID + sweep->count);
}

/* Counts on, as an odometer does. */
static void next_choice(Sweep *sweep)
{
    for (size_t i = sweep->count; i--;) {
        Lane *lane = &sweep->lanes[i];
        if (lane == sweep->begun)
            continue;
        if (++lane->choice < lane->open.count)
            return;
        lane->choice = 0;
    }
    sweep->begun = NULL;
}

static bool go_on_intersecting(Generation *generation)
{
    Sweep *sweep = generation->state;
    while (!generation_has_batch(generation)) {
        Lane *lane;
        if (sweep->begun) {
            generate_choice(generation, sweep);
            next_choice(sweep);
        } else if ((lane = earliest_lane(sweep))) {
            begin_row(sweep, lane);
        } else if (!next_partition(sweep)) {
            return false;
        }
    }
    return true;
}

static bool intersect(Generation *generation)
{
    return begin_sweep(generation, go_on_intersecting);
}

/* ---- One table ---- */

/* The first start or end that is still to come, or `none`. */
static int64_t next_edge(const Lane *lane, int64_t now, int64_t none)
{
    bool found = lane->next < lane->table->rows.count;
    int64_t edge = found ? row_at(lane, lane->next)->ts : none;
    for (size_t i = 0; i < lane->open.count; i++) {
        const int64_t end = row_at(lane, lane->open.at[i])->end;
        if (end > now && (!found || end < edge))
            edge = end;
        found |= end > now;
    }
    return edge;
}

static bool go_on_cutting(Generation *generation)
{
    Sweep *sweep = generation->state;
    Lane *lane = sweep->lanes;
    while (!generation_has_batch(generation)) {
        if (lane->next == lane->table->rows.count && !lane->open.count)
            return false;
        const int64_t now = sweep->now = next_edge(lane, sweep->now, sweep->now);
        for (; lane->next < lane->table->rows.count && row_at(lane, lane->next)->ts <= now;
             lane->next++)
            column_push(&lane->open, (uint32_t)lane->next);
        const SqlValue dur = generated_length(now, next_edge(lane, now, now));
        const SqlValue group = sql_integer(++sweep->group);
        size_t kept = 0;
        for (size_t i = 0; i < lane->open.count; i++) {
            const GatheredRow *row = row_at(lane, lane->open.at[i]);
            GENERATE(generation, sql_integer(now), dur, group, sql_integer(row->id),
                     sql_integer(row->end <= now));
            if (row->end > now)
                lane->open.at[kept++] = lane->open.at[i];
        }
        lane->open.count = kept;
    }
    return true;
}

static bool cut(Generation *generation)
{
    return begin_sweep(generation, go_on_cutting);
}

const Generator sql_intersection_generators[] = {
    { "_intersection", "ts, dur" SIXTEEN_COLUMNS("id_", "") PARTITION_COLUMNS, 1, intersect },
    { "_cuts", "ts, dur, group_id, id, interval_ends_at_ts", 1, cut },
    { 0 },
};
