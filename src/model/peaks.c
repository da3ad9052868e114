/* An implicit tree of block maxima, stored level after level, beside prefix sums of the blocks. */
#include "model/peaks.h"

#include "base/alloc.h"

static size_t blocks_of(size_t count)
{
    return (count + PEAK_BLOCK - 1) / PEAK_BLOCK;
}

void peaks_start(Peaks *peaks, size_t count)
{
    const size_t blocks = blocks_of(count);
    size_t nodes = blocks;
    for (size_t level = blocks; level > PEAK_BLOCK; level = blocks_of(level))
        nodes += blocks_of(level);
    column_resize(&peaks->tree, nodes);
    column_resize(&peaks->sums, blocks + 1);
    if (blocks)
        peaks->tree.at[blocks - 1].position = (blocks - 1) * PEAK_BLOCK;
}

void peaks_close(Peaks *peaks, const PeakWriter *writer)
{
    if (writer->position == writer->next)
        return;
    const size_t block = writer->position / PEAK_BLOCK;
    peak_raise(&peaks->tree.at[block], (Peak){ writer->highest, writer->position });
    peaks->sums.at[block + 1] += writer->sum;
}

/* Their positions ascend, so the first of equals wins. */
static Peak highest_of(const Peak *peaks, size_t count)
{
    uint64_t key = 0;
    size_t highest = 0;
    for (size_t i = 0; i < count; i++) {
        highest += (i - highest) & -(size_t)(peaks[i].key > key);
        key = MAX(key, peaks[i].key);
    }
    return peaks[highest];
}

void peaks_finish(Peaks *peaks)
{
    const size_t blocks = peaks->sums.count - 1;
    for (size_t block = 0; block < blocks; block++)
        peaks->sums.at[block + 1] += peaks->sums.at[block];

    Peak *level = peaks->tree.at;
    for (size_t size = blocks; size > PEAK_BLOCK; level += size, size = blocks_of(size)) {
        for (size_t first = 0; first < size; first += PEAK_BLOCK)
            level[size + first / PEAK_BLOCK] =
                highest_of(level + first, MIN(size - first, PEAK_BLOCK));
    }
}

void peaks_free(Peaks *peaks)
{
    column_free(&peaks->tree);
    column_free(&peaks->sums);
}

static void raise_by_blocks(const Peaks *peaks, size_t from, size_t to, Peak *best)
{
    const Peak *level = peaks->tree.at;
    for (size_t size = peaks->sums.count - 1; from < to; level += size, size = blocks_of(size)) {
        const bool top = size <= PEAK_BLOCK;
        while (from < to && (top || from % PEAK_BLOCK))
            peak_raise(best, level[from++]);
        while (from < to && to % PEAK_BLOCK)
            peak_raise(best, level[--to]);
        from /= PEAK_BLOCK;
        to /= PEAK_BLOCK;
    }
}

/* Part of one block. Reading keys is what costs, and the block's own peak mostly spares it. */
static void raise_by_keys(const PeakSource *source, size_t from, size_t to, Peak *best)
{
    if (from >= to)
        return;
    const Peak block = source->peaks->tree.at[from / PEAK_BLOCK];
    if (block.position >= from && block.position < to) {
        peak_raise(best, block);
    } else if (block.key >= best->key) {
        for (size_t position = from; position < to; position++)
            peak_raise(best, (Peak){ source->key(source->context, position), position });
    }
}

Peak peaks_highest(const PeakSource *source, size_t from, size_t to)
{
    const size_t whole_from = MIN(blocks_of(from) * PEAK_BLOCK, to);
    const size_t whole_to = MAX(to - to % PEAK_BLOCK, whole_from);
    Peak best = { 0, from };
    raise_by_blocks(source->peaks, whole_from / PEAK_BLOCK, whole_to / PEAK_BLOCK, &best);
    raise_by_keys(source, from, whole_from, &best);
    raise_by_keys(source, whole_to, to, &best);
    return best;
}

static uint64_t sum_keys(const PeakSource *source, size_t from, size_t to)
{
    uint64_t sum = 0;
    for (size_t position = from; position < to; position++)
        sum += source->key(source->context, position);
    return sum;
}

uint64_t peaks_sum(const PeakSource *source, size_t from, size_t to)
{
    const size_t first = blocks_of(from), last = to / PEAK_BLOCK;
    if (first >= last)
        return sum_keys(source, from, to);
    const uint64_t *sums = source->peaks->sums.at;
    return sum_keys(source, from, first * PEAK_BLOCK) + sums[last] - sums[first] +
           sum_keys(source, last * PEAK_BLOCK, to);
}
