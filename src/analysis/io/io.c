/* Calls are taken in order of their start, so the length of the union of their times needs only the
 * latest end of each group. */
#include "analysis/io/io.h"

#include "analysis/io/io_survey.h"
#include "analysis/quantile.h"
#include "base/alloc.h"
#include "base/numbers.h"
#include "base/sort.h"

static void add(int64_t *sum, int64_t value)
{
    *sum = wrapping_add(*sum, value);
}

static void add_to_group(const IoStats *stats, IoGroup *group, const IoStretch *stretch)
{
    add(&group->read, stretch->read);
    add(&group->written, stretch->written);
    add(&group->duration, stretch->time.end - stretch->time.start);
    const int64_t start = MAX(stretch->time.start, group->covered), end = stretch->time.end;
    if (end <= start)
        return;
    add(&group->busy, end - start);
    add(&group->unoverlapped, end - start - io_computing(stats, group, start, end));
    group->covered = end;
}

/* The bytes that have moved by `time`, at an even pace. */
static int64_t moved_by(int64_t bytes, Interval whole, int64_t time)
{
    if (time >= whole.end)
        return bytes;
    const double share = (double)(time - whole.start) / (double)(whole.end - whole.start);
    return MIN(bytes, round_to_int((double)bytes * share));
}

static IoStretch clip(const IoStretch *stretch, Interval window)
{
    IoStretch part = *stretch;
    if (window.start <= stretch->time.start && window.end >= stretch->time.end)
        return part;
    const Interval whole = stretch->time;
    part.time = (Interval){ MAX(whole.start, window.start), MIN(whole.end, window.end) };
    part.read = moved_by(stretch->read, whole, part.time.end) -
                moved_by(stretch->read, whole, part.time.start);
    part.written = moved_by(stretch->written, whole, part.time.end) -
                   moved_by(stretch->written, whole, part.time.start);
    return part;
}

static size_t time_bin_at(const IoStats *stats, int64_t time)
{
    const size_t bin = (size_t)(MAX(time - stats->time.start, 0) / stats->bin_width);
    return MIN(bin, stats->groups[IO_BY_TIME].count - 1);
}

static void add_flow(IoStats *stats, const IoStretch *stretch)
{
    const int64_t first = MAX(stretch->time.start - stats->time.start, 0) / io_flow_width(stats);
    for (int64_t step = MIN(first, IO_FLOW_STEPS - 1); step < IO_FLOW_STEPS; step++) {
        const Interval window = io_flow_step(stats, step);
        const IoStretch part = clip(stretch, window);
        add(&stats->flow[step].read, part.read);
        add(&stats->flow[step].written, part.written);
        if (window.end >= stretch->time.end)
            break;
    }
}

static void add_stretch(IoStats *stats, const IoStretch *stretch)
{
    if (stretch->read || stretch->written)
        add_flow(stats, stretch);
    add_to_group(stats, &stats->whole, stretch);
    for (IoGrouping grouping = 0; grouping < IO_BY_TIME; grouping++)
        if (stretch->groups[grouping] != NO_ID)
            add_to_group(stats, &stats->groups[grouping].at[stretch->groups[grouping]], stretch);
    const size_t last = time_bin_at(stats, MAX(stretch->time.start, stretch->time.end - 1));
    for (size_t bin = time_bin_at(stats, stretch->time.start); bin <= last; bin++) {
        const IoStretch part = clip(stretch, io_time_bin(stats, bin));
        add_to_group(stats, &stats->groups[IO_BY_TIME].at[bin], &part);
    }
}

static uint32_t size_bin_of(int64_t bytes)
{
    uint32_t bin = 0;
    while (bin + 1 < IO_SIZE_BINS && bytes >= io_size_bin_start(bin + 1))
        bin++;
    return bin;
}

/* Every group that a call belongs to, followed by NULL. */
static void list_groups(IoStats *stats, const IoStretch *call, IoGroup *list[IO_GROUPINGS + 2])
{
    *list++ = &stats->whole;
    *list++ = &stats->groups[IO_BY_TIME].at[time_bin_at(stats, call->time.start)];
    for (IoGrouping grouping = 0; grouping < IO_BY_TIME; grouping++)
        if (call->groups[grouping] != NO_ID)
            *list++ = &stats->groups[grouping].at[call->groups[grouping]];
    *list = NULL;
}

/* Describes `calls` calls of one kind, and counts them in their groups. */
static IoStretch count_calls(IoSurvey *survey, Interval time, StringId name, ArgsId args_id,
                             ProcessId process, int64_t calls)
{
    const IoArgs args = io_args(survey->stats->trace, args_id);
    IoStretch call = { .time = time };
    call.groups[IO_BY_OPERATION] = io_operation_of(survey, name);
    call.groups[IO_BY_FILE] = io_file_of(survey, &args);
    io_place_process(survey, process, call.groups);
    const IoOperation *operation = &survey->stats->operations.at[call.groups[IO_BY_OPERATION]];
    const int64_t size = io_bytes(&args, operation->sizing, calls), bytes = MAX(size, 0);
    const int64_t unsized = size == IO_UNKNOWN_SIZE ? calls : 0;
    call.read = operation->kind == IO_READ ? bytes : 0;
    call.written = operation->kind == IO_WRITE ? bytes : 0;
    call.groups[IO_BY_SIZE] =
        call.read || call.written ? size_bin_of(bytes / MAX(calls, 1)) : NO_ID;

    IoGroup *groups[IO_GROUPINGS + 2];
    list_groups(survey->stats, &call, groups);
    for (IoGroup **group = groups; *group; group++) {
        add(&(*group)->calls, calls);
        (*group)->failures += args.numbers[IO_RESULT] < 0;
        (*group)->has_results |= args.has[IO_RESULT];
        add(&(*group)->unsized_reads, operation->kind == IO_READ ? unsized : 0);
        add(&(*group)->unsized_writes, operation->kind == IO_WRITE ? unsized : 0);
    }
    return call;
}

static void keep_selected_parts(IoSurvey *survey, const IoStretch *call, Intervals intervals)
{
    size_t low = 0;
    for (size_t high = intervals.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (intervals.at[middle].end <= call->time.start)
            low = middle + 1;
        else
            high = middle;
    }
    const int64_t last = MAX(call->time.start, call->time.end - 1);
    for (; low < intervals.count && intervals.at[low].start <= last; low++)
        column_push(&survey->stretches, clip(call, intervals.at[low]));
}

static void add_kept_stretches(IoSurvey *survey, unsigned jobs)
{
    IntColumn starts = { 0 };
    for (size_t i = 0; i < survey->stretches.count; i++)
        column_push(&starts, survey->stretches.at[i].time.start);
    IdColumn order = sort_order(starts.at, starts.count, jobs);
    for (uint32_t i = 0; i < order.count && !io_cancelled_at(survey, i); i++)
        add_stretch(survey->stats, &survey->stretches.at[order.at[i]]);
    column_free(&order);
    column_free(&starts);
}

static void add_slices(IoSurvey *survey)
{
    const SliceChoice *choice = survey->choice;
    const Trace *trace = choice->trace;
    const Slices *slices = &trace->slices;
    for (SliceId slice = 0; slice < choice->end && !io_cancelled_at(survey, slice); slice++) {
        if (trace_slice_role(trace, slice) != SLICE_IO_CALL || !slice_choice_has(choice, slice))
            continue;
        /* How long a call took that never returned is unknown. */
        const int64_t start = slices->ts.at[slice];
        const Interval time = { start, start + MAX(slices->dur.at[slice], 0) };
        const IoStretch call =
            count_calls(survey, time, slices->name.at[slice], slices->args.at[slice],
                        trace_track_process(trace, slices->track.at[slice]), 1);
        if (call.read || call.written)
            column_push(&survey->sizes.at[call.groups[IO_BY_OPERATION]], call.read + call.written);
        if (choice->scope.all_time)
            add_stretch(survey->stats, &call);
        else
            keep_selected_parts(survey, &call, slice_choice_intervals(choice, slice));
    }
}

/* Summed calls have no times of their own, so their durations simply add up. */
static void add_call_sums(IoSurvey *survey)
{
    IoStats *stats = survey->stats;
    const Trace *trace = stats->trace;
    for (size_t i = 0; i < trace->call_sums.count && !survey->choice->stacks.count; i++) {
        const CallSum *sum = &trace->call_sums.at[i];
        if (trace_role(trace, sum->category, sum->name) != SLICE_IO_CALL ||
            !intervals_touch(scope_thread(&survey->choice->scope, sum->thread), sum->ts, sum->ts))
            continue;
        const IoStretch calls =
            count_calls(survey, (Interval){ sum->ts, sum->ts }, sum->name, sum->args,
                        trace->threads.at[sum->thread].process, sum->calls);
        IoGroup *groups[IO_GROUPINGS + 2];
        list_groups(stats, &calls, groups);
        for (IoGroup **group = groups; *group; group++) {
            add(&(*group)->read, calls.read);
            add(&(*group)->written, calls.written);
            add(&(*group)->duration, sum->dur);
            add(&(*group)->busy, sum->dur);
            add(&(*group)->unoverlapped, sum->dur);
        }
        add(&stats->summed_calls, sum->calls);
    }
}

static void summarise_sizes(IoOperation *operation, const IntColumn *sizes)
{
    if (!sizes->count)
        return;
    double sum = 0;
    for (size_t i = 0; i < sizes->count; i++)
        sum += (double)sizes->at[i];
    operation->transfers = (int64_t)sizes->count;
    operation->mean_size = round_to_int(sum / (double)sizes->count);
    for (unsigned i = 0; i < IO_QUARTILES; i++)
        operation->sizes[i] = quantile(sizes->at, sizes->count, 25 * i);
}

static void finish_survey(IoSurvey *survey)
{
    IoStats *stats = survey->stats;
    for (size_t i = 0; i < survey->sizes.count; i++) {
        summarise_sizes(&stats->operations.at[i], &survey->sizes.at[i]);
        column_free(&survey->sizes.at[i]);
    }
    io_drop_idle_groups(stats, IO_BY_HOST);
    io_drop_idle_groups(stats, IO_BY_RANK);
    stats->compute_time = io_computing(stats, &stats->whole, stats->time.start, stats->time.end);
    column_free(&survey->sizes);
    column_free(&survey->stretches);
    map_free(&survey->groups);
    hash_index_free(&survey->files);
}

bool io_present(const Trace *trace)
{
    return trace_may_have(trace, SLICE_IO_CALL);
}

IoStats *io_stats_new(Profile *profile, const Selection *selection, const char *compute_rule,
                      size_t time_bins, const Progress *progress, Error *error)
{
    SliceChoice choice;
    if (!slice_choice_open(&choice, profile, selection, progress, error))
        return NULL;
    IoStats *stats = ALLOC(IoStats, 1);
    stats->trace = profile->trace;
    stats->whole.covered = -TIME_LIMIT;
    io_make_bins(stats, choice.scope.bounds, time_bins);
    IoSurvey survey = { .stats = stats, .choice = &choice, .progress = progress };
    if (compute_rule)
        io_find_computation(&survey, text_of(compute_rule));
    Text usual = trace_text(stats->trace, stats->trace->facts.compute_rules);
    while (!compute_rule && usual.size && !stats->whole.compute.count)
        io_find_computation(&survey, text_word(&usual));
    add_slices(&survey);
    add_kept_stretches(&survey, profile->jobs);
    add_call_sums(&survey);
    finish_survey(&survey);
    slice_choice_free(&choice);
    if (!progress_cancelled(progress))
        return stats;
    io_stats_free(stats);
    fail(error, "cancelled");
    return NULL;
}

void io_stats_free(IoStats *stats)
{
    if (!stats)
        return;
    for (IoGrouping grouping = 0; grouping < IO_GROUPINGS; grouping++) {
        for (size_t i = 0; i < stats->groups[grouping].count; i++)
            column_free(&stats->groups[grouping].at[i].compute);
        column_free(&stats->groups[grouping]);
    }
    column_free(&stats->whole.compute);
    column_free(&stats->operations);
    free(stats->compute_rule);
    free(stats);
}
