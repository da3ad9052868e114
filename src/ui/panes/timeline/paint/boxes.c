/* The lines of the timeline that are rows of named boxes: slices, CPUs and sampled stacks. */
#include "ui/panes/timeline/paint/painter.h"

#include <math.h>

#include "analysis/android/tables.h"
#include "analysis/compilation.h"
#include "analysis/task_names.h"
#include "base/alloc.h"
#include "base/utf8.h"
#include "model/units.h"
#include "symbols/names.h"
#include "ui/widgets/slice_look.h"

enum { UNSELECTED_COLOUR = 240, READABLE_CELLS = 5, LONGEST_CAPTION = 24, NAME_PROBES = 256 };

/* Cells that are at least this full can join a box of many events. */
static const float CROWDED = 0.5f;

typedef struct {
    int from, to; /* cells */
    int room;     /* empty cells that follow */
    Colour colour;
    uint32_t fill; /* after the label */
    bool selected;
    bool hollow;   /* not a solid block, which would be one piece of work */
    bool is_crowd; /* of many events */
} Box;

bool painter_selects(const Painter *painter, ThreadId thread, int cell)
{
    const Scope *scope = &painter->browser->tree->scope;
    const int64_t start = time_axis_edge(painter->axis, cell);
    const int64_t end = time_axis_edge(painter->axis, cell + 1);
    if (thread == NO_ID)
        return start < scope->bounds.end && end > scope->bounds.start;
    return intervals_touch(scope_thread(scope, thread), start, end);
}

static Style ink_of(const Painter *painter, const Box *box)
{
    if (!box->selected)
        return surface_style(painter->row, ROLE_FAINT);
    return painter->row.theme->colours ? style_ink(box->colour) : PLAIN;
}

static Style block_of(const Painter *painter, const Box *box)
{
    const Theme *theme = painter->row.theme;
    if (box->hollow || !theme->colours || (!box->selected && theme->colours <= 8))
        return ink_of(painter, box);
    return theme_block(theme, box->selected ? box->colour : UNSELECTED_COLOUR);
}

static void put_label(const Painter *painter, int x, int width, Style style)
{
    Buffer name = { 0 };
    if (width > 0)
        name_shorten(&name, buffer_text(&painter->label), (size_t)width, "…");
    surface_text(surface_part(painter->row, x, 0, width, 1), 0, 0, style, buffer_text(&name));
    buffer_free(&name);
}

/* On the cursor's row, a name that does not fit in its box may follow it as a caption, where there
 * is ample room. */
static bool label_beside(const Painter *painter, const Box *box)
{
    const int inside = box->to - box->from - 1;
    const size_t wanted = utf8_width(buffer_text(&painter->label));
    if (painter->spot.row != rows_current(painter->scene.rows) ||
        label_fits(buffer_text(&painter->label), inside) ||
        (size_t)box->room < MIN(wanted, LONGEST_CAPTION) + READABLE_CELLS)
        return false;
    put_label(painter, box->to, box->room - 1, surface_style(painter->row, ROLE_FAINT));
    return true;
}

static void draw_box(const Painter *painter, const Box *box)
{
    const Style style = block_of(painter, box);
    const int width = box->to - box->from;
    /* Without colours a line shows how far a box reaches: reverse video is left to the cursor. */
    const bool is_bare = style.paper == DEFAULT_COLOUR && box->fill == ' ';
    surface_fill(painter->row, box->from, 0, width, style, is_bare ? '_' : box->fill);
    if (!box->is_crowd)
        surface_put(painter->row, box->from, 0, style, U'▏');
    if (!label_beside(painter, box) && label_fits(buffer_text(&painter->label), width - 1))
        put_label(painter, box->from + 1, width - 1, style);
}

/* ---- Slices and CPUs ---- */

static bool is_empty(const Painter *painter, int cell)
{
    const Stretch stretch = painter->cells[cell];
    return stretch.peak == NO_ID || (painter->series.kind == SERIES_SCHED && stretch.busy <= 0);
}

static uint32_t row_at(const Painter *painter, int cell)
{
    return series_row(&painter->series, painter->cells[cell].peak);
}

static bool is_janky(const Painter *painter, SliceId slice)
{
    return slice_is_janky(painter->trace, slice) ||
           frames_janky_at(profile_frames(painter->browser->profile), slice);
}

/* What events must share to be drawn as one crowd. */
static uint32_t kind_of(const Painter *painter, uint32_t position)
{
    const Trace *trace = painter->trace;
    const uint32_t row = series_row(&painter->series, position);
    if (painter->series.kind == SERIES_SCHED)
        return trace->sched.thread.at[row];
    return trace->name_locations.at[trace->slices.name.at[row]] * 2 + is_janky(painter, row);
}

static uint32_t kind_at(const Painter *painter, int cell)
{
    return kind_of(painter, painter->cells[cell].peak);
}

static int end_of_event(const Painter *painter, int from)
{
    int to = from + 1;
    while (to < painter->axis.cells && painter->cells[to].peak == painter->cells[from].peak)
        to++;
    return to;
}

static bool is_crowd(const Painter *painter, int cell)
{
    return !is_empty(painter, cell) && painter->cells[cell].busy >= CROWDED &&
           end_of_event(painter, cell) - cell <= 2;
}

/* The cells from `from` that show one event, or else many small ones of one name. */
static Box find_box(const Painter *painter, int from)
{
    Box box = { .from = from, .to = end_of_event(painter, from), .fill = ' ' };
    int to = box.to;
    while (is_crowd(painter, from) && to < painter->axis.cells && is_crowd(painter, to) &&
           kind_at(painter, to) == kind_at(painter, from))
        to = end_of_event(painter, to);
    if (to > box.to && to - from > READABLE_CELLS) {
        /* Its last events may fill little of their cell. */
        box.to = to + (to < painter->axis.cells && !is_empty(painter, to) &&
                       end_of_event(painter, to) == to + 1 &&
                       kind_at(painter, to) == kind_at(painter, from));
        box.fill = U'▒';
        box.hollow = box.is_crowd = true;
    }
    while (box.to + box.room < painter->axis.cells && is_empty(painter, box.to + box.room))
        box.room++;
    return box;
}

/* Starts the label of a box. That of a crowd says how many events of its kind it has, which is
 * estimated where they are too many to read. The name follows only if enough of it fits. */
static void label_box(Painter *painter, const Box *box, Text name)
{
    Buffer *label = &painter->label;
    buffer_cut(label, 0);
    if (!box->is_crowd) {
        buffer_add(label, name);
        return;
    }
    const Stretch crowd = { .first = painter->cells[box->from].first,
                            .end = painter->cells[box->to - 1].end };
    const uint32_t kind = kind_at(painter, box->from);
    const uint64_t all = crowd.end - crowd.first, probes = MIN(all, NAME_PROBES);
    uint64_t alike = 0;
    for (uint64_t i = 0; i < probes; i++)
        alike += kind_of(painter, stretch_probe(crowd, i, probes)) == kind;
    buffer_printf(label, "%s%s×", probes < all ? "~" : "",
                  units_short_count((int64_t)(MAX(alike, 1) * all / probes)).text);
    const int room = box->to - box->from - 3 - (int)utf8_width(buffer_text(label));
    if (name.size && label_fits(name, room)) {
        buffer_add_char(label, ' ');
        name_shorten(label, name, (size_t)room, "…");
    }
}

static bool is_sliver(const Painter *painter, const Box *box)
{
    const int width = box->to - box->from;
    return width == 1 ||
           (width == 2 && painter->cells[box->from].busy + painter->cells[box->from + 1].busy < 1);
}

/* Whether a cell is full of slices, of which even the longest fills less than half. */
static bool is_packed(const Painter *painter, int cell)
{
    const Stretch stretch = painter->cells[cell];
    const int64_t longest =
        series_end(&painter->series, stretch.peak) - series_start(&painter->series, stretch.peak);
    return stretch.busy >= CROWDED && stretch.end - stretch.first > 2 &&
           longest <
               (time_axis_edge(painter->axis, cell + 1) - time_axis_edge(painter->axis, cell)) / 2;
}

static void draw_slivers(const Painter *painter, const Box *box, bool instant)
{
    for (int cell = box->from; cell < box->to; cell++) {
        const int eighths = MAX((int)lroundf(painter->cells[cell].busy * 7), 1);
        uint32_t glyph = U'█' + 8 - (uint32_t)eighths;
        if (instant)
            glyph = U'◆';
        else if (painter->series.kind == SERIES_SCHED)
            glyph = glyph_rising(eighths);
        else if (is_packed(painter, cell))
            glyph = U'▒';
        surface_put(painter->row, cell, 0, ink_of(painter, box), glyph);
    }
    if (painter->series.kind == SERIES_SLICES)
        label_beside(painter, box);
}

static bool slice_is_selected(const Painter *painter, SliceId slice)
{
    const Trace *trace = painter->trace;
    const CallTree *tree = painter->browser->tree;
    const TrackId track = trace->slices.track.at[slice];
    const bool in_tree = trace->tracks.at[track].metric == tree->measures[0].metric;
    return intervals_touch(scope_track(&tree->scope, track), trace->slices.ts.at[slice],
                           trace_slice_end(trace, slice)) &&
           (!in_tree || call_tree_stack_node(tree, trace->index.slice_stack.at[slice]) != NO_ID);
}

/* A compiler gives thousands of slices one name; their subjects tell them apart. */
static Text telling_name(const Trace *trace, SliceId slice)
{
    const SliceRole role = trace_slice_role(trace, slice);
    const Text subject = role == SLICE_HEADER || role == SLICE_INSTANTIATION
                             ? slice_subject(trace, slice)
                             : TEXT("");
    if (!subject.size)
        return trace_text(trace, trace->slices.name.at[slice]);
    if (role == SLICE_INSTANTIATION)
        return subject;
    const Text base = text_base_name(subject);
    const size_t backslash = text_find_last(base, '\\');
    return backslash == TEXT_NOT_FOUND ? base : text_from(base, backslash + 1);
}

/* For slices whose name tells more, the subject follows if all of it fits. */
static void add_subject(Painter *painter, SliceId slice, int cells)
{
    const SliceRole role = trace_slice_role(painter->trace, slice);
    const Text subject = role == SLICE_WORK && painter->trace->facts.keys.subject
                             ? slice_subject(painter->trace, slice)
                             : TEXT("");
    if (subject.size &&
        (int)(utf8_width(buffer_text(&painter->label)) + utf8_width(subject)) < cells)
        buffer_printf(&painter->label, " %.*s", TEXT_ARG(subject));
}

/* A frame's name is a mere token, so it shows its jank or its length, and only where that fits. */
static void label_slice(Painter *painter, const Box *box, SliceId slice)
{
    const Trace *trace = painter->trace;
    const StringId name = trace->slices.name.at[slice];
    const bool is_one = !box->is_crowd;
    const int inside = box->to - box->from - 1;
    Buffer *label = &painter->label;
    if (!slice_is_frame(trace, slice)) {
        const StringId common = trace->locations.at[trace->name_locations.at[name]].name;
        label_box(painter, box, is_one ? telling_name(trace, slice) : trace_text(trace, common));
        if (is_one)
            add_subject(painter, slice, inside);
        if (is_one && is_janky(painter, slice)) {
            buffer_cut(label, 0);
            buffer_printf(label, "!%s", trace_string(trace, name));
        }
        return;
    }
    label_box(painter, box, is_one ? TEXT("") : TEXT("frames"));
    const Text jank = slice_jank(trace, slice);
    const Figure length =
        units_duration(trace_slice_end(trace, slice) - trace->slices.ts.at[slice]);
    if (jank.size && inside > 0)
        buffer_add_char(label, '!');
    if (is_one && (int)(label->count + strlen(length.text)) <= inside)
        buffer_add(label, text_of(length.text));
    if (is_one && jank.size && (int)label->count + 2 * READABLE_CELLS <= inside)
        buffer_printf(label, " %.*s", TEXT_ARG(jank));
}

/* A caption below the next slice of the line above would be taken for a child of that. */
static int room_for_caption(const Painter *painter, const Box *box, SliceId slice)
{
    const Slices *slices = &painter->trace->slices;
    if (!slices->depth.at[slice])
        return box->room;
    const Series above =
        series_of_lane(painter->trace, slices->track.at[slice], slices->depth.at[slice] - 1u);
    const uint32_t next = series_seek(&above, slices->ts.at[slice] + 1);
    if (next == above.end || series_start(&above, next) >= painter->axis.end)
        return box->room;
    return MIN(box->room,
               MAX(time_axis_cell(painter->axis, series_start(&above, next)) - box->to, 0));
}

static void draw_slice(Painter *painter, Box *box)
{
    const Trace *trace = painter->trace;
    const SliceId slice = row_at(painter, box->from);
    const int64_t dur = trace->slices.dur.at[slice];
    const bool janky = is_janky(painter, slice);
    box->colour = slice_colour(painter->browser, slice);
    box->selected = slice_is_selected(painter, slice);
    box->room = room_for_caption(painter, box, slice);

    label_slice(painter, box, slice);
    if (is_sliver(painter, box))
        draw_slivers(painter, box, dur == 0);
    else
        draw_box(painter, box);
    if (janky && box->to - box->from <= 2)
        surface_put(painter->row, box->from, 0, block_of(painter, box), '!');
    if (dur == UNFINISHED)
        surface_put(painter->row, box->to - 1, 0, block_of(painter, box), U'»');

    if (track_cursor_has_peer(painter->scene.cursor, slice))
        surface_tint(painter->row, box->from, 0, box->to - box->from,
                     surface_style(painter->row, ROLE_MATCH));
}

static void draw_run(Painter *painter, Box *box)
{
    const Trace *trace = painter->trace;
    const ThreadId thread = trace->sched.thread.at[row_at(painter, box->from)];
    const uint64_t process = task_process_key(trace, task_process(trace, thread));
    box->colour = theme_colour_of_number(painter->row.theme, process);
    box->selected = painter_selects(painter, thread, box->from) ||
                    painter_selects(painter, thread, box->to - 1);
    box->room = 0;
    Buffer name = { 0 };
    task_name_thread(&name, trace, thread, false);
    label_box(painter, box, buffer_text(&name));
    buffer_free(&name);
    if (is_sliver(painter, box))
        draw_slivers(painter, box, false);
    else
        draw_box(painter, box);
}

static void paint_events(Painter *painter, void (*draw)(Painter *, Box *))
{
    for (int cell = 0; cell < painter->axis.cells; cell++) {
        if (is_empty(painter, cell))
            continue;
        Box box = find_box(painter, cell);
        draw(painter, &box);
        cell = box.to - 1;
    }
}

void paint_slices(Painter *painter)
{
    paint_events(painter, draw_slice);
}

void paint_cpu(Painter *painter)
{
    paint_events(painter, draw_run);
}

/* The stages flow over the legend's lines, of which this paints one. */
void paint_legend(Painter *painter)
{
    const Surface row = painter->row;
    int x = 0, y = -(int)painter->spot.line.depth;
    PaintStage stage;
    for (size_t i = 0; (stage = paint_stage(painter->trace, i)).name.size; i++) {
        if (x + 2 + (int)stage.name.size > row.width) {
            x = 0;
            y++;
        }
        surface_put(row, x, y, row.theme->colours ? style_ink(stage.colour) : PLAIN, U'■');
        surface_text(row, x + 1, y, surface_style(row, ROLE_FAINT), stage.name);
        x += 3 + (int)stage.name.size;
    }
}

/* ---- Sampled stacks ---- */

typedef struct {
    NodeId node;
    bool waiting, selected;
} Tile;

static Tile tile_at(Painter *painter, int cell)
{
    const CallTree *tree = painter->browser->tree;
    StackColumn *column = &painter->stacks[cell];
    const NodeId node = stack_column_climb(tree, column, painter->spot.line);
    if (node == ROOT_NODE)
        return (Tile){ 0 };
    return (Tile){
        .node = node,
        .waiting = painter->trace->samples.state.at[column->sample] == SAMPLE_WAIT,
        .selected = painter_selects(painter, painter->spot.line.id, cell) &&
                    scope_has_sample(&tree->scope, column->sample),
    };
}

static bool tiles_join(const Painter *painter, Tile a, Tile b)
{
    const IdColumn *functions = &painter->browser->tree->nodes->function;
    const bool same = painter->spot.line.kind == LINE_LEAVES && b.node != ROOT_NODE
                          ? functions->at[a.node] == functions->at[b.node]
                          : a.node == b.node;
    return same && a.waiting == b.waiting && a.selected == b.selected;
}

static void draw_frame(Painter *painter, Tile tile, int from, int to)
{
    const CallTree *tree = painter->browser->tree;
    const FunctionInfo function = call_tree_function(tree, tree->nodes->function.at[tile.node]);
    const Box box = {
        .from = from,
        .to = to,
        .colour = browser_colour(painter->browser, function.name, function.category),
        .fill = tile.waiting ? U'╍' : ' ',
        .selected = tile.selected,
        .hollow = tile.waiting,
    };
    buffer_cut(&painter->label, 0);
    buffer_add(&painter->label, function.name);
    if (to - from == 1)
        surface_put(painter->row, from, 0, ink_of(painter, &box), tile.waiting ? U'╍' : U'▉');
    else
        draw_box(painter, &box);
}

void paint_frames(Painter *painter)
{
    if (painter->stacks_of != painter->spot.line.id)
        stack_columns(painter->browser->tree, &painter->series, painter->axis, painter->stacks);
    painter->stacks_of = painter->spot.line.id;
    for (int from = 0, to; from < painter->axis.cells; from = to) {
        const Tile tile = tile_at(painter, from);
        to = from + 1;
        if (tile.node == ROOT_NODE)
            continue;
        while (to < painter->axis.cells && tiles_join(painter, tile, tile_at(painter, to)))
            to++;
        draw_frame(painter, tile, from, to);
    }
}
