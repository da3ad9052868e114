/* From the text of an event to an Event: the loop in which loading a JSON trace spends its time. */
#include "formats/chrome/decoder.h"

#include "base/alloc.h"
#include "base/json_repair.h"
#include "formats/chrome/boundary.h"

enum {
    THOUSANDTHS = 3,
    BATCH_TEXT_SIZE = 1 << 20,
    /* An event that is still open after this many bytes has lost its end. */
    MAX_EVENT_SIZE = 128 << 20,
    /* The limit after such an event, so that a file full of them still takes linear time. */
    SUSPECT_EVENT_SIZE = 16 << 10,
};

/* An event while its members are read, with those that only some phases need. */
typedef struct {
    ChromeEvent *event;
    Text name, id, scope, frame;
    Text args;       /* if they are yet to be packed */
    const char *end; /* of all the text */
    bool bad_args;   /* they were passed over, and then proved not to be JSON */
} Draft;

#define FIELDS(X)         \
    X(NAME, "name")       \
    X(CAT, "cat")         \
    X(PH, "ph")           \
    X(TS, "ts")           \
    X(PID, "pid")         \
    X(TID, "tid")         \
    X(DUR, "dur")         \
    X(ARGS, "args")       \
    X(ID, "id")           \
    X(TTS, "tts")         \
    X(TDUR, "tdur")       \
    X(S, "s")             \
    X(ID2, "id2")         \
    X(SCOPE, "scope")     \
    X(BP, "bp")           \
    X(SF, "sf")           \
    X(BIND_ID, "bind_id") \
    X(FLOW_IN, "flow_in") \
    X(FLOW_OUT, "flow_out")

#define ENUMERATE(field, key) FIELD_##field,
typedef enum { FIELDS(ENUMERATE) FIELD_OTHER, FIELD_NONE } Field;

typedef struct {
    Lead lead;
    Field field;
} Successor;

struct Decoder {
    StringCache *strings;
    ArgPacker *packer;
    bool dftracer;
    Buffer scratch, series, repaired;
    /* What followed each field lately, the latest first. FIELD_NONE stands for the brace. */
    Successor successors[FIELD_NONE + 1][2];
};

Decoder *decoder_new(StringPool *strings, bool dftracer)
{
    Decoder *decoder = ALLOC(Decoder, 1);
    decoder->strings = string_cache_new(strings);
    decoder->packer = arg_packer_new(decoder->strings, dftracer);
    decoder->dftracer = dftracer;
    return decoder;
}

void decoder_free(Decoder *decoder)
{
    if (!decoder)
        return;
    arg_packer_free(decoder->packer);
    string_cache_free(decoder->strings);
    buffer_free(&decoder->scratch);
    buffer_free(&decoder->series);
    buffer_free(&decoder->repaired);
    free(decoder);
}

static Field scan_field(Json *json)
{
    Text name;
    if (!json_member(json, &name))
        return FIELD_NONE;
#define COMPARE(field, key) \
    if (text_is(name, key)) \
        return FIELD_##field;
    FIELDS(COMPARE)
    return FIELD_OTHER;
}

static Field learn_field(Successor successors[2], Json *json)
{
    const char *start = json->at;
    successors[1] = successors[0];
    successors[0].field = scan_field(json);
    lead_learn(&successors[0].lead, start, json);
    return successors[0].field;
}

JSON_INLINE Field next_field(Decoder *decoder, Json *json, Field previous)
{
    Successor *successors = decoder->successors[previous];
    if (__builtin_expect(lead_take(&successors[0].lead, json), 1))
        return successors[0].field;
    return lead_take(&successors[1].lead, json) ? successors[1].field
                                                : learn_field(successors, json);
}

JSON_INLINE StringId read_string(Decoder *decoder, Json *json)
{
    if (json_next_byte(json) == '"')
        return string_cache_intern(decoder->strings, json_string(json, &decoder->scratch));
    const Text text = json_skip(json);
    return text_is(text, "null") ? 0 : string_cache_intern(decoder->strings, text);
}

/* The text of a value without its quotes; escapes stay, as it only serves as an identity. */
JSON_INLINE Text read_identity(Json *json)
{
    bool escaped;
    int64_t ignored;
    if (json_next_byte(json) == '"') {
        json->at++;
        return json_string_body(json, &escaped);
    }
    const char *start = json->at;
    return json_digits(json, &ignored) ? (Text){ start, (size_t)(json->at - start) }
                                       : json_skip(json);
}

static Phase phase_of(Text text, bool dftracer)
{
    switch (text.size == 1 ? *text.at : PHASE_OTHER) {
    case PHASE_COMPLETE:
    case PHASE_BEGIN:
    case PHASE_END:
    case PHASE_INSTANT:
    case PHASE_ASYNC_BEGIN:
    case PHASE_ASYNC_END:
    case PHASE_ASYNC_INSTANT:
    case PHASE_OLD_BEGIN:
    case PHASE_OLD_END:
    case PHASE_OLD_STEP:
    case PHASE_FLOW_START:
    case PHASE_FLOW_STEP:
    case PHASE_FLOW_END:
    case PHASE_COUNTER:
    case PHASE_METADATA:
    case PHASE_SAMPLE: return (Phase)*text.at;
    case 'I':
    case 'R': return PHASE_INSTANT;
    case 'p': return PHASE_OLD_STEP;
    case '1': return dftracer ? PHASE_COMPLETE : PHASE_OTHER;
    case '2':
    case '3': return dftracer ? PHASE_COUNTER : PHASE_OTHER;
    case '4': return dftracer ? PHASE_METADATA : PHASE_OTHER;
    default: return PHASE_OTHER;
    }
}

/* Reads a pid or tid that is not plain digits. True if it is a name. */
static bool read_task_slowly(Decoder *decoder, Json *json, int64_t *task)
{
    const bool quoted = json_next_byte(json) == '"';
    const Text text = json_text(json, &decoder->scratch);
    if (text_to_int(text, task) || (!quoted && text_to_fixed(text, 0, task)))
        return false;
    *task = string_cache_intern(decoder->strings, text);
    return true;
}

JSON_INLINE uint32_t read_task(Decoder *decoder, Json *json, int64_t *task, uint32_t named_flag)
{
    return json_digits(json, task) || !read_task_slowly(decoder, json, task) ? 0 : named_flag;
}

JSON_INLINE uint32_t read_time(Json *json, int64_t *time, uint32_t flag)
{
    return json_fixed(json, THOUSANDTHS, time) ? flag : 0;
}

/* Some writers give -1 or null for what had not ended. */
JSON_INLINE uint32_t read_duration(Json *json, int64_t *dur)
{
    enum { MINUS_ONE = -1000 };
    const char *start = json->at;
    if (json_fixed(json, THOUSANDTHS, dur))
        return *dur >= 0 ? EVENT_HAS_DUR : *dur == MINUS_ONE ? 0 : EVENT_BAD_DUR;
    Json again = { start, json->end, JSON_OK };
    return json_peek(&again) == JSON_NULL ? 0 : EVENT_BAD_DUR;
}

JSON_INLINE uint32_t read_start(Json *json, int64_t *ts)
{
    const char *start = json->at;
    if (json_fixed(json, THOUSANDTHS, ts))
        return EVENT_HAS_TS;
    Json again = { start, json->end, json->status };
    return json_int(&again, ts) ? EVENT_HAS_TS | EVENT_WHOLE_TS : 0;
}

static void read_scoped_id(Json *json, Draft *draft)
{
    Text key;
    for (bool inside = json_object(json); inside && json_member(json, &key);) {
        draft->id = read_identity(json);
        draft->event->flags |= text_is(key, "global") ? EVENT_GLOBAL_ID : EVENT_LOCAL_ID;
    }
}

static void read_rare_field(Json *json, Field field, Draft *draft)
{
    ChromeEvent *event = draft->event;
    switch (field) {
    case FIELD_S: {
        const Text scope = read_identity(json);
        event->flags |= text_is(scope, "p") ? EVENT_PROCESS_SCOPE : 0;
        event->flags |= text_is(scope, "g") ? EVENT_GLOBAL_SCOPE : 0;
        break;
    }
    case FIELD_ID2: read_scoped_id(json, draft); break;
    case FIELD_SCOPE: draft->scope = read_identity(json); break;
    case FIELD_SF: draft->frame = read_identity(json); break;
    case FIELD_BP:
        event->flags |= text_is(read_identity(json), "e") ? EVENT_BINDS_ENCLOSING : 0;
        break;
    case FIELD_BIND_ID: event->flow_id = text_hash(read_identity(json)); break;
    case FIELD_FLOW_IN: event->flags |= json_true(json) ? EVENT_FLOW_IN : 0; break;
    case FIELD_FLOW_OUT: event->flags |= json_true(json) ? EVENT_FLOW_OUT : 0; break;
    default: json_skip(json);
    }
}

static bool keeps_args(Phase phase)
{
    return phase == PHASE_COMPLETE || phase == PHASE_BEGIN || phase == PHASE_END ||
           phase == PHASE_ASYNC_BEGIN || phase == PHASE_ASYNC_END || phase == PHASE_ASYNC_INSTANT ||
           phase == PHASE_OLD_BEGIN || phase == PHASE_OLD_END || phase == PHASE_OLD_STEP;
}

/* Arguments are packed at once if the phase is known to want them. */
JSON_INLINE void read_args(Decoder *decoder, Json *json, Batch *batch, Draft *draft)
{
    ChromeEvent *event = draft->event;
    if (keeps_args(event->phase) && !(event->flags & EVENT_HAS_ARGS))
        arg_packer_pack(decoder->packer, json, batch, event);
    else
        draft->args = json_skip(json);
}

/* A key may come twice. The later value counts, and so must the flag that says what it means. */
JSON_INLINE void revise(ChromeEvent *event, uint32_t meaning, uint32_t flags)
{
    event->flags = (event->flags & ~meaning) | flags;
}

JSON_INLINE void read_members(Decoder *decoder, Json *json, Batch *batch, Draft *draft)
{
    ChromeEvent *event = draft->event;
    for (Field field = FIELD_NONE;;) {
        field = next_field(decoder, json, field);
        switch (field) {
        case FIELD_NONE: return;
        case FIELD_NAME:
            draft->name.at = json->at;
            event->name = read_string(decoder, json);
            draft->name.size = (size_t)(json->at - draft->name.at);
            break;
        case FIELD_CAT: event->category = read_string(decoder, json); break;
        case FIELD_PH:
            event->phase = (uint8_t)phase_of(read_identity(json), decoder->dftracer);
            break;
        case FIELD_TS: revise(event, EVENT_WHOLE_TS, read_start(json, &event->ts)); break;
        case FIELD_DUR: event->flags |= read_duration(json, &event->dur); break;
        case FIELD_PID:
            revise(event, EVENT_NAMED_PID, read_task(decoder, json, &event->pid, EVENT_NAMED_PID));
            break;
        case FIELD_TID:
            revise(event, EVENT_NAMED_TID,
                   EVENT_HAS_TID | read_task(decoder, json, &event->tid, EVENT_NAMED_TID));
            break;
        case FIELD_ARGS: read_args(decoder, json, batch, draft); break;
        case FIELD_ID: draft->id = read_identity(json); break;
        case FIELD_TTS:
            event->flags |= read_time(json, &event->thread_ts, EVENT_HAS_THREAD_TS);
            break;
        case FIELD_TDUR:
            event->flags |= read_time(json, &event->thread_dur, EVENT_HAS_THREAD_DUR);
            break;
        default: read_rare_field(json, field, draft);
        }
    }
}

static bool pack_late_args(Decoder *decoder, Batch *batch, Draft *draft)
{
    if (!draft->args.size || draft->event->flags & EVENT_HAS_ARGS)
        return true;
    Json json = { draft->args.at, draft->end, JSON_OK };
    arg_packer_pack(decoder->packer, &json, batch, draft->event);
    draft->bad_args = json.status != JSON_OK;
    return !draft->bad_args;
}

static bool check_args(Draft *draft)
{
    Json json = json_on(draft->args);
    Text key;
    for (bool inside = json_object(&json); inside && json_member(&json, &key);)
        json_skip(&json);
    draft->bad_args = json.status == JSON_MALFORMED;
    return !draft->bad_args;
}

/* Takes back the arguments of the latest event. */
static void drop_args(Batch *batch, ChromeEvent *event)
{
    if (event->flags & EVENT_HAS_ARGS)
        batch->args.count = event->args_offset;
    batch->references.count -= event->references;
    event->references = 0;
    event->flags &= ~(uint32_t)EVENT_HAS_ARGS;
}

/* Adds an event for each numeric argument, named "NAME KEY" or "NAME id: ID KEY". */
static bool add_counter_series(Decoder *decoder, Batch *batch, Draft *draft)
{
    ChromeEvent event = *draft->event; /* adding to the batch overwrites the draft's */
    Buffer *series = &decoder->series;
    Json name = json_on(draft->name), args = json_on(draft->args);
    buffer_cut(series, 0);
    buffer_add(series, json_string(&name, &decoder->scratch));
    if (draft->id.size && !decoder->dftracer)
        buffer_printf(series, " id: %.*s", TEXT_ARG(draft->id));
    buffer_add_char(series, ' ');
    const size_t prefix_size = series->count, earlier = batch->events.count;
    Text key;
    for (bool inside = json_object(&args); inside && json_member(&args, &key);) {
        if (!json_real(&args, &event.value) || (decoder->dftracer && text_ends(key, "hash")))
            continue;
        buffer_cut(series, prefix_size);
        buffer_add(series, json_unescape(key, &decoder->scratch));
        event.name = string_cache_intern(decoder->strings, buffer_text(series));
        column_push(&batch->events, event);
    }
    draft->bad_args = args.status == JSON_MALFORMED;
    if (draft->bad_args)
        batch->events.count = earlier;
    return !draft->bad_args;
}

static bool finish_counter(Decoder *decoder, Batch *batch, Draft *draft)
{
    ChromeEvent *event = draft->event;
    Json value;
    if (decoder->dftracer && !pack_late_args(decoder, batch, draft))
        return false;
    if (decoder->dftracer && json_head_has(draft->args, "dft_cnt", &value)) {
        if (!json_int(&value, &event->calls) || event->calls < 0)
            return false;
        if (json_head_has(draft->args, "dur_sum", &value) ||
            json_head_has(draft->args, "dur", &value))
            json_fixed(&value, THOUSANDTHS, &event->dur);
        event->phase = PHASE_AGGREGATE;
        batch->events.count++;
        return true;
    }
    drop_args(batch, event);
    return add_counter_series(decoder, batch, draft);
}

/* Completes an event of any phase but the commonest, and adds it. False if it makes no sense. */
static bool finish_event(Decoder *decoder, Batch *batch, Draft *draft)
{
    ChromeEvent *event = draft->event;
    if (event->phase == PHASE_OTHER) {
        drop_args(batch, event);
        batch->unsupported++;
        return true;
    }
    if (event->phase == PHASE_MISSING ||
        (event->phase != PHASE_METADATA && !(event->flags & EVENT_HAS_TS)))
        return false;
    if (event->phase == PHASE_COMPLETE && event->flags & EVENT_BAD_DUR)
        return false;
    if (event->phase == PHASE_METADATA && !check_args(draft))
        return false;
    if (event->phase == PHASE_COUNTER)
        return finish_counter(decoder, batch, draft);
    if (event->phase == PHASE_INSTANT && text_ends(draft->name, "\"CpuProfile\"")) {
        event->phase = PHASE_SAMPLE;
    } else if (keeps_args(event->phase) || event->phase == PHASE_INSTANT) {
        if (!pack_late_args(decoder, batch, draft))
            return false;
    }
    event->raw_args = draft->args;
    if (event->phase == PHASE_SAMPLE && draft->frame.size) {
        event->id = text_hash(draft->frame);
        event->flags |= EVENT_HAS_FRAME;
    } else if (draft->id.size) {
        event->id = text_hash(draft->id) + (draft->scope.size ? 31 * text_hash(draft->scope) : 0);
    }
    batch->events.count++;
    return true;
}

typedef enum { EVENT_TAKEN, EVENT_SENSELESS, EVENT_BROKEN } Outcome;

/* `json` is inside the event's brace. */
JSON_INLINE Outcome decode_event(Decoder *decoder, Json *json, Batch *batch)
{
    if (json_next_item(json) == '}') { /* some writers end their list with {} */
        json->at++;
        return EVENT_TAKEN;
    }
    column_reserve(&batch->events, batch->events.count + 1);
    ChromeEvent *event = &batch->events.at[batch->events.count];
    /* Copying compiles to a few vector moves, and clearing to a slow string instruction. */
    static const ChromeEvent blank_event;
    static const Draft blank_draft;
    *event = blank_event;
    Draft draft = blank_draft;
    draft.event = event;
    draft.end = json->end;
    read_members(decoder, json, batch, &draft);
    if (json->status == JSON_OK) {
        const bool timed = (event->flags & (EVENT_HAS_TS | EVENT_BAD_DUR)) == EVENT_HAS_TS;
        if (event->phase == PHASE_COMPLETE && timed && !draft.args.size) {
            batch->events.count++;
            return EVENT_TAKEN;
        }
        if (finish_event(decoder, batch, &draft))
            return EVENT_TAKEN;
    }
    drop_args(batch, &batch->events.at[batch->events.count]); /* `event` may have moved */
    return json->status == JSON_OK && !draft.bad_args ? EVENT_SENSELESS : EVENT_BROKEN;
}

/* Passes over what may stand between events, such as the brackets of files that were joined. */
JSON_INLINE char skip_separators(Json *json)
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
static __attribute__((noinline)) bool decode_sound_events(Decoder *decoder, Run *run, Batch *batch)
{
    const Text text = run->text;
    const size_t event_limit = run->event_limit;
    for (size_t offset = run->offset; offset < BATCH_TEXT_SIZE; run->offset = offset) {
        Json json = json_on(text_from(text, offset));
        const char first = skip_separators(&json);
        run->offset = offset = (size_t)(json.at - text.at);
        if (offset == text.size || first == ']')
            break;
        if (text.size - offset > event_limit)
            json.end = json.at + event_limit;
        json.at++;
        const Outcome outcome = first == '{' ? decode_event(decoder, &json, batch) : EVENT_BROKEN;
        if (__builtin_expect(outcome == EVENT_BROKEN, 0)) {
            run->broken = json;
            return true;
        }
        if (outcome == EVENT_SENSELESS)
            count_fault(&batch->malformed, offset);
        offset = (size_t)(json.at - text.at);
    }
    return false;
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
    batch_clear(batch);
    while (decode_sound_events(decoder, &run, batch) && pass_broken_event(decoder, &run, batch))
        continue;
    return run.offset;
}
