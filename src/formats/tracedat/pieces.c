#include "formats/tracedat/pieces.h"

enum { PIECE_BYTES = 256 << 10, PACKED_SIZES = 8 };

static uint64_t number_at(PieceCutter *cutter, uint64_t offset, uint32_t size)
{
    Cursor bytes = dat_file_bytes(cutter->file, offset, size, &cutter->scratch);
    return cursor_word(&bytes, size);
}

static void begin_packed(PieceCutter *cutter)
{
    cutter->pieces_left = number_at(cutter, cutter->offset, 4);
    cutter->offset += 4;
}

static void begin_cpu(PieceCutter *cutter, CpuPages pages)
{
    const uint64_t size = stream_size(cutter->file->stream);
    cutter->current = pages;
    cutter->is_unlisted = pages.cpu == NO_ID;
    cutter->current.cpu = cutter->is_unlisted ? 0 : pages.cpu;
    cutter->offset = MIN(pages.span.offset, size);
    if (pages.span.is_packed)
        begin_packed(cutter);
    const uint64_t left = size - MIN(cutter->offset, size);
    cutter->is_cut |= pages.span.size > left + (pages.span.is_packed ? 4 : 0);
    cutter->end = cutter->offset + MIN(pages.span.size, left);
}

/* The pieces of each CPU start where a page would. */
static uint64_t packed_size(PieceCutter *cutter)
{
    const uint32_t page = cutter->current.page_size;
    while (!cutter->pieces_left && cutter->is_unlisted && cutter->offset < cutter->end) {
        cutter->offset += (page - cutter->offset % page) % page;
        cutter->current.cpu++;
        begin_packed(cutter);
    }
    if (!cutter->pieces_left || cutter->offset >= cutter->end)
        return 0;
    cutter->pieces_left--;
    const uint64_t size = number_at(cutter, cutter->offset, 4);
    return size ? PACKED_SIZES + size : 0;
}

/* Where the CPUs are not listed, the next one begins where time runs back. */
static uint64_t plain_size(PieceCutter *cutter)
{
    const uint32_t page = cutter->current.page_size;
    if (!cutter->is_unlisted)
        return MAX(PIECE_BYTES / page, 1) * (uint64_t)page;
    const uint64_t time = number_at(cutter, cutter->offset, 8);
    cutter->current.cpu += time < cutter->page_time;
    cutter->page_time = time;
    return page;
}

bool piece_cutter_next(PieceCutter *cutter, CpuPages *piece)
{
    const DatFile *file = cutter->file;
    if (!cutter->next_cpu)
        cutter->budget = stream_size(file->stream);
    for (;;) {
        uint64_t size = cutter->current.span.is_packed ? packed_size(cutter)
                        : cutter->offset < cutter->end ? plain_size(cutter)
                                                       : 0;
        if (size && cutter->current.cpu <= MAX_CPU) {
            size = MIN(size, cutter->end - cutter->offset);
            *piece = cutter->current;
            piece->span = (FileSpan){ cutter->offset, size, piece->span.is_packed };
            cutter->offset += size;
            cutter->is_cut |= size > cutter->budget;
            return !__builtin_sub_overflow(cutter->budget, size, &cutter->budget);
        }
        if (cutter->next_cpu == file->cpus.count)
            return false;
        begin_cpu(cutter, file->cpus.at[cutter->next_cpu++]);
    }
}
