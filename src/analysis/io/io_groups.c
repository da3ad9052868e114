/* The rows into which I/O calls are sorted. */
#include "analysis/io/io_survey.h"
#include "base/alloc.h"
#include "base/numbers.h"

static uint32_t new_group(IoStats *stats, IoGrouping grouping, uint32_t id, Text name)
{
    column_push(&stats->groups[grouping],
                (IoGroup){ .id = id, .name = name, .covered = -TIME_LIMIT });
    return (uint32_t)stats->groups[grouping].count - 1;
}

static uint32_t group_of(IoSurvey *survey, IoGrouping grouping, uint32_t id)
{
    uint32_t index = map_get(&survey->groups, id, grouping);
    if (index == NO_ID) {
        const Text name = grouping == IO_BY_RANK ? TEXT("") : trace_text(survey->stats->trace, id);
        index = new_group(survey->stats, grouping, id, name);
        map_put(&survey->groups, id, grouping, index);
    }
    return index;
}

uint32_t io_operation_of(IoSurvey *survey, StringId name)
{
    const uint32_t index = group_of(survey, IO_BY_OPERATION, name);
    if (index == survey->stats->operations.count) {
        const IoFunction function = trace_io_function(survey->stats->trace, name);
        column_push(&survey->stats->operations,
                    (IoOperation){ .kind = function.kind, .sizing = function.sizing });
        column_push(&survey->sizes, (IntColumn){ 0 });
    }
    return index;
}

/* A path may be interned in one event and stored in place in another. */
uint32_t io_file_of(IoSurvey *survey, const IoArgs *args)
{
    uint32_t index = args->file_id ? map_get(&survey->groups, args->file_id, IO_BY_FILE) : NO_ID;
    if (index != NO_ID)
        return index;
    const uint64_t hash = text_hash(args->file);
    HashSearch search = hash_index_search(&survey->files, hash);
    do
        index = hash_search_next(&search);
    while (index != NO_ID &&
           !text_equal(survey->stats->groups[IO_BY_FILE].at[index].name, args->file));
    if (index == NO_ID) {
        index = new_group(survey->stats, IO_BY_FILE, 0, args->file);
        hash_index_add(&survey->files, hash, index);
    }
    if (args->file_id)
        map_put(&survey->groups, args->file_id, IO_BY_FILE, index);
    return index;
}

void io_place_process(IoSurvey *survey, ProcessId process, uint32_t *groups)
{
    const Trace *trace = survey->stats->trace;
    const bool known = process != NO_ID;
    groups[IO_BY_RANK] = known ? group_of(survey, IO_BY_RANK, process) : NO_ID;
    groups[IO_BY_HOST] = group_of(survey, IO_BY_HOST,
                                  known ? trace->hosts.at[trace->processes.at[process].host] : 0);
}

/* Steps of 1, 2 or 5 times a power of ten. */
void io_make_bins(IoStats *stats, Interval time, size_t most)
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
void io_drop_idle_groups(IoStats *stats, IoGrouping grouping)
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

Interval io_time_bin(const IoStats *stats, size_t bin)
{
    const int64_t start = stats->time.start + (int64_t)bin * stats->bin_width;
    return (Interval){ start, start + MIN(stats->bin_width, stats->time.end - start) };
}
