/* What lets slices stand in for samples: a metric for each track, and a frame for each name. */
#include "base/alloc.h"
#include "base/numbers.h"
#include "base/portions.h"
#include "model/builder_state.h"
#include "model/index_keys.h"

static bool holds_calls(const Track *track, TrackId id)
{
    return (track->kind == TRACK_CALLS || track->kind == TRACK_STREAM) && track->first == id;
}

typedef struct {
    int64_t covered;
    uint32_t count, depths;
} TrackSize;

typedef struct {
    const Trace *trace;
    TrackSize *sizes[MAX_JOBS]; /* by portion and track */
} Measuring;

static void measure_portion(void *context, Portion portion)
{
    Measuring *measuring = context;
    const Trace *trace = measuring->trace;
    const Slices slices = trace->slices;
    TrackSize *sizes = measuring->sizes[portion.index] = ALLOC(TrackSize, trace->tracks.count);
    for (SliceId slice = (SliceId)portion.first; slice < portion.end; slice++) {
        TrackSize *size = &sizes[slices.track.at[slice]];
        const uint32_t depth = slices.depth.at[slice];
        size->count++;
        if (depth >= size->depths)
            size->depths = depth + 1;
        if (!depth)
            size->covered += (int64_t)slice_key(trace, slice);
    }
}

/* Counts each track's slices and depths. Returns the time that each track's slices cover. */
static int64_t *measure_tracks(Trace *trace, unsigned jobs)
{
    const Portions portions = portions_fine(trace->slices.ts.count, trace->tracks.count, jobs);
    Measuring measuring = { .trace = trace };
    portions_run(portions, measure_portion, &measuring);
    int64_t *covered = ALLOC(int64_t, trace->tracks.count);
    for (size_t index = 0; index < portions.count; index++) {
        for (TrackId id = 0; id < trace->tracks.count; id++) {
            const TrackSize size = measuring.sizes[index][id];
            Track *track = &trace->tracks.at[id];
            track->count += size.count;
            track->depths = MAX(track->depths, size.depths);
            covered[id] += size.covered;
        }
        free(measuring.sizes[index]);
    }
    return covered;
}

/* By track. A track holds only sums, or none. */
static bool *find_tracks_of_sums(const Trace *trace)
{
    bool *of_sums = ALLOC(bool, trace->tracks.count);
    for (SliceId slice = 0; slice < trace->slices.role.count; slice++)
        of_sums[trace->slices.track.at[slice]] = slice_is_sum(trace, slice);
    return of_sums;
}

static void add_slice_metric(Builder *builder, Text name, bool calls, const int64_t *covered,
                             const bool *of_sums)
{
    Trace *trace = builder->trace;
    MetricId id = NO_ID;
    for (TrackId i = 0; i < trace->tracks.count; i++) {
        Track *track = &trace->tracks.at[i];
        if (!track->depths || of_sums[i] || track->kind == TRACK_EXPECTED_FRAMES ||
            holds_calls(track, i) != calls)
            continue;
        if (id == NO_ID) {
            /* Not builder_metric: an input's own metric of the same name must stay apart. */
            id = (MetricId)trace->metrics.count;
            const Metric metric = { .name = builder_string(builder, name),
                                    .unit = UNIT_NANOSECONDS,
                                    .flags = METRIC_SLICES };
            column_push(&trace->metrics, metric);
        }
        track->metric = id;
        trace->metrics.at[id].count += track->count;
        trace->metrics.at[id].total = wrapping_add(trace->metrics.at[id].total, covered[i]);
    }
}

void builder_weigh_slices(Builder *builder, unsigned jobs)
{
    int64_t *covered = measure_tracks(builder->trace, jobs);
    bool *of_sums = find_tracks_of_sums(builder->trace);
    add_slice_metric(builder, TEXT("slices"), true, covered, of_sums);
    add_slice_metric(builder, TEXT("async-slices"), false, covered, of_sums);
    free(of_sums);
    free(covered);
}

void builder_name_source(Builder *builder, StringId name, StringId file, uint32_t line)
{
    const Location source = { .name = name, .file = file, .line = line, .first_line = line };
    if (map_get(&builder->state->name_sources, name, 0) != NO_ID)
        return;
    const LocationId location = builder_location(builder, &source);
    map_put(&builder->state->name_sources, name, 0, location);
    column_push(&builder->state->source_locations, location);
}

/* "aten::mm, op_id = 7, sizes = [[2]]" is a name, and then settings of which the first is a number.
 */
static Text without_settings(Text name)
{
    Text rest = name;
    const Text first = text_split(&rest, ',');
    if (!first.size || !text_starts(rest, " "))
        return name;
    text_word(&rest);
    if (!text_is(text_word(&rest), "="))
        return name;
    int64_t number;
    return text_to_int(text_trim(text_split(&rest, ',')), &number) ? first : name;
}

/* "doFrame 123" and "Step#7" lose their numbers, which would make every call a function of its own;
 * "open64" keeps its digits. */
static Text without_numbers(Text name)
{
    for (;;) {
        size_t size = name.size;
        while (size && name.at[size - 1] >= '0' && name.at[size - 1] <= '9')
            size--;
        if (!size)
            return name.size ? TEXT("(number)") : TEXT("(unnamed)");
        if (size == name.size || size == 1 ||
            (name.at[size - 1] != ' ' && name.at[size - 1] != '#'))
            return name;
        name = text_trim(text_head(name, size - 1));
    }
}

typedef struct {
    const Trace *trace;
    IdColumn firsts[MAX_JOBS]; /* by portion: its first slice of each name */
} Naming;

static void find_first_of_names(void *context, Portion portion)
{
    Naming *naming = context;
    const StringId *names = naming->trace->slices.name.at;
    bool *seen = ALLOC(bool, naming->trace->name_locations.count);
    IdColumn firsts = { 0 };
    for (SliceId slice = (SliceId)portion.first; slice < portion.end; slice++) {
        if (!seen[names[slice]]) {
            seen[names[slice]] = true;
            column_push(&firsts, slice);
        }
    }
    naming->firsts[portion.index] = firsts;
    free(seen);
}

static void give_frame(Builder *builder, SliceId slice)
{
    Trace *trace = builder->trace;
    const StringId name = trace->slices.name.at[slice];
    if (trace->name_locations.at[name])
        return;
    const LocationId source = map_get(&builder->state->name_sources, name, 0);
    Location frame = trace->locations.at[source == NO_ID ? 0 : source];
    frame.name = builder_string(
        builder, slice_is_frame(trace, slice)
                     ? TEXT("(frame)")
                     : without_numbers(without_settings(builder_text(builder, name))));
    frame.category = trace->slices.category.at[slice];
    trace->name_locations.at[name] = builder_location(builder, &frame);
}

void builder_name_slices(Builder *builder, unsigned jobs)
{
    Trace *trace = builder->trace;
    if (!trace->slices.name.count)
        return;
    const size_t strings = string_pool_count(builder->strings);
    column_resize(&trace->name_locations, strings);
    const Portions portions = portions_of(trace->slices.name.count, strings / 8, jobs);
    Naming naming = { .trace = trace };
    portions_run(portions, find_first_of_names, &naming);
    for (IdColumn *firsts = naming.firsts; firsts < naming.firsts + portions.count; firsts++) {
        for (size_t i = 0; i < firsts->count; i++)
            give_frame(builder, firsts->at[i]);
        column_free(firsts);
    }
}
