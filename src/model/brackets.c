/* No processor can predict whether a begin or an end comes next, so the usual ones go through a
 * loop that does not ask. */
#include "model/brackets.h"

#include "model/builder_state.h"

enum { FEW_BRACKETS = 8 };

/* The slices' columns, with room for more rows. Those that are not in use are NULL. */
typedef struct {
    int64_t *ts, *dur;
    uint32_t *track, *name, *category, *args, *parent;
    uint16_t *depth;
} Rows;

#define WITH_ROOM(column) (column_reserve(column, (column)->count + MAX_BRACKETS), (column)->at)

static Rows open_rows(Slices *slices)
{
    const size_t count = slices->ts.count;
    builder_next_id(count + MAX_BRACKETS, "slices");
    column_resize(&slices->parent, count);
    column_resize(&slices->depth, count);
    return (Rows){
        .ts = WITH_ROOM(&slices->ts),
        .dur = WITH_ROOM(&slices->dur),
        .track = WITH_ROOM(&slices->track),
        .name = WITH_ROOM(&slices->name),
        .category = slices->category.count == count ? WITH_ROOM(&slices->category) : NULL,
        .args = slices->args.count == count ? WITH_ROOM(&slices->args) : NULL,
        .parent = WITH_ROOM(&slices->parent),
        .depth = WITH_ROOM(&slices->depth),
    };
}

static void close_rows(Slices *slices, const Rows *rows, size_t count)
{
    slices->ts.count = slices->dur.count = slices->track.count = slices->name.count = count;
    slices->parent.count = slices->depth.count = count;
    if (rows->category)
        slices->category.count = count;
    if (rows->args)
        slices->args.count = count;
}

static inline bool is_time(int64_t ts)
{
    return (uint64_t)ts + TIME_LIMIT <= 2 * (uint64_t)TIME_LIMIT;
}

/* Adds brackets up to `end`, or to the first that is unusual, and returns where it stopped. An end
 * also fills in the next row, but does not count it. There must be some slice already. */
static const Bracket *add_usual(Builder *builder, const Bracket *bracket, const Bracket *end)
{
    Slices *slices = &builder->trace->slices;
    TrackState *tracks = builder->state->tracks.at;
    const Rows rows = open_rows(slices);
    SliceId row = (SliceId)slices->ts.count;
    for (; bracket < end; bracket++) {
        const SliceEvent *event = &bracket->event;
        TrackState *track = &tracks[event->track];
        const int64_t ts = event->ts, ends = -(int64_t)bracket->is_end;
        const SliceId open = track->open, nested = -(SliceId)(open != NO_ID), known = open & nested;
        const unsigned depth = (rows.depth[known] + 1u) & nested;
        if (__builtin_expect((ends & ~nested) || ts < track->latest || !is_time(ts) ||
                                 track->claimed || track->by_time || depth > MAX_SLICE_DEPTH,
                             0))
            break;
        if (rows.category)
            rows.category[row] = event->category;
        else if (event->category)
            break;
        if (rows.args)
            rows.args[row] = event->args;
        else if (event->args)
            break;
        rows.ts[row] = ts;
        rows.track[row] = event->track;
        rows.name[row] = event->name;
        rows.parent[row] = open;
        rows.depth[row] = (uint16_t)depth;
        rows.dur[row ^ ((row ^ open) & (SliceId)ends)] = (ts - rows.ts[known]) | ~ends;
        track->open = row ^ ((row ^ rows.parent[known]) & (SliceId)ends);
        track->instant = NO_ID;
        track->latest = ts;
        row += 1 + (SliceId)ends;
    }
    close_rows(slices, &rows, row);
    return bracket;
}

SliceId builder_brackets(Builder *builder, Brackets *brackets)
{
    SliceId slice = NO_ID;
    const Bracket *end = brackets->at + brackets->count;
    for (const Bracket *bracket = brackets->at; bracket < end; bracket++) {
        const TrackState *track = &builder->state->tracks.at[bracket->event.track];
        if (end - bracket > FEW_BRACKETS && track->open != NO_ID && !track->by_time)
            bracket = add_usual(builder, bracket, end - 1);
        slice = bracket->is_end ? builder_end(builder, &bracket->event)
                                : builder_begin(builder, &bracket->event);
    }
    brackets->count = 0;
    return slice;
}
