/* From the text of one event to its place in a Batch, whatever the text is like. */
#pragma once

#include "formats/chrome/arg_packer.h"

enum { THOUSANDTHS = 3 };

#define FIELDS(X)         \
    X(NAME, "name")       \
    X(CAT, "cat")         \
    X(PH, "ph")           \
    X(TS, "ts")           \
    X(PID, "pid")         \
    X(TID, "tid")         \
    X(DUR, "dur")         \
    X(ARGS, "args")       \
    X(ID, "id")           \
    X(TTS, "tts")         \
    X(TDUR, "tdur")       \
    X(S, "s")             \
    X(ID2, "id2")         \
    X(SCOPE, "scope")     \
    X(BP, "bp")           \
    X(SF, "sf")           \
    X(BIND_ID, "bind_id") \
    X(FLOW_IN, "flow_in") \
    X(FLOW_OUT, "flow_out")

#define FIELD_ENUMERATOR(field, key) FIELD_##field,
typedef enum { FIELDS(FIELD_ENUMERATOR) FIELD_OTHER } Field;

/* An event while its members are read, with those that only some phases need. */
typedef struct {
    ChromeEvent *event; /* the open one of the batch */
    Text name, id, scope, frame;
    Text args;       /* if they are yet to be packed */
    const char *end; /* of all the text */
    bool bad_args;   /* they were passed over, and then proved not to be JSON */
} EventDraft;

/* One thread owns a reader. */
typedef struct {
    StringCache *strings;
    ArgPacker *packer;
    bool dftracer;
    Buffer scratch, series;
} EventReader;

EventReader event_reader_start(StringPool *strings, bool dftracer);
void event_reader_free(EventReader *reader);

typedef enum { EVENT_TAKEN, EVENT_SENSELESS, EVENT_BROKEN } EventOutcome;

/* `json` is inside the event's brace. Only an event that is taken changes the batch. */
EventOutcome event_read(EventReader *reader, Json *json, Batch *batch);

/* The parts of that. */

Field event_field(Text key);
bool phase_keeps_args(Phase phase);

/* Consumes the value of a member. Arguments are only passed over. */
void event_read_value(EventReader *reader, Json *json, Field field, EventDraft *draft);

/* Whether the event is an instant by its phase, but by its name carries a profile. */
bool event_carries_profile(const EventDraft *draft);

/* Adds an event whose members were read. False if it makes no sense. */
bool event_finish(EventReader *reader, Batch *batch, EventDraft *draft);
