/* The details of states, CPUs, counters, log lines, threads, processes and tracks. */
#include "ui/panes/event/details.h"

#include <inttypes.h>

#include "analysis/gpu/gpu.h"
#include "analysis/place_links.h"
#include "analysis/task_names.h"
#include "analysis/timeline/counters.h"
#include "analysis/timeline/track_list.h"
#include "base/alloc.h"
#include "base/numbers.h"
#include "model/args.h"
#include "model/sched_builder.h"
#include "model/units.h"

enum { MOST_ARGS = 1000, LONGEST_VALUE = 4096 };

static const char *take_text(Describer *self)
{
    const char *text =
        arena_text(&self->details.strings, text_head(buffer_text(&self->text), LONGEST_VALUE));
    buffer_cut(&self->text, 0);
    return text;
}

Detail *describe_text(Describer *self, const char *key)
{
    const Detail item = { .key = key, .value = take_text(self) };
    column_push(&self->details.items, item);
    return column_last(&self->details.items);
}

Detail *describe(Describer *self, const char *key, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&self->text, format, arguments);
    va_end(arguments);
    return describe_text(self, key);
}

void describe_title(Describer *self)
{
    self->details.title = take_text(self);
}

void describe_time(Describer *self, const char *key, int64_t ts)
{
    describe(self, key, "%" PRId64 " ns", ts)->is_time = true;
}

/* A task without a name of its own is called "tid 7" or "thread 7", which the key says already. */
static Detail *describe_task(Describer *self, const char *key, const char *number_key)
{
    Detail *item = describe_text(self, key);
    Text rest = text_of(item->value);
    const Text first = text_split(&rest, ' ');
    if (rest.size && (text_is(first, key) || text_is(first, number_key)))
        item->value = rest.at;
    return item;
}

void describe_thread(Describer *self, ThreadId thread)
{
    if (thread == NO_ID)
        return;
    task_name_thread(&self->text, self->trace, thread, true);
    describe_task(self, "thread", "tid");
}

void describe_process_name(Describer *self, ProcessId process)
{
    if (process == NO_ID)
        return;
    task_name_process(&self->text, self->trace, process, true);
    describe_task(self, "process", "pid")->target = (Place){ .kind = PLACE_PROCESS, .id = process };
}

static bool is_id(Text key)
{
    static const char *const ENDINGS[] = { "hash", ".id", "_id", " id", "Id", "ID", "idx", "Idx" };
    for (size_t i = 0; i < COUNT_OF(ENDINGS); i++)
        if (text_ends(key, ENDINGS[i]))
            return true;
    return text_is(key, "id");
}

/* A number of bytes is also given as people say it. */
static void describe_value(Buffer *text, const Arg *arg, Text key)
{
    enum { KIBIBYTE = 1024 };
    int64_t number;
    arg_describe(arg, text);
    if ((text_ends(key, "bytes") || text_ends(key, "Bytes")) && arg_to_int(arg, &number) &&
        number >= KIBIBYTE)
        buffer_printf(text, " (%s)", units_bytes(number).text);
}

static ArgClass class_of(const Trace *trace, const Arg *arg, Text key)
{
    if (arg->type == ARG_STRING &&
        (text_starts(arg->text, "/") || arg->key == trace->facts.keys.file))
        return ARGS_PATHS;
    return is_id(key) || arg->type == ARG_POINTER ? ARGS_IDS : ARGS_PLAIN;
}

void describe_some_args(Describer *self, ArgsId args, ArgClass which)
{
    ArgReader reader = args_open(self->trace, args);
    size_t count = 0;
    for (Arg arg; args_next(&reader, &arg);) {
        const Text key = trace_text(self->trace, arg.key);
        if (class_of(self->trace, &arg, key) != which || ++count > MOST_ARGS)
            continue;
        describe_value(&self->text, &arg, key);
        describe_text(self, key.at + (text_starts(key, "args.") ? strlen("args.") : 0))->is_path =
            which == ARGS_PATHS;
    }
    if (count > MOST_ARGS)
        describe(self, "", "and %zu more: see the table args in SQL", count - MOST_ARGS);
}

void describe_args(Describer *self, ArgsId args)
{
    for (ArgClass which = ARGS_PATHS; which <= ARGS_IDS; which++)
        describe_some_args(self, args, which);
}

void describe_states(Describer *self, ThreadId thread, Interval time)
{
    const Series states = series_of_states(self->trace, thread);
    const Stretch stretch = series_stretch(&states, time.start, time.end);
    int64_t sums[STATE_CLASS_COUNT + 1] = { 0 }, longest[STATE_CLASS_COUNT + 1] = { 0 };
    Place examples[STATE_CLASS_COUNT + 1] = { 0 };
    for (uint32_t at = stretch.first; at < stretch.end && !progress_cancelled(self->progress);
         at++) {
        const StateClass which =
            task_state_class(self->trace->states.state.at[series_row(&states, at)]);
        const int64_t length =
            MIN(series_end(&states, at), time.end) - MAX(series_start(&states, at), time.start);
        sums[which] = wrapping_add(sums[which], length);
        if (length > longest[which]) {
            longest[which] = length;
            examples[which] = place_in_series(&states, at);
        }
    }
    for (StateClass which = 0; which < STATE_CLASS_COUNT; which++) {
        if (sums[which] <= 0)
            continue;
        Detail *item =
            describe(self, state_class_name(which), "%s", units_duration(sums[which]).text);
        item->mark = MARK_THREAD_STATE;
        item->state = which;
        item->target = examples[which];
    }
}

static void describe_link(Describer *self, const char *key, Place target, bool is_main)
{
    if (!target.kind)
        return;
    const ThreadId thread = place_thread(self->trace, target);
    if (target.kind == PLACE_THREAD && thread == IDLE_THREAD) {
        describe(self, key, "a timer or interrupt");
        return;
    }
    if (target.kind != PLACE_SCHED) {
        task_name_thread(&self->text, self->trace, thread, true);
    } else {
        buffer_printf(&self->text, "CPU %d", self->trace->sched.cpu.at[target.id]);
        if (thread == IDLE_THREAD) {
            buffer_add(&self->text, TEXT(", which was idle"));
        } else if (thread != place_thread(self->trace, self->place)) {
            buffer_add(&self->text, TEXT(", which ran "));
            task_name_thread(&self->text, self->trace, thread, true);
        }
    }
    Detail *item = describe_text(self, key);
    item->target = target;
    item->is_main = is_main;
}

static void describe_state(Describer *self)
{
    const Trace *trace = self->trace;
    const uint32_t row = self->place.id, detail = trace->states.detail.at[row];
    const TaskState state = trace->states.state.at[row];
    const StateClass which = task_state_class(state);
    const int64_t ts = trace->states.ts.at[row];
    buffer_add(&self->text, text_of(state_class_name(which)));
    if (which != STATE_RUNNING)
        buffer_printf(&self->text, " (%s)", task_state_letters(state).text);
    describe_title(self);

    if (which == STATE_RUNNING || which == STATE_RUNNABLE)
        describe_link(self, which == STATE_RUNNING ? "on" : "waited for",
                      place_cpu(trace, self->place, ts), true);
    else if (detail != NO_ID && detail)
        describe(self, "in", "%s", trace_string(trace, detail));
    describe_link(self, "woken by", place_waker(trace, self->place, ts), which >= STATE_SLEEPING);
    if (state & TASK_IO_KNOWN)
        describe(self, "I/O wait", "%s", state & TASK_IO_WAIT ? "yes" : "no");
    describe_thread(self, trace->states.thread.at[row]);
    if (!task_is_main_thread(trace, trace->states.thread.at[row]))
        describe_process_name(self, task_process(trace, trace->states.thread.at[row]));
    describe_time(self, "ts", ts);
}

static void describe_sched(Describer *self)
{
    const Sched *sched = &self->trace->sched;
    const uint32_t row = self->place.id;
    const ThreadId thread = sched->thread.at[row];
    buffer_printf(&self->text, "CPU %d: ", sched->cpu.at[row]);
    task_name_thread(&self->text, self->trace, thread, false);
    describe_title(self);
    if (thread != IDLE_THREAD) {
        describe_link(self, "go to", place_cpu(self->trace, self->place, sched->ts.at[row]), true);
        describe_process_name(self, task_process(self->trace, thread));
    }
    if (sched->priority.at[row] != NO_PRIORITY)
        describe(self, "priority", "%d", sched->priority.at[row]);
    const TaskState end = sched->end_state.at[row];
    if (!(end & TASK_UNKNOWN))
        describe(self, "then", "%s (%s)", state_class_name(task_state_class(end)),
                 task_state_letters(end).text);
    describe_time(self, "ts", sched->ts.at[row]);
}

static void describe_process(Describer *self, ProcessId id)
{
    const Trace *trace = self->trace;
    const Process *process = &trace->processes.at[id];
    size_t threads = 0;
    for (size_t thread = 0; thread < trace->threads.count; thread++)
        threads += trace->threads.at[thread].process == id;
    task_name_process(&self->text, trace, id, true);
    describe_title(self);
    if (process->command)
        describe(self, "command", "%s", trace_string(trace, process->command));
    if (process->start != NO_NUMBER && process->end >= process->start)
        describe(self, "life", "%s",
                 units_duration(wrapping_subtract(process->end, process->start)).text);
    describe(self, "threads", "%zu", threads);
    if (process->parent != NO_ID) {
        task_name_process(&self->text, trace, process->parent, true);
        describe_text(self, "parent")->target =
            (Place){ .kind = PLACE_PROCESS, .id = process->parent };
    }
    if (process->uid != NO_NUMBER)
        describe(self, "uid", "%" PRId64, process->uid);
    describe(self, "",
             process->label ? "Enter goes to its threads; Space folds and unfolds"
                            : "Enter or Space folds and unfolds; H finds the longest slice")
        ->whole_line = true;
}

/* Over the whole of its work, as `report gpu` has it. */
static void describe_device(Describer *self, const Device *device)
{
    static const char *const keys[GPU_MEASURES] = { "span",          "idle",   "compute",
                                                    "communication", "copies", "exposed" };
    const GpuUse use = gpu_whole_use(self->trace, device);
    for (GpuMeasure measure = 0; measure < GPU_MEASURES; measure++)
        if (use.time[measure])
            describe(self, keys[measure], "%s", units_duration(use.time[measure]).text);
}

static void describe_track(Describer *self, TrackId track)
{
    const Trace *trace = self->trace;
    const Track *info = &trace->tracks.at[track];
    task_name_track(&self->text, trace, track);
    describe_title(self);
    if (info->kind == TRACK_DEVICE)
        describe_device(self, devices_find(&trace->devices, track));
    if (info->parent != NO_ID) {
        task_name_track(&self->text, trace, info->parent);
        describe_text(self, "under");
    }
    describe_thread(self, info->thread);
    describe_process_name(self, trace_track_process(trace, track));
    describe(self, "track_id", "%" PRIu32, track);
}

static void describe_counter(Describer *self)
{
    const Trace *trace = self->trace;
    const uint32_t row = self->place.id;
    const TrackId track = trace->counters.track.at[row];
    const double value = trace->counters.value.at[row];
    uint32_t position;
    const Series series = place_series(trace, self->place, &position);
    if (position != NO_ID && position + 1 < series.end && counter_is_energy(trace, track)) {
        const Energy energy =
            counter_energy(&series, series_start(&series, position), series_end(&series, position));
        counter_print(&self->text, energy_milliwatts(energy), TEXT("mW"));
        describe_text(self, "power");
    }
    describe(self, "value", "%.15g %s", value, trace_string(trace, trace->tracks.at[track].unit));
    if (position != NO_ID && position > series.first)
        describe(self, "change", "%+.15g",
                 value - trace->counters.value.at[series_row(&series, position - 1)]);
    describe_track(self, track);
    describe_time(self, "ts", trace->counters.ts.at[row]);
}

static void describe_log(Describer *self)
{
    const LogLine *line = &self->trace->logs.at[self->place.id];
    buffer_add(&self->text, trace_text(self->trace, line->tag));
    describe_title(self);
    describe(self, "message", "%s", trace_string(self->trace, line->message))->whole_line = true;
    describe(self, "priority", "%" PRIu32, line->priority);
    describe_thread(self, line->thread);
    describe_time(self, "ts", line->ts);
}

/* Lists the states that any sample on the axis has, and so is the legend of the utilisation bar. */
static void describe_usage(Describer *self)
{
    const Trace *trace = self->trace;
    const MetricId metric = track_list_sample_metric(trace, self->tree->measures[0].metric);
    buffer_add(&self->text, TEXT("all threads"));
    describe_title(self);
    if (metric == NO_ID)
        return;
    Usage here = { { 0 } }, anywhere = { { 0 } };
    usage_add(trace, metric, time_axis_of(self->place.time.start, self->place.time.end, 1), &here);
    usage_add(trace, metric, time_axis_of(trace->facts.start, trace->facts.end + 1, 1), &anywhere);
    for (SampleState state = 0; state < SAMPLE_STATE_COUNT; state++) {
        if (here.threads[state] <= 0 && anywhere.threads[state] <= 0)
            continue;
        Detail *item = describe(self, sample_state_name(state), "%.0f%% of a thread",
                                (double)here.threads[state] * 100);
        item->mark = MARK_SAMPLE_STATE;
        item->state = state;
    }
}

static void describe_whole_thread(Describer *self, ThreadId thread)
{
    const Trace *trace = self->trace;
    task_name_thread(&self->text, trace, thread, true);
    describe_title(self);
    describe_process_name(self, task_process(trace, thread));
    for (size_t i = 0; i < trace->index.thread_totals.count; i++) {
        const Total *total = &trace->index.thread_totals.at[i];
        const Metric *metric = &trace->metrics.at[total->metric];
        if (total->id == thread)
            describe(self, trace_string(trace, metric->name), "%s in all",
                     units_amount(total->weight, metric->unit).text);
    }
    describe(self, "utid", "%" PRIu32, thread);
}

EventDetails event_details_of(const CallTree *tree, Place place, const Progress *progress)
{
    Describer self = {
        .tree = tree,
        .trace = tree->profile->trace,
        .place = place,
        .progress = progress,
        .details.title = "",
    };
    switch (place.kind) {
    case PLACE_NONE: break;
    case PLACE_SLICE: describe_slice(&self); break;
    case PLACE_SAMPLE: describe_sample(&self); break;
    case PLACE_STATE: describe_state(&self); break;
    case PLACE_SCHED: describe_sched(&self); break;
    case PLACE_COUNTER: describe_counter(&self); break;
    case PLACE_LOG: describe_log(&self); break;
    case PLACE_TRACK: describe_track(&self, place.id); break;
    case PLACE_PROCESS: describe_process(&self, place.id); break;
    case PLACE_THREAD:
        if (place.id == NO_ID)
            describe_usage(&self);
        else
            describe_whole_thread(&self, place.id);
        break;
    }
    buffer_free(&self.text);
    return self.details;
}

void event_details_free(EventDetails *details)
{
    column_free(&details->items);
    arena_free(&details->strings);
}
