#include "formats/perf/stretches.h"

#include "base/alloc.h"
#include "base/sort.h"
#include "base/workers.h"

enum { BLOCK = 128 << 10, BLOCKS_A_JOB = 512, SHORTEST_STRETCH = 512, ALIGNMENT = 8 };

/* Adds the record that a header announces, unless the first pass needs to see it. */
static bool extend(Stretch *stretch, Cursor header, uint64_t room)
{
    PerfRecord record;
    const size_t size = perf_record_header(header, &record);
    const bool is_switch = perf_record_is_switch(&record);
    if ((record.type != RECORD_SAMPLE && record.type != RECORD_FINISHED_ROUND && !is_switch) ||
        size == 0 || size % ALIGNMENT || size > room)
        return false;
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
    const PerfExtent *rest = &stretches->searched;
    const uint64_t start = rest->offset + block * BLOCK, room = rest->size - block * BLOCK;
    ByteColumn *bytes = &stretches->bytes.at[worker];
    column_reserve(bytes, (size_t)BLOCK);
    const Text read = { (const char *)bytes->at,
                        stream_read_at(rest->stream, start, bytes->at, (size_t)MIN(room, BLOCK)) };
    const bool big_endian = stretches->records->big_endian;

    StretchColumn *found = &stretches->by_block.at[block];
    found->count = 0;
    for (size_t at = 0; at + RECORD_HEADER_SIZE <= read.size; at += ALIGNMENT) {
        const size_t first = at;
        Stretch stretch = { .extent = { rest->stream, start + first } };
        while (at + RECORD_HEADER_SIZE <= read.size &&
               extend(&stretch, cursor_on(text_from(read, at), big_endian), room - at))
            at = first + (size_t)stretch.extent.size;
        if (stretch.extent.size >= SHORTEST_STRETCH)
            column_push(found, stretch);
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
