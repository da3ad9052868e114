/* Names of functions on the screen. */
#include "ui/widgets/function_label.h"

#include "base/alloc.h"
#include "report/table/function_cell.h"
#include "symbols/names.h"

int function_label_draw_text(Surface field, int x, Text shown, Origin origin, Style style)
{
    if (origin != ORIGIN_OWN)
        style = style_over(surface_style(field, origin == ORIGIN_KERNEL ? ROLE_KERNEL : ROLE_FAINT),
                           style);
    const Text core = name_core(shown);
    const size_t start = core.size ? (size_t)(core.at - shown.at) : 0;
    const Style faint = style_over(surface_style(field, ROLE_FAINT), style);
    x = surface_text(field, x, 0, faint, text_head(shown, start));
    x = surface_text(field, x, 0, style, core);
    return surface_text(field, x, 0, faint, text_from(shown, start + core.size));
}

int function_label_draw(const Browser *browser, Surface field, int x, const FunctionInfo *function,
                        Style style)
{
    const Colour chosen = config_function_colour(&browser->config, function->name);
    if (chosen != DEFAULT_COLOUR)
        style = style_with(style_over(style, style_ink(chosen)), STYLE_BOLD);
    else if (function->unknown || function->flags & LOCATION_MARK)
        style = style_over(style, surface_style(field, ROLE_FAINT));

    Buffer shown = { 0 };
    name_shorten(&shown, function->name, (size_t)MAX(field.width - x, 1), "…");
    x = function_label_draw_text(field, x, buffer_text(&shown),
                                 chosen == DEFAULT_COLOUR ? function_origin(function) : ORIGIN_OWN,
                                 style);
    buffer_free(&shown);
    return x;
}

Text function_label_category(const Outline *outline, BranchId branch)
{
    enum { SEARCHED_CALLERS = 32 };
    const CallTree *tree = outline_tree(outline);
    Text category = TEXT("");
    for (int left = tree->selection.invert ? 1 : SEARCHED_CALLERS;
         left && branch != ROOT_BRANCH && !category.size; left--) {
        const Branch step = outline_branch(outline, branch);
        category = call_tree_function(tree, step.function).category;
        branch = step.parent;
    }
    return category;
}

void function_label_draw_category(Surface line, Text category)
{
    if (category.size && line.theme->colours)
        surface_put(line, 0, 0, style_on(theme_colour_of_category(line.theme, category)), ' ');
}

void function_label_explain_empty(const Browser *browser, Surface surface)
{
    Buffer key = { 0 };
    const bool is_narrowed = browser->tree->selection.steps.count;
    keymap_describe(&browser->config.keymap, is_narrowed ? ACTION_UNDO : ACTION_SCREEN_TIMELINE, 1,
                    &key);
    if (is_narrowed)
        surface_notice(surface, "Nothing is left in this selection; %s undoes the last step.",
                       buffer_string(&key));
    else if (browser->profile->trace->facts.has_time)
        surface_notice(surface, "This metric has no samples or slices; %s shows the timeline.",
                       buffer_string(&key));
    else
        surface_notice(surface, "This metric has no samples.");
    buffer_free(&key);
}

bool function_label_narrow(Browser *browser, Action action, const Outline *outline, BranchId branch)
{
    const CallTree *tree = outline_tree(outline);
    const Branch last = outline_branch(outline, branch);
    Subject subject = subject_of_function(tree, last.function);
    Text *names = ALLOC(Text, last.depth);
    for (size_t i = 0; i < last.depth; i++) {
        const Branch step = outline_branch(outline, branch);
        names[tree->selection.invert ? i : last.depth - 1 - i] =
            call_tree_function(tree, step.function).name;
        branch = step.parent;
    }
    subject.path = names;
    subject.path_length = last.depth;
    subject.from_root = !tree->selection.invert;
    const bool taken = narrow_act(browser, action, &subject);
    free(names);
    return taken;
}
