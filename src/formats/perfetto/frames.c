/* Android's frame timeline: when each frame should have been drawn, and when it was. */
#include <inttypes.h>
#include <stdio.h>

#include "formats/common/android.h"
#include "formats/perfetto/fields.h"
#include "formats/perfetto/reader.h"

enum { EXPECTED_DISPLAY = 1, ACTUAL_DISPLAY, EXPECTED_SURFACE, ACTUAL_SURFACE, FRAME_END };
enum {
    FRAME_COOKIE = 1,
    FRAME_TOKEN = 2,
    SURFACE_DISPLAY_TOKEN = 3,
    SURFACE_LAYER = 5,
    FRAME_FIELDS = 13
};

/* The fields that display frames and surface frames number differently. */
typedef struct {
    uint8_t pid, present_type, on_time, gpu_composition, jank_type, prediction, severity;
} Layout;

static const Layout DISPLAY_LAYOUT = { 3, 4, 5, 6, 7, 8, 9 },
                    SURFACE_LAYOUT = { 4, 6, 7, 8, 9, 10, 12 };

static const char *const PRESENT_TYPES[] = {
    "Unspecified Present", "On-time Present", "Late Present",
    "Early Present",       "Dropped Frame",   "Unknown Present",
};

static const char *const PREDICTIONS[] = { "Unspecified Prediction", "Valid Prediction",
                                           "Expired Prediction", "Unknown Prediction" };
static const char *const SEVERITIES[] = { "Unknown", "None", "Partial", "Full" };

enum { PRESENT_DROPPED = 4, SEVERITY_NONE = 1 };

typedef enum {
    JANK_NONE = 1 << 0,
    JANK_OF_COMPOSITOR = 0x1F << 1,
    JANK_APP_DEADLINE = 1 << 6,
    JANK_BUFFER_STUFFING = 1 << 7,
    JANK_UNKNOWN = 1 << 8,
    JANK_COMPOSITOR_STUFFING = 1 << 9,
    JANK_DROPPED = 1 << 10,
    JANK_NOT_ANIMATING = 1 << 11,
    JANK_APP_JITTER = 1 << 12,
    JANK_DISPLAY_OFF = 1 << 13,
    JANK_MODE_CHANGE = 1 << 14,
    JANK_POWER_CHANGE = 1 << 15,
} Jank;

/* In the order in which they are listed. */
static const struct {
    unsigned bit;
    const char *name;
} JANK_TYPES[] = {
    { 1 << 1, "SurfaceFlinger Scheduling" },
    { 1 << 2, "Prediction Error" },
    { 1 << 3, "Display HAL" },
    { 1 << 4, "SurfaceFlinger CPU Deadline Missed" },
    { 1 << 5, "SurfaceFlinger GPU Deadline Missed" },
    { JANK_APP_DEADLINE, "App Deadline Missed" },
    { JANK_APP_JITTER, "App Resynced Jitter" },
    { JANK_BUFFER_STUFFING, "Buffer Stuffing" },
    { JANK_UNKNOWN, "Unknown Jank" },
    { JANK_COMPOSITOR_STUFFING, "SurfaceFlinger Stuffing" },
    { JANK_DROPPED, "Dropped Frame" },
    { JANK_NOT_ANIMATING, "Non Animating" },
    { JANK_DISPLAY_OFF, "Display not ON" },
    { JANK_MODE_CHANGE, "ModeChange in progress" },
    { JANK_POWER_CHANGE, "PowerModeChange in progress" },
};

static void put_number(Reader *reader, const char *key, const WireField *field)
{
    args_put_number(&reader->args, reader_intern(reader, text_of(key)), ARG_INT,
                    (int64_t)field->value);
}

static void put_string(Reader *reader, const char *key, Text value)
{
    args_put_string(&reader->args, reader_intern(reader, text_of(key)),
                    reader_intern(reader, value));
}

/* Whose fault it was. */
static const char *jank_tag(uint64_t jank, uint64_t present, bool is_surface)
{
    if (!jank)
        return "Unspecified";
    if (is_surface && jank & (JANK_APP_DEADLINE | JANK_UNKNOWN | JANK_APP_JITTER))
        return "Self Jank";
    if (jank & JANK_OF_COMPOSITOR)
        return is_surface ? "Other Jank" : "Self Jank";
    if (is_surface && jank == JANK_BUFFER_STUFFING)
        return "Buffer Stuffing";
    if (jank == JANK_COMPOSITOR_STUFFING)
        return "SurfaceFlinger Stuffing";
    if (is_surface ? present == PRESENT_DROPPED : jank == JANK_DROPPED)
        return "Dropped Frame";
    if (jank == JANK_NOT_ANIMATING || jank == JANK_DISPLAY_OFF || jank == JANK_POWER_CHANGE)
        return "Non-perceivable Jank";
    return "No Jank";
}

static void put_jank_type(Reader *reader, uint64_t jank)
{
    Buffer names = { 0 };
    for (size_t i = 0; i < COUNT_OF(JANK_TYPES); i++)
        if (jank & JANK_TYPES[i].bit)
            buffer_printf(&names, "%s%s", names.count ? ", " : "", JANK_TYPES[i].name);
    reader_put_text(reader, ANDROID_JANK,
                    names.count        ? names.at
                    : jank & JANK_NONE ? "None"
                                       : "Unspecified");
    buffer_free(&names);
}

#define WORD_FOR(words, value) words[(value) < COUNT_OF(words) ? (value) : 0]

static void put_outcome(Reader *reader, const WireField *fields, const Layout *layout)
{
    const uint64_t present = fields[layout->present_type].value;
    const uint64_t jank = fields[layout->jank_type].value;
    const uint64_t severity = fields[layout->severity].number ? fields[layout->severity].value
                              : jank == JANK_NONE             ? SEVERITY_NONE
                                                              : 0;
    reader_put_text(reader, "Present type", WORD_FOR(PRESENT_TYPES, present));
    put_number(reader, "On time finish", &fields[layout->on_time]);
    put_number(reader, "GPU composition", &fields[layout->gpu_composition]);
    put_jank_type(reader, jank);
    reader_put_text(reader, "Jank severity type", WORD_FOR(SEVERITIES, severity));
    reader_put_text(reader, "Prediction type",
                    WORD_FOR(PREDICTIONS, fields[layout->prediction].value));
    reader_put_text(reader, "Jank tag", jank_tag(jank, present, layout == &SURFACE_LAYOUT));
}

static void read_begin(Reader *reader, int64_t ts, uint32_t kind, const WireField *fields)
{
    const bool is_surface = kind >= EXPECTED_SURFACE;
    const bool is_actual = kind == ACTUAL_DISPLAY || kind == ACTUAL_SURFACE;
    const Layout *layout = is_surface ? &SURFACE_LAYOUT : &DISPLAY_LAYOUT;
    if (is_surface) {
        put_number(reader, "Surface frame token", &fields[FRAME_TOKEN]);
        put_string(reader, ANDROID_LAYER, fields[SURFACE_LAYER].bytes);
    }
    put_number(reader, "Display frame token",
               &fields[is_surface ? SURFACE_DISPLAY_TOKEN : FRAME_TOKEN]);
    if (is_actual)
        put_outcome(reader, fields, layout);

    char token[24];
    snprintf(token, sizeof token, "%" PRId64, (int64_t)fields[FRAME_TOKEN].value);
    const SystemEvent event = {
        .ts = ts,
        .kind = EVENT_FRAME_BEGIN,
        .flag = is_actual,
        .place = is_surface,
        .tid = (int32_t)fields[layout->pid].value,
        .name = reader_intern(reader, text_of(token)),
        .args = builder_args(reader->builder, &reader->args),
    };
    event_add_detailed(&reader->events, event, &fields[FRAME_COOKIE].value, sizeof(uint64_t));
}

void frame_read(Reader *reader, const Payload *payload)
{
    Cursor message = wire_message(payload->bytes);
    for (WireField frame; wire_next(&message, &frame);) {
        WireField fields[FRAME_FIELDS] = { 0 };
        if (frame.number < EXPECTED_DISPLAY || frame.number > FRAME_END)
            continue;
        if (!fields_gather(frame.bytes, fields, FRAME_FIELDS) || !fields[FRAME_COOKIE].number)
            reader->malformed++;
        else if (frame.number != FRAME_END)
            read_begin(reader, payload->ts, frame.number, fields);
        else
            event_add(&reader->events,
                      (SystemEvent){ .ts = payload->ts,
                                     .kind = EVENT_FRAME_END,
                                     .integer = (int64_t)fields[FRAME_COOKIE].value });
    }
    reader->malformed += message.failed;
}

/* In Reader.frame_tracks, for a frame that is left out. */
#define REPEATED_FRAME (NO_ID - 1)

static void play_begin(Reader *reader, const SystemEvent *event)
{
    Builder *builder = reader->builder;
    uint64_t cookie;
    player_detail(&reader->player, &cookie);
    const ProcessId process = task_table_process(&reader->player.tasks, event->tid);

    /* An app's expectation comes once for each of its layers. */
    if (!event->flag && event->place) {
        if (map_get(&reader->expected_frames, event->name, process) != NO_ID) {
            map_put(&reader->frame_tracks, cookie, 0, REPEATED_FRAME);
            return;
        }
        map_put(&reader->expected_frames, event->name, process, 0);
    }
    const TrackId track = builder_process_track(
        builder, process, event->flag ? TRACK_ACTUAL_FRAMES : TRACK_EXPECTED_FRAMES,
        reader_intern(reader, event->flag ? TEXT("Actual Timeline") : TEXT("Expected Timeline")));
    const SliceEvent slice = { .ts = event->ts,
                               .track = builder_async_track(builder, track, cookie, true),
                               .name = event->name,
                               .args = event->args };
    builder_begin(builder, &slice);
    map_put(&reader->frame_tracks, cookie, 0, slice.track);
}

void frame_play(Reader *reader, const SystemEvent *event)
{
    if (event->kind == EVENT_FRAME_BEGIN) {
        play_begin(reader, event);
        return;
    }
    const TrackId track = map_remove(&reader->frame_tracks, (uint64_t)event->integer, 0);
    if (track == NO_ID)
        reader->stray_ends++;
    else if (track != REPEATED_FRAME)
        builder_end(reader->builder, &(SliceEvent){ .ts = event->ts, .track = track });
}
