/* A Selection as a value: copying, comparing and changing it. */
#include "analysis/selection/selection.h"

#include "analysis/selection/pattern.h"
#include "analysis/selection/step_value.h"
#include "base/alloc.h"

Selection selection_copy(const Selection *selection)
{
    Selection copy = {
        .base_time = selection->base_time ? alloc_string(selection->base_time) : NULL,
        .normalize = selection->normalize,
        .invert = selection->invert,
        .no_inline = selection->no_inline,
        .show_hidden = selection->show_hidden,
    };
    for (size_t i = 0; i < selection->metrics.count; i++) {
        const MetricChoice *metric = &selection->metrics.at[i];
        column_push(&copy.metrics, (MetricChoice){ alloc_string(metric->name), metric->show });
    }
    for (size_t i = 0; i < selection->steps.count; i++) {
        const Step *step = &selection->steps.at[i];
        column_push(&copy.steps, (Step){ step->kind, alloc_string(step->value), step->off });
    }
    return copy;
}

static void clear_metrics(Selection *selection)
{
    for (size_t i = 0; i < selection->metrics.count; i++)
        free(selection->metrics.at[i].name);
    selection->metrics.count = 0;
}

void selection_free(Selection *selection)
{
    clear_metrics(selection);
    column_free(&selection->metrics);
    for (size_t i = 0; i < selection->steps.count; i++)
        free(selection->steps.at[i].value);
    column_free(&selection->steps);
    free(selection->base_time);
    *selection = (Selection){ 0 };
}

bool selection_equal(const Selection *a, const Selection *b)
{
    Buffer first = { 0 }, second = { 0 };
    selection_print(a, &first);
    selection_print(b, &second);
    const bool equal = text_equal(buffer_text(&first), buffer_text(&second));
    buffer_free(&first);
    buffer_free(&second);
    return equal;
}

/* Consumes `value`. */
static void add_step(Selection *selection, StepKind kind, Buffer *value)
{
    column_push(&selection->steps, (Step){ kind, alloc_string(buffer_string(value)), false });
    buffer_free(value);
}

void selection_add_name(Selection *selection, StepKind kind, Text name)
{
    Buffer value = { 0 };
    if (kind == STEP_FILTER)
        buffer_add(&value, name);
    else
        pattern_escape(&value, name);
    add_step(selection, kind, &value);
}

void selection_add_path(Selection *selection, StepKind kind, const Text *names, size_t count)
{
    Buffer value = { 0 };
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            buffer_add_char(&value, ';');
        pattern_escape(&value, names[i]);
    }
    add_step(selection, kind, &value);
}

void selection_add_threads(Selection *selection, const Trace *trace, const ThreadId *threads,
                           size_t count)
{
    Buffer value = { 0 };
    task_list_print(&value, trace, TASK_THREADS, threads, count);
    if (value.count)
        add_step(selection, STEP_TID, &value);
}

void selection_add_processes(Selection *selection, const Trace *trace, const ProcessId *processes,
                             size_t count)
{
    Buffer value = { 0 };
    task_list_print(&value, trace, TASK_PROCESSES, processes, count);
    if (value.count)
        add_step(selection, STEP_PID, &value);
}

void selection_add_region(Selection *selection, const Trace *trace, int64_t start, int64_t end,
                          const ThreadId *threads, size_t count)
{
    Buffer value = { 0 };
    time_range_print(&value, trace, (Interval){ start, end });
    if (count) {
        buffer_add_char(&value, '@');
        task_list_print(&value, trace, TASK_THREADS, threads, count);
    }
    add_step(selection, STEP_TIME, &value);
}

static void copy_step(Selection *selection, const Step *step)
{
    column_push(&selection->steps, (Step){ step->kind, alloc_string(step->value), step->off });
}

void selection_gather(Selection *selection, const Selection *more)
{
    for (size_t i = 0; i < more->steps.count; i++) {
        const Step *step = &more->steps.at[i];
        Step *last = selection->steps.count ? column_last(&selection->steps) : NULL;
        const bool is_list =
            step->kind == STEP_TID || step->kind == STEP_PID || step->kind == STEP_STATE;
        if (is_list && last && last->kind == step->kind) {
            char *joined = alloc_printf("%s,%s", last->value, step->value);
            free(last->value);
            last->value = joined;
        } else {
            copy_step(selection, step);
        }
    }
    if (more->metrics.count)
        selection_set_metric(selection, more->metrics.at[0].name);
}

void selection_narrow(Selection *selection, const Selection *by)
{
    for (size_t i = 0; i < by->steps.count; i++) {
        const StepKind kind = by->steps.at[i].kind;
        if ((int)kind < FIRST_STACK_STEP)
            selection_remove_kind(selection, kind);
        while (kind == STEP_LEAF && selection->steps.count &&
               column_last(&selection->steps)->kind == kind)
            selection_remove(selection, selection->steps.count - 1);
    }
    for (size_t i = 0; i < by->steps.count; i++)
        copy_step(selection, &by->steps.at[i]);
    if (by->metrics.count)
        selection_set_metric(selection, by->metrics.at[0].name);
}

void selection_remove(Selection *selection, size_t step)
{
    Step *at = &selection->steps.at[step];
    free(at->value);
    memmove(at, at + 1, (--selection->steps.count - step) * sizeof *at);
}

void selection_remove_kind(Selection *selection, StepKind kind)
{
    for (size_t i = selection->steps.count; i-- > 0;)
        if (selection->steps.at[i].kind == kind)
            selection_remove(selection, i);
}

bool selection_has(const Selection *selection, StepKind kind)
{
    for (size_t i = 0; i < selection->steps.count; i++)
        if (selection->steps.at[i].kind == kind && !selection->steps.at[i].off)
            return true;
    return false;
}

static MetricChoice *find_metric(Selection *selection, const char *name)
{
    for (size_t i = 0; i < selection->metrics.count; i++)
        if (strcmp(selection->metrics.at[i].name, name) == 0)
            return &selection->metrics.at[i];
    return NULL;
}

void selection_set_metric(Selection *selection, const char *name)
{
    char *copy = alloc_string(name);
    clear_metrics(selection);
    column_push(&selection->metrics, (MetricChoice){ copy, SHOW_BOTH });
}

void selection_add_metric(Selection *selection, const char *name, MetricShow show)
{
    MetricChoice *known = find_metric(selection, name);
    if (known)
        known->show = show;
    else
        column_push(&selection->metrics, (MetricChoice){ alloc_string(name), show });
}

void selection_remove_metric(Selection *selection, const char *name)
{
    MetricChoice *at = find_metric(selection, name);
    if (!at)
        return;
    free(at->name);
    const size_t index = (size_t)(at - selection->metrics.at);
    memmove(at, at + 1, (--selection->metrics.count - index) * sizeof *at);
}

MetricId metric_named(const Trace *trace, const char *name)
{
    const MetricId exact = trace_find_metric(trace, name);
    for (MetricId metric = 0; exact == NO_ID && metric < trace->metrics.count; metric++) {
        const Text known = trace_text(trace, trace->metrics.at[metric].name);
        if (text_starts(known, name) && text_starts(text_from(known, strlen(name)), ":"))
            return metric;
    }
    return exact;
}

MetricId selection_metric(const Selection *selection, const Trace *trace)
{
    if (!selection->metrics.count)
        return trace->facts.default_metric;
    const char *name = selection->metrics.at[0].name;
    const MetricId metric = metric_named(trace, name);
    return metric == NO_ID && strcmp(name, ALL_METRICS) == 0 ? trace->facts.default_metric : metric;
}
