/* A flame graph in one SVG file. Each frame is a nested <svg>, which clips its name, placed in
 * percent so that the graph fills any window. A short script adds zoom and search. */
#include "analysis/calls/outline.h"
#include "base/alloc.h"
#include "base/utf8.h"
#include "export/export.h"
#include "model/units.h"

enum { ROW_HEIGHT = 17, HEADER_HEIGHT = 48, PICTURE_WIDTH = 1200 };

/* Narrower frames are left out: a hundredth of a percent is still legible after zooming in. */
#define LEAST_SHARE 0.0001

static const char style[] =
    "<style>text{font:12px sans-serif;fill:#111;pointer-events:none}"
    ".f{cursor:pointer}.f rect{stroke:#fff;stroke-width:1}.f:hover rect{stroke:#111}"
    "#hint{fill:#666}.hit "
    "rect{fill:#d9e}#find{cursor:pointer;pointer-events:auto;text-anchor:end}</style>\n";

static const char script[] =
    "<script><![CDATA[\n"
    "const boxes = [...document.querySelectorAll('.f')].map(node => ({node,\n"
    "  x: parseFloat(node.getAttribute('x')), width: parseFloat(node.getAttribute('width'))}));\n"
    "function zoom(to) {\n"
    "  for (const box of boxes) {\n"
    "    const left = Math.max(box.x, to.x), right = Math.min(box.x + box.width, to.x + "
    "to.width);\n"
    "    box.node.style.display = right - left > 1e-5 ? '' : 'none';\n"
    "    box.node.setAttribute('x', 100 * (left - to.x) / to.width + '%');\n"
    "    box.node.setAttribute('width', 100 * Math.max(0, right - left) / to.width + '%');\n"
    "  }\n"
    "}\n"
    "for (const box of boxes) box.node.addEventListener('click', () => zoom(box));\n"
    "document.getElementById('find').addEventListener('click', () => {\n"
    "  const text = (prompt('Mark the functions whose name contains:') || '').toLowerCase();\n"
    "  for (const {node} of boxes) node.classList.toggle('hit', text != '' &&\n"
    "    node.querySelector('text').textContent.toLowerCase().includes(text));\n"
    "});\n"
    "]]></script>\n";

typedef struct {
    BranchId branch;
    double x, width; /* as shares of the whole */
} Box;

typedef COLUMN(Box) Boxes;

static void write_text(FILE *file, Text text)
{
    Buffer safe = { 0 };
    utf8_add_safe(&safe, text);
    for (Text rest = buffer_text(&safe); rest.size;) {
        const char *start = rest.at;
        const uint32_t character = utf8_next(&rest);
        if (character == '<' || character == '>' || character == '&')
            fputs(character == '<' ? "&lt;" : character == '>' ? "&gt;" : "&amp;", file);
        else if (character == 0xFFFE || character == 0xFFFF) /* XML forbids these two */
            fputc('?', file);
        else
            fwrite(start, 1, (size_t)(rest.at - start), file);
    }
    buffer_free(&safe);
}

/* Parents before children. Weights may be negative, so children are cut to fit their parent. */
static Boxes lay_out(Outline *outline)
{
    const int64_t whole = outline_total(outline, ROOT_BRANCH)->value;
    Boxes boxes = { 0 };
    column_push(&boxes, (Box){ ROOT_BRANCH, 0, 1 });
    for (size_t i = 0; i < boxes.count; i++) {
        const Box parent = boxes.at[i];
        const BranchRange children = outline_children(outline, parent.branch);
        double x = parent.x;
        for (BranchId child = children.first; child < children.first + children.count; child++) {
            const double share = units_share(outline_total(outline, child)->value, whole);
            const double width = MIN(share, parent.x + parent.width - x);
            if (width < LEAST_SHARE)
                continue;
            column_push(&boxes, (Box){ child, x, width });
            x += width;
        }
    }
    return boxes;
}

/* Red where it grew and blue where it shrank, the deeper the larger the change. */
static unsigned colour_of_change(const Weight *weights)
{
    const double now = (double)weights[0].value, before = (double)weights[1].value;
    const double change = now == before ? 0 : (now - before) / MAX(MAX(now, before), 1);
    const unsigned pale = 235 - (unsigned)(150 * MIN(1, MAX(change, -change)));
    return change > 0 ? 235u << 16 | pale << 8 | pale : pale << 16 | pale << 8 | 235u;
}

/* Warm for programs, green for scripts and blue for the kernel; the same shade for the same name.
 */
static unsigned colour_of_function(const FunctionInfo *function)
{
    const uint64_t hash = text_hash(function->name);
    const unsigned first = (unsigned)(hash % 40), second = (unsigned)(hash >> 32) % 100;
    if (function->flags & LOCATION_KERNEL)
        return (120 + first) << 16 | (170 + second / 2) << 8 | 240;
    if (function->language == LANGUAGE_JAVASCRIPT)
        return (110 + second / 2) << 16 | (200 + first) << 8 | 120;
    return (215 + first) << 16 | (120 + second) << 8 | (60 + first);
}

static void write_box(const Export *export, const Outline *outline, Box box, size_t y)
{
    const CallTree *tree = export->tree;
    const Branch branch = outline_branch(outline, box.branch);
    const FunctionInfo function = box.branch == ROOT_BRANCH
                                      ? (FunctionInfo){ .name = TEXT("all") }
                                      : call_tree_function(tree, branch.function);
    const Weight *total = outline_total(outline, box.branch);
    const Unit unit = tree->measures[0].unit;
    FILE *file = export->file;
    fprintf(file, "<svg class=\"f\" x=\"%.6f%%\" width=\"%.6f%%\" y=\"%zu\" height=\"%d\"><title>",
            100 * box.x, 100 * box.width, y, ROW_HEIGHT);
    write_text(file, function.name);
    fprintf(file, " (%s, %s", units_amount(total->value, unit).text, units_percent(box.width).text);
    if (tree->compared)
        fprintf(file, ", %s",
                units_change(wrapping_subtract(total[0].value, total[1].value), unit).text);
    fprintf(file,
            ")</title><rect width=\"100%%\" height=\"%d\" fill=\"#%06x\"/><text x=\"3\" y=\"13\">",
            ROW_HEIGHT, tree->compared ? colour_of_change(total) : colour_of_function(&function));
    write_text(file, function.name);
    fputs("</text></svg>\n", file);
}

static void write_header(const Export *export, int64_t whole, size_t rows)
{
    const Measure *measure = &export->tree->measures[0];
    Buffer title = { 0 };
    buffer_printf(&title, "%.*s: %.*s, %s", TEXT_ARG(export->title), TEXT_ARG(measure->name),
                  units_amount(whole, measure->unit).text);
    Selection told = selection_copy(&export->tree->selection);
    selection_remove_kind(&told, STEP_HOST);
    selection_print(&told, &title);
    selection_free(&told);
    fprintf(export->file,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" "
            "style=\"width:100%%\">\n"
            "%s<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n<text x=\"4\" y=\"20\">",
            PICTURE_WIDTH, HEADER_HEIGHT + rows * ROW_HEIGHT, style);
    write_text(export->file, buffer_text(&title));
    fputs("</text>\n<text id=\"find\" x=\"99%\" y=\"20\">Search</text>\n", export->file);
    fprintf(export->file,
            "<text id=\"hint\" x=\"4\" y=\"37\">%sClick a frame to zoom in, and \"all\" to zoom "
            "out.</text>\n",
            export->tree->compared ? "Red grew and blue shrank. " : "");
    buffer_free(&title);
}

static bool write_svg(const Export *export, Error *error)
{
    (void)error;
    const bool inverted = export->request->selection->invert;
    Outline *outline = outline_new(export->tree, inverted);
    Boxes boxes = lay_out(outline);
    const size_t deepest = outline_branch(outline, column_last(&boxes)->branch).depth;
    write_header(export, outline_total(outline, ROOT_BRANCH)->value, deepest + 1);
    for (size_t i = 0; i < boxes.count && !export_is_stopped(export); i++) {
        const size_t depth = outline_branch(outline, boxes.at[i].branch).depth;
        write_box(export, outline, boxes.at[i],
                  HEADER_HEIGHT + ROW_HEIGHT * (inverted ? depth : deepest - depth));
    }
    fprintf(export->file, "%s</svg>\n", script);
    column_free(&boxes);
    outline_free(outline);
    return true;
}

/* A web page may hold a picture, and is none. */
static bool is_svg(Text head)
{
    const size_t root = text_find(head, "<svg");
    const Text prologue = text_trim(text_head(head, root));
    return root != TEXT_NOT_FOUND && (!prologue.size || text_starts(prologue, "<?xml")) &&
           text_find(prologue, "<html") == TEXT_NOT_FOUND;
}

const Exporter svg_exporter = {
    .name = "svg",
    .extension = ".svg",
    .help = "a flame graph for a browser, with zoom and search",
    .compares = true,
    .recognises = is_svg,
    .write = write_svg,
};
