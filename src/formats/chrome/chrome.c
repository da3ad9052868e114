/* The reader of Chrome's trace-event JSON and of DFTracer's dialect of it.
 *
 * The input is cut where an event seems to begin, and each piece is decoded on the guess that it
 * starts among the events. The guess is right if the text before it was consumed to its last byte
 * and left the document there. Otherwise the piece joins that text, and is decoded again. */
#include <errno.h>

#include "base/workers.h"
#include "formats/chrome/boundary.h"
#include "formats/chrome/document.h"

/* A piece and its events stay in a core's own cache. */
enum { PIECE_SIZE = 256 << 10, FIRST_PIECE_SIZE = 32 << 10, HEAD_SIZE = 16 << 10 };

/* How much of a piece's end is read to find its cut, where the rest can be read later. */
enum { CUT_WINDOW = 4 << 10 };

#define MAX_VALUE_SIZE ((size_t)2 << 30)

typedef struct {
    Buffer text;
    Batch batch;
    bool first;
    uint64_t offset;
    size_t unread; /* bytes at `offset`, which are left for `text` */
    int read_error;
    size_t consumed, lines; /* by the batch */
} Piece;

typedef struct {
    Input *input;
    bool dftracer;
    Decoder *decoders[MAX_JOBS];

    /* Used while filling. */
    Buffer carried; /* from the last cut on */
    bool started;

    /* Used while committing. */
    Document document;
    Decoder *decoder;
    Batch batch;
    Buffer pending;
    int read_error;
    size_t retry_size; /* doubles, so that a long value is not scanned once a piece */
} Reader;

static Text padded(Buffer *buffer)
{
    column_reserve(buffer, buffer->count + DECODER_PADDING);
    memset(buffer->at + buffer->count, 0, DECODER_PADDING);
    return (Text){ buffer->at, buffer->count };
}

static bool read_piece(Reader *reader, Buffer *text, size_t wanted)
{
    column_reserve(text, reader->carried.count + wanted + DECODER_PADDING);
    buffer_add(text, buffer_text(&reader->carried));
    buffer_cut(&reader->carried, 0);
    const size_t got = stream_read(reader->input->stream, text->at + text->count, wanted);
    text->count += got;
    const size_t cut = got == wanted ? boundary_last(buffer_text(text)) : TEXT_NOT_FOUND;
    if (cut != TEXT_NOT_FOUND && cut > 0) {
        buffer_add(&reader->carried, text_from(buffer_text(text), cut));
        text->count = cut;
    }
    return text->count;
}

/* Only chooses the stretch of a file, so that all cores share the reading. */
static bool mark_piece(Stream *stream, Piece *piece, size_t wanted)
{
    piece->offset = stream_position(stream);
    column_reserve(&piece->text, wanted + DECODER_PADDING);
    for (size_t size = CUT_WINDOW; size <= wanted; size *= 8) {
        const size_t before = wanted - size;
        if (stream_read_at(stream, piece->offset + before, piece->text.at, size) < size)
            break;
        const size_t cut = boundary_last((Text){ piece->text.at, size });
        if (cut != TEXT_NOT_FOUND && cut > 0) {
            wanted = before + cut;
            break;
        }
    }
    piece->unread = (size_t)stream_skip(stream, wanted);
    return piece->unread;
}

static bool fill_piece(void *context, void *slot)
{
    Reader *reader = context;
    Piece *piece = slot;
    Stream *stream = reader->input->stream;
    piece->first = !reader->started;
    reader->started = true;
    buffer_cut(&piece->text, 0);
    const size_t wanted = piece->first ? FIRST_PIECE_SIZE : PIECE_SIZE;
    return stream_is_seekable(stream) ? mark_piece(stream, piece, wanted)
                                      : read_piece(reader, &piece->text, wanted);
}

static void decode_piece(void *context, void *slot, unsigned worker)
{
    Reader *reader = context;
    Piece *piece = slot;
    if (piece->unread) {
        piece->text.count =
            stream_read_at(reader->input->stream, piece->offset, piece->text.at, piece->unread);
        piece->read_error = errno;
        piece->unread -= piece->text.count;
    }
    if (piece->first)
        return;
    if (!reader->decoders[worker])
        reader->decoders[worker] = decoder_new(reader->input->builder->strings, reader->dftracer);
    const Text text = padded(&piece->text);
    /* Counting first fetches the text fastest, if another core has written it. */
    piece->lines = boundary_count_lines(text);
    piece->consumed = decoder_run(reader->decoders[worker], text, false, &piece->batch);
    piece->lines -= boundary_count_lines(text_from(text, piece->consumed));
}

static void take_pending(Reader *reader, bool last)
{
    Buffer *pending = &reader->pending;
    const size_t used = document_take_text(&reader->document, padded(pending), last,
                                           reader->decoder, &reader->batch);
    memmove(pending->at, pending->at + used, pending->count - used);
    buffer_cut(pending, pending->count - used);
    reader->retry_size = 2 * pending->count;
}

static bool commit_piece(void *context, void *slot)
{
    Reader *reader = context;
    Piece *piece = slot;
    Text rest = buffer_text(&piece->text);
    if (!reader->pending.count && reader->document.place == PLACE_EVENTS) {
        document_take_batch(&reader->document, &piece->batch, text_head(rest, piece->consumed),
                            piece->lines);
        rest = text_from(rest, piece->consumed);
    }
    buffer_add(&reader->pending, rest);
    if (rest.size && reader->pending.count >= reader->retry_size)
        take_pending(reader, false);
    if (piece->unread)
        reader->read_error = piece->read_error;
    return !piece->unread && reader->pending.count < MAX_VALUE_SIZE;
}

static void release_piece(void *slot)
{
    Piece *piece = slot;
    buffer_free(&piece->text);
    chrome_batch_free(&piece->batch);
}

static bool chrome_read(Input *input, Error *error)
{
    const bool dftracer =
        dftracer_detect(text_head(stream_peek(input->stream, HEAD_SIZE), HEAD_SIZE));
    if (dftracer)
        input->format = "dftracer";
    Reader reader = { .input = input,
                      .dftracer = dftracer,
                      .document = document_start(input, dftracer),
                      .decoder = decoder_new(input->builder->strings, dftracer) };
    const Pipeline pipeline = { &reader,      sizeof(Piece), fill_piece,
                                decode_piece, commit_piece,  release_piece };
    if (input->jobs == 1) /* then nothing overlaps, and one warm cache of strings serves all */
        reader.decoders[0] = reader.decoder;
    pipeline_run(&pipeline, input->jobs);
    if (reader.read_error)
        stream_note_damage(input->stream, strerror(reader.read_error));
    if (reader.pending.count >= MAX_VALUE_SIZE)
        stream_refuse(input->stream, "a member of the JSON object has more than 2 GiB");
    else
        take_pending(&reader, true);

    for (unsigned i = 0; i < input->jobs; i++)
        if (reader.decoders[i] != reader.decoder)
            decoder_free(reader.decoders[i]);
    decoder_free(reader.decoder);
    chrome_batch_free(&reader.batch);
    buffer_free(&reader.carried);
    buffer_free(&reader.pending);
    return document_finish(&reader.document, error);
}

/* Other formats are JSON too, so JSON as such is a weak match, and only once the head has shown all
 * members of its top-level object. Reading it then explains what it lacks. */
static Match chrome_detect(Text head)
{
    Json json = json_on(head);
    const char first = json_next_byte(&json);
    if (first == '{') {
        const TopObject object = document_classify(head);
        if (object != OBJECT_OTHER)
            return object == OBJECT_UNDECIDED ? MATCH_NO : MATCH_SURE;
    } else if (first == '[') {
        Json list = { json.at + 1, json.end, JSON_OK };
        if (json_next_item(&list) == '{' &&
            document_classify(text_from(head, (size_t)(list.at - head.at))) == OBJECT_EVENT)
            return MATCH_SURE;
    }
    /* The first event is damaged, or the start of the file is missing. */
    const size_t event = boundary_next(head, 0);
    if (event != TEXT_NOT_FOUND && document_classify(text_from(head, event)) == OBJECT_EVENT)
        return MATCH_WEAK;
    if (first != '{' && first != '[')
        return MATCH_NO;
    json_skip(&json);
    const char next = json_next_byte(&json);
    return json.status == JSON_OK && (next == 0 || next == first) ? MATCH_WEAK : MATCH_NO;
}

const Format chrome_format = {
    .name = "chrome",
    .detect = chrome_detect,
    .read = chrome_read,
};
