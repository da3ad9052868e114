/* A value may hold blanks, so it runs up to the next name. */
#include "formats/systrace/line_rows.h"

/* Of the `name=` that begins the text, or 0. */
static size_t name_size(Text text)
{
    size_t size = 0;
    for (; size < text.size; size++) {
        const char letter = (char)(text.at[size] | ('a' - 'A'));
        if (!(letter >= 'a' && letter <= 'z') && text.at[size] != '_' &&
            !(size && is_digit(text.at[size])))
            break;
    }
    return size < text.size && text.at[size] == '=' ? size : 0;
}

static Text take_value(Text *fields)
{
    size_t end = 0;
    while (end < fields->size &&
           (fields->at[end] != ' ' || !name_size(text_from(*fields, end + 1))))
        end++;
    Text value = text_head(*fields, end);
    *fields = text_from(*fields, end + 1);
    if (text_ends(value, " ==>"))
        value.size -= strlen(" ==>");
    value = text_trim(value);
    return text_head(value, value.size - text_ends(value, ","));
}

static void put_field(KernelRows *rows, Text name, Text value)
{
    const StringId key = builder_string(rows->builder, name);
    const Text bare =
        text_head(value, value.size - (text_is(name, "size") && text_ends(value, "B")));
    int64_t number;
    uint64_t bits;
    const bool is_name = text_ends(name, "comm") || text_ends(name, "name");
    if (!is_name && text_starts(bare, "0x") && text_to_hex(bare, &bits))
        args_put_number(&rows->args, key, ARG_UINT, (int64_t)bits);
    else if (!is_name && text_to_int(bare, &number))
        args_put_number(&rows->args, key, ARG_INT, number);
    else
        args_put_text(&rows->args, key, value);
}

void ftrace_line_keep(const FtraceLine *line, KernelRows *rows)
{
    enum { HARD_INTERRUPT_FLAG = 0x08 };
    const bool is_marker = text_is_among(line->event, "tracing_mark_write print 0");
    Text fields = text_trim(line->fields);
    if (is_marker && text_starts(fields, "tracing_mark_write: "))
        fields = text_from(fields, strlen("tracing_mark_write: "));
    if (fields.size && (is_marker || !name_size(fields)))
        args_put_text(&rows->args, builder_string(rows->builder, TEXT("buf")), fields);
    for (size_t size; !is_marker && (size = name_size(fields));) {
        const Text name = text_head(fields, size);
        fields = text_from(fields, size + 1);
        put_field(rows, name, take_value(&fields));
    }
    kernel_rows_add(rows,
                    (KernelEvent){ .ts = line->ts,
                                   .thread = (uint32_t)line->tid,
                                   .name = builder_string(rows->builder,
                                                          is_marker ? TEXT("print") : line->event),
                                   .cpu = (int16_t)line->cpu,
                                   .flags = line->in_interrupt ? HARD_INTERRUPT_FLAG : 0 });
}
