/* What lets slices stand in for samples: a metric for each track, and a frame for each name. */
#include "base/alloc.h"
#include "base/numbers.h"
#include "model/builder_state.h"

static bool holds_calls(const Track *track, TrackId id)
{
    return (track->kind == TRACK_CALLS || track->kind == TRACK_STREAM) && track->first == id;
}

/* Counts each track's slices and depths. Returns the time that each track's slices cover. */
static int64_t *measure_tracks(Trace *trace)
{
    const Slices *slices = &trace->slices;
    int64_t *covered = ALLOC(int64_t, trace->tracks.count);
    for (SliceId slice = 0; slice < slices->ts.count; slice++) {
        const TrackId id = slices->track.at[slice];
        const uint32_t depth = slices->depth.at[slice];
        Track *track = &trace->tracks.at[id];
        track->count++;
        track->depths = MAX(track->depths, depth + 1);
        if (!depth)
            covered[id] += trace_slice_end(trace, slice) - slices->ts.at[slice];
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

void builder_weigh_slices(Builder *builder)
{
    int64_t *covered = measure_tracks(builder->trace);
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

void builder_name_slices(Builder *builder)
{
    Trace *trace = builder->trace;
    const IdColumn *names = &trace->slices.name;
    if (names->count)
        column_resize(&trace->name_locations, string_pool_count(builder->strings));
    for (size_t slice = 0; slice < names->count; slice++) {
        const StringId name = names->at[slice];
        if (trace->name_locations.at[name])
            continue;
        const LocationId source = map_get(&builder->state->name_sources, name, 0);
        Location frame = trace->locations.at[source == NO_ID ? 0 : source];
        const bool is_frame = slice_is_frame(trace, (SliceId)slice);
        frame.name = builder_string(
            builder, is_frame ? TEXT("(frame)")
                              : without_numbers(without_settings(builder_text(builder, name))));
        frame.category = trace->slices.category.at[slice];
        trace->name_locations.at[name] = builder_location(builder, &frame);
    }
}
