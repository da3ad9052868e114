/* Samples in a share file. Addresses are resolved now, since the reader will not have the binaries:
 * a location becomes one frame for each function that was inlined there, and a stack as many
 * callsites. */
#include "export/share_schema.h"
#include "export/share_sources.h"
#include "formats/share/words.h"
#include "sql/engine/arg_sets.h"
#include "sql/tables/stored.h"

typedef struct {
    ShareWriter *writer;
    IdColumn callsites;    /* by StackId: its innermost; 0 if no sample needs it */
    IdColumn first_frames; /* by LocationId: plus a level, the id of that frame */
    ByteColumn functions;  /* by FunctionId: one of the following */
    ShareSources *sources;
} Code;

enum { UNUSED, NAMED_BY_RECORDING, NAMED_BY_SYMBOL };

static SqlValue file_of(const Code *code, Frame frame)
{
    return sql_known_text(symbols_file_path(code->writer->symbols, frame.file));
}

/* Leaves 1 in the callsites that later get their ids, and for each location the number of its inner
 * frames that are needed. */
static void mark_sampled(Code *code)
{
    const Trace *trace = code->writer->trace;
    column_resize(&code->callsites, trace->stacks.parent.count);
    column_resize(&code->first_frames, trace->locations.count);
    for (size_t row = 0; row < trace->samples.stack.count; row++)
        code->callsites.at[trace->samples.stack.at[row]] = 1;
    for (size_t stack = code->callsites.count - 1; stack > EMPTY_STACK; stack--) {
        const uint32_t first = excerpt_first_level(code->writer->export->excerpt, (StackId)stack);
        if (first == NO_ID)
            code->callsites.at[stack] = 0;
        if (!code->callsites.at[stack])
            continue;
        code->callsites.at[trace->stacks.parent.at[stack]] = 1;
        const LocationId id = trace->stacks.location.at[stack];
        const uint32_t needed = (uint32_t)symbols_frame_count(code->writer->symbols, id) - first;
        code->first_frames.at[id] = MAX(code->first_frames.at[id], needed);
    }
    code->callsites.at[EMPTY_STACK] = 0;
}

static void describe_marks(const Location *location, Buffer *words)
{
    buffer_cut(words, 0);
    if (location->language != LANGUAGE_UNKNOWN)
        buffer_add(words, text_of(share_word(share_languages, location->language)));
    for (const ShareWord *mark = share_frame_marks; mark->word; mark++)
        if (location->flags & mark->value)
            buffer_printf(words, "%s%s", words->count ? " " : "", mark->word);
}

static void write_frames(Code *code)
{
    ShareWriter *writer = code->writer;
    Buffer marks = { 0 };
    uint32_t next = 1;
    for (LocationId id = 0; id < code->first_frames.count && !writer->failed; id++) {
        if (!code->first_frames.at[id])
            continue;
        const uint32_t count = (uint32_t)symbols_frame_count(writer->symbols, id);
        const uint32_t first = count - code->first_frames.at[id];
        code->first_frames.at[id] = next - first;
        const Location *location = &writer->trace->locations.at[id];
        const bool is_symbol = !location->name || location->flags & LOCATION_RESOLVED;
        const SqlValue address = location->flags & LOCATION_ADDRESS
                                     ? sql_integer((int64_t)location->address)
                                     : sql_null();
        describe_marks(location, &marks);
        for (uint32_t level = first; level < count; level++, next++) {
            const Frame frame = symbols_frame(writer->symbols, id, level);
            column_put(&code->functions, frame.function,
                       is_symbol ? NAMED_BY_SYMBOL : NAMED_BY_RECORDING);
            share_sources_use(code->sources, frame, location);
            share_insert(writer, "frame", sql_integer(next), sql_integer(frame.function), address,
                         file_of(code, frame), share_number(frame.line, 0),
                         sql_integer(level > 0 || location->flags & LOCATION_INLINED),
                         share_string(writer, location->category),
                         sql_known_text(buffer_text(&marks)));
        }
    }
    buffer_free(&marks);
}

static void write_callsites(Code *code)
{
    ShareWriter *writer = code->writer;
    const Stacks *stacks = &writer->trace->stacks;
    uint32_t next = 1;
    for (StackId stack = 1; stack < code->callsites.count && !writer->failed; stack++) {
        if (!code->callsites.at[stack])
            continue;
        const LocationId location = stacks->location.at[stack];
        uint32_t parent = code->callsites.at[stacks->parent.at[stack]];
        for (uint32_t level = excerpt_first_level(writer->export->excerpt, stack);
             level < symbols_frame_count(writer->symbols, location); level++) {
            share_insert(writer, "callsite", sql_integer(next), share_number(parent, 0),
                         sql_integer(code->first_frames.at[location] + level));
            parent = next++;
        }
        code->callsites.at[stack] = parent;
    }
}

static void write_functions(Code *code)
{
    ShareWriter *writer = code->writer;
    const Trace *trace = writer->trace;
    ByteColumn objects = { 0 };
    for (FunctionId id = 0; id < code->functions.count && !writer->failed; id++) {
        if (code->functions.at[id] == UNUSED)
            continue;
        const Function *function = symbols_function(writer->symbols, id);
        const Frame definition = symbols_definition(writer->symbols, id);
        column_put(&objects, function->object, true);
        share_insert(writer, "function", sql_integer(id),
                     function->unknown && text_ends(function->name, "]") ? sql_null()
                                                                         : sql_text(function->name),
                     share_number(function->object, 0),
                     sql_known_text(symbols_file_path(writer->symbols, definition.file)),
                     share_number(definition.line, 0),
                     share_number(trace->locations.at[function->location].column, 0),
                     sql_integer(code->functions.at[id] == NAMED_BY_SYMBOL));
    }
    for (ObjectId id = 1; id < objects.count; id++) {
        const Object *object = &trace->objects.at[id];
        if (objects.at[id])
            share_insert(writer, "object", sql_integer(id), share_string(writer, object->name),
                         share_string(writer, object->path),
                         share_string(writer, object->build_id));
    }
    column_free(&objects);
}

static void write_slice_sources(Code *code)
{
    ShareWriter *writer = code->writer;
    const Trace *trace = writer->trace;
    ByteColumn seen = { 0 };
    column_resize(&seen, trace->name_locations.count);
    for (SliceId slice = 0; slice < trace->slices.name.count; slice++) {
        const StringId name = trace->slices.name.at[slice];
        const LocationId id = trace->name_locations.at[name];
        if (seen.at[name] || !trace->locations.at[id].file)
            continue;
        seen.at[name] = true;
        const Frame frame = symbols_frame(writer->symbols, id, 0);
        share_sources_use(code->sources, frame, &trace->locations.at[id]);
        share_insert(writer, "slice_source", sql_text(trace_text(trace, name)),
                     file_of(code, frame), share_number(frame.line, 0));
    }
    column_free(&seen);
}

static void write_metrics(ShareWriter *writer)
{
    for (MetricId id = 0; id < writer->trace->metrics.count; id++) {
        const Metric *metric = &writer->trace->metrics.at[id];
        if (!(metric->flags & METRIC_SLICES))
            share_insert(writer, "metric", sql_integer(id), share_string(writer, metric->name),
                         sql_known_text(text_of(share_word(share_units, metric->unit))),
                         share_number(metric->interval, 0),
                         sql_integer((metric->flags & METRIC_DERIVED) != 0),
                         sql_integer(metric->flags & METRIC_UNFOLDED
                                         ? 2
                                         : (metric->flags & METRIC_TRACED) != 0));
    }
}

static void write_run(const Code *code, const SampleRun *run)
{
    ShareWriter *writer = code->writer;
    const Samples *samples = &writer->trace->samples;
    COLUMN(SqlValue) values = { 0 };
    for (uint32_t row = run->first; row < run->first + run->count && !writer->failed; row++) {
        const float lag = samples->lag.count ? samples->lag.at[row] : 0;
        const SqlValue own[] = {
            sql_integer(row),
            writer->trace->facts.has_time ? sql_integer(samples->ts.at[row]) : sql_null(),
            sql_integer(run->thread),
            sql_integer(run->metric),
            share_number(code->callsites.at[samples->stack.at[row]], 0),
            sql_integer(samples->weight.at[row]),
            sql_integer(wrapping_add(1, samples->repeats.count ? samples->repeats.at[row] : 0)),
            share_number(samples->cpu.at[row], NO_CPU),
            sql_known_text(text_of(share_word(share_sample_states, samples->state.at[row]))),
            lag > 0 ? sql_real(lag) : sql_null(),
            samples->args.count && samples->args.at[row]
                ? sql_integer(arg_set_of(writer->trace, TRACE_SAMPLES, row))
                : sql_null(),
        };
        values.count = 0;
        column_append(&values, own, COUNT_OF(own));
        EACH_COLUMN (column, TRACE_SAMPLES)
            if (share_has_column(writer->trace, column))
                column_push(&values, sql_stored_value(writer->trace, column, row));
        share_insert_row(writer, "sample", values.at, values.count);
    }
    column_free(&values);
}

void share_write_samples(ShareWriter *writer)
{
    Code code = { .writer = writer, .sources = share_sources_new(writer) };
    writer->failed |= !symbols_resolve(writer->symbols, NULL, 0, writer->export->request->progress);
    mark_sampled(&code);
    write_frames(&code);
    write_callsites(&code);
    write_functions(&code);
    write_slice_sources(&code);
    share_sources_finish(code.sources);
    write_metrics(writer);
    for (size_t i = 0; i < writer->trace->runs.count; i++)
        write_run(&code, &writer->trace->runs.at[i]);
    column_free(&code.callsites);
    column_free(&code.first_frames);
    column_free(&code.functions);
}
