/* Goes from event to event: by the shapes that it has met where it can, else by reading the event
 * in full, and else by repairing or skipping it. */
#include "formats/chrome/decoder.h"

#include "base/alloc.h"
#include "base/json_repair.h"
#include "formats/chrome/boundary.h"

enum {
    BATCH_TEXT_SIZE = 1 << 20,
    /* An event that is still open after this many bytes has lost its end. */
    MAX_EVENT_SIZE = 128 << 20,
    /* The limit after such an event, so that a file full of them still takes linear time. */
    SUSPECT_EVENT_SIZE = 16 << 10,
};

struct Decoder {
    EventReader reader;
    Shapes *shapes;
    Buffer repaired;
};

Decoder *decoder_new(StringPool *strings, bool dftracer)
{
    Decoder *decoder = ALLOC(Decoder, 1);
    decoder->reader = event_reader_start(strings, dftracer);
    decoder->shapes = shapes_new(&decoder->reader);
    return decoder;
}

void decoder_free(Decoder *decoder)
{
    if (!decoder)
        return;
    shapes_free(decoder->shapes);
    event_reader_free(&decoder->reader);
    buffer_free(&decoder->repaired);
    free(decoder);
}

/* Passes over what may stand between events, such as the brackets of files that were joined. */
static char skip_separators(Json *json)
{
    for (;; json->at++) {
        const char byte = json_next_item(json);
        if (byte == ']') {
            Json after = { json->at + 1, json->end, JSON_OK };
            if (json_next_byte(&after) != '[')
                return byte;
        } else if (byte != '[') {
            return byte;
        }
    }
}

static void count_fault(Faults *faults, size_t offset)
{
    if (!faults->count++)
        faults->first = offset;
}

/* How far a run has come. */
typedef struct {
    Text text;
    bool last;
    size_t offset;
    size_t event_limit, read_in_vain;
    Json broken; /* the scan of the event at `offset`, if that is where decoding stopped */
} Run;

/* Decodes up to an event that is not JSON, and returns true; or else as far as is wanted. */
static bool decode_sound_events(Decoder *decoder, Run *run, Batch *batch)
{
    const Text text = run->text;
    const bool by_shapes = run->event_limit == MAX_EVENT_SIZE && text.size <= MAX_EVENT_SIZE;
    for (;;) {
        if (by_shapes)
            run->offset = shapes_read(decoder->shapes, text, run->offset, BATCH_TEXT_SIZE, batch);
        if (run->offset >= BATCH_TEXT_SIZE)
            return false;
        const size_t gap = run->offset;
        Json json = json_on(text_from(text, gap));
        const char first = skip_separators(&json);
        run->offset = (size_t)(json.at - text.at);
        if (run->offset == text.size || first == ']')
            return false;
        if (text.size - run->offset > run->event_limit)
            json.end = json.at + run->event_limit;
        json.at++;
        const EventOutcome outcome =
            first == '{' ? event_read(&decoder->reader, &json, batch) : EVENT_BROKEN;
        if (outcome == EVENT_BROKEN) {
            run->broken = json;
            return true;
        }
        const size_t end = (size_t)(json.at - text.at);
        if (outcome == EVENT_SENSELESS)
            count_fault(&batch->malformed, run->offset);
        else if (by_shapes && gap)
            shapes_learn(decoder->shapes, (Text){ text.at + gap, end - gap });
        run->offset = end;
    }
}

/* Takes the event that `json` is at, unless that fails or would swallow the start of another. */
static bool repair_event(Decoder *decoder, Json *json, Batch *batch)
{
    const char *start = json->at;
    if (*start != '{')
        return false;
    json_repair(json, &decoder->repaired);
    if (json->status != JSON_OK ||
        boundary_next((Text){ start, (size_t)(json->at - start) }, 1) != TEXT_NOT_FOUND)
        return false;
    const size_t size = decoder->repaired.count, malformed = batch->malformed.count;
    column_resize(&decoder->repaired, size + DECODER_PADDING);
    const char *copy = arena_text(&batch->repaired_text, buffer_text(&decoder->repaired));
    Run run = { .text = { copy, size }, .event_limit = size };
    const bool taken =
        !decode_sound_events(decoder, &run, batch) && batch->malformed.count == malformed;
    batch->malformed.count = malformed;
    return taken;
}

/* Repairs or skips the event at which decoding stopped. False if that needs more text. */
static bool pass_broken_event(Decoder *decoder, Run *run, Batch *batch)
{
    const Text rest = text_from(run->text, run->offset);
    const bool limited = rest.size > run->event_limit, is_cut = run->broken.status == JSON_CUT;
    if (is_cut && !run->last && !limited)
        return false;
    Json json = json_on(text_head(rest, run->event_limit));
    const bool repaired = repair_event(decoder, &json, batch);
    run->read_in_vain += (size_t)(run->broken.at - rest.at) + (size_t)(json.at - rest.at);
    if (run->read_in_vain > 8 * MAX(run->text.size, (size_t)BATCH_TEXT_SIZE))
        run->event_limit = SUSPECT_EVENT_SIZE;
    const size_t size = repaired ? (size_t)(json.at - rest.at) : boundary_next(rest, 1);
    if (size == TEXT_NOT_FOUND && !limited && (!run->last || is_cut))
        return false;
    count_fault(repaired ? &batch->repaired : &batch->malformed, run->offset);
    run->offset += MIN(size, rest.size);
    return true;
}

size_t decoder_run(Decoder *decoder, Text text, bool last, Batch *batch)
{
    Run run = { .text = text, .last = last, .event_limit = MAX_EVENT_SIZE };
    chrome_batch_clear(batch);
    while (decode_sound_events(decoder, &run, batch) && pass_broken_event(decoder, &run, batch))
        continue;
    return run.offset;
}
