/* Folded stacks: "root;caller;leaf WEIGHT". A comparison has the base's weight before the new one,
 * as difffolded.pl writes them. */
#include <inttypes.h>

#include "base/alloc.h"
#include "base/utf8.h"
#include "export/destination.h"
#include "model/units.h"

/* The format has no escapes, so what a line cannot hold is written as a character that looks like
 * it. */
static void add_name(Buffer *line, Text name)
{
    size_t start = 0;
    for (size_t i = 0; i < name.size; i++) {
        const bool opens_comment = name.at[i] == '#' && i == 0 && line->count == 0;
        const char *stand_in = name.at[i] == ';'    ? "；"
                               : name.at[i] == '\n' ? "␊"
                               : opens_comment      ? "＃"
                                                    : NULL;
        if (stand_in) {
            utf8_add_safe(line, (Text){ name.at + start, i - start });
            buffer_add(line, text_of(stand_in));
            start = i + 1;
        }
    }
    utf8_add_safe(line, text_from(name, start));
}

/* The functions that share a name. */
typedef struct {
    NodeId outermost; /* the latest node of that name below no other */
    bool are_nested;
    uint32_t count;
} Namesakes;

/* Where one function calls another of the same name, the two would pass for recursion, and lose
 * weight. All of that name get a number, by FunctionId; others get 0. The caller frees them. */
static IdColumn number_namesakes(const CallTree *tree)
{
    const CallNodes *nodes = tree->nodes;
    StringPool *pool = string_pool_new();
    StringId *names = ALLOC(StringId, tree->function_count);
    Namesakes *groups = ALLOC(Namesakes, tree->function_count + 1);
    IdColumn numbers = { 0 };
    column_resize(&numbers, tree->function_count);
    for (NodeId node = 1; node < nodes->parent.count; node++) {
        const FunctionId function = nodes->function.at[node];
        if (!call_tree_has_weight(tree, node))
            continue;
        if (!numbers.at[function]) {
            names[function] = string_pool_intern(pool, call_tree_function(tree, function).name);
            numbers.at[function] = ++groups[names[function]].count;
        }
        Namesakes *group = &groups[names[function]];
        if (group->outermost == ROOT_NODE || node >= nodes->end.at[group->outermost])
            group->outermost = node;
        group->are_nested |= nodes->function.at[group->outermost] != function;
    }
    for (FunctionId function = 0; function < numbers.count; function++)
        if (!groups[names[function]].are_nested)
            numbers.at[function] = 0;
    string_pool_free(pool);
    free(names);
    free(groups);
    return numbers;
}

static bool has_stacks(const CallTree *tree)
{
    for (NodeId node = 1; node < tree->nodes->parent.count; node++)
        if (tree->measures[0].self.at[node].value ||
            (tree->compared && tree->measures[1].self.at[node].value))
            return true;
    return false;
}

/* A file without a line would be of no format, so the root has one if nothing else does. */
static void write_line(const Export *export, const char *frames, NodeId node)
{
    const CallTree *tree = export->tree;
    const int64_t weight = tree->measures[0].self.at[node].value;
    const int64_t base = tree->compared ? tree->measures[1].self.at[node].value : 0;
    if (!weight && !base && (node != ROOT_NODE || has_stacks(tree)))
        return;
    fputs(frames, export->file);
    if (tree->compared)
        fprintf(export->file, " %s", units_exact(base, tree->measures[1].unit).text);
    fprintf(export->file, " %s\n", units_exact(weight, tree->measures[0].unit).text);
}

static bool write_folded(const Export *export, Error *error)
{
    (void)error;
    const CallTree *tree = export->tree;
    const CallNodes *nodes = tree->nodes;
    IdColumn numbers = number_namesakes(tree);
    Buffer line = { 0 };
    COLUMN(size_t) line_sizes = { 0 }; /* by node */
    column_resize(&line_sizes, nodes->parent.count);
    write_line(export, "[no stack]", ROOT_NODE);
    for (NodeId node = 1; node < nodes->parent.count && !export_is_stopped(export);) {
        if (!call_tree_has_weight(tree, node)) {
            node = nodes->end.at[node];
            continue;
        }
        buffer_cut(&line, line_sizes.at[nodes->parent.at[node]]);
        if (nodes->parent.at[node] != ROOT_NODE)
            buffer_add_char(&line, ';');
        const FunctionId function = nodes->function.at[node];
        add_name(&line, call_tree_function(tree, function).name);
        if (numbers.at[function] > 1)
            buffer_printf(&line, "_[%" PRIu32 "]", numbers.at[function]);
        line_sizes.at[node] = line.count;
        write_line(export, buffer_string(&line), node++);
    }
    buffer_free(&line);
    column_free(&line_sizes);
    column_free(&numbers);
    return true;
}

/* The reader makes what it can of any text, so every line must end in a weight too. */
static bool is_folded(Text head)
{
    for (Text lines = text_head(head, text_find_last(head, '\n')); lines.size;) {
        const Text line = text_trim(text_split(&lines, '\n'));
        double weight;
        if (line.size && !text_to_real(text_from(line, text_find_last(line, ' ') + 1), &weight))
            return false;
    }
    return head_may_be(head, "folded");
}

const Exporter folded_exporter = {
    .name = "folded",
    .extension = ".folded",
    .help = "folded stacks, for flamegraph.pl and speedscope",
    .compares = true,
    .recognises = is_folded,
    .write = write_folded,
};
