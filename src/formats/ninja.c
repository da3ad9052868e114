/* .ninja_log: a line for each output that was built, "START END MTIME PATH HASH" between tabs. A
 * step is a slice on a lane, and also a process, which gives it a place in the critical path. */
#include "base/alloc.h"
#include "base/numbers.h"
#include "base/sort.h"
#include "formats/format.h"
#include "model/process_tree.h"

#define HEADING "# ninja log v"

enum { MILLISECOND = 1000000 };

typedef struct {
    int64_t start, end;
    int64_t run_start; /* by the clock of files, if the step wrote its output */
    uint64_t command;
    size_t name, name_size; /* in Log.names */
} Step;

typedef struct {
    COLUMN(Step) steps; /* of the latest run */
    Buffer names;
    uint64_t earlier_runs;
    Map outputs;           /* the latest step of each, by its hash and the number of the run */
    size_t built, rebuilt; /* the last two steps with one output; the same if there are none */
} Log;

static Match detect(Text head)
{
    return text_starts(head, HEADING) ? MATCH_SURE : MATCH_NO;
}

static bool take_time(Text *line, int64_t *time)
{
    if (!text_to_int(text_split(line, '\t'), time) || *time < 0)
        return false;
    *time = time_clamp(saturating_multiply(*time, MILLISECOND));
    return true;
}

static void note_output(Log *log, Text output)
{
    const uint32_t step = (uint32_t)log->steps.count - 1, run = (uint32_t)log->earlier_runs;
    const uint32_t earlier = map_get(&log->outputs, text_hash(output), run);
    if (earlier < step && (earlier > log->built || log->built == log->rebuilt)) {
        log->built = earlier;
        log->rebuilt = step;
    }
    map_put(&log->outputs, text_hash(output), run, step);
}

/* A short run before a long one leaves the ends in order. But no run builds an output twice, so
 * another began in between: where the times of the files leap most. */
static void drop_joined_run(Log *log)
{
    Step *steps = log->steps.at;
    size_t first = 0;
    int64_t latest = steps[log->built].run_start, leap = INT64_MIN;
    for (size_t i = log->built + 1; i <= log->rebuilt; i++) {
        if (steps[i].run_start - latest > leap) {
            leap = steps[i].run_start - latest;
            first = i;
        }
        latest = MAX(latest, steps[i].run_start);
    }
    log->earlier_runs += first > 0;
    log->steps.count -= first;
    memmove(steps, steps + first, log->steps.count * sizeof *steps);
}

/* Lines come in the order of their ends, so one that ends earlier begins another run. */
static bool add_line(Log *log, Text line)
{
    Step step;
    if (!take_time(&line, &step.start) || !take_time(&line, &step.end) || step.end < step.start)
        return false;
    int64_t written = 0;
    text_to_int(text_split(&line, '\t'), &written);
    step.run_start = MAX(time_clamp(written) - step.end, 0);
    const Text output = text_split(&line, '\t');
    if (!text_to_hex(text_trim(line), &step.command))
        return false;
    const Step last = log->steps.count ? *column_last(&log->steps) : (Step){ .start = -1 };
    if (step.end < last.end) {
        log->earlier_runs++;
        log->steps.count = log->names.count = log->built = log->rebuilt = 0;
    }
    step.name = log->names.count;
    if (step.start == last.start && step.end == last.end && step.command == last.command)
        buffer_add(&log->names, TEXT(", "));
    else
        column_push(&log->steps, step);
    buffer_add(&log->names, output);
    column_last(&log->steps)->name_size = log->names.count - column_last(&log->steps)->name;
    note_output(log, output);
    return true;
}

static ProcessId add_process(const Input *input, StringId name, ProcessId parent, const Step *life)
{
    const ProcessId id = builder_new_process(input->builder, input->host, NO_NUMBER);
    Process *process = &input->builder->trace->processes.at[id];
    process->name = name;
    process->parent = parent;
    process->start = life->start;
    process->end = life->end;
    return id;
}

typedef struct {
    TrackId track;
    int64_t free_from;
} Lane;

typedef COLUMN(Lane) Lanes;

static TrackId take_lane(Builder *builder, Lanes *lanes, ProcessId ninja, const Step *step)
{
    enum { MOST_SEARCHED = 4096 };
    size_t i = lanes->count - MIN(lanes->count, MOST_SEARCHED);
    while (i < lanes->count && lanes->at[i].free_from > step->start)
        i++;
    if (i == lanes->count) {
        char *name = alloc_printf("job %zu", i + 1);
        const ThreadId thread = builder_new_thread(builder, ninja, NO_NUMBER);
        builder->trace->threads.at[thread].name = builder_string(builder, text_of(name));
        column_push(lanes, (Lane){ .track = builder_thread_track(builder, thread) });
        free(name);
    }
    lanes->at[i].free_from = MAX(step->end, step->start + 1);
    return lanes->at[i].track;
}

static void add_steps(const Input *input, Log *log)
{
    Builder *builder = input->builder;
    const Step whole = { .end = column_last(&log->steps)->end };
    const ProcessId ninja =
        add_process(input, builder_string(builder, TEXT("ninja")), NO_ID, &whole);
    SORT_BY(&log->steps, i, log->steps.at[i].start, 1);
    Lanes lanes = { 0 };
    for (size_t i = 0; i < log->steps.count; i++) {
        const Step *step = &log->steps.at[i];
        const SliceEvent slice = {
            .ts = step->start,
            .track = take_lane(builder, &lanes, ninja, step),
            .name =
                builder_string(builder, text_head(text_from(buffer_text(&log->names), step->name),
                                                  step->name_size)),
        };
        builder_slice(builder, &slice, step->end - step->start);
        add_process(input, slice.name, ninja, step);
    }
    char *count = alloc_printf("%zu", lanes.count);
    builder_setting(builder, SETTING_JOBS, text_of(count));
    free(count);
    column_free(&lanes);
}

static bool read_ninja(Input *input, Error *error)
{
    Log log = { 0 };
    Text line;
    for (size_t number = 1; stream_line(input->stream, &line); number++)
        if (text_trim(line).size && !text_starts(line, HEADING) && !add_line(&log, line))
            builder_warn(input->builder, WARNING_ERROR, 1,
                         "malformed lines were skipped (first: line %zu)", number);
    builder_warn(input->builder, WARNING_ERROR, stream_ended_mid_line(input->stream),
                 "the log is cut off within a line");
    const bool has_steps = log.steps.count > 0;
    if (has_steps) {
        drop_joined_run(&log);
        add_steps(input, &log);
    }
    builder_warn(input->builder, WARNING_NOTE, log.earlier_runs,
                 "earlier builds in the log are left out");
    map_free(&log.outputs);
    column_free(&log.steps);
    buffer_free(&log.names);
    return has_steps || fail(error, "this ninja log has no steps: nothing was built yet");
}

const Format ninja_format = { .name = "ninja", .detect = detect, .read = read_ninja };
