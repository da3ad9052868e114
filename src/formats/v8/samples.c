/* From a V8 profile's nodes and samples to the model's stacks and samples. */
#include "base/alloc.h"
#include "formats/common/frame_tree.h"
#include "formats/common/timed_samples.h"
#include "formats/v8/profile.h"

/* V8's own states, such as "(garbage collector)", have no script and a name in brackets. */
static bool is_engine_state(const Location *location, const Builder *builder)
{
    const Text name = builder_text(builder, location->name);
    return !location->file && text_starts(name, "(") && !text_is(name, "(anonymous)");
}

static LocationId locate(V8Node *node, Builder *builder)
{
    Location *location = &node->location;
    if (!location->name) {
        location->name = builder_string(builder, TEXT("(unknown)"));
        location->flags = LOCATION_MARK;
    } else if (text_is(builder_text(builder, location->name), "(root)") && !location->file) {
        return NO_ID;
    } else if (is_engine_state(location, builder)) {
        location->flags = LOCATION_SCRIPT_LABEL;
        location->category = location->name;
    } else {
        location->language = LANGUAGE_JAVASCRIPT;
        location->category = builder_string(builder, TEXT("JavaScript"));
    }
    return builder_location(builder, location);
}

static IdColumn make_stacks(V8Profile *profile, Builder *builder)
{
    IdColumn locations = { 0 };
    for (size_t i = 0; i < profile->nodes.count; i++)
        column_push(&locations, locate(&profile->nodes.at[i], builder));
    const IdColumn stacks = frame_tree_stacks(&profile->parents, &locations, builder);
    column_free(&locations);
    return stacks;
}

/* A file counts the ticks of each line but does not say which sample fell where, so a node's
 * samples take its lines in turn until they are used up. */
static uint32_t take_line(V8Profile *profile, V8Node *node)
{
    if (!node->tick_count)
        return 0;
    V8Ticks *ticks = &profile->ticks.at[node->first_tick];
    if (--ticks->count == 0) {
        node->first_tick++;
        node->tick_count--;
    }
    return ticks->line;
}

static StackId stack_at_line(const V8Profile *profile, const IdColumn *stacks, uint32_t node,
                             uint32_t line, Builder *builder)
{
    Location location = profile->nodes.at[node].location;
    if (!line || !location.file || line == location.line)
        return stacks->at[node];
    location.line = line;
    const uint32_t parent = profile->parents.at[node];
    return builder_stack(builder, parent == NO_ID ? EMPTY_STACK : stacks->at[parent],
                         builder_location(builder, &location));
}

static int64_t recorded_length(const V8Profile *profile)
{
    const bool known = profile->has_start && profile->has_end && profile->end > profile->start;
    return known ? time_clamp(profile->end) - time_clamp(profile->start) : 0;
}

static size_t emit_hit_counts(const V8Profile *profile, const IdColumn *stacks, ThreadId thread,
                              Builder *builder)
{
    size_t count = 0;
    for (size_t node = 0; node < profile->nodes.count; node++) {
        const int64_t hits = profile->nodes.at[node].hits;
        if (hits <= 0 || hits > INT32_MAX)
            continue;
        builder_sample(builder,
                       &(Sample){ .ts = NO_NUMBER,
                                  .weight = hits,
                                  .repeats = hits - 1,
                                  .metric = builder_metric(builder, TEXT("samples"), UNIT_COUNT),
                                  .thread = thread,
                                  .stack = stacks->at[node],
                                  .cpu = NO_CPU });
        count += (size_t)hits;
    }
    return count;
}

static size_t emit_sizes(V8Profile *profile, ThreadId thread, Builder *builder)
{
    IdColumn stacks = make_stacks(profile, builder);
    Sample sample = { .ts = NO_NUMBER,
                      .metric = builder_metric(builder, TEXT("heap-bytes"), UNIT_BYTES),
                      .thread = thread,
                      .cpu = NO_CPU };
    size_t count = 0;
    for (size_t node = 0; node < profile->nodes.count; node++) {
        sample.weight = profile->nodes.at[node].bytes;
        sample.stack = stacks.at[node];
        if (sample.weight > 0) {
            builder_sample(builder, &sample);
            count++;
        }
    }
    column_free(&stacks);
    return count;
}

/* Samples whose time is missing, as in a file that was cut, go on at the pace of the others. */
static void time_samples(const V8Profile *profile, IntColumn *times, Builder *builder)
{
    enum { USUAL_INTERVAL = 1000000 };
    const size_t count = profile->samples.count;
    const IntColumn *given = profile->timestamps.count ? &profile->timestamps : &profile->deltas;
    const size_t timed = MIN(given->count, count);
    int64_t now = time_clamp(profile->start);
    for (size_t i = 0; i < timed; i++) {
        now = given == &profile->deltas ? time_clamp(now + given->at[i]) : given->at[i];
        column_push(times, now);
    }
    const int64_t pace = timed > 1 ? (now - times->at[0]) / (int64_t)(timed - 1)
                                   : recorded_length(profile) / (int64_t)(count + 1);
    for (size_t i = timed; i < count; i++) {
        now = time_clamp(now + (pace > 0 ? time_clamp(pace) : USUAL_INTERVAL));
        column_push(times, now);
    }
    builder_warn(builder, WARNING_NOTE, count - timed, "samples without a time were spaced evenly");
}

size_t v8_profile_emit(V8Profile *profile, ThreadId thread, Builder *builder)
{
    if (profile->is_heap)
        return emit_sizes(profile, thread, builder);
    size_t count = profile->samples.count, unknown = 0;
    for (size_t i = 0; i < count; i++)
        unknown += !profile->nodes.at[profile->samples.at[i]].location.name;
    builder_warn(builder, WARNING_NOTE, unknown, "samples name a function that the profile lacks");

    IdColumn stacks = make_stacks(profile, builder);
    TimedSamples samples = { 0 };
    time_samples(profile, &samples.ts, builder);
    for (size_t i = 0; i < count; i++) {
        const uint32_t node = profile->samples.at[i];
        const int64_t given = i < profile->lines.count ? profile->lines.at[i] : 0;
        const uint32_t line = given > 0 && given < INT32_MAX
                                  ? (uint32_t)given
                                  : take_line(profile, &profile->nodes.at[node]);
        column_push(&samples.stack, stack_at_line(profile, &stacks, node, line, builder));
    }
    timed_samples_emit(&samples, profile->has_end ? profile->end : NO_NUMBER, thread, builder);
    if (!count)
        count = emit_hit_counts(profile, &stacks, thread, builder);
    column_free(&stacks);
    return count;
}
