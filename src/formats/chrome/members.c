/* The members that stand beside `traceEvents`: settings, samples, sources and a system trace. */
#include "formats/chrome/document.h"

/* PyTorch, VizTracer and LLVM say from when their times count. */
static void take_time_base(Document *document, Text key, Json value)
{
    int64_t base;
    const bool is_base = text_is(key, "baseTimeNanoseconds")
                             ? json_int(&value, &base)
                             : text_is(key, "beginningOfTime") && json_fixed(&value, 3, &base);
    if (is_base && base > 0 && base <= TIME_LIMIT)
        document->time_base = base;
}

static void take_setting(Document *document, Text key, Json *json)
{
    enum { MAX_KEY_SIZE = 63, MAX_VALUE_SIZE = 1000 };
    take_time_base(document, key, *json);
    const JsonType type = json_peek(json);
    const Text value = json_text(json, &document->scratch);
    if (type == JSON_OBJECT || type == JSON_ARRAY || type == JSON_NULL || !key.size ||
        key.size > MAX_KEY_SIZE || value.size > MAX_VALUE_SIZE)
        return;
    char name[MAX_KEY_SIZE + 1] = { 0 };
    memcpy(name, key.at, key.size);
    builder_setting(document->input->builder, name, value);
}

static void take_settings(Document *document, Json *json)
{
    Text key;
    for (bool inside = json_object(json); inside && json_member(json, &key);)
        take_setting(document, key, json);
}

/* Objects and arrays are left out. */
static void take_metadata(Document *document, Json json)
{
    Buffer name = { 0 };
    Text key;
    for (bool inside = json_object(&json); inside && json_member(&json, &key);) {
        const JsonType type = json_peek(&json);
        const Text value = json_text(&json, &document->scratch);
        if (type == JSON_OBJECT || type == JSON_ARRAY || type == JSON_NULL ||
            json.status != JSON_OK)
            continue;
        int64_t integer = text_is(value, "true");
        const bool is_integer =
            type != JSON_STRING && (text_to_int(value, &integer) || type != JSON_NUMBER);
        buffer_cut(&name, 0);
        buffer_printf(&name, "json_metadata.%.*s", TEXT_ARG(key));
        builder_metadata(document->input->builder, buffer_text(&name),
                         is_integer   ? (Text){ 0 }
                         : value.size ? value
                                      : TEXT(""),
                         integer);
    }
    buffer_free(&name);
}

static void take_rank(Document *document, Json *json)
{
    int64_t rank;
    if (json_object(json) && json_find_member(json, "rank") && json_int(json, &rank) && rank >= 0 &&
        rank <= INT32_MAX)
        document->rank = (int32_t)rank;
}

static void take_sample(Document *document, Json *json)
{
    ChromeEvent event = { 0 };
    double weight = 1;
    Text key;
    for (bool inside = json_object(json); inside && json_member(json, &key);) {
        if (text_is(key, "ts")) {
            event.flags |= json_fixed(json, 3, &event.ts) ? EVENT_HAS_TS : 0;
        } else if (text_is(key, "pid")) {
            json_int(json, &event.pid);
        } else if (text_is(key, "tid")) {
            event.flags |= json_int(json, &event.tid) ? EVENT_HAS_TID : 0;
        } else if (text_is(key, "weight")) {
            json_real(json, &weight);
        } else if (text_is(key, "sf")) {
            event.id = text_hash(json_text(json, &document->scratch));
        } else {
            json_skip(json);
        }
    }
    Importer *importer = &document->importer;
    if (json->status == JSON_OK && event.flags & EVENT_HAS_TS)
        samples_add(&importer->samples, event.ts, weight,
                    owners_thread(&importer->owners, &event, 0)->thread, event.id);
    else
        builder_warn(importer->builder, WARNING_ERROR, 1, "malformed samples were skipped");
}

/* VizTracer's {"files": {PATH: [TEXT, LINES]}, "functions": {NAME: [PATH, LINE]}}. */
static void take_file_info(Document *document, Json *json)
{
    Builder *builder = document->input->builder;
    Buffer *scratch = &document->scratch;
    Text table, key;
    for (bool inside = json_object(json); inside && json_member(json, &table);) {
        for (bool listed = json_object(json); listed && json_member(json, &key);) {
            Json pair = json_on(json_skip(json));
            if (!json_array(&pair) || !json_element(&pair))
                continue;
            const StringId name = builder_string(builder, json_unescape(key, scratch));
            const StringId first = builder_string(builder, json_string(&pair, scratch));
            int64_t line;
            if (text_is(table, "files"))
                column_push(&builder->trace->sources, (EmbeddedSource){ name, first });
            else if (text_is(table, "functions") && json_element(&pair) && json_int(&pair, &line) &&
                     line > 0 && line < INT32_MAX)
                builder_name_source(builder, name, first, (uint32_t)line);
        }
    }
}

void document_take_member(Document *document, Text key, Json *value)
{
    if (text_is(key, "stackFrames")) {
        samples_read_frames(&document->importer.samples, value, document->input->builder);
    } else if (text_is(key, "samples")) {
        for (bool listed = json_array(value); listed && json_element(value);)
            take_sample(document, value);
    } else if (text_is(key, "systemTraceEvents")) {
        buffer_add(&document->system_trace, json_string(value, &document->scratch));
    } else if (text_is(key, "file_info")) {
        take_file_info(document, value);
    } else if (text_is(key, "distributedInfo")) {
        take_rank(document, value);
    } else if (text_is(key, "otherData") || text_ends(key, "metadata")) {
        if (text_is(key, "metadata"))
            take_metadata(document, *value);
        take_settings(document, value);
    } else if (!text_is(key, "displayTimeUnit")) {
        take_setting(document, key, value);
    }
}
