/* pprof's profile.proto: a sample for each stack, with a value for each metric. Protobuf messages
 * merge when they are joined, so the profile is written as many that hold one entry each. */
#include <math.h>

#include "base/alloc.h"
#include "export/calls.h"
#include "export/destination.h"
#include "model/units.h"
#include "proto/pprof.pb-c.h"

typedef struct {
    const Export *export;
    const CallTree *tree;
    const Trace *trace;
    Symbols *symbols;
    size_t measures;
    bool adds_counts; /* a first column of sample counts */
    StringPool *strings;
    ByteColumn written_functions, written_objects;
    Map chains; /* (function and line, the chain that it was inlined into) */
    ByteColumn written_chains;
    Calls calls; /* of the current sample, leaf first */
    COLUMN(uint64_t) locations;
    ByteColumn packed;
} Writer;

static void emit(Writer *writer, const Pprof__Profile *part)
{
    column_resize(&writer->packed, pprof__profile__get_packed_size(part) + 1);
    fwrite(writer->packed.at, 1, pprof__profile__pack(part, writer->packed.at),
           writer->export->file);
}

/* Emits a profile whose repeated `field` has this one entry. */
#define EMIT_ONE(writer, field, entry)              \
    do {                                            \
        Pprof__Profile part = PPROF__PROFILE__INIT; \
        __typeof__(entry) only = (entry);           \
        part.n_##field = 1;                         \
        part.field = &only;                         \
        emit(writer, &part);                        \
    } while (0)

static int64_t string_index(Writer *writer, Text text)
{
    return string_pool_intern(writer->strings, text);
}

/* Our ids start from 0 and pprof's from 1. */
static uint64_t mapping_id(Writer *writer, ObjectId id)
{
    const Object *object = &writer->trace->objects.at[id];
    if (!writer->written_objects.at[id]) {
        writer->written_objects.at[id] = true;
        const Text path = trace_text(writer->trace, object->path);
        const Text name = trace_text(writer->trace, object->name);
        Pprof__Mapping mapping = PPROF__MAPPING__INIT;
        mapping.id = id + UINT64_C(1);
        mapping.path_index =
            string_index(writer, text_equal(text_base_name(path), name) ? path : name);
        mapping.build_id_index = string_index(writer, trace_text(writer->trace, object->build_id));
        mapping.has_functions = mapping.has_file_names = true;
        mapping.has_line_numbers = mapping.has_inline_frames = true;
        EMIT_ONE(writer, mappings, &mapping);
    }
    return id + UINT64_C(1);
}

/* A function has no column in pprof, and those of a minified script differ in nothing else. */
static int64_t name_with_column(Writer *writer, const Function *function)
{
    const uint32_t column = writer->trace->locations.at[function->location].column;
    if (!column)
        return 0;
    char *name = alloc_printf("%.*s:%u", TEXT_ARG(function->name), column);
    const int64_t index = string_index(writer, text_of(name));
    free(name);
    return index;
}

static uint64_t function_id(Writer *writer, FunctionId id)
{
    if (!writer->written_functions.at[id]) {
        writer->written_functions.at[id] = true;
        const Frame definition = symbols_definition(writer->symbols, id);
        Pprof__Function function = PPROF__FUNCTION__INIT;
        function.id = id + UINT64_C(1);
        function.name_index = string_index(writer, symbols_function(writer->symbols, id)->name);
        function.file_index =
            string_index(writer, symbols_file_path(writer->symbols, definition.file));
        function.first_line = definition.line;
        function.system_name_index =
            name_with_column(writer, symbols_function(writer->symbols, id));
        EMIT_ONE(writer, functions, &function);
    }
    return id + UINT64_C(1);
}

/* A location is a call and those inlined into it: `count` of them, innermost first. */
static uint64_t location_id(Writer *writer, const Call *calls, size_t count)
{
    uint32_t chain = 0;
    for (size_t i = count; i--;) {
        const uint64_t key = (uint64_t)calls[i].function << 32 | calls[i].line;
        const uint32_t outer = chain;
        chain = map_intern(&writer->chains, key, outer, writer->written_chains.count);
        if (chain == writer->written_chains.count)
            column_push(&writer->written_chains, false);
    }
    if (writer->written_chains.at[chain])
        return chain;
    writer->written_chains.at[chain] = true;

    Pprof__Line *lines = ALLOC(Pprof__Line, count);
    Pprof__Location location = PPROF__LOCATION__INIT;
    location.id = chain;
    location.mapping_id =
        mapping_id(writer, symbols_function(writer->symbols, calls[count - 1].function)->object);
    location.n_lines = count;
    location.lines = ALLOC(Pprof__Line *, count);
    for (size_t i = 0; i < count; i++) {
        pprof__line__init(location.lines[i] = &lines[i]);
        lines[i].function_id = function_id(writer, calls[i].function);
        lines[i].line = calls[i].line;
    }
    EMIT_ONE(writer, locations, &location);
    free(location.lines);
    free(lines);
    return chain;
}

/* `values` are the count of the first measure, then the weight of each. */
static void write_sample(Writer *writer, StackId stack, int64_t *values)
{
    bool has_weight = false;
    for (size_t i = 1; i <= writer->measures; i++)
        has_weight |= values[i] != 0;
    const NodeId node = has_weight ? call_tree_stack_node(writer->tree, stack) : NO_ID;
    if (node == NO_ID)
        return;

    calls_find(&writer->calls, writer->tree, stack, node);
    writer->locations.count = 0;
    for (size_t first = 0, last = 0; last < writer->calls.count; last++) {
        if (writer->calls.at[last].inlined && last + 1 < writer->calls.count)
            continue;
        const uint64_t id = location_id(writer, writer->calls.at + first, last + 1 - first);
        column_push(&writer->locations, id);
        first = last + 1;
    }
    Pprof__Sample sample = PPROF__SAMPLE__INIT;
    sample.n_location_ids = writer->locations.count;
    sample.location_ids = writer->locations.at;
    sample.n_values = writer->measures + writer->adds_counts;
    sample.values = values + !writer->adds_counts;
    EMIT_ONE(writer, samples, &sample);
}

/* Each measure lists its stacks in order. */
static void write_samples(Writer *writer)
{
    size_t next[MAX_MEASURES] = { 0 };
    for (StackId stack = 0;
         stack < writer->trace->stacks.parent.count && !export_is_stopped(writer->export);
         stack++) {
        int64_t values[MAX_MEASURES + 1] = { 0 };
        for (size_t i = 0; i < writer->measures; i++) {
            const StackTotals *totals = &writer->tree->measures[i].stacks;
            if (next[i] == totals->count || totals->at[next[i]].id != stack)
                continue;
            const Total *total = &totals->at[next[i]++];
            values[0] = i == 0 ? total->count : values[0];
            values[i + 1] = total->weight;
        }
        write_sample(writer, stack, values);
    }
}

static bool is_program(const Trace *trace, ObjectId id)
{
    const Object *object = &trace->objects.at[id];
    const Text name = trace_text(trace, object->name);
    if (!name.size || object->kind == OBJECT_KERNEL || object->kind == OBJECT_MODULE ||
        object->kind == OBJECT_JIT || text_starts(name, "[") || text_starts(name, "vmlinu"))
        return false;
    static const char *const endings[] = { ".so", ".dylib", ".dll", ".ko", ".map", ".oat", ".jar" };
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (text_ends(name, endings[i]))
            return false;
    return text_find(name, ".so.") == TEXT_NOT_FOUND;
}

/* pprof takes the first mapping for the program. That is the one under which most weight lies; if
 * the stacks hold none, the unknown object. */
static void write_program(Writer *writer)
{
    const CallNodes *nodes = writer->tree->nodes;
    const size_t count = writer->trace->objects.count;
    bool *programs = ALLOC(bool, count);
    double *weights = ALLOC(double, count);
    for (ObjectId id = 0; id < count; id++)
        programs[id] = is_program(writer->trace, id);
    ObjectId heaviest = 0;
    for (NodeId node = 1; node < nodes->parent.count;) {
        const FunctionInfo function = call_tree_function(writer->tree, nodes->function.at[node]);
        const ObjectId object = function.profile == writer->tree->profile
                                    ? symbols_function(writer->symbols, function.id)->object
                                    : 0;
        if (!programs[object] || function.flags & LOCATION_KERNEL) {
            node++;
            continue;
        }
        weights[object] += fabs((double)writer->tree->measures[0].total.at[node].value);
        heaviest = weights[object] > weights[heaviest] ? object : heaviest;
        node = nodes->end.at[node];
    }
    mapping_id(writer, heaviest);
    free(programs);
    free(weights);
}

static void write_type(Writer *writer, Text name, Unit unit)
{
    Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;
    type.type_index = string_index(writer, name);
    type.unit_index = string_index(writer, text_of(units_name(unit)));
    EMIT_ONE(writer, sample_types, &type);
}

static void write_header(Writer *writer)
{
    const CallTree *tree = writer->tree;
    writer->adds_counts = true;
    for (size_t i = 0; i < writer->measures; i++)
        writer->adds_counts &= !text_is(tree->measures[i].name, "samples");
    if (writer->adds_counts)
        write_type(writer, TEXT("samples"), UNIT_COUNT);
    for (size_t i = 0; i < writer->measures; i++)
        write_type(writer, tree->measures[i].name, tree->measures[i].unit);

    Pprof__Profile header = PPROF__PROFILE__INIT;
    header.default_type_index = string_index(writer, tree->measures[0].name);
    if (writer->trace->facts.has_time)
        header.duration_ns = MAX(0, tree->scope.bounds.end - tree->scope.bounds.start - 1);
    emit(writer, &header);
}

static void write_strings(Writer *writer)
{
    for (StringId id = 0; id < string_pool_count(writer->strings); id++) {
        const Text text = string_pool_text(writer->strings, id);
        ProtobufCBinaryData bytes = { text.size, (uint8_t *)text.at };
        EMIT_ONE(writer, strings, bytes);
    }
}

static bool write_pprof(const Export *export, Error *error)
{
    (void)error;
    const CallTree *tree = export->tree;
    Writer writer = { export,
                      tree,
                      tree->profile->trace,
                      tree->profile->symbols,
                      .measures = tree->compared ? 1 : tree->measure_count,
                      .strings = string_pool_new() };
    column_resize(&writer.written_functions, tree->function_count);
    column_resize(&writer.written_objects, writer.trace->objects.count);
    column_push(&writer.written_chains, true);

    write_header(&writer);
    write_program(&writer);
    write_samples(&writer);
    write_strings(&writer);

    string_pool_free(writer.strings);
    column_free(&writer.written_functions);
    column_free(&writer.written_objects);
    column_free(&writer.written_chains);
    map_free(&writer.chains);
    column_free(&writer.calls);
    column_free(&writer.locations);
    column_free(&writer.packed);
    return true;
}

static bool is_pprof(Text head)
{
    return head_may_be(head, "pprof");
}

const Exporter pprof_exporter = {
    .name = "pprof",
    .extension = ".pb.gz",
    .help = "a pprof profile, with lines and inlined calls",
    .is_binary = true,
    .is_compressed = true,
    .has_all_metrics = true,
    .recognises = is_pprof,
    .write = write_pprof,
};
