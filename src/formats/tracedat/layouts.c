#include "formats/tracedat/layouts.h"

#include "model/task_state.h"

/* From a declaration such as "unsigned long args[6]" or "__data_loc char[] name". */
static LayoutField describe(const TracepointField *declared, Arena *arena)
{
    Text type = declared->declaration, length = { 0 };
    const bool is_array = text_drop_suffix(&type, "]");
    if (is_array) {
        length = text_from(type, text_find_last(type, '[') + 1);
        type = text_head(type, text_find_last(type, '['));
    }
    const Text name = text_from(type, text_find_last(type, ' ') + 1);
    type.size -= name.size;
    LayoutField field = {
        .name = arena_keep(arena, name),
        .place = declared->place,
        .is_signed = declared->is_signed,
        .placement = text_starts(type, "__data_loc")  ? PLACED_ABSOLUTE
                     : text_starts(type, "__rel_loc") ? PLACED_RELATIVE
                     : declared->place.size           ? PLACED_HERE
                                                      : PLACED_TO_END,
    };
    field.is_text = (is_array || field.placement != PLACED_HERE) &&
                    text_find(type, "char") != TEXT_NOT_FOUND &&
                    text_find(type, "unsigned") == TEXT_NOT_FOUND &&
                    text_find_char(type, '*') == TEXT_NOT_FOUND;
    int64_t count;
    if (!field.is_text && text_to_int(length, &count) && count > 0 && field.place.size / count <= 8)
        field.item_size = (uint8_t)(field.place.size / count);
    return field;
}

/* ---- sched_switch's states ---- */

static bool number_of(Text word, uint64_t *value)
{
    word = text_trim(word);
    return text_starts(word, "0x") ? text_to_hex(word, value) : text_to_int(word, (int64_t *)value);
}

/* In `REC->prev_state & 4096 ? "+" : ""`. Since Linux 4.14 there is a formula in place of the
 * number, which comes to the bit above the last letter's. */
static int preempted_bit(Text printing, int last_letter)
{
    const Text test = text_trim(text_head(printing, text_find(printing, "? \"+\"")));
    uint64_t mask;
    return number_of(text_from(test, text_find_last(test, '&') + 1), &mask) && (uint16_t)mask
               ? __builtin_ctzll(mask)
               : last_letter + 1;
}

/* The kernel prints them by a list such as `{ 1, "S" }, { 0x02, "D" }`. */
static void read_states(EventLayouts *layouts, Text printing)
{
    int highest = -1;
    Text rest = printing;
    for (text_split(&rest, '{'); rest.size; text_split(&rest, '{')) {
        Text pair = text_split(&rest, '}');
        uint64_t mask;
        if (!number_of(text_split(&pair, ','), &mask) || !mask || mask >> (STATE_BITS - 1))
            continue;
        text_split(&pair, '"');
        const int bit = __builtin_ctzll(mask);
        if (!task_state_parse(text_split(&pair, '"'), &layouts->states[bit]))
            layouts->states[bit] = TASK_SLEEPING;
        highest = MAX(highest, bit);
    }
    layouts->has_states = highest >= 0;
    layouts->states[preempted_bit(printing, highest)] = TASK_PREEMPTED;
}

/* ---- Layouts ---- */

void event_layouts_add(EventLayouts *layouts, Text format)
{
    const int64_t id = tracepoint_id(format);
    if (id < 0 || id > UINT16_MAX)
        return;
    EventLayout layout = { .name = arena_keep(&layouts->arena, tracepoint_name(format)) };
    if (text_is(layout.name, "sched_switch"))
        read_states(layouts, tracepoint_printing(format));
    COLUMN(LayoutField) fields = { 0 };
    for (TracepointField declared; tracepoint_take_field(&format, &declared);) {
        const LayoutField field = describe(&declared, &layouts->arena);
        if (text_is(field.name, "common_pid"))
            layout.tid = field;
        else if (text_is(field.name, "common_flags"))
            layout.flags = field;
        else if (!text_starts(field.name, "common_"))
            column_push(&fields, field);
    }
    if (fields.count) {
        const size_t size = fields.count * sizeof *fields.at;
        layout.fields = memcpy(arena_alloc(&layouts->arena, size), fields.at, size);
        layout.field_count = fields.count;
    }
    column_free(&fields);
    column_push(&layouts->list, layout);
    *column_reach(&layouts->by_id, (size_t)id) = (uint32_t)layouts->list.count;
}

void event_layouts_free(EventLayouts *layouts)
{
    column_free(&layouts->list);
    column_free(&layouts->by_id);
    arena_free(&layouts->arena);
}

const LayoutField *event_layout_field(const EventLayout *layout, Text name)
{
    for (size_t i = 0; i < layout->field_count; i++)
        if (text_equal(layout->fields[i].name, name))
            return &layout->fields[i];
    return NULL;
}

Cursor layout_field_bytes(const LayoutField *field, Cursor event)
{
    uint64_t offset = field->place.offset, size = field->place.size;
    if (field->placement == PLACED_ABSOLUTE || field->placement == PLACED_RELATIVE) {
        const uint32_t word = (uint32_t)layout_number(field, event);
        offset = (word & UINT16_MAX) + (field->placement == PLACED_RELATIVE ? offset + size : 0);
        size = word >> 16;
    }
    cursor_skip(&event, offset);
    return cursor_part(&event, field->placement == PLACED_TO_END ? cursor_left(&event) : size, 1);
}

Text layout_text(const LayoutField *field, Cursor event)
{
    Cursor bytes = layout_field_bytes(field, event);
    return cursor_string(&bytes);
}
