/* The header: what the trace is, the breadcrumbs, and whether work or warnings are pending. */
#include "analysis/calls/sums.h"
#include "base/alloc.h"
#include "base/utf8.h"
#include "model/builder.h"
#include "report/table/shown_weight.h"
#include "ui/shell/banner.h"
#include "ui/shell/bars.h"
#include "ui/shell/crumbs.h"
#include "ui/shell/jobs.h"
#include "ui/shell/refresh.h"
#include "ui/ui.h"
#include "ui/widgets/page_pane.h"

enum { GAP = 2, TITLE_LIMIT = 28, LEAST_TITLE = 10, CRUMB_LIMIT = 36 };

/* The facts at the left of the header. Where room is short, the last of DROP_ORDER go first. */
enum { FACT_TITLE, FACT_FORMAT, FACT_METRIC, FACT_COUNT, FACT_SUM, FACTS };
static const int DROP_ORDER[] = { FACT_METRIC, FACT_SUM, FACT_COUNT, FACT_FORMAT };

static int width_of(const Buffer *buffer)
{
    return (int)MIN(utf8_width(buffer_text(buffer)), (size_t)INT16_MAX);
}

/* That of the first input which has what is shown. */
static StringId measure_format(const Measure *measure)
{
    const Trace *trace = measure->profile->trace;
    for (size_t i = 0;
         measure->metric != NO_ID && trace->inputs.count > 1 && i < trace->inputs.count; i++)
        if (input_has_metric(trace, &trace->inputs.at[i], measure->metric))
            return trace->inputs.at[i].format;
    return trace->facts.format;
}

static void describe_facts(const Browser *browser, Buffer facts[FACTS])
{
    const Trace *trace = browser->profile->trace;
    const Measure *measure = &browser->tree->measures[0];
    buffer_add(&facts[FACT_TITLE], text_of(browser->options->source.title));
    buffer_add(&facts[FACT_FORMAT], trace_text(trace, measure_format(measure)));
    if (measure->metric == NO_ID)
        return;
    const bool of_slices = trace->metrics.at[measure->metric].flags & METRIC_SLICES;
    const bool repeats_itself = of_slices && text_is(measure->name, "slices");
    if (!repeats_itself && !text_is(measure->name, "samples"))
        buffer_add(&facts[FACT_METRIC], measure->name);

    if (browser->tree->compared) {
        const int64_t base = browser->tree->measures[1].sum.value;

        buffer_printf(&facts[FACT_COUNT], "%s → %s", shown_amount(browser->tree, 1, base).text,
                      shown_amount(browser->tree, 0, measure->sum.value).text);
        if (base != measure->sum.value)
            buffer_printf(&facts[FACT_SUM], "%s",
                          units_growth(units_growth_of(measure->sum.value - base, base)).text);
        return;
    }
    /* Slices on many threads add up to more than the trace lasts, and some are in other metrics. */
    if (repeats_itself && !browser->tree->selection.steps.count) {
        const Figure count = page_event_count(measure, (int64_t)trace->slices.ts.count);
        buffer_printf(&facts[FACT_COUNT], "%s", count.text);
        buffer_printf(&facts[FACT_SUM], "over %s",
                      units_duration(trace->facts.end - trace->facts.start).text);
        return;
    }
    if (!measure_is_summed(measure))
        buffer_printf(&facts[FACT_COUNT], "%s", page_event_count(measure, measure->sum.count).text);
    if (!facts[FACT_COUNT].count || measure->sum.value != measure->sum.count ||
        shown_interval(browser->tree, 0))
        buffer_printf(&facts[FACT_SUM], "%s%s",
                      shown_amount(browser->tree, 0, measure->sum.value).text,
                      of_slices ? " summed" : "");
}

/* The key bar is full, so a live view's own keys are named here. */
static void describe_liveness(const Browser *browser, Buffer *status)
{
    const FeedStatus feed = refresh_status(browser);
    const bool is_moving = !feed.is_frozen && !feed.has_ended;
    buffer_printf(status, " %s", is_moving ? "live" : feed.is_frozen ? "frozen" : "ended");
    Buffer key = { 0 };
    keymap_describe(&browser->config.keymap, is_moving ? ACTION_FREEZE : ACTION_SAVE, 1, &key);
    if (key.count)
        buffer_printf(status, ": %s %s", key.at, is_moving ? "freezes" : "saves");
    buffer_free(&key);
}

static void describe_status(Browser *browser, Buffer *status)
{
    const Trace *trace = browser->profile->trace;
    const FeedStatus feed = refresh_status(browser);
    const Progress *progress = feed.progress;
    if (jobs_are_late(browser->jobs))
        buffer_add(status, TEXT(" working"));
    if (feed.is_live)
        describe_liveness(browser, status);
    else if (trace->facts.partial && progress->total && !feed.has_ended)
        buffer_printf(status, " partial, %.0f%% read",
                      100 * MIN((double)progress->done / (double)progress->total, 1));
    else if (trace->facts.partial)
        buffer_add(status, TEXT(" partial"));
    size_t losses = 0;
    for (size_t i = 0; i < trace->warnings.count; i++)
        losses += trace->warnings.at[i].severity != WARNING_NOTE;
    const size_t findings = banner_finding_count(browser);
    if (findings > 1)
        buffer_printf(status, " %zu findings", findings);
    if (losses)
        buffer_printf(status, " %zu warning%s", losses, losses == 1 ? "" : "s");
    if (status->count)
        buffer_add_char(status, ' ');
}

/* Steps that add up, such as two regions, are one crumb: the share belongs to them together. */
static size_t crumb_end(const Selection *selection, size_t first)
{
    const Step *steps = selection->steps.at;
    size_t end = first + 1;
    while (end < selection->steps.count && step_kind_adds_up(steps[first].kind) &&
           steps[end].kind == steps[first].kind && steps[end].off == steps[first].off)
        end++;
    return end;
}

static void describe_crumb(const Step *steps, size_t count, Buffer *words)
{
    for (size_t i = 0; i < count && width_of(words) <= CRUMB_LIMIT; i++) {
        buffer_add(words, i ? TEXT(" + ") : TEXT(""));
        step_describe(&steps[i], words);
    }
    if (count == 1 || width_of(words) <= CRUMB_LIMIT)
        return;
    buffer_cut(words, 0);
    if (steps->kind == STEP_TIME)
        buffer_printf(words, "%zu regions", count);
    else
        buffer_printf(words, "%s: any of %zu", selection_flags[steps->kind].name, count);
}

/* Draws "All › step › step" from step `first` up to `end`, and returns where it ends. With a
 * surface of no height this only measures. */
static int draw_steps(const Browser *browser, Surface row, int x, size_t first, size_t end)
{
    const Selection *shown = browser_latest(browser);
    const Style bar = surface_style(row, ROLE_BAR), strong = surface_style(row, ROLE_BAR_KEY);
    Buffer words = { 0 };
    x = surface_text(row, x, 0, bar, first ? TEXT("…") : TEXT("All"));
    if (!first && browser->crumbs->chosen && browser->crumbs->chosen <= browser->crumbs->depth &&
        shown->metrics.count)
        x = surface_fit(row, surface_text(row, x, 0, bar, TEXT(" › ")), 0, CRUMB_LIMIT, strong,
                        text_of(shown->metrics.at[0].name));
    for (size_t i = first, next; i < end; i = next) {
        next = crumb_end(shown, i);
        const bool previewed = next > browser_selection(browser)->steps.count;
        buffer_cut(&words, 0);
        describe_crumb(&shown->steps.at[i], next - i, &words);
        x = surface_text(row, x, 0, bar, shown->steps.at[i].off ? TEXT(" › off: ") : TEXT(" › "));
        x = surface_text(row, x, 0, bar, previewed ? TEXT("[") : TEXT(""));
        x = surface_fit(row, x, 0, CRUMB_LIMIT, previewed ? bar : strong, buffer_text(&words));
        x = surface_text(row, x, 0, bar, previewed ? TEXT("]") : TEXT(""));
    }
    buffer_free(&words);
    return x;
}

/* The same for all steps, with the share that they leave. */
static int draw_crumbs(const Browser *browser, Surface row, int x, size_t first)
{
    const Selection *shown = browser_latest(browser);
    const Style bar = surface_style(row, ROLE_BAR), strong = surface_style(row, ROLE_BAR_KEY);
    x = draw_steps(browser, row, x, first, shown->steps.count);
    const Measure *measure = &browser->tree->measures[0];
    const double percent = 100 * units_share(measure->sum.value, measure->whole.value);
    if (shown->steps.count)
        x = surface_print(row, x, 0, bar, " %.*f%%", percent > 0 && percent < 10, percent);
    if (shown->base_time)
        x = surface_print(row, x, 0, strong, " vs %s", shown->base_time);
    if (shown->normalize && browser->tree->compared)
        x = surface_text(row, x, 0, bar, TEXT(" normalised"));
    return x;
}

static int crumbs_width(const Browser *browser, Surface row, size_t first)
{
    row.height = 0;
    row.width = INT16_MAX;
    return draw_crumbs(browser, row, 0, first);
}

static int facts_width(const Buffer facts[FACTS], int title_width)
{
    int width = 1 + title_width + GAP + 1;
    for (int i = FACT_TITLE + 1; i < FACTS; i++)
        width += facts[i].count ? width_of(&facts[i]) + GAP : 0;
    return width;
}

typedef struct {
    int crumbs_x;
    size_t first_step;
    int status_x;
} HeaderPlaces;

static HeaderPlaces draw_parts(Browser *browser, Surface row)
{
    Buffer facts[FACTS] = { 0 }, status = { 0 };
    describe_facts(browser, facts);
    describe_status(browser, &status);
    const int room = row.width - width_of(&status);
    const Selection *shown = browser_latest(browser);
    const size_t steps = shown->steps.count;
    size_t first = 0;
    while (first < steps && steps - crumb_end(shown, first) > (size_t)row.width / 4)
        first = crumb_end(shown, first);
    int title = MIN(width_of(&facts[FACT_TITLE]), MAX(TITLE_LIMIT, row.width / 3));
    const int for_facts = room - crumbs_width(browser, row, first);
    for (size_t i = COUNT_OF(DROP_ORDER); i-- > 0 && facts_width(facts, title) > for_facts;)
        buffer_cut(&facts[DROP_ORDER[i]], 0);
    title = MIN(title, MAX(for_facts - facts_width(facts, 0), LEAST_TITLE));
    while (crumb_end(shown, first) < steps &&
           facts_width(facts, title) + crumbs_width(browser, row, first) > room)
        first = crumb_end(shown, first);

    const Style bar = surface_style(row, ROLE_BAR);
    surface_fill(row, 0, 0, row.width, bar, ' ');
    int x = surface_fit(row, 1, 0, title, style_with(bar, STYLE_BOLD), buffer_text(&facts[0]));
    for (int i = FACT_TITLE + 1; i < FACTS; i++)
        if (facts[i].count)
            x = surface_text(row, x + GAP, 0, bar, buffer_text(&facts[i]));
    const HeaderPlaces places = { x + GAP + 1, first, room };
    draw_crumbs(browser, row, x + GAP + 1, first);
    surface_text(row, room, 0, surface_style(row, ROLE_NOTICE), buffer_text(&status));
    for (int i = 0; i < FACTS; i++)
        buffer_free(&facts[i]);
    buffer_free(&status);
    return places;
}

void header_draw(Browser *browser, Surface row)
{
    draw_parts(browser, row);
}

Action header_click(Browser *browser, int width, int x)
{
    Surface ruler = { .theme = &browser->config.theme, .width = width };
    const HeaderPlaces places = draw_parts(browser, ruler);
    ruler.width = INT16_MAX;
    const size_t count = browser_latest(browser)->steps.count;
    size_t steps = places.first_step;
    while (steps <= count &&
           x >= draw_steps(browser, ruler, places.crumbs_x, places.first_step, steps))
        steps = crumb_end(browser_latest(browser), steps);
    if (x >= places.status_x)
        return banner_finding_count(browser) > 1 ? ACTION_SCREEN_FINDINGS : ACTION_SCREEN_INFO;
    if (steps == count) {
        browser_end_preview(browser, true);
    } else if (x >= places.crumbs_x && steps < count) {
        while (browser_latest(browser)->steps.count > steps && crumbs_undo(browser->crumbs))
            continue;
        refresh_tree(browser);
    }
    return ACTION_NONE;
}
