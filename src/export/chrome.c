/* Chrome's trace-event JSON, one event a line: slices with their arguments, flows and counters.
 * Samples become a flame chart, in which neighbours that share a caller share its slice. */
#include <inttypes.h>
#include <math.h>

#include "base/alloc.h"
#include "export/chrome_flows.h"
#include "export/destination.h"
#include "export/moments.h"
#include "model/args.h"
#include "sql/value.h"

enum { MICROSECOND_DIGITS = 3, USUAL_INTERVAL = 1000000 };

/* Samples have a row beside their thread's slices, if it has any. */
#define SAMPLE_ROW_OFFSET (INT64_C(1) << 30)

typedef struct {
    const Export *export;
    FILE *file;
    const Trace *trace;
    Owners owners;
    ChromeFlows flows;
    ByteColumn named; /* by OwnerId */
    Map named_processes;
    bool has_events;
    Buffer scratch;
} Writer;

/* Leaves the event's object open. */
static void begin_event(Writer *writer, char phase, const Owner *owner, Text name)
{
    fprintf(writer->file, "%s\n{\"ph\":\"%c\",\"pid\":%" PRId64 ",\"tid\":%" PRId64 ",\"name\":",
            writer->has_events ? "," : "", phase, owner->pid, owner->tid);
    export_json_string(writer->file, name);
    writer->has_events = true;
}

static void add_time(Writer *writer, const char *key, int64_t nanoseconds)
{
    fprintf(writer->file, ",\"%s\":", key);
    export_decimal(writer->file, nanoseconds, MICROSECOND_DIGITS);
}

static void add_text(Writer *writer, const char *key, Text text)
{
    fprintf(writer->file, ",\"%s\":", key);
    export_json_string(writer->file, text);
}

static void write_name(Writer *writer, const Owner *owner, Text kind, Text name)
{
    if (!name.size)
        return;
    begin_event(writer, 'M', owner, kind);
    fputs(",\"args\":{\"name\":", writer->file);
    export_json_string(writer->file, name);
    fputs("}}", writer->file);
}

static void name_row(Writer *writer, const Owner *owner)
{
    write_name(writer, owner, TEXT("thread_name"), owner->thread_name);
    if (map_get(&writer->named_processes, (uint64_t)owner->pid, 0) == NO_ID)
        write_name(writer, owner, TEXT("process_name"), owner->process_name);
    map_put(&writer->named_processes, (uint64_t)owner->pid, 0, 0);
}

static const Owner *named_owner(Writer *writer, OwnerId id)
{
    if (!writer->named.at[id])
        name_row(writer, &writer->owners.at[id]);
    writer->named.at[id] = true;
    return &writer->owners.at[id];
}

static void write_real(Writer *writer, double real)
{
    buffer_cut(&writer->scratch, 0);
    sql_add_real(&writer->scratch, real);
    fputs(isfinite(real) ? buffer_string(&writer->scratch) : "null", writer->file);
}

static void write_arg_value(Writer *writer, const Arg *arg)
{
    switch (arg->type) {
    case ARG_NULL: fputs("null", writer->file); break;
    case ARG_BOOL: fputs(arg->integer ? "true" : "false", writer->file); break;
    case ARG_INT: fprintf(writer->file, "%" PRId64, arg->integer); break;
    case ARG_UINT:
    case ARG_POINTER: fprintf(writer->file, "%" PRIu64, (uint64_t)arg->integer); break;
    case ARG_REAL: write_real(writer, arg->real); break;
    case ARG_STRING:
    case ARG_TEXT: export_json_string(writer->file, arg->text); break;
    }
}

/* Keys stay whole paths, less the "args." that a reader puts back. */
static void add_args(Writer *writer, ArgsId args)
{
    ArgReader reader = args_open(writer->trace, args);
    size_t count = 0;
    for (Arg arg; args_next(&reader, &arg); count++) {
        const Text key = trace_text(writer->trace, arg.key);
        fputs(count ? "," : ",\"args\":{", writer->file);
        export_json_string(writer->file,
                           text_from(key, text_starts(key, "args.") ? strlen("args.") : 0));
        fputc(':', writer->file);
        write_arg_value(writer, &arg);
    }
    fputs(count ? "}" : "", writer->file);
}

static void begin_slice_event(Writer *writer, char phase, const Moment *moment, int64_t ts)
{
    const Trace *trace = writer->trace;
    const Slices *slices = &trace->slices;
    const StringId category = slices->category.at[moment->id];
    const bool is_async = !chrome_is_on_stack(trace, moment->id);
    begin_event(writer, phase, named_owner(writer, moment->owner),
                trace_text(trace, slices->name.at[moment->id]));
    add_time(writer, "ts", ts);
    if (category || is_async)
        add_text(writer, "cat", category ? trace_text(trace, category) : TEXT("async"));
    if (is_async)
        fprintf(writer->file, ",\"id2\":{\"local\":\"0x%" PRIx32 "\"}", moment->id);
}

static void add_carried_flow(Writer *writer, SliceId slice)
{
    const CarriedFlow flow =
        writer->flows.carried.count ? writer->flows.carried.at[slice] : (CarriedFlow){ 0 };
    if (flow.id)
        fprintf(writer->file, ",\"bind_id\":\"0x%" PRIx32 "\"%s%s", flow.id,
                flow.arrives ? ",\"flow_in\":true" : "", flow.leaves ? ",\"flow_out\":true" : "");
}

static void write_slice(Writer *writer, const Moment *moment)
{
    const int64_t dur = writer->trace->slices.dur.at[moment->id];
    const bool is_async = !chrome_is_on_stack(writer->trace, moment->id);
    const char *phases = is_async ? "bnb" : "BiX";
    begin_slice_event(writer, phases[dur == UNFINISHED ? 0 : dur == 0 ? 1 : 2], moment, moment->ts);
    if (dur > 0 && !is_async)
        add_time(writer, "dur", dur);
    add_carried_flow(writer, moment->id);
    add_args(writer, writer->trace->slices.args.at[moment->id]);
    fputc('}', writer->file);
    if (dur > 0 && is_async) {
        begin_slice_event(writer, 'e', moment, moment->ts + dur);
        fputc('}', writer->file);
    }
}

static void write_flow_end(Writer *writer, char phase, size_t id, SliceId slice, int64_t ts)
{
    const Trace *trace = writer->trace;
    begin_event(writer, phase,
                &writer->owners.at[owner_of_track(trace, trace->slices.track.at[slice])],
                TEXT("flow"));
    add_time(writer, "ts", ts);
    fprintf(writer->file, ",\"cat\":\"flow\",\"id\":%zu,\"bp\":\"e\"}", id);
}

static void write_slices(Writer *writer)
{
    Moments moments = moments_of_slices(writer->export);
    for (size_t i = 0; i < moments.count && !export_is_stopped(writer->export); i++)
        write_slice(writer, &moments.at[i]);
    column_free(&moments);
}

static void write_flows(Writer *writer)
{
    for (size_t i = 0; i < writer->flows.timed.count; i++) {
        const TimedFlow *timed = &writer->flows.timed.at[i];
        write_flow_end(writer, 's', i, timed->flow.out, timed->leaves_at);
        write_flow_end(writer, 'f', i, timed->flow.in, timed->arrives_at);
    }
    if (writer->flows.lost)
        buffer_printf(writer->export->remarks,
                      ", but not %zu of %zu flows, which only sqlite can hold", writer->flows.lost,
                      writer->trace->flows.count);
}

static void write_counters(Writer *writer)
{
    const Trace *trace = writer->trace;
    const Counters *counters = &trace->counters;
    for (size_t row = 0; row < counters->ts.count && !export_is_stopped(writer->export); row++) {
        const TrackId id = counters->track.at[row];
        const int64_t ts = counters->ts.at[row];
        const Track *track = &trace->tracks.at[id];
        begin_event(writer, 'C', named_owner(writer, owner_of_track(trace, id)),
                    trace_text(trace, track->name));
        add_time(writer, "ts", ts);
        if (track->cpu != NO_CPU)
            fprintf(writer->file, ",\"id\":\"cpu %" PRId32 "\"", track->cpu);
        fputs(",\"args\":{\"value\":", writer->file);
        write_real(writer, counters->value.at[row]);
        fputs("}}", writer->file);
    }
}

/* ---- The flame chart of one thread ---- */

typedef struct {
    Writer *writer;
    Owner row;
    NodeId open; /* it and its callers have begun */
    int64_t now;
    IdColumn path;
    Map ended; /* the functions that ended in this move */
} Chart;

static void write_edge(Chart *chart, char phase, NodeId node)
{
    const CallTree *tree = chart->writer->export->tree;
    begin_event(chart->writer, phase, &chart->row,
                call_tree_function(tree, tree->nodes->function.at[node]).name);
    add_time(chart->writer, "ts", chart->now);
    fputs(",\"cat\":\"sample\"}", chart->writer->file);
}

/* speedscope pairs an end with a begin of the same name and time, so such a begin comes 1 ns late.
 */
static void move_to(Chart *chart, NodeId target, int64_t ts)
{
    const CallNodes *nodes = chart->writer->export->tree->nodes;
    chart->now = MAX(chart->now, ts);
    for (; target < chart->open || target >= nodes->end.at[chart->open];
         chart->open = nodes->parent.at[chart->open]) {
        write_edge(chart, 'E', chart->open);
        map_put(&chart->ended, nodes->function.at[chart->open], 0, 0);
    }
    bool begins_again = false;
    for (NodeId node = target; node != chart->open; node = nodes->parent.at[node]) {
        column_push(&chart->path, node);
        begins_again |= map_get(&chart->ended, nodes->function.at[node], 0) != NO_ID;
    }
    map_free(&chart->ended);
    chart->now += begins_again;
    while (chart->path.count)
        write_edge(chart, 'B', chart->path.at[--chart->path.count]);
    chart->open = target;
}

/* A sample lasts for its weight if that is a time, else for the sampling interval; but never beyond
 * the next one. A gap that is shorter than that is jitter, and is closed. */
static void write_chart(Writer *writer, const Moment *samples, size_t count)
{
    const Measure *measure = &writer->export->tree->measures[0];
    const int64_t interval = writer->trace->metrics.at[measure->metric].interval;
    Chart chart = { writer, writer->owners.at[samples->owner], .open = ROOT_NODE,
                    .now = samples->ts };
    if (writer->trace->threads.at[samples->owner].track != NO_ID)
        chart.row.tid = wrapping_add(chart.row.tid, SAMPLE_ROW_OFFSET);
    name_row(writer, &chart.row);
    for (size_t i = 0; i < count && !export_is_stopped(writer->export); i++) {
        int64_t length = measure->unit == UNIT_NANOSECONDS ? samples[i].weight : interval;
        length = length > 0 ? MIN(length, TIME_LIMIT / 2) : USUAL_INTERVAL;
        move_to(&chart, samples[i].id, samples[i].ts);
        if (i + 1 == count || samples[i + 1].ts - samples[i].ts >= 2 * length)
            move_to(&chart, ROOT_NODE, samples[i].ts + length);
    }
    column_free(&chart.path);
}

static void write_samples(Writer *writer)
{
    const CallTree *tree = writer->export->tree;
    const MetricId metric = tree->measures[0].metric;
    if (metric == NO_ID || writer->trace->metrics.at[metric].flags & METRIC_SLICES)
        return;
    Moments samples = moments_of_weights(writer->export);
    for (size_t first = 0, count; first < samples.count; first += count) {
        count = moments_run(&samples, first, samples.at[first].owner);
        write_chart(writer, &samples.at[first], count);
    }
    column_free(&samples);
}

static bool write_chrome(const Export *export, Error *error)
{
    (void)error;
    const Trace *trace = export->excerpt->trace;
    Writer writer = { export, export->file, trace, .owners = owners_of(trace),
                      .flows = chrome_flows_plan(trace) };
    column_resize(&writer.named, writer.owners.count);
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", writer.file);
    write_slices(&writer);
    write_flows(&writer);
    write_counters(&writer);
    write_samples(&writer);
    fputs("\n]}\n", writer.file);
    column_free(&writer.owners);
    chrome_flows_free(&writer.flows);
    column_free(&writer.named);
    map_free(&writer.named_processes);
    buffer_free(&writer.scratch);
    return true;
}

static bool is_chrome(Text head)
{
    return head_surely_is(head, "chrome");
}

const Exporter chrome_exporter = {
    .name = "chrome",
    .extension = ".json",
    .help = "trace-event JSON, for Perfetto, Chrome and speedscope",
    .has_events = true,
    .recognises = is_chrome,
    .write = write_chrome,
};
