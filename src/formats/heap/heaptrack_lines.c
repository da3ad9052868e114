#include "formats/heap/heaptrack_lines.h"

#include "base/workers.h"

enum { PIECE_SIZE = 64 << 10, MOST_DIGITS = 8 };

typedef struct {
    Buffer text; /* whole lines, each with its end */
    COLUMN(HeaptrackLine) lines;
} Piece;

typedef struct {
    Stream *stream;
    HeaptrackHandler *handle;
    void *context;
} Reading;

static bool fill(void *context, void *opaque)
{
    Stream *stream = ((const Reading *)context)->stream;
    Piece *piece = opaque;
    buffer_cut(&piece->text, 0);
    const Text held = text_head(stream_peek(stream, PIECE_SIZE), PIECE_SIZE);
    const size_t last_end = text_find_last(held, '\n');
    if (last_end != TEXT_NOT_FOUND) {
        buffer_add(&piece->text, text_head(held, last_end + 1));
        return stream_skip(stream, last_end + 1) > 0;
    }
    Text line;
    if (!stream_line(stream, &line) || (stream_ended_mid_line(stream) && !text_starts(line, "#")))
        return false;
    buffer_add(&piece->text, line);
    buffer_add(&piece->text, TEXT("\r\n"));
    return true;
}

/* Takes a space and a number. Returns what follows, or NULL. It cannot pass the line's end. */
static inline const char *take_number(const char *at, uint32_t *number)
{
    static const uint8_t digits[256] = { ['0'] = 1, 2,  3,          4,  5,  6,  7,  8,
                                         9,         10, ['a'] = 11, 12, 13, 14, 15, 16 };
    if (*at != ' ')
        return NULL;
    const char *first = ++at;
    uint32_t value = 0;
    for (uint8_t digit; (digit = digits[(uint8_t)*at]); at++)
        value = value * 16 + digit - 1;
    *number = value;
    return at > first && at - first <= MOST_DIGITS ? at : NULL;
}

/* Returns the start of the next line, or NULL if this one is of another sort. */
static inline const char *take_usual_line(const char *at, HeaptrackLine *line)
{
    line->letter = *at++;
    if (line->letter != '+' && line->letter != '-' && line->letter != 't')
        return NULL;
    at = take_number(at, &line->numbers[0]);
    if (at && line->letter == 't')
        at = take_number(at, &line->numbers[1]);
    return at && *at == '\n' ? at + 1 : NULL;
}

static void decode(void *context, void *opaque, unsigned worker)
{
    (void)context, (void)worker;
    Piece *piece = opaque;
    const Text text = buffer_text(&piece->text);
    piece->lines.count = 0;
    for (const char *at = text.at, *next; at < text.at + text.size; at = next) {
        column_push(&piece->lines, (HeaptrackLine){ 0 });
        if ((next = take_usual_line(at, column_last(&piece->lines))))
            continue;
        const size_t offset = (size_t)(at - text.at),
                     size = text_find_char(text_from(text, offset), '\n');
        const bool has_return = size && at[size - 1] == '\r';
        *column_last(&piece->lines) =
            (HeaptrackLine){ .offset = (uint32_t)offset, .size = (uint32_t)size - has_return };
        next = at + size + 1;
    }
}

static bool commit(void *context, void *opaque)
{
    const Reading *reading = context;
    const Piece *piece = opaque;
    return reading->handle(reading->context, piece->lines.at, piece->lines.count,
                           buffer_text(&piece->text));
}

static void release(void *opaque)
{
    Piece *piece = opaque;
    buffer_free(&piece->text);
    column_free(&piece->lines);
}

void heaptrack_lines_read(const Input *input, HeaptrackHandler *handle, void *context)
{
    /* Decompressing and committing keep any more waiting. */
    enum { MOST_JOBS = 6 };
    Reading reading = { input->stream, handle, context };
    pipeline_run(&(Pipeline){ &reading, sizeof(Piece), fill, decode, commit, release },
                 input->jobs < MOST_JOBS ? input->jobs : MOST_JOBS);
}
