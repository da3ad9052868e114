#include "formats/perf/stretches.h"

#include "base/alloc.h"
#include "base/sort.h"
#include "base/workers.h"

enum { BLOCK = 512 << 10, BLOCKS_A_JOB = 128, ALIGNMENT = 8 };
enum { SHORTEST_STRETCH = 512, LONG_STRETCH = 120 << 10 };
enum { SHORTEST_READ = 64, FIRST_READ = 8 << 10, LONGEST_READ = 128 << 10, LARGE_RECORD = 4 << 10 };

/* What was last read of a block. */
typedef struct {
    PerfExtent rest; /* of the part, from the block on */
    bool big_endian;
    char *bytes;
    size_t first, count; /* where they are in the block */
    size_t read_size;    /* for the next time */
} Peephole;

static void move_peephole(Peephole *hole, size_t at)
{
    const size_t size = (size_t)MIN(hole->read_size, MIN(hole->rest.size, BLOCK) - at);
    hole->first = at;
    hole->count = stream_read_at(hole->rest.stream, hole->rest.offset + at, hole->bytes, size);
    hole->read_size = MIN(4 * hole->read_size, LONGEST_READ);
}

/* Adds the record that begins `at` a place in the block, unless the first pass needs to see it. */
static inline bool extend(Stretch *stretch, Peephole *hole, size_t at)
{
    if (at + RECORD_HEADER_SIZE > hole->first + hole->count)
        move_peephole(hole, at);
    const Text read = { hole->bytes, hole->count };
    PerfRecord record;
    const size_t size =
        perf_record_header(cursor_on(text_from(read, at - hole->first), hole->big_endian), &record);
    const bool is_switch = perf_record_is_switch(&record);
    if ((record.type != RECORD_SAMPLE && record.type != RECORD_FINISHED_ROUND && !is_switch) ||
        size == 0 || size % ALIGNMENT || size > hole->rest.size - at)
        return false;
    /* Between copies of stacks, it is quicker to read each header alone. */
    if (size >= LARGE_RECORD)
        hole->read_size = SHORTEST_READ;
    stretch->extent.size += size;
    stretch->records++;
    stretch->samples += record.type == RECORD_SAMPLE;
    stretch->has_switches |= is_switch;
    return true;
}

/* A block's last stretch takes in the record that crosses its end, and so meets the next one's
 * first. */
static void search_block(void *context, size_t block, unsigned worker)
{
    const Stretches *stretches = context;
    const PerfExtent *all = &stretches->searched;
    column_reserve(&stretches->bytes.at[worker], (size_t)LONGEST_READ);
    Peephole hole = {
        .rest = { all->stream, all->offset + block * BLOCK, all->size - block * BLOCK },
        .big_endian = stretches->records->big_endian,
        .bytes = (char *)stretches->bytes.at[worker].at,
        .read_size = FIRST_READ,
    };

    StretchColumn *found = &stretches->by_block.at[block];
    found->count = 0;
    const size_t end = (size_t)MIN(hole.rest.size, BLOCK);
    for (size_t at = 0; at < end;) {
        Stretch stretch = { .extent = { all->stream, hole.rest.offset + at, 0 } };
        size_t size = 0;
        while (at + size < end && size < LONG_STRETCH && extend(&stretch, &hole, at + size))
            size = (size_t)stretch.extent.size;
        if (size >= SHORTEST_STRETCH)
            column_push(found, stretch);
        at += MAX(size, ALIGNMENT);
    }
}

static void search(Stretches *stretches, PerfExtent rest)
{
    const size_t most = (size_t)stretches->jobs * BLOCKS_A_JOB;
    const size_t blocks = (size_t)MIN((rest.size + BLOCK - 1) / BLOCK, most);
    column_resize(&stretches->by_block, most);
    column_resize(&stretches->bytes, stretches->jobs);
    stretches->part = stretches->records->part;
    stretches->searched = rest;
    stretches->searched_until = rest.offset + blocks * BLOCK;
    workers_run(stretches->jobs, blocks, search_block, stretches);
}

const Stretch *stretches_leap(Stretches *stretches)
{
    const PerfExtent rest = perf_records_rest(stretches->records);
    if (rest.size < SHORTEST_STRETCH)
        return NULL;
    if (stretches->part != stretches->records->part || rest.offset >= stretches->searched_until)
        search(stretches, rest);

    const StretchColumn *found =
        &stretches->by_block.at[(rest.offset - stretches->searched.offset) / BLOCK];
    size_t i = 0;
    BISECT(i, found->count, found->at[i].extent.offset < rest.offset);
    if (i == found->count || found->at[i].extent.offset != rest.offset)
        return NULL;
    perf_records_skip(stretches->records, found->at[i].extent.size);
    return &found->at[i];
}

void stretches_free(Stretches *stretches)
{
    for (size_t i = 0; i < stretches->by_block.count; i++)
        column_free(&stretches->by_block.at[i]);
    for (size_t i = 0; i < stretches->bytes.count; i++)
        column_free(&stretches->bytes.at[i]);
    column_free(&stretches->by_block);
    column_free(&stretches->bytes);
}
