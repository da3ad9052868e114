/* One pass sums by name, a second gathers each name's durations, and then names are summarised side
 * by side. Both passes read the slices in order. */
#include "analysis/slice_stats.h"

#include "analysis/quantile.h"
#include "base/alloc.h"
#include "base/numbers.h"
#include "base/workers.h"

enum { CANCEL_CHECK_MASK = (1 << 16) - 1, ROWS_PER_TASK = 64 };

typedef struct {
    SliceStats *stats;
    const SliceChoice *choice;
    const Progress *progress;
    IdColumn rows_by_name;  /* a slice's name or a frame's -> its row + 1 */
    IdColumn next_duration; /* by row: where in `durations` its next one goes */
    IntColumn durations;
} Survey;

/* Frames of all processes would share one row; they have a view of their own. */
static bool is_counted(const SliceChoice *choice, SliceId slice)
{
    const Trace *trace = choice->trace;
    return slice_choice_has(choice, slice) && !slice_is_sum(trace, slice) &&
           !slice_is_frame(trace, slice);
}

static uint8_t duration_bin(int64_t duration)
{
    return duration > 0 ? (uint8_t)(64 - __builtin_clzll((uint64_t)duration)) : 0;
}

static inline uint32_t row_of(Survey *survey, SliceId slice)
{
    const Trace *trace = survey->choice->trace;
    const StringId name = trace->slices.name.at[slice];
    uint32_t *rows = survey->rows_by_name.at;
    if (!rows[name]) {
        const StringId stem = trace_name_stem(trace, name);
        if (!rows[stem]) {
            column_push(&survey->stats->rows, (SliceStat){ .name = stem,
                                                           .longest = slice,
                                                           .max = -1,
                                                           .least_bin = DURATION_BINS });
            rows[stem] = (uint32_t)survey->stats->rows.count;
        }
        rows[name] = rows[stem];
    }
    return rows[name] - 1;
}

static void note_duration(SliceStat *row, SliceId slice, int64_t duration)
{
    row->count++;
    if (duration == UNFINISHED) {
        row->unfinished++;
        return;
    }
    row->least_bin = MIN(row->least_bin, duration_bin(duration));
    if (duration > row->max) {
        row->max = duration;
        row->longest = slice;
    }
}

static bool cancelled_at(const Survey *survey, SliceId slice)
{
    return !(slice & CANCEL_CHECK_MASK) && progress_cancelled(survey->progress);
}

/* `outermost` has, by row and track, the latest slice that counted in the row's total. */
static bool counts_in_total(const Trace *trace, Map *outermost, uint32_t row, SliceId slice)
{
    const TrackId track = trace->slices.track.at[slice];
    const SliceId outer = map_get(outermost, row, track);
    if (outer != NO_ID && trace_slice_end(trace, outer) > trace->slices.ts.at[slice])
        return false;
    map_put(outermost, row, track, slice);
    return true;
}

static void sum_slices(Survey *survey)
{
    const SliceChoice *choice = survey->choice;
    const Trace *trace = choice->trace;
    Map outermost = { 0 };
    for (SliceId slice = 0; slice < choice->end && !cancelled_at(survey, slice); slice++) {
        const int64_t length = slice_choice_length(choice, slice);
        const SliceId parent = trace->slices.parent.at[slice];
        if (length && parent != NO_ID && is_counted(choice, parent)) {
            const uint32_t index = row_of(survey, parent);
            SliceStat *row = &survey->stats->rows.at[index];
            row->self = wrapping_subtract(row->self, length);
        }
        if (!is_counted(choice, slice))
            continue;
        const uint32_t index = row_of(survey, slice);
        SliceStat *row = &survey->stats->rows.at[index];
        note_duration(row, slice, trace->slices.dur.at[slice]);
        row->self = wrapping_add(row->self, length);
        if (length && counts_in_total(trace, &outermost, index, slice))
            row->total = wrapping_add(row->total, length);
    }
    map_free(&outermost);
}

static void gather_durations(Survey *survey)
{
    SliceStats *stats = survey->stats;
    size_t durations = 0, counts = 0;
    for (size_t i = 0; i < stats->rows.count; i++) {
        SliceStat *row = &stats->rows.at[i];
        column_push(&survey->next_duration, (uint32_t)durations);
        durations += (size_t)(row->count - row->unfinished);
        row->most_bin = duration_bin(row->max);
        row->least_bin = MIN(row->least_bin, row->most_bin);
        row->first_count = (uint32_t)counts;
        counts += (size_t)(row->most_bin - row->least_bin + 1);
    }
    if (counts > UINT32_MAX)
        exhausted("too many names of slices for a table of them");
    column_resize(&survey->durations, durations);
    column_resize(&stats->counts, counts);
    const Trace *trace = stats->trace;
    for (SliceId slice = 0; slice < survey->choice->end && !cancelled_at(survey, slice); slice++)
        if (is_counted(survey->choice, slice) && trace->slices.dur.at[slice] != UNFINISHED)
            survey->durations.at[survey->next_duration.at[row_of(survey, slice)]++] =
                trace->slices.dur.at[slice];
}

static void summarise_rows(void *context, size_t task, unsigned worker)
{
    (void)worker;
    const Survey *survey = context;
    SliceStats *stats = survey->stats;
    const size_t end = MIN((task + 1) * ROWS_PER_TASK, stats->rows.count);
    for (size_t index = task * ROWS_PER_TASK; index < end && !progress_cancelled(survey->progress);
         index++) {
        SliceStat *row = &stats->rows.at[index];
        const size_t count = (size_t)(row->count - row->unfinished);
        if (!count)
            continue;
        const int64_t *durations = survey->durations.at + survey->next_duration.at[index] - count;
        double sum = 0;
        for (size_t i = 0; i < count; i++) {
            sum += (double)durations[i];
            stats->counts.at[row->first_count + duration_bin(durations[i]) - row->least_bin]++;
        }
        row->mean = round_to_int(sum / (double)count);
        row->p50 = quantile(durations, count, 50);
        row->p99 = quantile(durations, count, 99);
    }
}

SliceStats *slice_stats_new(Profile *profile, const Selection *selection, const Progress *progress,
                            Error *error)
{
    SliceChoice choice;
    if (!slice_choice_open(&choice, profile, selection, progress, error))
        return NULL;
    SliceStats *stats = ALLOC(SliceStats, 1);
    stats->trace = profile->trace;
    Survey survey = { .stats = stats, .choice = &choice, .progress = progress };
    column_resize(&survey.rows_by_name, trace_string_count(profile->trace));
    sum_slices(&survey);
    if (!progress_cancelled(progress))
        gather_durations(&survey);
    if (!progress_cancelled(progress))
        workers_run(profile->jobs, (stats->rows.count + ROWS_PER_TASK - 1) / ROWS_PER_TASK,
                    summarise_rows, &survey);
    column_free(&survey.rows_by_name);
    column_free(&survey.next_duration);
    column_free(&survey.durations);
    slice_choice_free(&choice);
    if (!progress_cancelled(progress))
        return stats;
    slice_stats_free(stats);
    fail(error, "cancelled");
    return NULL;
}

void slice_stats_free(SliceStats *stats)
{
    if (!stats)
        return;
    column_free(&stats->rows);
    column_free(&stats->counts);
    free(stats);
}
