/* Metrics, and which of them each input has. */
#include "base/alloc.h"
#include "model/builder_state.h"

/* What a metric's name gets if it is taken in another unit. */
static const char *const SUFFIXES[] = { [UNIT_COUNT] = "-count",
                                        [UNIT_NANOSECONDS] = "-time",
                                        [UNIT_BYTES] = "-bytes",
                                        [UNIT_BILLIONTHS] = "-fractions" };

static MetricId intern_metric(Builder *builder, Text name, Unit unit)
{
    const StringId key = builder_string(builder, name);
    MetricId id = map_get(&builder->state->metrics, key, 0);
    if (id == NO_ID) {
        id = builder_next_id(builder->trace->metrics.count, "metrics");
        column_push(&builder->trace->metrics, (Metric){ .name = key, .unit = unit });
        map_put(&builder->state->metrics, key, 0, id);
    }
    return id;
}

MetricId builder_metric(Builder *builder, Text name, Unit unit)
{
    MetricId id = intern_metric(builder, name, unit);
    while (builder->trace->metrics.at[id].unit != unit) {
        const Text taken = builder_text(builder, builder->trace->metrics.at[id].name);
        char *other = alloc_printf("%.*s%s", TEXT_ARG(taken), SUFFIXES[unit]);
        id = intern_metric(builder, text_of(other), unit);
        free(other);
    }
    return id;
}

/* Each line is a name and the suffix of its unit; slices have an empty one. */
StringId builder_metric_names(Builder *builder)
{
    const Trace *trace = builder->trace;
    Buffer names = { 0 };
    for (size_t i = 0; i < trace->metrics.count; i++) {
        const Metric *metric = &trace->metrics.at[i];
        if (metric->count)
            buffer_printf(&names, "%s%s\n", builder_text(builder, metric->name).at,
                          SUFFIXES[metric->unit]);
    }
    if (trace->slices.ts.count)
        buffer_add_char(&names, '\n');
    const StringId id = builder_string(builder, buffer_text(&names));
    buffer_free(&names);
    return id;
}

/* Since the line was written, the metric may have got its suffix, or fractions. */
static bool line_is_metric(Text line, Text name, Unit unit)
{
    const Text rest = text_from(line, name.size);
    return text_equal(text_head(line, name.size), name) &&
           ((!rest.size && text_ends(name, SUFFIXES[unit])) || text_is(rest, SUFFIXES[unit]));
}

bool input_has_metric(const Trace *trace, const InputFile *input, MetricId id)
{
    const Metric *metric = &trace->metrics.at[id];
    const Text name = trace_text(trace, metric->name);
    for (Text lines = trace_text(trace, input->metrics); lines.size;) {
        const Text line = text_split(&lines, '\n');
        if (metric->flags & (METRIC_SLICES | METRIC_DEVICE)
                ? !line.size
                : line_is_metric(line, name, metric->unit) ||
                      (metric->unit == UNIT_BILLIONTHS && line_is_metric(line, name, UNIT_COUNT)))
            return true;
    }
    return false;
}
