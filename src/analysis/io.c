/* Calls are taken in order of their start, so the length of the union of their times needs only the
 * latest end of each group. */
#include "analysis/io.h"

#include <fnmatch.h>

#include "analysis/quantile.h"
#include "base/alloc.h"
#include "base/numbers.h"
#include "base/sort.h"

enum { CANCEL_CHECK_MASK = (1 << 16) - 1 };

/* A call, or the part of one that lies in one selected interval. */
typedef struct {
    Interval time;
    int64_t read, written;
    uint32_t groups[IO_BY_TIME]; /* or NO_ID */
} Stretch;

typedef struct {
    IoStats *stats;
    const SliceChoice *choice;
    const Progress *progress;
    IoWords words;
    Map groups;                /* (id, grouping) -> its index */
    Map files_by_hash;         /* (hash, earlier paths with that hash) */
    COLUMN(IntColumn) sizes;   /* by operation */
    COLUMN(Stretch) stretches; /* only where the selection cuts time, as that changes their order */
} Survey;

static bool cancelled_at(const Survey *survey, SliceId slice)
{
    return !(slice & CANCEL_CHECK_MASK) && progress_cancelled(survey->progress);
}

static void add(int64_t *sum, int64_t value)
{
    *sum = wrapping_add(*sum, value);
}

static uint32_t new_group(IoStats *stats, IoGrouping grouping, uint32_t id, Text name)
{
    column_push(&stats->groups[grouping],
                (IoGroup){ .id = id, .name = name, .covered = -TIME_LIMIT });
    return (uint32_t)stats->groups[grouping].count - 1;
}

static uint32_t group_of(Survey *survey, IoGrouping grouping, uint32_t id)
{
    uint32_t index = map_get(&survey->groups, id, grouping);
    if (index == NO_ID) {
        const Text name = grouping == IO_BY_RANK ? TEXT("") : trace_text(survey->stats->trace, id);
        index = new_group(survey->stats, grouping, id, name);
        map_put(&survey->groups, id, grouping, index);
    }
    return index;
}

static uint32_t operation_of(Survey *survey, StringId name)
{
    const uint32_t index = group_of(survey, IO_BY_OPERATION, name);
    if (index == survey->stats->operations.count) {
        const Text function = trace_text(survey->stats->trace, name);
        column_push(&survey->stats->operations,
                    (IoOperation){ .kind = io_class_of(function),
                                   .counts_items = io_counts_items(function) });
        column_push(&survey->sizes, (IntColumn){ 0 });
    }
    return index;
}

/* A path may be interned in one event and stored in place in another. */
static uint32_t file_of(Survey *survey, const IoArgs *args)
{
    uint32_t index = args->file_id ? map_get(&survey->groups, args->file_id, IO_BY_FILE) : NO_ID;
    if (index != NO_ID)
        return index;
    const uint64_t hash = text_hash(args->file);
    uint32_t collisions = 0;
    while ((index = map_get(&survey->files_by_hash, hash, collisions)) != NO_ID &&
           !text_equal(survey->stats->groups[IO_BY_FILE].at[index].name, args->file))
        collisions++;
    if (index == NO_ID) {
        index = new_group(survey->stats, IO_BY_FILE, 0, args->file);
        map_put(&survey->files_by_hash, hash, collisions, index);
    }
    if (args->file_id)
        map_put(&survey->groups, args->file_id, IO_BY_FILE, index);
    return index;
}

static void place_process(Survey *survey, ProcessId process, uint32_t *groups)
{
    const Trace *trace = survey->stats->trace;
    const bool known = process != NO_ID;
    groups[IO_BY_RANK] = known ? group_of(survey, IO_BY_RANK, process) : NO_ID;
    groups[IO_BY_HOST] = group_of(survey, IO_BY_HOST,
                                  known ? trace->hosts.at[trace->processes.at[process].host] : 0);
}

/* ---- Computation ---- */

static bool rule_matches(const char *rule, const char *name)
{
    Buffer glob = { 0 };
    bool matches = false;
    for (Text rest = text_of(rule); rest.size && !matches;) {
        buffer_cut(&glob, 0);
        buffer_add(&glob, text_split(&rest, ','));
        matches = *name && fnmatch(buffer_string(&glob), name, 0) == 0;
    }
    buffer_free(&glob);
    return matches;
}

/* `verdicts` has, by StringId, 1 + whether it matches, or 0 if that is not known yet. */
static bool is_computation(const IoStats *stats, ByteColumn *verdicts, StringId id)
{
    if (!verdicts->at[id])
        verdicts->at[id] = 1 + rule_matches(stats->compute_rule, trace_string(stats->trace, id));
    return verdicts->at[id] - 1;
}

static void extend(IntervalColumn *intervals, Interval next)
{
    if (intervals->count && next.start <= column_last(intervals)->end)
        column_last(intervals)->end = MAX(column_last(intervals)->end, next.end);
    else
        column_push(intervals, next);
}

/* Computation counts whether it is selected or not: narrowing to one file must not change how much
 * of that file's I/O was hidden behind it. */
static void find_computation(Survey *survey, const char *rule)
{
    IoStats *stats = survey->stats;
    const Trace *trace = stats->trace;
    free(stats->compute_rule);
    stats->compute_rule = alloc_string(rule);
    ByteColumn verdicts = { 0 };
    column_resize(&verdicts, trace_string_count(trace));
    for (SliceId slice = 0; slice < trace->slices.ts.count && !cancelled_at(survey, slice);
         slice++) {
        if (!is_computation(stats, &verdicts, trace->slices.name.at[slice]) &&
            !is_computation(stats, &verdicts, trace->slices.category.at[slice]))
            continue;
        const Interval time = { trace->slices.ts.at[slice], trace_slice_end(trace, slice) };
        uint32_t groups[IO_BY_TIME];
        place_process(survey, trace_track_process(trace, trace->slices.track.at[slice]), groups);
        extend(&stats->whole.compute, time);
        for (IoGrouping grouping = IO_BY_HOST; grouping <= IO_BY_RANK; grouping++)
            if (groups[grouping] != NO_ID)
                extend(&stats->groups[grouping].at[groups[grouping]].compute, time);
    }
    column_free(&verdicts);
}

static int64_t computing(const IoStats *stats, const IoGroup *group, int64_t start, int64_t end)
{
    const IntervalColumn *compute = group->compute.count ? &group->compute : &stats->whole.compute;
    return compute->count
               ? intervals_overlap((Intervals){ compute->at, compute->count }, start, end)
               : 0;
}

/* ---- Calls ---- */

static void add_to_group(const IoStats *stats, IoGroup *group, const Stretch *stretch)
{
    add(&group->read, stretch->read);
    add(&group->written, stretch->written);
    add(&group->duration, stretch->time.end - stretch->time.start);
    const int64_t start = MAX(stretch->time.start, group->covered), end = stretch->time.end;
    if (end <= start)
        return;
    add(&group->busy, end - start);
    add(&group->unoverlapped, end - start - computing(stats, group, start, end));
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

static Stretch clip(const Stretch *stretch, Interval window)
{
    Stretch part = *stretch;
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

Interval io_time_bin(const IoStats *stats, size_t bin)
{
    const int64_t start = stats->time.start + (int64_t)bin * stats->bin_width;
    return (Interval){ start, start + MIN(stats->bin_width, stats->time.end - start) };
}

static size_t time_bin_at(const IoStats *stats, int64_t time)
{
    const size_t bin = (size_t)(MAX(time - stats->time.start, 0) / stats->bin_width);
    return MIN(bin, stats->groups[IO_BY_TIME].count - 1);
}

static void add_stretch(IoStats *stats, const Stretch *stretch)
{
    add_to_group(stats, &stats->whole, stretch);
    for (IoGrouping grouping = 0; grouping < IO_BY_TIME; grouping++)
        if (stretch->groups[grouping] != NO_ID)
            add_to_group(stats, &stats->groups[grouping].at[stretch->groups[grouping]], stretch);
    const size_t last = time_bin_at(stats, MAX(stretch->time.start, stretch->time.end - 1));
    for (size_t bin = time_bin_at(stats, stretch->time.start); bin <= last; bin++) {
        const Stretch part = clip(stretch, io_time_bin(stats, bin));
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
static void list_groups(IoStats *stats, const Stretch *call, IoGroup *list[IO_GROUPINGS + 2])
{
    *list++ = &stats->whole;
    *list++ = &stats->groups[IO_BY_TIME].at[time_bin_at(stats, call->time.start)];
    for (IoGrouping grouping = 0; grouping < IO_BY_TIME; grouping++)
        if (call->groups[grouping] != NO_ID)
            *list++ = &stats->groups[grouping].at[call->groups[grouping]];
    *list = NULL;
}

/* Describes `calls` calls of one kind, and counts them in their groups. */
static Stretch count_calls(Survey *survey, Interval time, StringId name, ArgsId args_id,
                           ProcessId process, int64_t calls)
{
    const IoArgs args = io_args(&survey->words, args_id);
    Stretch call = { .time = time };
    call.groups[IO_BY_OPERATION] = operation_of(survey, name);
    call.groups[IO_BY_FILE] = file_of(survey, &args);
    place_process(survey, process, call.groups);
    const IoOperation *operation = &survey->stats->operations.at[call.groups[IO_BY_OPERATION]];
    const int64_t bytes =
        saturating_multiply(MAX(args.result, 0), operation->counts_items ? args.item_size : 1);
    call.read = operation->kind == IO_READ ? bytes : 0;
    call.written = operation->kind == IO_WRITE ? bytes : 0;
    call.groups[IO_BY_SIZE] =
        call.read || call.written ? size_bin_of(bytes / MAX(calls, 1)) : NO_ID;

    IoGroup *groups[IO_GROUPINGS + 2];
    list_groups(survey->stats, &call, groups);
    for (IoGroup **group = groups; *group; group++) {
        add(&(*group)->calls, calls);
        (*group)->failures += args.result < 0;
    }
    return call;
}

static void keep_selected_parts(Survey *survey, const Stretch *call, Intervals intervals)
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

static void add_kept_stretches(Survey *survey, unsigned jobs)
{
    IntColumn starts = { 0 };
    for (size_t i = 0; i < survey->stretches.count; i++)
        column_push(&starts, survey->stretches.at[i].time.start);
    IdColumn order = sort_order(starts.at, starts.count, jobs);
    for (uint32_t i = 0; i < order.count && !cancelled_at(survey, i); i++)
        add_stretch(survey->stats, &survey->stretches.at[order.at[i]]);
    column_free(&order);
    column_free(&starts);
}

static void add_slices(Survey *survey)
{
    const SliceChoice *choice = survey->choice;
    const Trace *trace = choice->trace;
    const Slices *slices = &trace->slices;
    for (SliceId slice = 0; slice < choice->end && !cancelled_at(survey, slice); slice++) {
        if (!io_is_category(&survey->words, slices->category.at[slice]) ||
            !slice_choice_has(choice, slice))
            continue;
        const Interval time = { slices->ts.at[slice], trace_slice_end(trace, slice) };
        const Stretch call =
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
static void add_call_sums(Survey *survey)
{
    IoStats *stats = survey->stats;
    const Trace *trace = stats->trace;
    for (size_t i = 0; i < trace->call_sums.count && !survey->choice->stacks.count; i++) {
        const CallSum *sum = &trace->call_sums.at[i];
        if (!io_is_category(&survey->words, sum->category) ||
            !intervals_touch(scope_thread(&survey->choice->scope, sum->thread), sum->ts, sum->ts))
            continue;
        const Stretch calls =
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

/* Steps of 1, 2 or 5 times a power of ten. */
static void make_bins(IoStats *stats, Interval time, size_t most)
{
    static const int64_t factors[] = { 1, 2, 5 };
    const int64_t length = MAX(time.end - time.start, 1);
    const int64_t least_width = (length - 1) / (int64_t)MAX(most, 1) + 1;
    int64_t width = 1;
    for (int64_t step = 0, power = 1; width < least_width; step++) {
        width = saturating_multiply(power, factors[step % 3]);
        power = saturating_multiply(power, step % 3 == 2 ? 10 : 1);
    }
    stats->time = (Interval){ time.start, time.start + length };
    stats->bin_width = width;
    for (uint32_t bin = 0; bin <= (length - 1) / width; bin++)
        new_group(stats, IO_BY_TIME, bin, TEXT(""));
    for (uint32_t bin = 0; bin < IO_SIZE_BINS; bin++)
        new_group(stats, IO_BY_SIZE, bin, TEXT(""));
}

/* Hosts and processes that only computed, or whose calls are not selected. */
static void drop_idle_groups(IoStats *stats, IoGrouping grouping)
{
    size_t kept = 0;
    for (size_t i = 0; i < stats->groups[grouping].count; i++) {
        IoGroup *group = &stats->groups[grouping].at[i];
        if (group->calls)
            stats->groups[grouping].at[kept++] = *group;
        else
            column_free(&group->compute);
    }
    stats->groups[grouping].count = kept;
}

static void finish_survey(Survey *survey)
{
    IoStats *stats = survey->stats;
    for (size_t i = 0; i < survey->sizes.count; i++) {
        summarise_sizes(&stats->operations.at[i], &survey->sizes.at[i]);
        column_free(&survey->sizes.at[i]);
    }
    drop_idle_groups(stats, IO_BY_HOST);
    drop_idle_groups(stats, IO_BY_RANK);
    stats->compute_time = computing(stats, &stats->whole, stats->time.start, stats->time.end);
    column_free(&survey->sizes);
    column_free(&survey->stretches);
    map_free(&survey->groups);
    map_free(&survey->files_by_hash);
}

bool io_present(const Trace *trace)
{
    const IoWords words = io_words(trace);
    return words.posix != NO_ID || words.stdio != NO_ID;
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
    make_bins(stats, choice.scope.bounds, time_bins);
    Survey survey = {
        .stats = stats, .choice = &choice, .progress = progress, .words = io_words(profile->trace)
    };
    find_computation(&survey, compute_rule ? compute_rule : "*compute");
    if (!compute_rule && !stats->whole.compute.count)
        find_computation(&survey, "ai_framework");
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
