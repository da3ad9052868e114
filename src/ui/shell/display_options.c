/* The actions that change how the selection is shown: metric, inversion, frames and comparison. */
#include "base/alloc.h"
#include "model/units.h"
#include "ui/shell/actions.h"
#include "ui/shell/dialogs.h"

enum { COMPARE_TO_REGION, COMPARE_TO_TYPED, COMPARE_NORMALISE, COMPARE_STOP };

static void metric_chosen(Pane *self, Reply reply)
{
    Browser *browser = self->browser;
    Selection selection = selection_copy(browser_selection(browser));
    selection_set_metric(&selection, reply.text);
    browser_push(browser, selection);
}

static void open_metric_menu(Browser *browser)
{
    const Trace *trace = browser->profile->trace;
    browser_menu(&browser->self, "Metric", metric_chosen);
    for (MetricId id = 0; id < trace->metrics.count; id++) {
        const Metric *metric = &trace->metrics.at[id];
        const char *name = trace_string(trace, metric->name);
        browser_menu_add(browser, (Reply){ .text = name }, id < 9 ? '1' + id : 0, "%-24s %10s",
                         name, units_amount(metric->total, (Unit)metric->unit).text);
        if (id == browser->tree->measures[0].metric)
            dialogs_popup(browser)->scroll.cursor = id;
    }
    dialogs_popup(browser)->footer = "more columns: Info screen";
}

static const Step *last_region(const Selection *selection)
{
    for (size_t i = selection->steps.count; i-- > 0;)
        if (selection->steps.at[i].kind == STEP_TIME && !selection->steps.at[i].off)
            return &selection->steps.at[i];
    return NULL;
}

static void base_entered(Pane *self, Reply reply)
{
    Selection selection = selection_copy(browser_latest(self->browser));
    const Flag *flag = selection_flags;
    while (strcmp(flag->name, "base-time") != 0)
        flag++;
    Error error;
    if (selection_apply_flag(&selection, flag, reply.text, &error)) {
        browser_push(self->browser, selection);
    } else {
        browser_complain(self->browser, "%s", error.message);
        selection_free(&selection);
    }
}

static void comparison_chosen(Pane *self, Reply reply)
{
    const size_t item = reply.value;
    Browser *browser = self->browser;
    if (item == COMPARE_TO_TYPED) {
        browser_ask(self,
                    (Question){ "Base range, as 1.5s..2s or 0%..50%: ", .handler = base_entered });
        return;
    }
    Selection selection = selection_copy(browser_latest(browser));
    if (item == COMPARE_NORMALISE) {
        selection.normalize = !selection.normalize;
    } else {
        const Step *region = item == COMPARE_TO_REGION ? last_region(&selection) : NULL;
        free(selection.base_time);
        selection.base_time = region ? alloc_string(region->value) : NULL;
        if (region) {
            selection_remove_kind(&selection, STEP_TIME);
            browser_say(browser, "Now select the range to compare with it");
        }
    }
    browser_push(browser, selection);
}

static void open_compare_menu(Browser *browser)
{
    const Selection *selection = browser_latest(browser);
    const bool has_time = browser->profile->trace->facts.has_time;
    if (!has_time && !browser->tree->compared) {
        browser_say(browser, "This profile has no time axis; compare files with 'tracepane diff'");
        return;
    }
    browser_menu(&browser->self, "Compare", comparison_chosen);
    if (last_region(selection))
        browser_menu_add(browser, (Reply){ .value = COMPARE_TO_REGION }, 'b',
                         "make the selected range the base");
    if (has_time)
        browser_menu_add(browser, (Reply){ .value = COMPARE_TO_TYPED }, 't',
                         "type the base's range…");
    if (browser->tree->compared)
        browser_menu_add(browser, (Reply){ .value = COMPARE_NORMALISE }, 'n', "%s",
                         selection->normalize ? "show absolute changes"
                                              : "normalise: scale the base to the same total");
    if (selection->base_time)
        browser_menu_add(browser, (Reply){ .value = COMPARE_STOP }, 's', "stop comparing ranges");
}

bool display_options_act(Browser *browser, Action action)
{
    if (action == ACTION_METRIC)
        open_metric_menu(browser);
    if (action == ACTION_COMPARE)
        open_compare_menu(browser);
    if (action != ACTION_INVERT && action != ACTION_INLINES && action != ACTION_RUNTIME_FRAMES)
        return action == ACTION_METRIC || action == ACTION_COMPARE;
    Selection selection = selection_copy(browser_selection(browser));
    selection.invert ^= action == ACTION_INVERT;
    selection.no_inline ^= action == ACTION_INLINES;
    selection.show_hidden ^= action == ACTION_RUNTIME_FRAMES;
    if (action == ACTION_INLINES)
        browser_say(browser, "Inlined functions %s",
                    selection.no_inline ? "are folded into their callers" : "are shown");
    if (action == ACTION_RUNTIME_FRAMES)
        browser_say(browser, "A runtime's own frames are %s",
                    selection.show_hidden ? "shown" : "hidden");
    browser_push(browser, selection);
    return true;
}
