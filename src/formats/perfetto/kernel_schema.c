/* Signed numbers are plain varints here, so a field needs no type. */
#include "formats/perfetto/kernel_schema.h"

#include "base/wire.h"

typedef struct {
    Text names, body;
} Message;

static bool find_field(const void *source, const char *name, FieldValue *value)
{
    const Message *message = source;
    uint32_t number = 1;
    Text names = message->names;
    for (Text word; !text_is(kernel_field_name(word = text_word(&names)), name); number++)
        if (!word.size)
            return false;
    Cursor fields = wire_message(message->body);
    for (WireField field; wire_next(&fields, &field);) {
        if (field.number == number) {
            *value = (FieldValue){ (int64_t)field.value, field.bytes };
            return true;
        }
    }
    return false;
}

bool kernel_schema_decode(uint32_t kind, Text body, NamedEvent event, StringCache *strings,
                          EventList *events)
{
    Message message = { kernel_schema(kind), body };
    if (!message.names.size)
        return false;
    event.name = text_word(&message.names);
    event.find = find_field;
    event.source = &message;
    return named_event_decode(&event, strings, events);
}
