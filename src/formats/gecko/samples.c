/* Threads and their samples. */
#include <math.h>

#include "base/alloc.h"
#include "base/numbers.h"
#include "formats/gecko/reader.h"

/* The lag from which an event loop counts as stuck. */
enum { LONG_MS = 50, LONGEST_HANG_MS = 60000 };

GeckoThread gecko_new_thread(GeckoReader *reader, ProcessId process, int64_t tid, StringId name)
{
    const ThreadId id = builder_new_thread(reader->builder, process, tid);
    reader->builder->trace->threads.at[id].name = name;
    return (GeckoThread){ .id = id,
                          .first_row = reader->builder->trace->samples.ts.count,
                          .marker_track = NO_ID };
}

TrackId gecko_marker_track(GeckoReader *reader, GeckoThread *thread)
{
    Builder *builder = reader->builder;
    if (thread->marker_track == NO_ID) {
        thread->marker_track =
            builder_new_track(builder, TRACK_ASYNC, builder_string(builder, TEXT("Markers")));
        builder->trace->tracks.at[thread->marker_track].thread = thread->id;
    }
    return thread->marker_track;
}

/* A stall ends at the sample where the lag peaked, and is as long as that peak. */
static void follow_lag(GeckoReader *reader, GeckoThread *thread, float lag)
{
    if (lag < thread->peak_lag && thread->peak_lag >= LONG_MS && thread->timed) {
        const int64_t length =
            MIN(round_to_int(thread->peak_lag * 1e6), thread->last - thread->first);
        const SliceEvent stall = { .ts = thread->last - length,
                                   .track = gecko_marker_track(reader, thread),
                                   .name = builder_string(reader->builder, TEXT("Jank")) };
        builder_slice(reader->builder, &stall, length);
    }
    thread->has_answered |= lag < thread->peak_lag || lag < LONGEST_HANG_MS;
    thread->peak_lag = lag;
}

/* For a thread without an event loop, old versions of Firefox give the time since it started. */
void gecko_end_samples(GeckoReader *reader, const GeckoThread *thread)
{
    if (thread->has_answered || thread->peak_lag <= 0)
        return;
    Samples *samples = &reader->builder->trace->samples;
    samples->lag.count = MIN(samples->lag.count, thread->first_row);
    builder_warn(reader->builder, WARNING_NOTE, 1,
                 "the lag of threads whose event loop never ran was ignored");
}

static void add_weight(GeckoReader *reader, Sample *sample, Text name, Unit unit, double weight,
                       uint32_t flags)
{
    sample->metric = builder_metric(reader->builder, name, unit);
    sample->weight = round_to_int(weight);
    sample->fraction = 0;
    if (unit == UNIT_COUNT)
        sample_set_count(sample, weight);
    Metric *metric = &reader->builder->trace->metrics.at[sample->metric];
    metric->flags |= flags;
    metric->interval = MAX(round_to_int(reader->interval * 1e6), 0);
    builder_sample(reader->builder, sample);
}

void gecko_add_sample(GeckoReader *reader, GeckoThread *thread, const GeckoSample *given)
{
    Sample sample = { .ts = isnan(given->time) ? NO_NUMBER : gecko_nanoseconds(reader, given->time),
                      .thread = thread->id,
                      .stack = given->stack,
                      .cpu = NO_CPU };
    if (given->lag >= 0 && given->lag < 1e30) {
        sample.lag = (float)given->lag;
        reader->builder->trace->facts.has_lag = true;
        follow_lag(reader, thread, sample.lag);
    }
    if (sample.ts != NO_NUMBER) {
        thread->first = thread->timed ? MIN(thread->first, sample.ts) : sample.ts;
        thread->last = thread->timed ? MAX(thread->last, sample.ts) : sample.ts;
        thread->timed = true;
    }

    const double weight = isnan(given->weight) ? 1 : given->weight;
    if (document_is(given->weight_type, "tracing-ms")) {
        add_weight(reader, &sample, TEXT("time"), UNIT_NANOSECONDS, weight * 1e6, 0);
    } else if (document_is(given->weight_type, "bytes")) {
        add_weight(reader, &sample, TEXT("bytes"), UNIT_BYTES, weight, 0);
    } else if (weight != 0) {
        sample.repeats = MAX(round_to_int(fabs(weight)), 1) - 1;
        add_weight(reader, &sample, TEXT("samples"), UNIT_COUNT, weight, 0);
        if (reader->interval > 0)
            add_weight(reader, &sample, TEXT("running-time"), UNIT_NANOSECONDS,
                       weight * reader->interval * 1e6, METRIC_DERIVED);
    }
    sample.repeats = 0;
    if (given->cpu_delta * reader->cpu_delta_ns > 0)
        add_weight(reader, &sample, TEXT("cpu-time"), UNIT_NANOSECONDS,
                   given->cpu_delta * reader->cpu_delta_ns, METRIC_DERIVED);
}

void gecko_read_sample_table(GeckoReader *reader, GeckoThread *thread, Text samples,
                             const IdColumn *stacks)
{
    enum { STACK, TIME, TIME_DELTA, RESPONSIVENESS, EVENT_DELAY, WEIGHT, CPU_DELTA };
    static const char *const names[] = { "stack",      "time",   "timeDeltas",     "responsiveness",
                                         "eventDelay", "weight", "threadCPUDelta", NULL };
    GeckoTable table = gecko_table_read(samples, names);
    const size_t lag = gecko_has_column(&table, EVENT_DELAY) ? EVENT_DELAY : RESPONSIVENESS;
    GeckoSample sample = { .weight_type = document_member(samples, "weightType") };
    for (size_t row = 0; row < table.rows; row++) {
        if (gecko_has_column(&table, TIME_DELTA))
            sample.time += gecko_real(reader, gecko_cell(&table, TIME_DELTA, row));
        else
            sample.time = gecko_real(reader, gecko_cell(&table, TIME, row));
        sample.stack = gecko_lookup(reader, stacks, gecko_cell(&table, STACK, row), NO_ID);
        sample.lag = gecko_real(reader, gecko_cell(&table, lag, row));
        sample.weight = gecko_real(reader, gecko_cell(&table, WEIGHT, row));
        sample.cpu_delta = row ? gecko_real(reader, gecko_cell(&table, CPU_DELTA, row)) : 0;
        if (sample.stack != NO_ID)
            gecko_add_sample(reader, thread, &sample);
    }
    gecko_table_free(&table);
}

/* A frame is an object with a location, or a key of the saved profile's symbols. */
static LocationId locate_frame(GeckoReader *reader, Text frame, const Map *symbols)
{
    Builder *builder = reader->builder;
    const bool object = document_type(frame) == JSON_OBJECT;
    const Text value = object ? document_member(frame, "location") : frame;
    const bool string = document_type(value) == JSON_STRING;
    const StringId key = string ? document_string(builder, value) : builder_string(builder, value);
    const LocationId known = map_get(symbols, key, 0);
    if (known != NO_ID)
        return known;
    reader->bad_indexes += !string;
    Location location = gecko_parse_location(reader, builder_text(builder, string ? key : 0));
    if (object && location.file)
        location.line = gecko_line(document_member(frame, "line"), location.line);
    return builder_location(builder, &location);
}

void gecko_read_sample_list(GeckoReader *reader, GeckoThread *thread, Text samples,
                            const Map *symbols)
{
    enum { TIME, RESPONSIVENESS, FRAMES, EXTRA, KEYS };
    static const char *const keys[] = { "time", "responsiveness", "frames", "extraInfo" };
    Json list = json_on(samples);
    for (bool inside = json_array(&list); inside && json_element(&list);) {
        Text values[KEYS];
        document_members(json_skip(&list), keys, KEYS, values);
        if (values[EXTRA].size)
            document_members(values[EXTRA], keys, FRAMES, values);
        GeckoSample sample = { .time = gecko_real(reader, values[TIME]),
                               .lag = gecko_real(reader, values[RESPONSIVENESS]),
                               .weight = NAN };
        Json frames = json_on(values[FRAMES]);
        for (bool more = json_array(&frames); more && json_element(&frames);)
            sample.stack = builder_stack(reader->builder, sample.stack,
                                         locate_frame(reader, json_skip(&frames), symbols));
        if (values[FRAMES].size)
            gecko_add_sample(reader, thread, &sample);
    }
}
