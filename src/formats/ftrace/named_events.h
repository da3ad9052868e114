/* The rarer kernel events, which are decoded by the names of their fields, and so in one way
 * whether they come as text or as protobuf. */
#pragma once

#include "formats/ftrace/event.h"

typedef struct {
    int64_t number;
    Text text;
} FieldValue;

typedef struct {
    Text name;
    int64_t ts;
    uint32_t cpu;
    int32_t tid;
    /* False if the field is absent. Its name is a constant, so the address may serve as a key. */
    bool (*find)(const void *source, const char *field, FieldValue *value);
    const void *source;
} NamedEvent;

/* False if nothing came of it. */
bool named_event_decode(const NamedEvent *event, StringCache *strings, EventList *events);
