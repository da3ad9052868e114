/* The Firefox Profiler's processed format. It is written as version 49, in which every thread has
 * its own tables; the profiler upgrades any version to its newest. Slices become markers. */
#include <inttypes.h>

#include "base/alloc.h"
#include "export/destination.h"
#include "export/moments.h"
#include "model/units.h"

enum { PROCESSED_VERSION = 49, GECKO_VERSION = 27, MILLISECOND_DIGITS = 6 };
enum { PHASE_INSTANT, PHASE_INTERVAL, PHASE_START };

/* Positions in meta.categories. */
enum { CATEGORY_OTHER, CATEGORY_USER, CATEGORY_KERNEL, CATEGORY_SCRIPT };

#define CATEGORIES                                                              \
    "[{\"name\":\"Other\",\"color\":\"grey\",\"subcategories\":[\"Other\"]},"   \
    "{\"name\":\"User\",\"color\":\"blue\",\"subcategories\":[\"Other\"]},"     \
    "{\"name\":\"Kernel\",\"color\":\"orange\",\"subcategories\":[\"Other\"]}," \
    "{\"name\":\"JavaScript\",\"color\":\"yellow\",\"subcategories\":[\"Other\"]}]"

/* Gives the ids that a thread uses dense numbers, in order of first use. */
typedef struct {
    Map numbers;
    IdColumn ids;
} Renumbering;

typedef struct {
    FILE *file;
    const CallTree *tree;
    const Trace *trace;
    Symbols *symbols;
    const Moment *samples, *markers;
    size_t sample_count, marker_count;
    Renumbering nodes, frames, functions, objects; /* a frame is 2 * function + inlined */
    Renumbering *libraries;                        /* of all threads */
    StringPool *strings;
} ThreadWriter;

static uint32_t renumber(Renumbering *renumbering, uint32_t id)
{
    const uint32_t number = map_intern(&renumbering->numbers, id, 0, renumbering->ids.count);
    if (number == renumbering->ids.count)
        column_push(&renumbering->ids, id);
    return number;
}

/* A stack's prefix must come before it. */
static void number_nodes(ThreadWriter *writer)
{
    IdColumn path = { 0 };
    for (size_t i = 0; i < writer->sample_count; i++) {
        for (NodeId node = writer->samples[i].id;
             node != ROOT_NODE && map_get(&writer->nodes.numbers, node, 0) == NO_ID;
             node = writer->tree->nodes->parent.at[node])
            column_push(&path, node);
        while (path.count)
            renumber(&writer->nodes, path.at[--path.count]);
    }
    column_free(&path);
}

/* ---- Cells. Each gives NO_NUMBER for null. ---- */

typedef int64_t CellReader(ThreadWriter *writer, size_t row);

static int64_t stack_number(ThreadWriter *writer, NodeId node)
{
    return node == ROOT_NODE ? NO_NUMBER : renumber(&writer->nodes, node);
}

static int64_t string_number(ThreadWriter *writer, Text text)
{
    return string_pool_intern(writer->strings, text);
}

static int64_t sample_stack(ThreadWriter *writer, size_t row)
{
    return stack_number(writer, writer->samples[row].id);
}

static int64_t sample_time(ThreadWriter *writer, size_t row)
{
    return writer->samples[row].ts - writer->trace->facts.start;
}

static int64_t sample_weight(ThreadWriter *writer, size_t row)
{
    return MAX(writer->samples[row].weight, NO_NUMBER + 1);
}

static int64_t marker_name(ThreadWriter *writer, size_t row)
{
    const StringId name = writer->trace->slices.name.at[writer->markers[row].id];
    return string_number(writer, trace_text(writer->trace, name));
}

static int64_t marker_start(ThreadWriter *writer, size_t row)
{
    return writer->markers[row].ts - writer->trace->facts.start;
}

static int64_t marker_phase(ThreadWriter *writer, size_t row)
{
    const int64_t dur = writer->trace->slices.dur.at[writer->markers[row].id];
    return dur == UNFINISHED ? PHASE_START : dur ? PHASE_INTERVAL : PHASE_INSTANT;
}

static int64_t marker_end(ThreadWriter *writer, size_t row)
{
    return marker_phase(writer, row) == PHASE_INTERVAL
               ? marker_start(writer, row) + writer->markers[row].weight
               : NO_NUMBER;
}

static int64_t category_of(const ThreadWriter *writer, FunctionId function)
{
    const FunctionInfo info = call_tree_function(writer->tree, function);
    return info.flags & LOCATION_KERNEL           ? CATEGORY_KERNEL
           : info.language == LANGUAGE_JAVASCRIPT ? CATEGORY_SCRIPT
                                                  : CATEGORY_USER;
}

static int64_t stack_prefix(ThreadWriter *writer, size_t row)
{
    return stack_number(writer, writer->tree->nodes->parent.at[writer->nodes.ids.at[row]]);
}

static int64_t stack_frame(ThreadWriter *writer, size_t row)
{
    const CallNodes *nodes = writer->tree->nodes;
    const NodeId node = writer->nodes.ids.at[row];
    return renumber(&writer->frames, 2 * nodes->function.at[node] + nodes->inlined.at[node]);
}

static int64_t stack_category(ThreadWriter *writer, size_t row)
{
    return category_of(writer, writer->tree->nodes->function.at[writer->nodes.ids.at[row]]);
}

static int64_t frame_function(ThreadWriter *writer, size_t row)
{
    return renumber(&writer->functions, writer->frames.ids.at[row] / 2);
}

static int64_t frame_inline_depth(ThreadWriter *writer, size_t row)
{
    return writer->frames.ids.at[row] % 2;
}

static int64_t frame_category(ThreadWriter *writer, size_t row)
{
    return category_of(writer, writer->frames.ids.at[row] / 2);
}

static const Function *function_at(const ThreadWriter *writer, size_t row)
{
    return symbols_function(writer->symbols, writer->functions.ids.at[row]);
}

static const Location *location_of_function(const ThreadWriter *writer, size_t row)
{
    return &writer->trace->locations.at[function_at(writer, row)->location];
}

static int64_t function_name(ThreadWriter *writer, size_t row)
{
    return string_number(writer, function_at(writer, row)->name);
}

static int64_t function_resource(ThreadWriter *writer, size_t row)
{
    const ObjectId object = function_at(writer, row)->object;
    return object ? (int64_t)renumber(&writer->objects, object) : -1;
}

static int64_t function_is_script(ThreadWriter *writer, size_t row)
{
    return location_of_function(writer, row)->language == LANGUAGE_JAVASCRIPT;
}

static int64_t function_is_label(ThreadWriter *writer, size_t row)
{
    return (location_of_function(writer, row)->flags & LOCATION_SCRIPT_LABEL) != 0;
}

static int64_t function_file(ThreadWriter *writer, size_t row)
{
    const FileId file = symbols_definition(writer->symbols, writer->functions.ids.at[row]).file;
    return file ? string_number(writer, symbols_file_path(writer->symbols, file)) : NO_NUMBER;
}

static int64_t function_line(ThreadWriter *writer, size_t row)
{
    const uint32_t line = symbols_definition(writer->symbols, writer->functions.ids.at[row]).line;
    return line ? line : NO_NUMBER;
}

static int64_t function_column(ThreadWriter *writer, size_t row)
{
    const uint32_t column = location_of_function(writer, row)->column;
    return column ? column : NO_NUMBER;
}

static int64_t resource_name(ThreadWriter *writer, size_t row)
{
    const Object *object = &writer->trace->objects.at[writer->objects.ids.at[row]];
    return string_number(writer, trace_text(writer->trace, object->name));
}

static int64_t resource_library(ThreadWriter *writer, size_t row)
{
    return renumber(writer->libraries, writer->objects.ids.at[row]);
}

/* ---- Tables ---- */

typedef enum { AS_INTEGER, AS_MILLISECONDS, AS_WEIGHT, AS_BOOL } Spelling;

/* A list ends with one that has no name. Without a reader, every cell is `constant`. */
typedef struct {
    const char *name;
    CellReader *read;
    Spelling spelling;
    const char *constant;
} JsonColumn;

static const JsonColumn sample_columns[] = {
    { "stack", .read = sample_stack },
    { "time", sample_time, .spelling = AS_MILLISECONDS },
    { "weight", sample_weight, .spelling = AS_WEIGHT },
    { 0 },
};

static const JsonColumn marker_columns[] = {
    { "name", .read = marker_name },
    { "startTime", marker_start, .spelling = AS_MILLISECONDS },
    { "endTime", marker_end, .spelling = AS_MILLISECONDS },
    { "phase", .read = marker_phase },
    { "category", .constant = "0" },
    { "data", .constant = "null" },
    { 0 },
};

static const JsonColumn stack_columns[] = {
    { "prefix", .read = stack_prefix },
    { "frame", .read = stack_frame },
    { "category", .read = stack_category },
    { "subcategory", .constant = "0" },
    { 0 },
};

static const JsonColumn frame_columns[] = {
    { "func", .read = frame_function },
    { "inlineDepth", .read = frame_inline_depth },
    { "category", .read = frame_category },
    { "subcategory", .constant = "0" },
    { "address", .constant = "-1" },
    { "nativeSymbol", .constant = "null" },
    { "innerWindowID", .constant = "null" },
    { "implementation", .constant = "null" },
    { "line", .constant = "null" },
    { "column", .constant = "null" },
    { 0 },
};

static const JsonColumn function_columns[] = {
    { "name", .read = function_name },
    { "resource", .read = function_resource },
    { "isJS", function_is_script, .spelling = AS_BOOL },
    { "relevantForJS", function_is_label, .spelling = AS_BOOL },
    { "fileName", .read = function_file },
    { "lineNumber", .read = function_line },
    { "columnNumber", .read = function_column },
    { 0 },
};

static const JsonColumn resource_columns[] = {
    { "name", .read = resource_name },   { "type", .constant = "1" }, /* a library */
    { "lib", .read = resource_library }, { "host", .constant = "null" }, { 0 },
};

static void write_cell(ThreadWriter *writer, const JsonColumn *column, size_t row)
{
    const int64_t value = column->read ? column->read(writer, row) : NO_NUMBER;
    const bool is_time =
        column->spelling == AS_MILLISECONDS ||
        (column->spelling == AS_WEIGHT && writer->tree->measures[0].unit == UNIT_NANOSECONDS);
    if (value == NO_NUMBER)
        fputs(column->read ? "null" : column->constant, writer->file);
    else if (column->spelling == AS_BOOL)
        fputs(value ? "true" : "false", writer->file);
    else if (column->spelling == AS_WEIGHT && !is_time)
        fputs(units_exact(value, writer->tree->measures[0].unit).text, writer->file);
    else
        export_decimal(writer->file, value, is_time ? MILLISECOND_DIGITS : 0);
}

/* `opening` begins the table's object. */
static void write_table(ThreadWriter *writer, const char *opening, const JsonColumn *columns,
                        size_t rows)
{
    fprintf(writer->file, ",\n%s\"length\":%zu", opening, rows);
    for (const JsonColumn *column = columns; column->name; column++) {
        fprintf(writer->file, ",\"%s\":[", column->name);
        for (size_t row = 0; row < rows; row++) {
            if (row)
                fputc(',', writer->file);
            write_cell(writer, column, row);
        }
        fputc(']', writer->file);
    }
    fputc('}', writer->file);
}

/* Each table numbers the rows of the next. */
static void write_tables(ThreadWriter *writer)
{
    static const char *const samples[] = {
        [UNIT_COUNT] = "\"samples\":{\"weightType\":\"samples\",",
        [UNIT_NANOSECONDS] = "\"samples\":{\"weightType\":\"tracing-ms\",",
        [UNIT_BYTES] = "\"samples\":{\"weightType\":\"bytes\",",
        [UNIT_BILLIONTHS] = "\"samples\":{\"weightType\":\"samples\",",
    };
    number_nodes(writer);
    write_table(writer, samples[writer->tree->measures[0].unit], sample_columns,
                writer->sample_count);
    write_table(writer, "\"markers\":{", marker_columns, writer->marker_count);
    write_table(writer, "\"stackTable\":{", stack_columns, writer->nodes.ids.count);
    write_table(writer, "\"frameTable\":{", frame_columns, writer->frames.ids.count);
    write_table(writer, "\"funcTable\":{", function_columns, writer->functions.ids.count);
    write_table(writer, "\"resourceTable\":{", resource_columns, writer->objects.ids.count);
    fputs(",\n\"nativeSymbols\":{\"length\":0,\"libIndex\":[],\"address\":[],\"name\":[],"
          "\"functionSize\":[]},\n\"stringArray\":[",
          writer->file);
    for (StringId id = 0; id < string_pool_count(writer->strings); id++) {
        fputs(id ? "," : "", writer->file);
        export_json_string(writer->file, string_pool_text(writer->strings, id));
    }
    fputc(']', writer->file);
}

static void write_thread(ThreadWriter *writer, const Owner *owner)
{
    FILE *file = writer->file;
    fputs("\n{\"name\":", file);
    export_json_string(file, owner->thread_name.size ? owner->thread_name : owner->process_name);
    fputs(",\"processName\":", file);
    export_json_string(file, owner->process_name);
    fprintf(file,
            ",\"pid\":\"%" PRId64 "\",\"tid\":%" PRId64 ",\"isMainThread\":%s,"
            "\"processType\":\"default\",\"processStartupTime\":0,\"processShutdownTime\":null,"
            "\"registerTime\":0,\"unregisterTime\":null,\"pausedRanges\":[]",
            owner->pid, owner->tid, owner->is_main_thread ? "true" : "false");
    writer->strings = string_pool_new();
    write_tables(writer);
    fputc('}', file);

    string_pool_free(writer->strings);
    Renumbering *used[] = { &writer->nodes, &writer->frames, &writer->functions, &writer->objects };
    for (size_t i = 0; i < COUNT_OF(used); i++) {
        map_free(&used[i]->numbers);
        column_free(&used[i]->ids);
    }
}

static void write_meta(const Export *export)
{
    enum { USUAL_INTERVAL = 1000000 };
    const Trace *trace = export->tree->profile->trace;
    const MetricId metric = export->tree->measures[0].metric;
    const int64_t interval = metric == NO_ID ? 0 : trace->metrics.at[metric].interval;
    fprintf(export->file,
            "{\"meta\":{\"version\":%d,\"preprocessedProfileVersion\":%d,\"product\":",
            GECKO_VERSION, PROCESSED_VERSION);
    export_json_string(export->file, export->title);
    fputs(",\"interval\":", export->file);
    export_decimal(export->file, interval > 0 ? interval : USUAL_INTERVAL, MILLISECOND_DIGITS);
    fputs(",\"startTime\":0,\"processType\":0,\"stackwalk\":1,\"symbolicated\":true,"
          "\"symbolicationNotSupported\":true,\"importedFrom\":\"tracepane\","
          "\"usesOnlyOneStackType\":true,\"sourceCodeIsNotOnSearchfox\":true,"
          "\"markerSchema\":[],\"categories\":" CATEGORIES "}",
          export->file);
}

/* Their paths tell apart those of one name. */
static void write_libraries(FILE *file, const Trace *trace, const IdColumn *objects)
{
    fputs(",\n\"libs\":[", file);
    for (size_t number = 0; number < objects->count; number++) {
        const Object *object = &trace->objects.at[objects->at[number]];
        const Text name = trace_text(trace, object->name), path = trace_text(trace, object->path);
        const Text place = text_equal(text_base_name(path), name) ? path : name;
        const struct {
            const char *key;
            Text value;
        } members[] = {
            { "name", name },
            { "path", place },
            { "debugName", name },
            { "debugPath", place },
            { "codeId", trace_text(trace, object->build_id) },
        };
        fprintf(file, "%s{\"arch\":null,\"breakpadId\":\"\"", number ? ",\n" : "");
        for (size_t i = 0; i < COUNT_OF(members); i++) {
            fprintf(file, ",\"%s\":", members[i].key);
            export_json_string(file, members[i].value);
        }
        fputc('}', file);
    }
    fputc(']', file);
}

static bool write_firefox(const Export *export, Error *error)
{
    (void)error;
    const CallTree *tree = export->tree;
    const Trace *trace = export->excerpt->trace;
    Owners owners = owners_of(trace);
    Moments samples = moments_of_weights(export), markers = moments_of_slices(export);
    Renumbering libraries = { 0 };
    write_meta(export);
    fputs(",\n\"threads\":[", export->file);
    size_t sample = 0, marker = 0;
    for (OwnerId owner = 0; owner < owners.count && !export_is_stopped(export); owner++) {
        ThreadWriter writer = { export->file,
                                tree,
                                trace,
                                tree->profile->symbols,
                                .libraries = &libraries,
                                .sample_count = moments_run(&samples, sample, owner),
                                .marker_count = moments_run(&markers, marker, owner) };
        /* The profiler refuses a profile without threads. */
        const bool is_needed = owner + 1 == owners.count && sample + marker == 0;
        if (!writer.sample_count && !writer.marker_count && !is_needed)
            continue;
        writer.samples = writer.sample_count ? &samples.at[sample] : NULL;
        writer.markers = writer.marker_count ? &markers.at[marker] : NULL;
        fputs(sample + marker ? "," : "", export->file);
        write_thread(&writer, &owners.at[owner]);
        sample += writer.sample_count;
        marker += writer.marker_count;
    }
    fputc(']', export->file);
    write_libraries(export->file, trace, &libraries.ids);
    fputs("}\n", export->file);
    map_free(&libraries.numbers);
    column_free(&libraries.ids);
    column_free(&owners);
    column_free(&samples);
    column_free(&markers);
    return true;
}

static bool is_firefox(Text head)
{
    return head_surely_is(head, "gecko");
}

const Exporter firefox_exporter = {
    .name = "firefox",
    .extension = ".firefox.json",
    .help = "JSON for the Firefox Profiler",
    .has_events = true,
    .recognises = is_firefox,
    .write = write_firefox,
};
