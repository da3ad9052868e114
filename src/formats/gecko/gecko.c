/* Gecko's JSON profiles: raw, processed, and as Cleopatra saved them. There are over a hundred
 * versions, so the reader goes by which keys exist, not by the number. */
#include <math.h>

#include "base/alloc.h"
#include "formats/gecko/reader.h"

enum { MAX_PROCESS_DEPTH = 8 };

static bool has_threads_or_meta(Text head)
{
    Json value;
    if (json_head_has(head, "threads", &value) && json_array(&value) && json_element(&value))
        return json_object(&value) && json_find_member(&value, "samples");
    if (!json_head_has(head, "meta", &value))
        return false;
    const Text meta = document_next(&value);
    return document_member(meta, "interval").size &&
           (document_member(meta, "version").size ||
            document_member(meta, "preprocessedProfileVersion").size);
}

static Match detect(Text head)
{
    Json value;
    if (json_head_has(head, "profileJSON", &value) ||
        (json_head_has(head, "format", &value) &&
         text_starts(json_skip(&value), "\"profileJSONWithSymbolicationTable")))
        return MATCH_SURE;
    if (json_head_has(head, "profile", &value))
        head = document_next(&value);
    return has_threads_or_meta(head) ? MATCH_SURE : MATCH_NO;
}

/* One process of a raw profile, or all of a processed or saved one. */
typedef struct {
    GeckoReader *reader;
    double epoch; /* the first process's meta.startTime */
    unsigned depth;
    ProcessId process; /* for threads that give no pid */
    GeckoTables shared;
    IdColumn sources; /* their file names */
    Map symbols;
} ProfileScope;

static void read_profile(GeckoReader *reader, Text profile, double epoch, unsigned depth);

static int compare_libraries(const void *left, const void *right)
{
    const GeckoLibrary *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static GeckoThread identify_thread(ProfileScope *scope, Text json)
{
    enum { NAME, TID, PID, PROCESS_NAME, PROCESS_TYPE, KEYS };
    static const char *const keys[] = { "name", "tid", "pid", "processName", "processType" };
    GeckoReader *reader = scope->reader;
    Builder *builder = reader->builder;
    Text values[KEYS];
    document_members(json, keys, KEYS, values);

    /* samply calls the second thread to have tid 7 "7.1". */
    const double pid = floor(document_real(values[PID])), tid = floor(document_real(values[TID]));
    if (fabs(pid) < 0x1p62)
        scope->process = builder_process(builder, reader->input->host, (int64_t)pid);
    else if (scope->process == NO_ID)
        scope->process = builder_new_process(builder, reader->input->host, NO_NUMBER);

    const StringId name = document_string(builder, values[PROCESS_NAME]);
    const StringId type = document_string(builder, values[PROCESS_TYPE]);
    Process *process = &builder->trace->processes.at[scope->process];
    process->name = name ? name : process->name ? process->name : type;
    return gecko_new_thread(reader, scope->process, fabs(tid) < 0x1p62 ? (int64_t)tid : NO_NUMBER,
                            document_string(builder, values[NAME]));
}

static void read_own_stacks(ProfileScope *scope, Text json, Text libs, GeckoTables *tables)
{
    GeckoReader *reader = scope->reader;
    const GeckoLibraries common = reader->libraries;
    if (libs.size)
        reader->libraries = gecko_read_libraries(reader, libs, OBJECT_LINKED);
    gecko_read_processed_stacks(reader, json, &scope->sources, tables);
    if (libs.size)
        column_free(&reader->libraries);
    reader->libraries = common;
}

static void read_thread(ProfileScope *scope, Text json)
{
    enum { SAMPLES, MARKERS, STRING_TABLE, STRING_ARRAY, FUNCTIONS, LIBS, KEYS };
    static const char *const keys[] = { "samples",     "markers",   "stringTable",
                                        "stringArray", "funcTable", "libs" };
    GeckoReader *reader = scope->reader;
    Text values[KEYS];
    document_members(json, keys, KEYS, values);
    GeckoThread thread = identify_thread(scope, json);

    const Text strings = values[values[STRING_ARRAY].size ? STRING_ARRAY : STRING_TABLE];
    IdColumn own_strings = gecko_read_strings(reader, strings);
    GeckoTables tables = { .strings = strings.size ? own_strings : scope->shared.strings };
    if (document_type(values[SAMPLES]) == JSON_ARRAY) {
        gecko_read_sample_list(reader, &thread, values[SAMPLES], &scope->symbols);
    } else {
        if (values[FUNCTIONS].size)
            read_own_stacks(scope, json, values[LIBS], &tables);
        else if (!scope->shared.stacks.count)
            gecko_read_raw_stacks(reader, json, &tables);
        gecko_read_sample_table(reader, &thread, values[SAMPLES],
                                tables.stacks.count ? &tables.stacks : &scope->shared.stacks);
    }
    gecko_end_samples(reader, &thread);
    gecko_read_markers(reader, &thread, values[MARKERS], &tables.strings);
    column_free(&tables.stacks);
    column_free(&own_strings);
}

/* Entries are threads, whole profiles of child processes, or such profiles inside a string. */
static void read_children(ProfileScope *scope, Text list, bool are_threads)
{
    ValueList items = document_items(list);
    Buffer scratch = { 0 };
    for (size_t i = 0; i < items.count && !progress_cancelled(scope->reader->input->progress);
         i++) {
        Json item = json_on(items.at[i]);
        if (json_peek(&item) == JSON_STRING)
            read_profile(scope->reader, json_string(&item, &scratch), scope->epoch,
                         scope->depth + 1);
        else if (!are_threads)
            read_profile(scope->reader, items.at[i], scope->epoch, scope->depth + 1);
        else if (json_peek(&item) == JSON_OBJECT)
            read_thread(scope, items.at[i]);
    }
    buffer_free(&scratch);
    column_free(&items);
}

static void read_shared(ProfileScope *scope, Text shared)
{
    enum { FILE_NAME, CONTENT };
    static const char *const names[] = { "filename", "content", NULL };
    GeckoReader *reader = scope->reader;
    Builder *builder = reader->builder;
    scope->shared.strings = gecko_read_strings(reader, document_member(shared, "stringArray"));

    GeckoTable table = gecko_table_read(document_member(shared, "sources"), names);
    for (size_t row = 0; row < table.rows; row++) {
        const EmbeddedSource source = {
            gecko_lookup(reader, &scope->shared.strings, gecko_cell(&table, FILE_NAME, row), 0),
            document_string(builder, gecko_cell(&table, CONTENT, row)),
        };
        column_push(&scope->sources, source.path);
        if (source.text)
            column_push(&builder->trace->sources, source);
    }
    gecko_table_free(&table);
    gecko_read_processed_stacks(reader, shared, &scope->sources, &scope->shared);
}

static void read_saved(ProfileScope *scope, Text samples_or_threads, Text symbols)
{
    GeckoReader *reader = scope->reader;
    Builder *builder = reader->builder;
    Json json = json_on(symbols);
    Text key;
    for (bool inside = json_object(&json); inside && json_member(&json, &key);) {
        const Text text = builder_text(builder, document_string(builder, json_skip(&json)));
        const Location location = gecko_parse_location(reader, text);
        map_put(&scope->symbols, builder_string(builder, key), 0,
                builder_location(builder, &location));
    }

    if (document_type(samples_or_threads) == JSON_ARRAY) {
        GeckoThread thread = identify_thread(scope, TEXT("{\"name\":\"GeckoMain\"}"));
        gecko_read_sample_list(reader, &thread, samples_or_threads, &scope->symbols);
    } else {
        read_children(scope, document_member(samples_or_threads, "threads"), true);
    }
}

static void read_profile(GeckoReader *reader, Text profile, double epoch, unsigned depth)
{
    enum { META, LIBS, SHARED, THREADS, PROCESSES, COUNTERS, SAVED, SYMBOLS, KEYS };
    static const char *const keys[] = {
        "meta",      "libs",     "shared",      "threads",
        "processes", "counters", "profileJSON", "symbolicationTable"
    };
    if (depth > MAX_PROCESS_DEPTH) {
        stream_refuse(reader->input->stream, "its processes are nested too deeply");
        return;
    }
    Text values[KEYS];
    document_members(profile, keys, KEYS, values);
    if (!depth)
        gecko_read_meta(reader, values[META]);
    const double start = gecko_real(reader, document_member(values[META], "startTime"));
    ProfileScope scope = { reader, depth ? epoch : start, depth, .process = NO_ID };

    if (!depth && start > 0 && start * 1e6 < (double)TIME_LIMIT) {
        reader->builder->trace->facts.has_time_base = true;
        reader->builder->trace->facts.time_base = (int64_t)(start * 1e6);
    }
    gecko_read_marker_schemas(reader, values[META]);

    const GeckoReader outer = *reader;
    const bool processed = document_member(values[META], "preprocessedProfileVersion").size;
    reader->shift = isnan(start - scope.epoch) ? outer.shift : start - scope.epoch;
    reader->libraries =
        gecko_read_libraries(reader, values[LIBS], processed ? OBJECT_LINKED : OBJECT_FILE);
    if (!processed && reader->libraries.count)
        qsort(reader->libraries.at, reader->libraries.count, sizeof(GeckoLibrary),
              compare_libraries);

    read_shared(&scope, values[SHARED]);
    read_saved(&scope, values[SAVED], values[SYMBOLS]);
    read_children(&scope, values[THREADS], true);
    gecko_read_counters(reader, values[COUNTERS], scope.process);
    read_children(&scope, values[PROCESSES], false);

    column_free(&reader->libraries);
    reader->libraries = outer.libraries;
    reader->shift = outer.shift;
    column_free(&scope.shared.strings);
    column_free(&scope.shared.stacks);
    column_free(&scope.sources);
    map_free(&scope.symbols);
}

static bool read_gecko(Input *input, Error *error)
{
    GeckoReader reader = { .input = input, .builder = input->builder };
    const size_t threads_before = input->builder->trace->threads.count;
    Buffer document = { 0 };
    const bool read = document_read(input, &document, error);
    if (read) {
        const Text wrapped = document_member(buffer_text(&document), "profile");
        read_profile(&reader, wrapped.size ? wrapped : buffer_text(&document), 0, 0);
    }
    builder_warn(input->builder, WARNING_ERROR, reader.bad_indexes,
                 "indexes that point outside their tables were not followed");
    builder_warn(input->builder, WARNING_ERROR, reader.bad_numbers,
                 "times, weights and indexes that are not numbers were ignored");
    column_free(&reader.categories);
    map_free(&reader.indexed_fields);
    column_free(&reader.packed);
    buffer_free(&reader.scratch);
    buffer_free(&document);
    return read && (input->builder->trace->threads.count > threads_before ||
                    fail(error, "this Gecko profile holds no thread; it may have been cut off"));
}

const Format gecko_format = { .name = "gecko", .detect = detect, .read = read_gecko };
