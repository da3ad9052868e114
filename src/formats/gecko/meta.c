/* What a profile says about itself, and its counters. */
#include <inttypes.h>
#include <math.h>

#include "base/alloc.h"
#include "formats/gecko/reader.h"

enum { NEWEST_RAW_VERSION = 36, NEWEST_PROCESSED_VERSION = 70 };

static void read_settings(GeckoReader *reader, Text meta)
{
    static const char *const keys[] = { "product",      "misc",     "appBuildID", "updateChannel",
                                        "platform",     "oscpu",    "abi",        "CPUName",
                                        "toolkit",      "interval", "stackwalk",  "debug",
                                        "configuration" };
    static const char *const labels[COUNT_OF(keys)] = {
        "product", "revision", "build",         "channel",       "platform",    "system",   "ABI",
        "CPU",     "toolkit",  "interval (ms)", "native stacks", "debug build", "features",
    };
    Text values[COUNT_OF(keys)];
    document_members(meta, keys, COUNT_OF(keys), values);
    Buffer scratch = { 0 };
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const bool nested = document_type(values[i]) == JSON_OBJECT;
        const Text value = nested ? document_member(values[i], "features") : values[i];
        Json json = json_on(value);
        if (json_peek(&json) == JSON_STRING)
            builder_setting(reader->builder, labels[i], json_string(&json, &scratch));
        else if (!text_is(value, "null"))
            builder_setting(reader->builder, labels[i], value);
    }
    buffer_free(&scratch);
}

static void check_version(GeckoReader *reader, Text meta)
{
    const int64_t processed = document_int(document_member(meta, "preprocessedProfileVersion"), 0);
    const int64_t version =
        processed ? processed : document_int(document_member(meta, "version"), 0);
    const int newest = processed ? NEWEST_PROCESSED_VERSION : NEWEST_RAW_VERSION;
    builder_warn(reader->builder, WARNING_NOTE, version > newest,
                 "this Gecko profile has version %" PRId64
                 ", and the newest known is %d; parts of it may be missing",
                 version, newest);
}

/* Cleopatra saved the scripts of a profile under js.source, by URL. */
static void read_scripts(GeckoReader *reader, Text meta)
{
    Builder *builder = reader->builder;
    Buffer scratch = { 0 };
    Json json = json_on(document_member(document_member(meta, "js"), "source"));
    Text url;
    for (bool inside = json_object(&json); inside && json_member(&json, &url);) {
        const StringId path = builder_string(builder, json_unescape(url, &scratch));
        const EmbeddedSource source = { path, document_string(builder, json_skip(&json)) };
        if (source.text)
            column_push(&builder->trace->sources, source);
    }
    buffer_free(&scratch);
}

void gecko_read_meta(GeckoReader *reader, Text meta)
{
    Builder *builder = reader->builder;
    const double interval = gecko_real(reader, document_member(meta, "interval"));
    reader->interval = interval > 0 ? interval : 0;

    const Text units = document_member(meta, "sampleUnits");
    const Text unit =
        builder_text(builder, document_string(builder, document_member(units, "threadCPUDelta")));
    reader->cpu_delta_ns = text_is(unit, "ns") ? 1 : text_is(unit, "\xC2\xB5s") ? 1000 : 0;

    ValueList categories = document_items(document_member(meta, "categories"));
    for (size_t i = 0; i < categories.count; i++)
        column_push(&reader->categories,
                    document_string(builder, document_member(categories.at[i], "name")));
    column_free(&categories);

    read_settings(reader, meta);
    check_version(reader, meta);
    read_scripts(reader, meta);
}

/* Each sample holds the change since the one before. */
static void read_counter(GeckoReader *reader, TrackId track, Text samples)
{
    enum { TIME, TIME_DELTA, COUNT };
    static const char *const names[] = { "time", "timeDeltas", "count", NULL };
    GeckoTable table = gecko_table_read(samples, names);
    double time = 0, value = 0;
    for (size_t row = 0; row < table.rows; row++) {
        const double change = gecko_real(reader, gecko_cell(&table, COUNT, row));
        time = gecko_has_column(&table, TIME_DELTA)
                   ? time + gecko_real(reader, gecko_cell(&table, TIME_DELTA, row))
                   : gecko_real(reader, gecko_cell(&table, TIME, row));
        value += isnan(change) ? 0 : change;
        if (!isnan(time))
            builder_counter(reader->builder, track, gecko_nanoseconds(reader, time), value);
    }
    gecko_table_free(&table);
}

void gecko_read_counters(GeckoReader *reader, Text counters, ProcessId process)
{
    enum { NAME, PID, SAMPLES, RAW_GROUPS, PROCESSED_GROUPS, KEYS };
    static const char *const keys[] = { "name", "pid", "samples", "sample_groups", "sampleGroups" };
    Builder *builder = reader->builder;
    ValueList list = document_items(counters);
    for (size_t i = 0; i < list.count; i++) {
        Text values[KEYS];
        document_members(list.at[i], keys, KEYS, values);
        Json groups =
            json_on(values[RAW_GROUPS].size ? values[RAW_GROUPS] : values[PROCESSED_GROUPS]);
        if (json_peek(&groups) == JSON_ARRAY)
            json_array(&groups);
        if (!values[SAMPLES].size)
            values[SAMPLES] = document_member(json_skip(&groups), "samples");

        const int64_t pid = document_int(values[PID], NO_NUMBER);
        const ProcessId owner =
            pid == NO_NUMBER ? process : builder_process(builder, reader->input->host, pid);
        const StringId name = document_string(builder, values[NAME]);
        read_counter(reader, builder_process_track(builder, owner, TRACK_COUNTER, name),
                     values[SAMPLES]);
    }
    column_free(&list);
}
