#include "formats/perf/hybrid.h"

/* By name, because an event with terms has the same form: `cycles/period=9/`. */
static bool is_kind_of_core(Text pmu)
{
    return text_is(pmu, "cpu_core") || text_is(pmu, "cpu_atom") || text_is(pmu, "cpu_lowpower") ||
           text_starts(pmu, "armv") || text_starts(pmu, "apple_");
}

StringId hybrid_whole_name(Builder *builder, Text name)
{
    if (!is_kind_of_core(text_split(&name, '/')) || !name.size)
        return 0;
    Buffer whole = { 0 };
    buffer_add(&whole, text_split(&name, '/'));
    if (name.size && !text_starts(name, ":"))
        buffer_add_char(&whole, ':');
    buffer_add(&whole, name);
    const StringId id = builder_string(builder, buffer_text(&whole));
    buffer_free(&whole);
    return id;
}

MetricId hybrid_metric(Builder *builder, StringId whole_name)
{
    const MetricId metric = builder_metric(builder, builder_text(builder, whole_name), UNIT_COUNT);
    builder->trace->metrics.at[metric].flags |= METRIC_DERIVED;
    return metric;
}
