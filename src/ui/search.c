/* What is typed after `/` and `&`. Names are full of the characters that expressions use, so a text
 * that some name holds stays a text. */
#include "analysis/selection/pattern.h"
#include "symbols/names.h"
#include "ui/browser.h"

/* As in a glob, "[kernel]" is no character class. */
static bool looks_like_expression(Text typed)
{
    if (text_starts(typed, "[") && text_find_char(typed, ']') == typed.size - 1)
        return false;
    for (size_t i = 0; i < typed.size; i++)
        if (strchr("\\.[(*+?{|^$", typed.at[i]))
            return true;
    return false;
}

static bool is_in_a_name(const CallTree *tree, Text typed)
{
    for (FunctionId id = 0; id < tree->function_count; id++) {
        const FunctionInfo function = call_tree_function(tree, id);
        if (pattern_is_inside(typed, function.name) || pattern_is_inside(typed, function.object) ||
            pattern_is_inside(typed, function.category))
            return true;
    }
    const Trace *trace = tree->profile->trace;
    for (ThreadId id = 0; id < trace->threads.count; id++)
        if (pattern_is_inside(typed, trace_text(trace, trace->threads.at[id].name)))
            return true;
    return false;
}

/* The error is set only if it was refused. */
static Expression *read_expression(const Browser *browser, Text typed, Error *error)
{
    return looks_like_expression(typed) && !is_in_a_name(browser->tree, typed)
               ? expression_new(typed, error)
               : NULL;
}

Expression *browser_expression(const Browser *browser, Text typed)
{
    return read_expression(browser, typed, &(Error){ 0 });
}

static void complain(Browser *browser, const char *typed, const Error *refusal)
{
    browser_complain(browser, "Not found: %s%s%s", typed,
                     refusal->message[0] ? "; nor is it a regular expression: " : "",
                     refusal->message);
}

void browser_add_filter(Browser *browser, const char *typed)
{
    Error refusal = { 0 };
    Expression *expression = read_expression(browser, text_of(typed), &refusal);
    if (refusal.message[0])
        complain(browser, typed, &refusal);
    else
        browser_add_step(browser, expression ? STEP_MATCH : STEP_FILTER, typed);
    expression_free(expression);
}

void browser_begin_search(Browser *browser, Text typed)
{
    browser_end_search(browser);
    buffer_add(&browser->search, typed);
    browser->expression = browser_expression(browser, typed);
    browser->match = SIZE_MAX;
}

void browser_end_search(Browser *browser)
{
    buffer_cut(&browser->search, 0);
    expression_free(browser->expression);
    browser->expression = NULL;
}

bool browser_matches(const Browser *browser, Text text)
{
    return browser->search.count && (pattern_is_inside(buffer_text(&browser->search), text) ||
                                     name_has_expression(text, browser->expression));
}

void browser_tint_matches(const Browser *browser, Surface surface, int y)
{
    const Style style = surface_style(surface, ROLE_MATCH);
    surface_tint_matches(surface, y, buffer_text(&browser->search), style);
    if (browser->expression)
        surface_tint_expression(surface, y, browser->expression, style);
}

void browser_say_no_match(Browser *browser)
{
    Error refusal = { 0 };
    expression_free(read_expression(browser, buffer_text(&browser->search), &refusal));
    if (browser->search.count)
        complain(browser, buffer_string(&browser->search), &refusal);
    else
        browser_say(browser, "Nothing has been searched for yet");
}

size_t browser_next_match(Browser *browser, size_t count, bool forward)
{
    size_t *match = &browser->match;
    *match = *match >= count ? 0 : (*match + (forward ? 1 : count - 1)) % count;
    return *match;
}
