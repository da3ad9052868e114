/* The heavy part of the call graph, for Graphviz. */
#include <inttypes.h>

#include "base/alloc.h"
#include "base/utf8.h"
#include "export/calls.h"
#include "export/export.h"
#include "model/units.h"

#define OPENING "digraph calls {"

enum { LONGEST_NAME = 120 };

/* Of the selection. More than this gives a picture that nobody can read. */
static const double LEAST_FUNCTION = 0.005, LEAST_CALL = 0.001;

typedef struct {
    int64_t self, total;
    NodeId outermost; /* its latest node that lies below no other of its own */
} Box;

static Box *weigh_functions(const CallTree *tree)
{
    Box *boxes = ALLOC(Box, tree->function_count);
    for (NodeId node = 1; node < tree->nodes->parent.count; node++) {
        Box *box = &boxes[tree->nodes->function.at[node]];
        box->self += tree->measures[0].self.at[node].value;
        if (box->outermost == ROOT_NODE || node >= tree->nodes->end.at[box->outermost]) {
            box->outermost = node;
            box->total += tree->measures[0].total.at[node].value;
        }
    }
    return boxes;
}

/* Within quotes, Graphviz also acts on backslashes and on HTML's entities. */
static void write_text(FILE *file, Text text)
{
    Buffer safe = { 0 };
    utf8_add_safe(&safe, text_head(text, LONGEST_NAME));
    for (size_t i = 0; i < safe.count; i++) {
        if (safe.at[i] == '"' || safe.at[i] == '\\')
            fputc('\\', file);
        fputc(safe.at[i], file);
        if (safe.at[i] == '&')
            fputs("amp;", file);
    }
    fputs(text.size > LONGEST_NAME ? "..." : "", file);
    buffer_free(&safe);
}

static void write_box(const Export *export, FunctionId id, const Box *box)
{
    const Measure *measure = export->tree->measures;
    const double self = units_share(box->self, measure->sum.value);
    fprintf(export->file, "  f%" PRIu32 " [label=\"", id);
    write_text(export->file, call_tree_function(export->tree, id).name);
    fprintf(export->file, "\\n%s, %s\\nself %s\", fillcolor=\"0.04 0.%02d 1\"];\n",
            units_amount(box->total, measure->unit).text,
            units_percent(units_share(box->total, measure->sum.value)).text,
            units_percent(self).text, (int)(3 + 80 * MIN(MAX(2 * self, 0), 1)));
}

static bool write_dot(const Export *export, Error *error)
{
    (void)error;
    const CallTree *tree = export->tree;
    const Measure *measure = tree->measures;
    fputs(OPENING "\n  label=\"", export->file);
    write_text(export->file, export->title);
    fputs(": ", export->file);
    write_text(export->file, measure->name);
    fputs("\";\n  node [shape=box, style=filled, fontname=sans];\n", export->file);
    Box *boxes = weigh_functions(tree);
    for (FunctionId id = 0; id < tree->function_count; id++) {
        if (units_share(boxes[id].total, measure->sum.value) < LEAST_FUNCTION)
            boxes[id].total = 0;
        else
            write_box(export, id, &boxes[id]);
    }
    CallCosts calls = calls_sum(tree, 1, false);
    for (size_t i = 0; i < calls.count; i++) {
        const CallCost *call = &calls.at[i];
        const double share = units_share(call->weights[0], measure->sum.value);
        if (call->callee != NO_ID && boxes[call->function].total && boxes[call->callee].total &&
            share >= LEAST_CALL)
            fprintf(export->file, "  f%" PRIu32 " -> f%" PRIu32 " [label=\" %s\", penwidth=%d];\n",
                    call->function, call->callee, units_percent(share).text,
                    (int)(1 + 5 * MIN(share, 1)));
    }
    fputs("}\n", export->file);
    column_free(&calls);
    free(boxes);
    return true;
}

static bool is_dot(Text head)
{
    return text_starts(head, OPENING);
}

const Exporter dot_exporter = {
    .name = "dot",
    .extension = ".dot",
    .help = "the heavy part of the call graph, for Graphviz",
    .recognises = is_dot,
    .write = write_dot,
};
