/* callgrind's text, for KCachegrind and callgrind_annotate: each function's costs by line, and
 * those of its calls. */
#include <inttypes.h>

#include "base/utf8.h"
#include "export/calls.h"
#include "export/destination.h"

typedef enum { OBJECTS, FILES, FUNCTIONS } NameTable;

typedef struct {
    FILE *file;
    const CallTree *tree;
    size_t measures;
    StringPool *strings;
    Map defined; /* by (string, table) */
    Buffer text;
} Writer;

/* A name is spelled out once, and then given by its number. */
static void write_name(Writer *self, const char *key, NameTable table, Text name)
{
    buffer_cut(&self->text, 0);
    utf8_add_safe(&self->text, text_trim(name).size ? name : TEXT("???"));
    const StringId id = string_pool_intern(self->strings, buffer_text(&self->text));
    const bool is_new = map_get(&self->defined, id, table) == NO_ID;
    map_put(&self->defined, id, table, 0);
    fprintf(self->file, "%s=(%" PRIu32 ")%s%s\n", key, id, is_new ? " " : "",
            is_new ? self->text.at : "");
}

typedef struct {
    Text object, file, name;
    uint32_t line;
} Definition;

static Definition definition_of(const Writer *self, FunctionId id)
{
    Symbols *symbols = self->tree->profile->symbols;
    const Trace *trace = self->tree->profile->trace;
    const Function *function = symbols_function(symbols, id);
    const Frame frame = symbols_definition(symbols, id);
    const Object *object = &trace->objects.at[function->object];
    return (Definition){ trace_text(trace, object->path ? object->path : object->name),
                         symbols_file_path(symbols, frame.file), function->name, frame.line };
}

static void write_function(Writer *self, FunctionId id)
{
    const Definition function = definition_of(self, id);
    fputc('\n', self->file);
    write_name(self, "ob", OBJECTS, function.object);
    write_name(self, "fl", FILES, function.file);
    write_name(self, "fn", FUNCTIONS, function.name);
}

/* The caller's own file goes unsaid, or callgrind_annotate lists the callee twice when that lies
 * below its working directory. */
static void write_call(Writer *self, const CallCost *call)
{
    const Definition caller = definition_of(self, call->function);
    const Definition callee = definition_of(self, call->callee);
    if (!text_equal(callee.object, caller.object))
        write_name(self, "cob", OBJECTS, callee.object);
    if (!text_equal(callee.file, caller.file))
        write_name(self, "cfi", FILES, callee.file);
    write_name(self, "cfn", FUNCTIONS, callee.name);
    fprintf(self->file, "calls=1 %" PRIu32 "\n", callee.line);
}

static void write_weights(const Writer *self, const int64_t *weights)
{
    for (size_t i = 0; i < self->measures; i++)
        fprintf(self->file, " %" PRId64, weights[i]);
    fputc('\n', self->file);
}

/* An event's name is one word, and the format has no units. */
static void write_events(const Writer *self)
{
    static const char *const units[] = { [UNIT_COUNT] = "",
                                         [UNIT_NANOSECONDS] = "_(ns)",
                                         [UNIT_BYTES] = "_(bytes)",
                                         [UNIT_BILLIONTHS] = "_(billionths)" };
    fputs("# callgrind format\nversion: 1\ncreator: tracepane\npositions: line\nevents:",
          self->file);
    for (size_t i = 0; i < self->measures; i++) {
        const Measure *measure = &self->tree->measures[i];
        fputc(' ', self->file);
        for (size_t k = 0; k < measure->name.size; k++) {
            const char byte = measure->name.at[k];
            fputc(byte > ' ' && byte <= '~' ? byte : '_', self->file);
        }
        fprintf(self->file, "%s%s", measure->name.size ? "" : "weight", units[measure->unit]);
    }
    fputc('\n', self->file);
}

static bool write_callgrind(const Export *export, Error *error)
{
    (void)error;
    const CallTree *tree = export->tree;
    Writer writer = { export->file, tree, tree->compared ? 1 : tree->measure_count,
                      .strings = string_pool_new() };
    write_events(&writer);
    CallCosts costs = calls_sum(tree, writer.measures, true);
    int64_t totals[MAX_MEASURES] = { 0 };
    for (size_t i = 0; i < costs.count && !export_is_stopped(export); i++) {
        const CallCost *cost = &costs.at[i];
        if (!i || cost->function != cost[-1].function)
            write_function(&writer, cost->function);
        if (cost->callee != NO_ID)
            write_call(&writer, cost);
        fprintf(export->file, "%" PRIu32, cost->line);
        write_weights(&writer, cost->weights);
        for (size_t k = 0; cost->callee == NO_ID && k < writer.measures; k++)
            totals[k] += cost->weights[k];
    }
    fputs("\ntotals:", export->file);
    write_weights(&writer, totals);
    column_free(&costs);
    string_pool_free(writer.strings);
    map_free(&writer.defined);
    buffer_free(&writer.text);
    return true;
}

static bool is_callgrind(Text head)
{
    return head_surely_is(head, "callgrind");
}

const Exporter callgrind_exporter = {
    .name = "callgrind",
    .extension = ".callgrind",
    .help = "costs by line and call, for KCachegrind",
    .has_all_metrics = true,
    .recognises = is_callgrind,
    .write = write_callgrind,
};
