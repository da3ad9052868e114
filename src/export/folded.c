/* Folded stacks: "root;caller;leaf WEIGHT". A comparison has the base's weight before the new one,
 * as difffolded.pl writes them. */
#include <inttypes.h>

#include "base/utf8.h"
#include "export/export.h"

/* The format has no escapes, so a semicolon becomes a colon, and a line cannot open a comment. */
static void add_frame(Buffer *line, Text name)
{
    const size_t start = line->count;
    utf8_add_safe(line, name);
    for (size_t i = start; i < line->count; i++)
        if (line->at[i] == ';')
            line->at[i] = ':';
    if (start == 0 && line->count && line->at[0] == '#')
        line->at[0] = '_';
}

static void write_line(const Export *export, const char *frames, NodeId node)
{
    const CallTree *tree = export->tree;
    const int64_t weight = tree->measures[0].self.at[node].value;
    const int64_t base = tree->compared ? tree->measures[1].self.at[node].value : 0;
    if (!weight && !base)
        return;
    fputs(frames, export->file);
    if (tree->compared)
        fprintf(export->file, " %" PRId64, base);
    fprintf(export->file, " %" PRId64 "\n", weight);
}

static bool write_folded(const Export *export, Error *error)
{
    (void)error;
    const CallTree *tree = export->tree;
    const CallNodes *nodes = tree->nodes;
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
        add_frame(&line, call_tree_function(tree, nodes->function.at[node]).name);
        line_sizes.at[node] = line.count;
        write_line(export, buffer_string(&line), node++);
    }
    buffer_free(&line);
    column_free(&line_sizes);
    return true;
}

const Exporter folded_exporter = {
    .name = "folded",
    .extension = ".folded",
    .help = "folded stacks, for flamegraph.pl and speedscope",
    .write = write_folded,
};
