#include "analysis/io/io_calls.h"

#include "base/alloc.h"
#include "base/numbers.h"

const char *io_class_name(IoClass kind)
{
    static const char *const names[] = { [IO_READ] = "read",
                                         [IO_WRITE] = "write",
                                         [IO_SYNC] = "sync",
                                         [IO_METADATA] = "metadata",
                                         [IO_OTHER] = "other" };
    return names[kind];
}

IoArgs io_args(const Trace *trace, ArgsId args)
{
    const KnownKeys *keys = &trace->facts.keys;
    IoArgs found = { 0 };
    ArgReader reader = args_open(trace, args);
    for (Arg arg; args_next(&reader, &arg);) {
        if (arg.key == keys->file && arg.type == ARG_STRING) {
            found.file = arg.text;
            found.file_id = (StringId)arg.integer;
        }
        for (IoNumber number = 0; number < IO_NUMBERS; number++)
            if (arg.key == keys->numbers[number] || arg.key == keys->sums[number])
                found.has[number] = arg_to_int(&arg, &found.numbers[number]);
        found.item_size_is_sum |= arg.key == keys->sums[IO_ITEM_SIZE];
    }
    return found;
}

/* Of summed calls it is exact if they had one item size, or each moved as many items. */
static int64_t bytes_in_items(const IoArgs *args, int64_t calls)
{
    const int64_t items = MAX(args->numbers[IO_RESULT], 0),
                  size = MAX(args->numbers[IO_ITEM_SIZE], 0);
    return args->item_size_is_sum
               ? round_to_int((double)items / (double)MAX(calls, 1) * (double)size)
               : saturating_multiply(items, size);
}

int64_t io_bytes(const IoArgs *args, IoSizing sizing, int64_t calls)
{
    const int64_t *numbers = args->numbers;
    if (sizing == IO_SIZE_OF_STRING) {
        /* fgets records no length at the end of the file. */
        if (!args->has[IO_LINE_READ] && !args->has[IO_LINE_WRITTEN] && !args->has[IO_LINE_ROOM])
            return IO_UNKNOWN_SIZE;
        return numbers[IO_RESULT] < 0
                   ? 0
                   : MAX(MAX(numbers[IO_LINE_READ], numbers[IO_LINE_WRITTEN]), 0);
    }
    if (!args->has[IO_RESULT] || (sizing == IO_SIZE_IN_ITEMS && !args->has[IO_ITEM_SIZE]))
        return IO_UNKNOWN_SIZE;
    switch (sizing) {
    case IO_SIZE_IN_ITEMS: return bytes_in_items(args, calls);
    case IO_SIZE_OF_CHARACTER: return numbers[IO_RESULT] < 0 ? 0 : calls;
    case IO_SIZE_OF_WORD:
        return numbers[IO_RESULT] == -1 ? 0 : saturating_multiply(calls, sizeof(int32_t));
    default: return MAX(numbers[IO_RESULT], 0);
    }
}

/* Tracers name files as they are opened, which leaves pipes and standard input without a name. */
bool io_is_stream(Text file, int64_t bytes)
{
    enum { PIPE_BYTES = 1 << 16 };
    if (!file.size)
        return bytes > 0 && bytes <= PIPE_BYTES;
    if (text_starts(file, "/dev/"))
        return text_starts(file, "/dev/tty") || text_starts(file, "/dev/pts/") ||
               text_starts(file, "/dev/std") || text_starts(file, "/dev/fd/") ||
               text_is(file, "/dev/ptmx");
    return text_starts(file, "pipe:") || text_starts(file, "socket:") ||
           text_starts(file, "anon_inode:");
}

void io_select_file(Selection *selection, const Trace *trace, Text file)
{
    Buffer step = { 0 };
    buffer_printf(&step, "%s=", trace_string(trace, trace->facts.keys.file));
    buffer_add(&step, file);
    selection_add_name(selection, STEP_DURING_ARG, buffer_text(&step));
    buffer_free(&step);
}
