/* Takes in slices, and matches begins with ends. */
#include "base/alloc.h"
#include "model/slice_order.h"

/* How far out a named end looks for its begin. */
enum { MAX_END_SEARCH = 1024 };

/* Columns that are mostly zero are left short, so that they take no memory. */
static inline uint32_t optional(const IdColumn *column, SliceId slice)
{
    return slice < column->count ? column->at[slice] : 0;
}

/* Once a column is in use it gets zeros too, since filling gaps costs more than not leaving any. */
static inline void put_optional(IdColumn *column, SliceId row, uint32_t value)
{
    if (column->count == row && row)
        column_push(column, value);
    else if (value)
        column_put(column, row, value);
}

static inline __attribute__((always_inline)) SliceId
add_row(Slices *slices, const SliceEvent *event, int64_t ts, int64_t dur)
{
    const SliceId row = builder_next_id(slices->ts.count, "slices");
    column_push(&slices->ts, ts);
    column_push(&slices->dur, dur);
    column_push(&slices->track, event->track);
    column_push(&slices->name, event->name);
    put_optional(&slices->category, row, event->category);
    put_optional(&slices->args, row, event->args);
    return row;
}

SliceId builder_slice(Builder *builder, const SliceEvent *event, int64_t dur)
{
    const int64_t ts = time_clamp(event->ts);
    builder->state->tracks.at[event->track].by_time = true;
    return add_row(&builder->trace->slices, event, ts,
                   dur < 0 ? UNFINISHED : MIN(dur, TIME_LIMIT - ts));
}

/* Room for `count` rows from `first` on, which the caller fills. */
static void *extend(Column *column, size_t first, size_t count, size_t size)
{
    if (column->count < first)
        column_set_count(column, first, size);
    if ((first + count) * size > column->bytes)
        column_grow(column, first + count, size);
    column->count = first + count;
    return (char *)column->at + first * size;
}

#define EXTEND(column) extend(&(column).raw, first, count, sizeof *(column).at)

SliceId builder_slice_rows(Builder *builder, const SliceRow *rows, size_t count)
{
    Slices *slices = &builder->trace->slices;
    const size_t first = slices->ts.count;
    if (!count)
        return (SliceId)first;
    builder_next_id(first + count - 1, "slices");
    int64_t *ts = EXTEND(slices->ts), *dur = EXTEND(slices->dur);
    uint32_t *track = EXTEND(slices->track), *name = EXTEND(slices->name);
    TrackState *tracks = builder->state->tracks.at;
    uint32_t any_category = 0, any_args = 0;
    for (size_t i = 0; i < count; i++) {
        const SliceRow row = rows[i];
        ts[i] = row.ts;
        dur[i] = row.dur;
        track[i] = row.track;
        name[i] = row.name;
        tracks[row.track].by_time = true;
        any_category |= row.category;
        any_args |= row.args;
    }
    uint32_t *category = any_category ? EXTEND(slices->category) : NULL;
    for (size_t i = 0; category && i < count; i++)
        category[i] = rows[i].category;
    uint32_t *args = any_args ? EXTEND(slices->args) : NULL;
    for (size_t i = 0; args && i < count; i++)
        args[i] = rows[i].args;
    return (SliceId)first;
}

void builder_children_first(Builder *builder, TrackId track)
{
    builder->state->tracks.at[track].children_first = true;
}

void builder_slice_comes_first(Builder *builder, SliceId slice)
{
    column_put(&builder->trace->slices.depth, slice, DEPTH_OF_FORERUNNER);
}

static inline int64_t advance(TrackState *track, int64_t ts)
{
    ts = time_clamp(ts);
    if (ts < track->latest)
        track->by_time = true;
    track->latest = ts;
    return ts;
}

static inline void put_under(Slices *slices, TrackState *track, SliceId slice, SliceId parent)
{
    const unsigned depth = parent == NO_ID ? 0 : slices->depth.at[parent] + 1u;
    if (depth > MAX_SLICE_DEPTH)
        track->by_time = true;
    column_put(&slices->parent, slice, parent);
    column_put(&slices->depth, slice, (uint16_t)depth);
}

static inline void release_if_idle(Builder *builder, TrackId id)
{
    TrackState *tracks = builder->state->tracks.at;
    if (!tracks[id].claimed || tracks[id].open != NO_ID)
        return;
    const TrackId original = builder->trace->tracks.at[id].first;
    map_remove(&builder->state->cookies, tracks[id].cookie, original);
    tracks[id].claimed = false;
    tracks[id].next_free = tracks[original].first_free;
    tracks[original].first_free = id;
}

SliceId builder_begin(Builder *builder, const SliceEvent *event)
{
    Slices *slices = &builder->trace->slices;
    TrackState *track = &builder->state->tracks.at[event->track];
    const SliceId slice = add_row(slices, event, advance(track, event->ts), UNFINISHED);
    put_under(slices, track, slice, track->open);
    track->open = slice;
    track->instant = NO_ID;
    return slice;
}

SliceId builder_instant(Builder *builder, const SliceEvent *event)
{
    Slices *slices = &builder->trace->slices;
    TrackState *track = &builder->state->tracks.at[event->track];
    const int64_t ts = advance(track, event->ts);
    const SliceId slice = add_row(slices, event, ts, 0);
    const bool simultaneous = track->instant != NO_ID && slices->ts.at[track->instant] == ts;
    put_under(slices, track, slice, simultaneous ? track->instant : track->open);
    track->instant = slice;
    release_if_idle(builder, event->track);
    return slice;
}

static inline bool closes(const Slices *slices, const SliceEvent *end, SliceId slice)
{
    const StringId name = slices->name.at[slice], category = optional(&slices->category, slice);
    return (!end->name || end->name == name) &&
           (!end->category || !category || end->category == category);
}

/* The link that leads to the open slice which `end` closes, or NULL. */
static inline SliceId *find_open(Slices *slices, TrackState *track, const SliceEvent *end)
{
    SliceId *link = &track->open;
    for (unsigned step = 0; *link != NO_ID && step < MAX_END_SEARCH; step++) {
        if (closes(slices, end, *link))
            return link;
        link = &slices->parent.at[*link];
    }
    return NULL;
}

SliceId builder_end(Builder *builder, const SliceEvent *event)
{
    Slices *slices = &builder->trace->slices;
    TrackState *track = &builder->state->tracks.at[event->track];
    SliceId *link = find_open(slices, track, event);
    const SliceId slice = link ? *link : NO_ID;
    if (link) {
        const int64_t dur = advance(track, event->ts) - slices->ts.at[slice];
        slices->dur.at[slice] = MAX(dur, 0);
        *link = slices->parent.at[slice];
        track->instant = NO_ID;
        if (link != &track->open)
            track->by_time = true;
        if (event->args)
            builder_add_args(builder, slice, event->args);
    } else {
        builder->state->stray_ends++;
    }
    release_if_idle(builder, event->track);
    return slice;
}

SliceId builder_open_slice(const Builder *builder, TrackId track)
{
    return builder->state->tracks.at[track].open;
}

TrackId builder_async_track(Builder *builder, TrackId track, uint64_t cookie, bool claim)
{
    BuilderState *state = builder->state;
    TrackId copy = map_get(&state->cookies, cookie, track);
    if (copy != NO_ID || !claim)
        return copy;

    TrackState *original = &state->tracks.at[track];
    if (!original->shared) {
        original->shared = true;
        copy = track;
    } else if (original->first_free != NO_ID) {
        copy = original->first_free;
        original->first_free = state->tracks.at[copy].next_free;
    } else {
        copy = builder_copy_track(builder, track);
    }
    state->tracks.at[copy].claimed = true;
    state->tracks.at[copy].cookie = cookie;
    map_put(&state->cookies, cookie, track, copy);
    return copy;
}

static void unpack_args(const ByteColumn *all, ArgsId args, ByteColumn *packed)
{
    const Text bytes = { (const char *)all->at, all->count };
    const Text list = args_extent(text_from(bytes, (size_t)args * ARGS_ALIGNMENT));
    column_append(packed, list.at, list.size);
}

void builder_add_args(Builder *builder, SliceId slice, ArgsId args)
{
    Trace *trace = builder->trace;
    const ArgsId earlier = optional(&trace->slices.args, slice);
    if (!args)
        return;
    if (earlier) {
        ByteColumn joined = { 0 };
        unpack_args(&trace->args, earlier, &joined);
        unpack_args(&trace->args, args, &joined);
        args = builder_args(builder, &joined);
        column_free(&joined);
    }
    column_put(&trace->slices.args, slice, args);
}

void builder_slice_role(Builder *builder, SliceId slice, SliceRole role)
{
    if (role != SLICE_WORK)
        column_put(&builder->trace->slices.role, slice, (uint8_t)role);
}

void builder_thread_time(Builder *builder, SliceId slice, int64_t thread_ts, int64_t thread_dur)
{
    column_put(&builder->trace->slices.thread_ts, slice, thread_ts);
    column_put(&builder->trace->slices.thread_dur, slice, thread_dur);
}
