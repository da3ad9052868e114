/* An entry starts with a word of a kind, in 5 bits, and the time since the entry before. */
#include "formats/tracedat/pages.h"

#include "base/alloc.h"

enum { KIND_BITS = 5, DELTA_BITS = 27, STAMP_BITS = DELTA_BITS + 32, WORD = 4 };
enum { ENTRY_LONG = 0, ENTRY_PADDING = 29, ENTRY_MORE_TIME = 30, ENTRY_NEW_TIME = 31 };
enum { USED_BITS = 27, HAS_LOST_COUNT_BIT = 30, HAS_LOST_BIT = 31 };

RingPage ring_page_open(const PageLayout *layout, Text bytes)
{
    Cursor data = cursor_on(bytes, layout->is_big_endian), header = data;
    RingPage page = { .is_big_endian = layout->is_big_endian };
    cursor_skip(&header, layout->commit.offset);
    const uint64_t commit = cursor_word(&header, layout->commit.size);
    const size_t used = commit & ((1u << USED_BITS) - 1);
    header = data;
    page.time = cursor_u64(&header);
    cursor_skip(&data, layout->data_offset);
    page.is_cut = data.failed || used > cursor_left(&data);
    page.entries = cursor_part(&data, MIN(used, cursor_left(&data)), 1);
    if (commit >> HAS_LOST_BIT & 1) {
        const uint64_t count = cursor_word(&data, layout->commit.size);
        page.lost = commit >> HAS_LOST_COUNT_BIT & 1 && count && count <= UINT32_MAX ? count : 1;
    }
    return page;
}

bool ring_page_next(RingPage *page, Cursor *event)
{
    Cursor *entries = &page->entries;
    while (cursor_left(entries)) {
        const uint32_t word = cursor_u32(entries);
        const uint32_t kind = page->is_big_endian ? word >> DELTA_BITS : word % (1u << KIND_BITS);
        uint64_t delta = page->is_big_endian ? word % (1u << DELTA_BITS) : word >> KIND_BITS;
        if (kind == ENTRY_PADDING && !delta)
            return false;
        if (kind >= ENTRY_MORE_TIME) {
            delta += (uint64_t)cursor_u32(entries) << DELTA_BITS;
            page->time = kind == ENTRY_MORE_TIME ? page->time + delta
                                                 : page->time >> STAMP_BITS << STAMP_BITS | delta;
            continue;
        }
        page->time += delta;
        const bool has_length = kind == ENTRY_LONG || kind == ENTRY_PADDING;
        const uint32_t size = has_length ? (cursor_u32(entries) - 1) / WORD * WORD : kind * WORD;
        *event = cursor_part(entries, size, 1);
        if (kind != ENTRY_PADDING && !entries->failed)
            return true;
    }
    return false;
}
