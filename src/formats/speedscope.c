/* speedscope's own JSON: shared frames, and profiles that are either sampled or evented. */
#include <math.h>

#include "base/alloc.h"
#include "base/numbers.h"
#include "formats/common/json_document.h"
#include "formats/common/unit_scale.h"

typedef struct {
    Builder *builder;
    IdColumn frames; /* locations */
    Sample sample;   /* of the profile being read */
    double factor;
    Unit unit;
    uint64_t bad_frames;
} Speedscope;

static Match detect(Text head)
{
    Json value;
    if (json_head_has(head, "$schema", &value))
        return text_find(json_skip(&value), "speedscope") != TEXT_NOT_FOUND ? MATCH_SURE : MATCH_NO;
    if (json_head_has(head, "shared", &value))
        return json_object(&value) && json_find_member(&value, "frames") ? MATCH_SURE : MATCH_NO;
    return MATCH_NO;
}

/* dotnet-trace ends every stack in a frame that only says what kind of time it was. */
static bool is_time_label(Text name)
{
    return document_is(name, "CPU_TIME") || document_is(name, "UNMANAGED_CODE_TIME") ||
           document_is(name, "BLOCKED_TIME");
}

static void read_frames(Speedscope *reader, Text array)
{
    enum { NAME, FILE_NAME, LINE, KEYS };
    static const char *const keys[] = { "name", "file", "line" };
    ValueList frames = document_items(array);
    for (size_t i = 0; i < frames.count; i++) {
        Text values[KEYS];
        document_members(frames.at[i], keys, KEYS, values);
        const Location location = { .name = document_string(reader->builder, values[NAME]),
                                    .file = document_string(reader->builder, values[FILE_NAME]),
                                    .line = (uint32_t)MAX(document_int(values[LINE], 0), 0),
                                    .flags = is_time_label(values[NAME]) ? LOCATION_HIDDEN : 0 };
        column_push(&reader->frames, builder_location(reader->builder, &location));
    }
    column_free(&frames);
}

static LocationId frame_at(Speedscope *reader, Text index)
{
    const uint64_t frame = (uint64_t)document_int(index, -1);
    reader->bad_frames += frame >= reader->frames.count;
    return frame < reader->frames.count ? reader->frames.at[frame] : 0;
}

/* Of times and sizes both ends are rounded, not the length, so that fractions add up. */
static void add_interval(Speedscope *reader, StackId stack, double from, double length)
{
    Sample *sample = &reader->sample;
    const double start = round(from * reader->factor);
    sample->ts = reader->unit == UNIT_NANOSECONDS ? round_to_int(start) : NO_NUMBER;
    sample->stack = stack;
    if (reader->unit == UNIT_COUNT)
        sample_set_count(sample, length);
    else
        sample->weight = round_to_int(round((from + length) * reader->factor) - start);
    builder_sample(reader->builder, sample);
}

static void read_sampled(Speedscope *reader, Text samples, Text weights, double now)
{
    Json stacks = json_on(samples), lengths = json_on(weights);
    bool weighted = json_array(&lengths);
    uint64_t unweighted = 0;
    for (bool inside = json_array(&stacks); inside && json_element(&stacks);) {
        StackId stack = EMPTY_STACK;
        for (bool frames = json_array(&stacks); frames && json_element(&stacks);)
            stack = builder_stack(reader->builder, stack, frame_at(reader, json_skip(&stacks)));
        weighted = weighted && json_element(&lengths);
        const double weight = weighted ? document_real(json_skip(&lengths)) : NAN;
        if (!(weight >= 0) || stacks.status != JSON_OK) {
            unweighted++;
            continue;
        }
        add_interval(reader, stack, now, weight);
        now += weight;
    }
    builder_warn(reader->builder, WARNING_ERROR, unweighted,
                 "samples without a weight, or with a negative one, were skipped");
    uint64_t spare = 0;
    for (; weighted && stacks.status == JSON_OK && json_element(&lengths); spare++)
        json_skip(&lengths);
    builder_warn(reader->builder, WARNING_ERROR, spare,
                 "weights have no sample, so the others may belong to the wrong samples");
}

/* The stack that is left once the innermost `frame` is closed, or NO_ID if it is not open. */
static StackId close_frame(const Stacks *stacks, StackId stack, LocationId frame)
{
    enum { SEARCHED = 1024 };
    for (unsigned i = 0; stack != EMPTY_STACK && i < SEARCHED;
         i++, stack = stacks->parent.at[stack])
        if (stacks->location.at[stack] == frame)
            return stacks->parent.at[stack];
    return NO_ID;
}

static void read_evented(Speedscope *reader, Text events, double now, double end)
{
    enum { TYPE, FRAME, AT, KEYS };
    static const char *const keys[] = { "type", "frame", "at" };
    const Stacks *stacks = &reader->builder->trace->stacks;
    StackId stack = EMPTY_STACK;
    uint64_t unbalanced = 0;
    reader->builder->trace->metrics.at[reader->sample.metric].flags |= METRIC_TRACED;
    Json json = json_on(events);
    for (bool inside = json_array(&json); inside && json_element(&json);) {
        Text values[KEYS];
        document_members(json_skip(&json), keys, KEYS, values);
        const double at = document_real(values[AT]);
        if (at > now && stack != EMPTY_STACK)
            add_interval(reader, stack, now, at - now);
        now = at > now || stack == EMPTY_STACK ? at : now;

        const LocationId frame = frame_at(reader, values[FRAME]);
        if (document_is(values[TYPE], "O")) {
            stack = builder_stack(reader->builder, stack, frame);
            continue;
        }
        const StackId rest = close_frame(stacks, stack, frame);
        unbalanced += rest != stacks->parent.at[stack];
        stack = rest == NO_ID ? stack : rest;
    }
    if (end > now && stack != EMPTY_STACK)
        add_interval(reader, stack, now, end - now);
    builder_warn(reader->builder, WARNING_ERROR, unbalanced + stacks->depth.at[stack],
                 "frames were not closed in the order in which they were opened");
}

static void read_profile(Speedscope *reader, Text profile)
{
    enum { TYPE, NAME, UNIT, START, END, SAMPLES, WEIGHTS, EVENTS, KEYS };
    static const char *const keys[] = { "type",     "name",    "unit",    "startValue",
                                        "endValue", "samples", "weights", "events" };
    static const char *const metrics[] = { [UNIT_COUNT] = "samples",
                                           [UNIT_NANOSECONDS] = "time",
                                           [UNIT_BYTES] = "bytes",
                                           [UNIT_BILLIONTHS] = "samples" };
    Builder *builder = reader->builder;
    Text values[KEYS];
    document_members(profile, keys, KEYS, values);
    const UnitScale scale =
        unit_scale_from_name(builder_text(builder, document_string(builder, values[UNIT])));
    const ThreadId thread = builder_new_thread(builder, NO_ID, NO_NUMBER);
    builder->trace->threads.at[thread].name = document_string(builder, values[NAME]);
    reader->factor = (double)scale.factor;
    reader->unit = scale.unit;
    reader->sample = (Sample){
        .metric = builder_metric(builder, text_of(metrics[scale.unit]), scale.unit),
        .thread = thread,
        .cpu = NO_CPU,
        .state = scale.unit == UNIT_NANOSECONDS ? SAMPLE_TIMED : SAMPLE_USER,
    };

    const double start = values[START].size ? document_real(values[START]) : 0;
    if (document_is(values[TYPE], "sampled"))
        read_sampled(reader, values[SAMPLES], values[WEIGHTS], isnan(start) ? 0 : start);
    else if (document_is(values[TYPE], "evented"))
        read_evented(reader, values[EVENTS], start, document_real(values[END]));
    else
        builder_warn(builder, WARNING_ERROR, 1, "profiles of an unknown type were skipped");
}

static bool read_document(Input *input, Text document, Error *error)
{
    enum { SHARED, PROFILES, NAME, EXPORTER, KEYS };
    static const char *const keys[] = { "shared", "profiles", "name", "exporter" };
    Builder *builder = input->builder;
    Text values[KEYS];
    document_members(document, keys, KEYS, values);
    builder_setting(builder, "name", builder_text(builder, document_string(builder, values[NAME])));
    builder_setting(builder, "producer",
                    builder_text(builder, document_string(builder, values[EXPORTER])));

    Speedscope reader = { .builder = builder };
    read_frames(&reader, document_member(values[SHARED], "frames"));
    ValueList profiles = document_items(values[PROFILES]);
    for (size_t i = 0; i < profiles.count; i++)
        read_profile(&reader, profiles.at[i]);
    builder_warn(builder, WARNING_ERROR, reader.bad_frames,
                 "references to frames that the file does not define are shown as unknown");
    const bool any = profiles.count;
    column_free(&profiles);
    column_free(&reader.frames);
    return any || fail(error, "this speedscope file holds no profile");
}

static bool read_speedscope(Input *input, Error *error)
{
    Buffer document = { 0 };
    const bool read = document_read(input, &document, error) &&
                      read_document(input, buffer_text(&document), error);
    buffer_free(&document);
    return read;
}

const Format speedscope_format = { .name = "speedscope",
                                   .detect = detect,
                                   .read = read_speedscope };
