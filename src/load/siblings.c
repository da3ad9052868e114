#include "load/siblings.h"

#include "base/alloc.h"
#include "base/sort.h"

enum { HEAD = 64 << 10 };

/* The number that ends the name, or -1. */
static int64_t number_of(const InputPath *input, Text *stem)
{
    const Text path = text_of(input->path);
    const size_t dot = text_find_last(path, '.');
    int64_t number;
    *stem = text_head(path, dot);
    const bool is_file = input->stamp && !input->directory_format;
    return is_file && dot != TEXT_NOT_FOUND && text_to_int(text_from(path, dot + 1), &number)
               ? number
               : -1;
}

static size_t count_alike(const InputPath *inputs, size_t count)
{
    Text first, stem;
    size_t alike = 1;
    if (number_of(inputs, &first) >= 0)
        while (alike < count && number_of(&inputs[alike], &stem) >= 0 && text_equal(stem, first))
            alike++;
    return alike;
}

static bool is_read_with_siblings(const char *path)
{
    Error ignored;
    Stream *stream = stream_open_regular(path, NULL, &ignored);
    const Format *format =
        stream ? format_detect(text_head(stream_peek(stream, HEAD), HEAD)) : NULL;
    stream_close(stream);
    return format && format->reads_siblings;
}

static InputPath joined(const InputPath *inputs, size_t count)
{
    InputList sorted = { 0 };
    Text stem;
    column_append(&sorted, inputs, count);
    SORT_BY(&sorted, i, number_of(&sorted.at[i], &stem), 1);
    InputPath whole = sorted.at[0];
    for (size_t i = 1; i < count; i++) {
        column_push(&whole.siblings, sorted.at[i].path);
        whole.size += sorted.at[i].size;
        whole.stamp = (whole.stamp * 31 + sorted.at[i].stamp) | 1;
    }
    column_free(&sorted);
    return whole;
}

void inputs_join_siblings(InputList *inputs)
{
    size_t kept = 0;
    for (size_t first = 0, count; first < inputs->count; first += count) {
        const InputPath *run = &inputs->at[first];
        count = count_alike(run, inputs->count - first);
        if (count > 1 && is_read_with_siblings(run->path)) {
            const InputPath whole = joined(run, count);
            inputs->at[kept++] = whole;
        } else {
            memmove(&inputs->at[kept], run, count * sizeof *run);
            kept += count;
        }
    }
    inputs->count = kept;
}
