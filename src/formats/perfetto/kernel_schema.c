/* Signed numbers are plain varints here, so a field needs no type. */
#include "formats/perfetto/kernel_schema.h"

#include "base/wire.h"

typedef struct {
    uint32_t kind;
    Text names, body;
    Map *numbers; /* by the address of a field's name, and the kind */
} Message;

/* 0 if there is no such field. */
static uint32_t number_of(Text names, const char *name)
{
    uint32_t number = 1;
    for (Text word; !text_is(kernel_field_name(word = text_word(&names)), name); number++)
        if (!word.size)
            return 0;
    return number;
}

static bool find_field(const void *source, const char *name, FieldValue *value)
{
    const Message *message = source;
    uint32_t number = map_get(message->numbers, (uintptr_t)name, message->kind);
    if (number == NO_ID) {
        number = number_of(message->names, name);
        map_put(message->numbers, (uintptr_t)name, message->kind, number);
    }
    Cursor fields = wire_message(message->body);
    for (WireField field; number && wire_next(&fields, &field);) {
        if (field.number == number) {
            *value = (FieldValue){ (int64_t)field.value, field.bytes };
            return true;
        }
    }
    return false;
}

bool kernel_schema_decode(uint32_t kind, Text body, NamedEvent event, Map *numbers,
                          StringCache *strings, EventList *events)
{
    Message message = { kind, kernel_schema(kind), body, numbers };
    if (!message.names.size)
        return false;
    event.name = text_split(&message.names, ' ');
    event.find = find_field;
    event.source = &message;
    return named_event_decode(&event, strings, events);
}
