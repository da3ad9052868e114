/* The names of kernel events and their fields, which a Perfetto trace gives only as numbers. */
#pragma once

#include "formats/ftrace/named_events.h"

/* Decodes the body of the FtraceEvent field `kind`. `event` has its time, CPU and thread. `numbers`
 * remembers the fields that were looked up. False if nothing came of it. */
bool kernel_schema_decode(uint32_t kind, Text body, NamedEvent event, Map *numbers,
                          StringCache *strings, EventList *events);

/* The name of an event, and then of its fields in the order of their numbers, as words; or nothing.
 * A word may begin with one of these marks, and an unused number is a FIELD_SIGNED alone. */
enum { FIELD_SIGNED = '-', FIELD_SYMBOL = '@', FIELD_REPEATED = '*' };
Text kernel_schema(uint32_t kind);

static inline Text kernel_field_name(Text word)
{
    return text_from(word, word.size && word.at[0] < 'A');
}
