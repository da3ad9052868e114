/* Collecting a trace's samples. */
#include "formats/chrome/samples.h"

#include "base/sort.h"
#include "formats/common/frame_tree.h"
#include "formats/common/timed_samples.h"

static uint32_t frame_of(EmbeddedSamples *samples, uint64_t key)
{
    const uint32_t frame = map_intern(&samples->frames_by_id, key, 0, samples->parents.count);
    if (frame == samples->parents.count) {
        column_push(&samples->parents, NO_ID);
        column_push(&samples->locations, NO_ID);
    }
    return frame;
}

void samples_add(EmbeddedSamples *samples, int64_t ts, double weight, ThreadId thread,
                 uint64_t frame)
{
    const FrameSample sample = { time_clamp(ts), weight, thread, frame_of(samples, frame) };
    column_push(&samples->samples, sample);
}

static EmbeddedProfile *new_profile(EmbeddedSamples *samples, const ChromeEvent *event,
                                    ThreadId thread)
{
    column_push(&samples->profiles,
                (EmbeddedProfile){ .profile.start = event->ts, .thread = thread });
    return column_last(&samples->profiles);
}

/* Chunks come from the profiler's own thread; only the `Profile` event is on the one it samples. */
static EmbeddedProfile *chunked_profile(EmbeddedSamples *samples, const ChromeEvent *event,
                                        ThreadId thread, ProcessId process, bool opens)
{
    const uint32_t index = map_get(&samples->profiles_by_id, event->id, process);
    if (index == NO_ID || (opens && samples->profiles.at[index].profile.has_start)) {
        map_put(&samples->profiles_by_id, event->id, process, (uint32_t)samples->profiles.count);
        return new_profile(samples, event, thread);
    }
    if (opens)
        samples->profiles.at[index].thread = thread;
    return &samples->profiles.at[index];
}

bool samples_add_event(EmbeddedSamples *samples, const ChromeEvent *event, ThreadId thread,
                       Builder *builder)
{
    const Text name = builder_text(builder, event->name);
    const ProcessId process = builder->trace->threads.at[thread].process;
    EmbeddedProfile *embedded;
    if (text_is(name, "Profile") || text_is(name, "ProfileChunk")) {
        embedded = chunked_profile(samples, event, thread, process, text_is(name, "Profile"));
    } else if (text_is(name, "CpuProfile")) {
        embedded = new_profile(samples, event, thread);
    } else {
        if (event->flags & EVENT_HAS_FRAME)
            samples_add(samples, event->ts, 1, thread, event->id);
        return event->flags & EVENT_HAS_FRAME;
    }
    Json json = json_on(event->raw_args);
    v8_profile_read(&embedded->profile, &json, builder);
    builder_warn(builder, WARNING_ERROR, json.status == JSON_MALFORMED,
                 "malformed parts of a JavaScript profile were skipped");
    return true;
}

/* Hermes names a frame "function(file:line:column)". */
static Location locate_frame(Text name, Builder *builder)
{
    const size_t bracket = text_find_last(name, '(');
    Location location = { 0 };
    if (bracket != TEXT_NOT_FOUND && bracket > 0 && text_ends(name, ")")) {
        Text place = text_from(text_head(name, name.size - 1), bracket + 1);
        place = text_head(place, text_find_last(place, ':'));
        const size_t colon = text_find_last(place, ':');
        int64_t line;
        if (colon != TEXT_NOT_FOUND && text_to_int(text_from(place, colon + 1), &line) &&
            line > 0 && line < INT32_MAX) {
            location.file = builder_string(builder, text_head(place, colon));
            location.line = (uint32_t)line;
            name = text_head(name, bracket);
        }
    }
    location.name = builder_string(builder, name);
    return location;
}

static void read_frame(EmbeddedSamples *samples, Json *json, uint32_t frame, Builder *builder,
                       Buffer *scratch)
{
    Location location = { 0 };
    StringId category = 0;
    Text key;
    for (bool inside = json_object(json); inside && json_member(json, &key);) {
        const Text value = json_text(json, scratch);
        if (text_is(key, "name")) {
            location = locate_frame(value, builder);
        } else if (text_is(key, "category")) {
            category = builder_string(builder, value);
        } else if (text_is(key, "parent")) {
            const uint32_t parent = frame_of(samples, text_hash(value));
            samples->parents.at[frame] = parent;
        }
    }
    location.category = category;
    if (text_is(builder_text(builder, category), "JavaScript"))
        location.language = LANGUAGE_JAVASCRIPT;
    samples->locations.at[frame] = builder_location(builder, &location);
}

void samples_read_frames(EmbeddedSamples *samples, Json *json, Builder *builder)
{
    Buffer scratch = { 0 };
    Text key;
    for (bool inside = json_object(json); inside && json_member(json, &key);)
        read_frame(samples, json, frame_of(samples, text_hash(key)), builder, &scratch);
    buffer_free(&scratch);
}

static void emit_weighted(const EmbeddedSamples *samples, const IdColumn *stacks, Builder *builder)
{
    const MetricId metric = builder_metric(builder, TEXT("weight"), UNIT_COUNT);
    for (size_t i = 0; i < samples->samples.count; i++) {
        const FrameSample *given = &samples->samples.at[i];
        Sample sample = { .ts = given->ts,
                          .metric = metric,
                          .thread = given->thread,
                          .stack = stacks->at[given->frame],
                          .cpu = NO_CPU };
        sample_set_count(&sample, given->weight);
        builder_sample(builder, &sample);
    }
}

static void emit_timed(const EmbeddedSamples *samples, const IdColumn *stacks, Builder *builder)
{
    IntColumn threads = { 0 };
    for (size_t i = 0; i < samples->samples.count; i++)
        column_push(&threads, samples->samples.at[i].thread);
    IdColumn order = sort_order(threads.at, threads.count, 1);
    TimedSamples timed = { 0 };
    for (size_t i = 0; i < order.count; i++) {
        const FrameSample *sample = &samples->samples.at[order.at[i]];
        column_push(&timed.ts, sample->ts);
        column_push(&timed.stack, stacks->at[sample->frame]);
        if (i + 1 == order.count || threads.at[order.at[i + 1]] != sample->thread)
            timed_samples_emit(&timed, NO_NUMBER, sample->thread, builder);
    }
    column_free(&order);
    column_free(&threads);
}

/* Samples that all weigh 1 are a sampler's ticks, and are weighed by time like V8's. */
static void emit_frame_samples(const EmbeddedSamples *samples, Builder *builder)
{
    IdColumn stacks = frame_tree_stacks(&samples->parents, &samples->locations, builder);
    bool weighted = false;
    uint64_t unknown = 0;
    for (size_t i = 0; i < samples->samples.count; i++) {
        weighted |= samples->samples.at[i].weight != 1;
        unknown += samples->locations.at[samples->samples.at[i].frame] == NO_ID;
    }
    builder_warn(builder, WARNING_NOTE, unknown, "samples name a frame that stackFrames lacks");
    (weighted ? emit_weighted : emit_timed)(samples, &stacks, builder);
    column_free(&stacks);
}

size_t samples_finish(EmbeddedSamples *samples, Builder *builder)
{
    size_t count = samples->samples.count;
    if (count)
        emit_frame_samples(samples, builder);
    for (size_t i = 0; i < samples->profiles.count; i++) {
        EmbeddedProfile *embedded = &samples->profiles.at[i];
        if (embedded->profile.samples.count)
            count += v8_profile_emit(&embedded->profile, embedded->thread, builder);
        v8_profile_free(&embedded->profile);
    }
    column_free(&samples->profiles);
    map_free(&samples->profiles_by_id);
    column_free(&samples->samples);
    map_free(&samples->frames_by_id);
    column_free(&samples->parents);
    column_free(&samples->locations);
    return count;
}
