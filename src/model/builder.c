/* The builder's life, its strings and arguments, and what it records about the recording. */
#include "base/alloc.h"
#include "model/builder_state.h"
#include "model/check.h"
#include "model/cut.h"
#include "model/hashed_names.h"
#include "model/tables.h"

/* Messages can quote the input, so their number needs a bound. */
enum { MAX_WARNINGS = 1000 };

/* Views measure and shorten a name whenever they draw it. */
enum { MAX_STRING_SIZE = 128 << 20 };

Builder *builder_new(void)
{
    Builder *builder = ALLOC(Builder, 1);
    Trace *trace = builder->trace = ALLOC(Trace, 1);
    builder->strings = string_pool_new();
    builder->state = ALLOC(BuilderState, 1);
    builder->state->cache = string_cache_new(builder->strings);

    trace->facts.default_metric = NO_ID;
    args_end(&trace->args);
    builder_object(builder, (Object){ 0 });
    builder_location(builder, &(Location){ 0 });
    column_push(&trace->stacks.parent, EMPTY_STACK);
    column_push(&trace->stacks.location, 0);
    column_push(&trace->stacks.depth, 0);

    /* The idle task is entered in no map: elsewhere, 0 is a pid like any other. */
    builder_new_host(builder, 0);
    builder_new_thread(builder, builder_new_process(builder, 0, 0), 0);
    map_free(&builder->state->processes);
    map_free(&builder->state->threads);
    return builder;
}

void builder_release(Builder *builder)
{
    BuilderState *state = builder->state;
    Map *maps[] = { &state->warnings,       &state->hosts,       &state->processes, &state->threads,
                    &state->process_tracks, &state->stacks,      &state->metrics,   &state->runs,
                    &state->cookies,        &state->name_sources };
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_free(maps[i]);
    column_free(&state->warning_kinds);
    column_free(&state->shared_hosts);
    hash_index_free(&state->objects);
    hash_index_free(&state->locations);
    column_free(&state->source_locations);
    column_free(&state->stack_links);
    column_free(&state->sample_run);
    column_free(&state->fractions);
    column_free(&state->tracks);
    column_free(&state->flows);
    string_cache_free(state->cache);
    string_pool_free(builder->strings);
    trace_free(builder->trace);
    free(state);
}

void builder_free(Builder *builder)
{
    if (builder)
        builder_release(builder);
    free(builder);
}

void builder_out_of_ids(const char *rows)
{
    exhausted("too many %s: ids have 32 bits; " CUT_ADVICE, rows);
}

StringId builder_string(Builder *builder, Text text)
{
    return string_cache_intern(builder->state->cache, text);
}

Text builder_text(const Builder *builder, StringId id)
{
    return string_pool_text(builder->strings, id);
}

ArgsId builder_args_block(Builder *builder, const ByteColumn *packed)
{
    ByteColumn *args = &builder->trace->args;
    const size_t start = args->count;
    builder_next_id((start + packed->count) / ARGS_ALIGNMENT + 1, "arguments");
    column_append(args, packed->at, packed->count);
    return (ArgsId)(start / ARGS_ALIGNMENT);
}

ArgsId builder_args(Builder *builder, ByteColumn *packed)
{
    if (!packed->count)
        return 0;
    args_end(packed);
    const ArgsId id = builder_args_block(builder, packed);
    packed->count = 0;
    return id;
}

void builder_input(Builder *builder, const char *path, const char *format, uint64_t size)
{
    const InputFile input = { .size = size,
                              .path = builder_string(builder, text_of(path)),
                              .format = builder_string(builder, text_of(format)) };
    column_push(&builder->trace->inputs, input);
}

void builder_indirect_input(Builder *builder, const char *path, const char *format)
{
    builder_input(builder, path, format, 0);
    column_last(&builder->trace->inputs)->indirect = true;
}

void builder_setting(Builder *builder, const char *key, Text value)
{
    Trace *trace = builder->trace;
    if (!value.size)
        return;
    const Setting setting = { (uint32_t)MAX(trace->inputs.count, 1) - 1,
                              builder_string(builder, text_of(key)),
                              builder_string(builder, value) };
    column_push(&trace->settings, setting);
}

static bool add_to_warning(Builder *builder, uint64_t kind, uint64_t count)
{
    const uint32_t id = map_get(&builder->state->warnings, kind, 0);
    if (id == NO_ID)
        return false;
    uint64_t *sum = &builder->trace->warnings.at[id].count;
    *sum = MIN(*sum + MIN(count, INT64_MAX), INT64_MAX);
    return true;
}

void builder_add_warning(Builder *builder, uint64_t kind, Severity severity, uint64_t count,
                         Text message)
{
    Trace *trace = builder->trace;
    if (!count || add_to_warning(builder, kind, count))
        return;
    if (trace->warnings.count >= MAX_WARNINGS) {
        message = TEXT("further warnings, too many to list");
        kind = text_hash(message);
        if (add_to_warning(builder, kind, count))
            return;
    }
    map_put(&builder->state->warnings, kind, 0, (uint32_t)trace->warnings.count);
    const Warning warning = { MIN(count, INT64_MAX), builder_string(builder, message), severity };
    column_push(&trace->warnings, warning);
    column_push(&builder->state->warning_kinds, kind);
}

void builder_warn(Builder *builder, Severity severity, uint64_t count, const char *format, ...)
{
    const uint64_t kind = text_hash(text_of(format));
    if (!count || add_to_warning(builder, kind, count))
        return;
    Buffer message = { 0 };
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&message, format, arguments);
    va_end(arguments);
    builder_add_warning(builder, kind, severity, count, buffer_text(&message));
    buffer_free(&message);
}

void builder_warn_text(Builder *builder, Severity severity, uint64_t count, Text message)
{
    builder_add_warning(builder, text_hash(message), severity, count, message);
}

static void store_strings(Builder *builder)
{
    Trace *trace = builder->trace;
    column_push(&trace->string_offsets, 0);
    for (size_t id = 0, count = string_pool_count(builder->strings); id < count; id++) {
        const Text text = builder_text(builder, (StringId)id);
        if (text.size > MAX_STRING_SIZE)
            exhausted("a name or a value has more than 128 MiB");
        column_append(&trace->string_bytes, text.at, text.size);
        column_push(&trace->string_bytes, '\0');
        column_push(&trace->string_offsets, trace->string_bytes.count);
    }
}

void builder_store(Builder *builder)
{
    builder_warn(builder, WARNING_NOTE, builder->state->stray_ends,
                 "ends of slices that have no beginning were ignored");
    store_strings(builder);
}

/* The reader's choice if it has samples, else the first metric that has, else the first slices that
 * take any time, else a minor one. */
static MetricId choose_default_metric(const Trace *trace)
{
    const MetricId chosen = trace->facts.default_metric;
    if (chosen != NO_ID && trace->metrics.at[chosen].count)
        return chosen;
    MetricId minor = NO_ID;
    for (MetricId id = 0; id < trace->metrics.count; id++) {
        const Metric *metric = &trace->metrics.at[id];
        if (!(metric->flags & METRIC_SLICES ? metric->total : metric->count))
            continue;
        if (!(metric->flags & METRIC_MINOR))
            return id;
        minor = MIN(minor, id);
    }
    if (minor != NO_ID)
        return minor;
    return chosen == NO_ID && trace->metrics.count ? 0 : chosen;
}

Trace *builder_finish(Builder *builder, unsigned jobs)
{
    Trace *trace = builder->trace;
    builder_resolve_hashes(builder);
    builder_nest_slices(builder, jobs);
    builder_bind_flows(builder, jobs);
    builder_name_slices(builder, jobs);
    if (builder->derive)
        builder->derive(builder);
    map_free(&builder->state->stacks);
    column_free(&builder->state->stack_links);
    builder_settle_fractions(builder);
    stored_pad(trace, TRACE_SAMPLES);
    builder_sort_samples(builder, jobs);
    builder_sort_events(builder, jobs);
    builder_find_bounds(builder, jobs);
    builder_weigh_slices(builder, jobs);
    if (builder->interpret)
        builder->interpret(builder);
    builder_find_aliases(builder);
    builder_label_processes(builder);

    trace->facts.default_metric = choose_default_metric(trace);
    if (trace->inputs.count)
        trace->facts.format = trace->inputs.at[0].format;
    builder_store(builder);
    trace_check_if_asked(trace);
    builder->trace = NULL;
    builder_free(builder);
    return trace;
}
