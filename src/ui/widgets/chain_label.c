/* Chooses the functions of a chain that fit into a row, and draws them. */
#include "ui/widgets/chain_label.h"

#include "base/alloc.h"
#include "base/utf8.h"
#include "report/table/function_cell.h"
#include "symbols/names.h"
#include "ui/widgets/function_label.h"

enum { JOINT = 3, GAP = 1 + JOINT }; /* " › ", and "… › " */

enum { ROOMY_NAME = 60 }; /* beyond this, a signature is in the way */

typedef struct {
    BranchId branch;
    int width; /* 0 while it is left out */
    bool is_cut;
} Link;

typedef struct {
    const Outline *outline;
    COLUMN(Link) links; /* from the first to the last */
    int room;           /* that is left */
} Chain;

static FunctionInfo function_at(const Chain *chain, size_t at)
{
    const FunctionId id = outline_branch(chain->outline, chain->links.at[at].branch).function;
    return call_tree_function(outline_tree(chain->outline), id);
}

static Text note_at(const Chain *chain, size_t at)
{
    const bool inlined = outline_branch(chain->outline, chain->links.at[at].branch).inlined;
    return inlined ? TEXT(" (inl)") : TEXT("");
}

static bool is_hidden(const Chain *chain, size_t at)
{
    return at < chain->links.count && !chain->links.at[at].width;
}

/* Shows a link if the core of its name fits. Between hidden neighbours it makes two gaps of one. */
static bool admit(Chain *chain, size_t at, bool always)
{
    if (!is_hidden(chain, at))
        return true;
    const int gaps = is_hidden(chain, at - 1) + is_hidden(chain, at + 1) - 1;
    const int room = chain->room - JOINT - gaps * GAP;
    Buffer name = { 0 };
    name_add_brief(&name, function_at(chain, at).name);
    const int core = (int)(utf8_width(name_core(buffer_text(&name))) + note_at(chain, at).size);
    buffer_free(&name);
    if (core > room && !always)
        return false;
    chain->links.at[at].is_cut = core > room;
    chain->links.at[at].width = MAX(MIN(core, room), 1);
    chain->room = room - chain->links.at[at].width;
    return true;
}

/* The innermost of the user's own links, or else `otherwise`. */
static size_t innermost_own(const Chain *chain, bool inverted, size_t otherwise)
{
    for (size_t step = 0, count = chain->links.count; step < count; step++) {
        const size_t at = inverted ? step : count - 1 - step;
        const FunctionInfo function = function_at(chain, at);
        if (function_origin(&function) == ORIGIN_OWN)
            return at;
    }
    return otherwise;
}

/* The user's own links, from the innermost outwards, for as long as they fit. */
static void admit_own(Chain *chain, bool inverted)
{
    for (size_t step = 0, count = chain->links.count; step < count; step++) {
        const size_t at = inverted ? step : count - 1 - step;
        const FunctionInfo function = function_at(chain, at);
        if (function_origin(&function) == ORIGIN_OWN && !admit(chain, at, false))
            return;
    }
}

/* What is left goes to a link's scopes. */
static void widen(Chain *chain, size_t at)
{
    Link *link = &chain->links.at[at];
    Buffer name = { 0 };
    name_add_brief(&name, function_at(chain, at).name);
    const int more = (int)(utf8_width(buffer_text(&name)) + note_at(chain, at).size) - link->width;
    buffer_free(&name);
    link->width += MAX(MIN(more, chain->room), 0);
    chain->room -= MAX(MIN(more, chain->room), 0);
}

/* After the cursor's link come the user's innermost, the innermost of all, the user's others, and
 * then the nearest. */
static void choose(Chain *chain, size_t chosen, bool has_cursor)
{
    const size_t count = chain->links.count;
    const bool inverted = outline_tree(chain->outline)->selection.invert;
    const size_t own = innermost_own(chain, inverted, chosen);
    chosen = has_cursor ? chosen : own;
    admit(chain, chosen, true);
    admit(chain, own, false);
    admit(chain, inverted ? 0 : count - 1, false);
    admit_own(chain, inverted);
    admit(chain, inverted ? count - 1 : 0, false);
    for (size_t at = chosen; at-- > 0 && admit(chain, at, false);)
        continue;
    for (size_t at = chosen + 1; at < count && admit(chain, at, false);)
        at++;
    widen(chain, chosen);
    for (size_t at = count; at-- > 0;)
        if (!is_hidden(chain, at))
            widen(chain, at);
}

static int draw_link(const Browser *browser, Surface field, int x, const Chain *chain, size_t at,
                     Style style)
{
    const FunctionInfo function = function_at(chain, at);
    const int width = chain->links.at[at].width;
    const Text note = chain->links.at[at].is_cut ? TEXT("") : note_at(chain, at);
    const Surface part = surface_part(field, 0, 0, x + width - (int)note.size, 1);
    x = function_label_draw(browser, part, x, &function, style);
    return surface_text(field, x, 0, surface_style(field, ROLE_FAINT), note);
}

void chain_label_draw(const Browser *browser, Surface field, int x, const Outline *outline,
                      FoldRow row, BranchId chosen, bool has_cursor, Style style)
{
    /* It starts as one gap. */
    Chain chain = { outline, .room = field.width - x + JOINT - GAP };
    const uint32_t top = outline_branch(outline, row.first).depth;
    column_resize(&chain.links, outline_branch(outline, row.last).depth - top + 1);
    BranchId branch = row.last;
    for (size_t at = chain.links.count; at-- > 0; branch = outline_branch(outline, branch).parent)
        chain.links.at[at] = (Link){ .branch = branch };
    choose(&chain, outline_branch(outline, chosen).depth - top, has_cursor);
    if (row.first == row.last)
        chain.links.at[0].width = MAX(chain.links.at[0].width, MIN(field.width - x, ROOMY_NAME));

    const Style faint = surface_style(field, ROLE_FAINT);
    const Text joint = outline_tree(outline)->selection.invert ? TEXT(" ‹ ") : TEXT(" › ");
    for (size_t at = 0; at < chain.links.count; at++) {
        if (is_hidden(&chain, at) && is_hidden(&chain, at - 1))
            continue;
        x = surface_text(field, x, 0, faint, at ? joint : TEXT(""));
        const bool stands_out =
            has_cursor && row.first != row.last && chain.links.at[at].branch == chosen;
        x = is_hidden(&chain, at)
                ? surface_put(field, x, 0, faint, U'…')
                : draw_link(browser, field, x, &chain, at,
                            style_with(style, stands_out ? STYLE_BOLD | STYLE_UNDERLINE : 0));
    }
    column_free(&chain.links);
}
