/* Samples of a share file. Their frames come with names and lines, so no binary is looked for. */
#include <float.h>

#include "formats/share/reader.h"

typedef struct {
    ShareReader *reader;
    DbFile *file;
    Builder *builder;
    Map objects, functions, frames, callsites, metrics;
    COLUMN(Location) definitions; /* what the frames of each function have in common */
} SampleReader;

static uint32_t line_number(const DbFile *file, int column)
{
    return (uint32_t)db_bounded(file, column, UINT32_MAX, 0);
}

static void read_object(void *context)
{
    enum { ID, NAME, PATH, BUILD_ID };
    SampleReader *self = context;
    const Object object = { .name = db_string_id(self->file, NAME),
                            .path = db_string_id(self->file, PATH),
                            .build_id = db_string_id(self->file, BUILD_ID),
                            .kind = OBJECT_NAMED };
    db_define(self->file, ID, &self->objects, builder_object(self->builder, object));
}

static void read_function(void *context)
{
    enum { ID, NAME, OBJECT, PATH, LINE, COLUMN_NUMBER, IS_SYMBOL };
    SampleReader *self = context;
    DbFile *file = self->file;
    const Location definition = { .name = db_string_id(file, NAME),
                                  .object = db_reference(file, OBJECT, &self->objects, 0),
                                  .file = db_string_id(file, PATH),
                                  .first_line = line_number(file, LINE),
                                  .column = line_number(file, COLUMN_NUMBER),
                                  .flags = db_integer(file, IS_SYMBOL, 0) ? LOCATION_RESOLVED : 0 };
    db_define(file, ID, &self->functions, (uint32_t)self->definitions.count);
    column_push(&self->definitions, definition);
}

static void read_frame(void *context)
{
    enum { ID, FUNCTION, ADDRESS, PATH, LINE, IS_INLINED, CATEGORY, MARKS };
    SampleReader *self = context;
    DbFile *file = self->file;
    const uint32_t function = db_reference(file, FUNCTION, &self->functions, NO_ID);
    Location location = function == NO_ID ? (Location){ 0 } : self->definitions.at[function];
    const int64_t address = db_integer(file, ADDRESS, NO_NUMBER);
    if (address != NO_NUMBER) {
        location.address = (uint64_t)address;
        location.flags |= LOCATION_ADDRESS;
    }
    if (db_integer(file, IS_INLINED, 0))
        location.flags |= LOCATION_INLINED;
    for (Text marks = db_text(file, MARKS); marks.size;) {
        const Text mark = text_word(&marks);
        location.flags |= (uint16_t)share_value(share_frame_marks, mark);
        if (location.language == LANGUAGE_UNKNOWN)
            location.language = (uint16_t)share_value(share_languages, mark);
    }
    const StringId path = db_string_id(file, PATH);
    location.file = path ? path : location.file;
    location.line = line_number(file, LINE);
    location.category = db_string_id(file, CATEGORY);
    db_define(file, ID, &self->frames, builder_location(self->builder, &location));
}

static void read_callsite(void *context)
{
    enum { ID, PARENT, FRAME };
    SampleReader *self = context;
    const StackId parent = db_reference(self->file, PARENT, &self->callsites, EMPTY_STACK);
    const LocationId frame = db_reference(self->file, FRAME, &self->frames, 0);
    db_define(self->file, ID, &self->callsites, builder_stack(self->builder, parent, frame));
}

static void read_source(void *context)
{
    enum { PATH, CONTENT };
    SampleReader *self = context;
    const EmbeddedSource source = { db_string_id(self->file, PATH),
                                    db_string_id(self->file, CONTENT) };
    column_push(&self->builder->trace->sources, source);
}

static void read_slice_source(void *context)
{
    enum { NAME, PATH, LINE };
    SampleReader *self = context;
    const StringId name = db_string_id(self->file, NAME), path = db_string_id(self->file, PATH);
    builder_name_source(self->builder, name, path, line_number(self->file, LINE));
}

static void read_metric(void *context)
{
    enum { ID, NAME, UNIT, INTERVAL, IS_DERIVED, IS_TRACED };
    SampleReader *self = context;
    DbFile *file = self->file;
    Trace *trace = self->builder->trace;
    const MetricId id = builder_metric(self->builder, db_text(file, NAME),
                                       share_value(share_units, db_text(file, UNIT)));
    db_define(file, ID, &self->metrics, id);
    Metric *metric = &trace->metrics.at[id];
    metric->interval = db_bounded(file, INTERVAL, TIME_LIMIT, 0);
    metric->flags |= db_integer(file, IS_DERIVED, 0) ? METRIC_DERIVED : 0;
    metric->flags |= db_integer(file, IS_TRACED, 0) ? METRIC_TRACED : 0;
    metric->flags |= db_integer(file, IS_TRACED, 0) == 2 ? METRIC_UNFOLDED : 0;
    if (self->reader->default_metric && metric->name != self->reader->default_metric)
        metric->flags |= METRIC_MINOR;
    if (metric->name == self->reader->default_metric && trace->facts.default_metric == NO_ID)
        trace->facts.default_metric = id;
}

static void read_sample(void *context)
{
    enum { TS, THREAD, METRIC, CALLSITE, WEIGHT, COUNT, CPU, STATE, LAG, ARGS };
    SampleReader *self = context;
    DbFile *file = self->file;
    const double lag = db_real(file, LAG, 0);
    const Sample sample = {
        .ts = share_time(file, TS),
        .thread = db_reference(file, THREAD, &self->reader->threads, NO_ID),
        .metric = db_reference(file, METRIC, &self->metrics, NO_ID),
        .stack = db_reference(file, CALLSITE, &self->callsites, EMPTY_STACK),
        .weight = db_integer(file, WEIGHT, 0),
        .repeats = db_bounded(file, COUNT, INT64_MAX, 1) - 1,
        .cpu = (int32_t)db_bounded(file, CPU, MAX_CPU, NO_CPU),
        .state = share_value(share_sample_states, db_text(file, STATE)),
        .lag = lag > 0 && lag < FLT_MAX ? (float)lag : 0,
        .args = db_reference(file, ARGS, &self->reader->arg_sets, 0),
    };
    if (sample.thread == NO_ID || sample.metric == NO_ID) {
        self->reader->orphans++;
        return;
    }
    builder_sample(self->builder, &sample);
    share_read_rest(self->reader, self->builder->trace->samples.ts.count - 1);
}

void share_read_samples(ShareReader *reader)
{
    DbFile *file = &reader->file;
    SampleReader self = { .reader = reader, .file = file, .builder = reader->builder };
    db_file_scan(file, "object", "id, name, path, build_id", read_object, &self);
    db_file_scan(file, "function", "id, name, object_id, file, line, col, is_symbol", read_function,
                 &self);
    db_file_scan(file, "frame", "id, function_id, address, file, line, is_inlined, category, marks",
                 read_frame, &self);
    db_file_scan(file, "callsite", "id, parent_id, frame_id", read_callsite, &self);
    db_file_scan(file, "source", "path, text", read_source, &self);
    db_file_scan(file, "slice_source", "slice_name, file, line", read_slice_source, &self);
    db_file_scan(file, "metric",
                 reader->version >= 2 ? "id, name, unit, interval, is_derived, is_traced"
                                      : "id, name, unit, interval, is_derived, NULL",
                 read_metric, &self);
    share_scan_events(
        reader, TRACE_SAMPLES,
        "ts, utid, metric_id, callsite_id, weight, sample_count, cpu, state, lag_ms, arg_set_id",
        read_sample, &self);
    map_free(&self.objects);
    map_free(&self.functions);
    map_free(&self.frames);
    map_free(&self.callsites);
    map_free(&self.metrics);
    column_free(&self.definitions);
}
