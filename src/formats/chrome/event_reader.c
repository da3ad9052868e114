#include "formats/chrome/event_reader.h"

EventReader event_reader_start(StringPool *strings, bool dftracer)
{
    StringCache *cache = string_cache_new(strings);
    return (EventReader){ .strings = cache,
                          .packer = arg_packer_new(cache, dftracer),
                          .dftracer = dftracer };
}

void event_reader_free(EventReader *reader)
{
    arg_packer_free(reader->packer);
    string_cache_free(reader->strings);
    buffer_free(&reader->scratch);
    buffer_free(&reader->series);
}

Field event_field(Text key)
{
#define COMPARE(field, name) \
    if (text_is(key, name))  \
        return FIELD_##field;
    FIELDS(COMPARE)
    return FIELD_OTHER;
}

static StringId read_string(EventReader *reader, Json *json)
{
    if (json_next_byte(json) == '"')
        return string_cache_intern(reader->strings, json_string(json, &reader->scratch));
    const Text text = json_skip(json);
    return text_is(text, "null") ? 0 : string_cache_intern(reader->strings, text);
}

/* The text of a value without its quotes; escapes stay, as it only serves as an identity. */
static Text read_identity(Json *json)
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
static bool read_task_slowly(EventReader *reader, Json *json, int64_t *task)
{
    const bool quoted = json_next_byte(json) == '"';
    const Text text = json_text(json, &reader->scratch);
    if (text_to_int(text, task) || (!quoted && text_to_fixed(text, 0, task)))
        return false;
    *task = string_cache_intern(reader->strings, text);
    return true;
}

static uint32_t read_task(EventReader *reader, Json *json, int64_t *task, uint32_t named_flag)
{
    return json_digits(json, task) || !read_task_slowly(reader, json, task) ? 0 : named_flag;
}

static uint32_t read_time(Json *json, int64_t *time, uint32_t flag)
{
    return json_fixed(json, THOUSANDTHS, time) ? flag : 0;
}

/* Some writers give -1 or null for what had not ended. */
static uint32_t read_duration(Json *json, int64_t *dur)
{
    enum { MINUS_ONE = -1000 };
    const char *start = json->at;
    if (json_fixed(json, THOUSANDTHS, dur))
        return *dur >= 0 ? EVENT_HAS_DUR : *dur == MINUS_ONE ? 0 : EVENT_BAD_DUR;
    Json again = { start, json->end, JSON_OK };
    return json_peek(&again) == JSON_NULL ? 0 : EVENT_BAD_DUR;
}

static uint32_t read_start(Json *json, int64_t *ts)
{
    const char *start = json->at;
    if (json_fixed(json, THOUSANDTHS, ts))
        return EVENT_HAS_TS;
    Json again = { start, json->end, json->status };
    return json_int(&again, ts) ? EVENT_HAS_TS | EVENT_WHOLE_TS : 0;
}

static void read_scoped_id(Json *json, EventDraft *draft)
{
    Text key;
    for (bool inside = json_object(json); inside && json_member(json, &key);) {
        draft->id = read_identity(json);
        draft->event->flags |= text_is(key, "global") ? EVENT_GLOBAL_ID : EVENT_LOCAL_ID;
    }
}

/* A key may come twice. The later value counts, and so must the flag that says what it means. */
static void revise(ChromeEvent *event, uint32_t meaning, uint32_t flags)
{
    event->flags = (event->flags & ~meaning) | flags;
}

void event_read_value(EventReader *reader, Json *json, Field field, EventDraft *draft)
{
    ChromeEvent *event = draft->event;
    switch (field) {
    case FIELD_NAME:
        draft->name.at = json->at;
        event->name = read_string(reader, json);
        draft->name.size = (size_t)(json->at - draft->name.at);
        break;
    case FIELD_CAT: event->category = read_string(reader, json); break;
    case FIELD_PH: event->phase = (uint8_t)phase_of(read_identity(json), reader->dftracer); break;
    case FIELD_TS: revise(event, EVENT_WHOLE_TS, read_start(json, &event->ts)); break;
    case FIELD_DUR: event->flags |= read_duration(json, &event->dur); break;
    case FIELD_PID:
        revise(event, EVENT_NAMED_PID, read_task(reader, json, &event->pid, EVENT_NAMED_PID));
        break;
    case FIELD_TID:
        revise(event, EVENT_NAMED_TID,
               EVENT_HAS_TID | read_task(reader, json, &event->tid, EVENT_NAMED_TID));
        break;
    case FIELD_ARGS: draft->args = json_skip(json); break;
    case FIELD_ID: draft->id = read_identity(json); break;
    case FIELD_TTS: event->flags |= read_time(json, &event->thread_ts, EVENT_HAS_THREAD_TS); break;
    case FIELD_TDUR:
        event->flags |= read_time(json, &event->thread_dur, EVENT_HAS_THREAD_DUR);
        break;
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

bool phase_keeps_args(Phase phase)
{
    return phase == PHASE_COMPLETE || phase == PHASE_BEGIN || phase == PHASE_END ||
           phase == PHASE_ASYNC_BEGIN || phase == PHASE_ASYNC_END || phase == PHASE_ASYNC_INSTANT ||
           phase == PHASE_OLD_BEGIN || phase == PHASE_OLD_END || phase == PHASE_OLD_STEP;
}

static void read_members(EventReader *reader, Json *json, Batch *batch, EventDraft *draft)
{
    ChromeEvent *event = draft->event;
    for (Text key; json_member(json, &key);) {
        const Field field = event_field(key);
        if (field == FIELD_ARGS && phase_keeps_args(event->phase) &&
            !(event->flags & EVENT_HAS_ARGS))
            arg_packer_pack(reader->packer, json, batch, event);
        else
            event_read_value(reader, json, field, draft);
    }
}

static bool pack_late_args(EventReader *reader, Batch *batch, EventDraft *draft)
{
    if (!draft->args.size || draft->event->flags & EVENT_HAS_ARGS)
        return true;
    Json json = { draft->args.at, draft->end, JSON_OK };
    arg_packer_pack(reader->packer, &json, batch, draft->event);
    draft->bad_args = json.status != JSON_OK;
    return !draft->bad_args;
}

static bool check_args(EventDraft *draft)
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
static bool add_counter_series(EventReader *reader, Batch *batch, EventDraft *draft)
{
    ChromeEvent event = *draft->event; /* adding to the batch overwrites the draft's */
    Buffer *series = &reader->series;
    Json name = json_on(draft->name), args = json_on(draft->args);
    if (draft->args.size) /* numbers close to the end of a scan are read slowly */
        args.end = draft->end;
    buffer_cut(series, 0);
    buffer_add(series, json_string(&name, &reader->scratch));
    if (draft->id.size && !reader->dftracer)
        buffer_printf(series, " id: %.*s", TEXT_ARG(draft->id));
    buffer_add_char(series, ' ');
    const size_t prefix_size = series->count, earlier = batch->events.count;
    Text key;
    for (bool inside = json_object(&args); inside && json_member(&args, &key);) {
        if (!json_real(&args, &event.value) || (reader->dftracer && text_ends(key, "hash")))
            continue;
        buffer_cut(series, prefix_size);
        buffer_add(series, json_unescape(key, &reader->scratch));
        event.name = string_cache_intern(reader->strings, buffer_text(series));
        *chrome_batch_open_event(batch) = event;
        chrome_batch_add_event(batch);
    }
    draft->bad_args = args.status == JSON_MALFORMED;
    if (draft->bad_args)
        batch->events.count = earlier;
    return !draft->bad_args;
}

static bool finish_counter(EventReader *reader, Batch *batch, EventDraft *draft)
{
    ChromeEvent *event = draft->event;
    Json value;
    if (reader->dftracer && !pack_late_args(reader, batch, draft))
        return false;
    if (reader->dftracer && json_head_has(draft->args, "dft_cnt", &value)) {
        if (!json_int(&value, &event->calls) || event->calls < 0)
            return false;
        if (json_head_has(draft->args, "dur_sum", &value) ||
            json_head_has(draft->args, "dur", &value))
            json_fixed(&value, THOUSANDTHS, &event->dur);
        event->phase = PHASE_AGGREGATE;
        chrome_batch_add_event(batch);
        return true;
    }
    drop_args(batch, event);
    return add_counter_series(reader, batch, draft);
}

bool event_carries_profile(const EventDraft *draft)
{
    return draft->event->phase == PHASE_INSTANT && text_ends(draft->name, "\"CpuProfile\"");
}

bool event_finish(EventReader *reader, Batch *batch, EventDraft *draft)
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
        return finish_counter(reader, batch, draft);
    if (event_carries_profile(draft)) {
        event->phase = PHASE_SAMPLE;
    } else if (phase_keeps_args(event->phase) || event->phase == PHASE_INSTANT) {
        if (!pack_late_args(reader, batch, draft))
            return false;
    }
    event->raw_args = draft->args;
    if (event->phase == PHASE_SAMPLE && draft->frame.size) {
        event->id = text_hash(draft->frame);
        event->flags |= EVENT_HAS_FRAME;
    } else if (draft->id.size) {
        event->id = text_hash(draft->id) + (draft->scope.size ? 31 * text_hash(draft->scope) : 0);
    }
    if (!chrome_batch_add_row(batch, event))
        chrome_batch_add_event(batch);
    return true;
}

EventOutcome event_read(EventReader *reader, Json *json, Batch *batch)
{
    if (json_next_item(json) == '}') { /* some writers end their list with {} */
        json->at++;
        return EVENT_TAKEN;
    }
    EventDraft draft = { .event = chrome_batch_open_event(batch), .end = json->end };
    read_members(reader, json, batch, &draft);
    if (json->status == JSON_OK && event_finish(reader, batch, &draft))
        return EVENT_TAKEN;
    drop_args(batch, &batch->events.at[batch->events.count]); /* the event may have moved */
    return json->status == JSON_OK && !draft.bad_args ? EVENT_SENSELESS : EVENT_BROKEN;
}
