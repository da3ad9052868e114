/* Following the structure of a trace-event file, through damage and up to a sudden end. */
#include "formats/chrome/document.h"

#include <inttypes.h>

#include "formats/chrome/boundary.h"
#include "formats/systrace/systrace.h"

TopObject document_classify(Text text)
{
    Json json = json_on(text);
    Text key;
    for (bool inside = json_object(&json); inside && json_member(&json, &key); json_skip(&json)) {
        if (text_is(key, "ph"))
            return OBJECT_EVENT;
        if (text_is(key, "traceEvents") || text_is(key, "stackFrames") ||
            text_is(key, "systemTraceEvents"))
            return OBJECT_TRACE;
    }
    return json.status == JSON_CUT ? OBJECT_UNDECIDED : OBJECT_OTHER;
}

Document document_start(const Input *input, bool dftracer)
{
    return (Document){ .input = input, .importer = importer_start(input, dftracer), .rank = -1 };
}

static void warn_malformed(const Document *document, uint64_t count, Text before)
{
    builder_warn(document->input->builder, WARNING_ERROR, count,
                 "malformed events were skipped (first in %.*s at line %" PRIu64 ", byte %" PRIu64
                 ")",
                 TEXT_ARG(text_base_name(text_of(document->input->path))),
                 document->lines + boundary_count_lines(before) + 1, document->bytes + before.size);
}

static void warn_repaired(const Document *document, uint64_t count, Text before)
{
    builder_warn(document->input->builder, WARNING_NOTE, count,
                 "events with a damaged name or value were repaired (first in %.*s at line %" PRIu64
                 ")",
                 TEXT_ARG(text_base_name(text_of(document->input->path))),
                 document->lines + boundary_count_lines(before) + 1);
}

static void warn_cut_off(const Document *document, Severity severity, const char *where)
{
    builder_warn(document->input->builder, severity, 1,
                 severity == WARNING_ERROR
                     ? "the file is cut off (%.*s ends %s, at line %" PRIu64 ")"
                     : "the file may be incomplete (%.*s ends %s, at line %" PRIu64 ")",
                 TEXT_ARG(text_base_name(text_of(document->input->path))), where,
                 document->lines + 1);
}

void document_take_batch(Document *document, const Batch *batch, Text text, size_t lines)
{
    if (batch->malformed.count)
        warn_malformed(document, batch->malformed.count, text_head(text, batch->malformed.first));
    if (batch->repaired.count)
        warn_repaired(document, batch->repaired.count, text_head(text, batch->repaired.first));
    importer_take(&document->importer, batch);
    document->has_event_list |= batch->rows.count || batch->events.count || batch->unsupported;
    document->lines += lines;
    document->bytes += text.size;
}

/* The text that is left, and what each step needs. A step returns false if it needs more text. */
typedef struct {
    Document *document;
    Text rest;
    bool last;
    Decoder *decoder;
    Batch *batch;
} Walk;

static void consume(Walk *walk, size_t size)
{
    walk->document->lines += boundary_count_lines(text_head(walk->rest, size));
    walk->document->bytes += size;
    walk->rest = text_from(walk->rest, size);
}

static void consume_up_to(Walk *walk, const Json *json)
{
    consume(walk, (size_t)(json->at - walk->rest.at));
}

static bool step_outside(Walk *walk)
{
    Document *document = walk->document;
    const char first = *walk->rest.at;
    const TopObject object = first == '{' ? document_classify(walk->rest) : OBJECT_OTHER;
    if (object == OBJECT_UNDECIDED && !walk->last)
        return false;
    document->in_object = object == OBJECT_TRACE;
    document->list_is_open = first == '[';
    document->place = document->in_object ? PLACE_MEMBERS : PLACE_EVENTS;
    consume(walk, document->in_object || document->list_is_open);
    return true;
}

static bool step_events(Walk *walk)
{
    Document *document = walk->document;
    if (*walk->rest.at == ']') {
        consume(walk, 1);
        document->list_is_open = false;
        document->place = document->in_object ? PLACE_MEMBERS : PLACE_OUTSIDE;
        return true;
    }
    const Text used =
        text_head(walk->rest, decoder_run(walk->decoder, walk->rest, walk->last, walk->batch));
    document_take_batch(document, walk->batch, used, boundary_count_lines(used));
    walk->rest = text_from(walk->rest, used.size);
    return used.size;
}

/* Damage among the events can look like the end of their list, so go on at the next event. */
static bool recover(Walk *walk)
{
    const size_t next = boundary_next(walk->rest, 0);
    if (next == TEXT_NOT_FOUND && !walk->last)
        return false;
    warn_malformed(walk->document, 1, TEXT(""));
    consume(walk, next == TEXT_NOT_FOUND ? walk->rest.size : next);
    walk->document->place = next == TEXT_NOT_FOUND ? PLACE_OUTSIDE : PLACE_EVENTS;
    return true;
}

static bool step_members(Walk *walk)
{
    Document *document = walk->document;
    Json json = json_on(walk->rest);
    Text key;
    if (!json_member(&json, &key)) {
        if (json.status == JSON_OK)
            document->place = PLACE_OUTSIDE;
    } else if (text_is(key, "traceEvents") && json_peek(&json) == JSON_ARRAY) {
        json_array(&json);
        document->place = PLACE_EVENTS;
        document->has_event_list = document->list_is_open = true;
    } else {
        Json value = json;
        json_skip(&json);
        if (json.status == JSON_OK || (json.status == JSON_CUT && walk->last))
            document_take_member(document, key, &value);
    }
    if (json.status == JSON_OK)
        consume_up_to(walk, &json);
    return json.status == JSON_MALFORMED ? recover(walk) : json.status == JSON_OK;
}

static void check_end(const Walk *walk)
{
    const Document *document = walk->document;
    if (walk->rest.size)
        warn_cut_off(document, WARNING_ERROR,
                     document->place == PLACE_EVENTS ? "inside an event" : "inside a value");
    else if (document->in_object && document->place != PLACE_OUTSIDE)
        warn_cut_off(document, WARNING_ERROR, "before its closing brace");
    else if (document->list_is_open && !document->importer.owners.dftracer)
        warn_cut_off(document, WARNING_NOTE, "before its closing bracket");
}

size_t document_take_text(Document *document, Text text, bool last, Decoder *decoder, Batch *batch)
{
    static bool (*const steps[])(Walk *) = {
        [PLACE_OUTSIDE] = step_outside, [PLACE_MEMBERS] = step_members, [PLACE_EVENTS] = step_events
    };
    Walk walk = { document, text, last, decoder, batch };
    do {
        Json json = json_on(walk.rest);
        json_next_item(&json);
        if (walk.rest.size)
            consume_up_to(&walk, &json);
    } while (walk.rest.size && steps[document->place](&walk));
    if (last)
        check_end(&walk);
    return text.size - walk.rest.size;
}

static bool read_system_trace(const Document *document)
{
    Error error;
    Stream *text = stream_on_text(buffer_text(&document->system_trace), &error);
    const bool read = text && systrace_read_embedded(document->input, text, &error);
    stream_close(text);
    if (!read)
        builder_warn(document->input->builder, WARNING_NOTE, 1, "systemTraceEvents was skipped: %s",
                     error.message);
    return read;
}

/* DLIO calls a rank's file "trace-3-of-8.pfw". Returns -1 for any other name. */
static int32_t rank_in_name(const char *path)
{
    const Text name = text_base_name(text_of(path));
    const Text rest = text_from(text_from(name, text_find(name, "trace-")), strlen("trace-"));
    const size_t end = text_find(rest, "-of-");
    int64_t rank;
    const bool has_rank = end != TEXT_NOT_FOUND && text_find(rest, ".pfw") != TEXT_NOT_FOUND &&
                          text_to_int(text_head(rest, end), &rank);
    return has_rank && rank >= 0 && rank <= INT32_MAX ? (int32_t)rank : -1;
}

/* What the file says wins over its name. */
static void give_ranks(const Document *document)
{
    const Importer *importer = &document->importer;
    const int32_t named = rank_in_name(document->input->path);
    for (size_t i = 0; i < importer->owners.seen.count; i++) {
        int32_t *rank = &importer->builder->trace->processes.at[importer->owners.seen.at[i]].rank;
        *rank = document->rank >= 0 ? document->rank : *rank >= 0 ? *rank : named;
    }
}

/* Times that are Unix times already need no base, whatever the file says. */
static void give_time_base(const Document *document)
{
    static const int64_t year_2001 = INT64_C(1000000000000000000);
    Trace *trace = document->input->builder->trace;
    const int64_t some_time = trace->slices.ts.count ? trace->slices.ts.at[0] : trace->facts.start;
    trace->facts.has_time_base = document->time_base || some_time >= year_2001;
    trace->facts.time_base = some_time >= year_2001 ? 0 : document->time_base;
}

bool document_finish(Document *document, Error *error)
{
    Importer *importer = &document->importer;
    give_ranks(document);
    importer_finish(importer, document->input->jobs);
    give_time_base(document);
    const bool has_system_trace = document->system_trace.count && read_system_trace(document);
    buffer_free(&document->system_trace);
    buffer_free(&document->scratch);
    if (importer->events || has_system_trace)
        return true;
    if (importer->out_of_range)
        return fail(error, "every ts is more than 146 years from 0; they must be in microseconds");
    if (document->has_event_list)
        return fail(error, "the trace has no events to show");
    return fail(error, "this is JSON, but no trace or profile: it has no \"traceEvents\" and no "
                       "whole event with a \"ph\"");
}
