/* The pages of the kernel's ring buffer. Each has its own time, and so can be read alone. */
#pragma once

#include "formats/perf/tracepoints.h"

typedef struct {
    RawField commit; /* how many bytes are used */
    uint32_t data_offset;
    bool is_big_endian;
} PageLayout;

typedef struct {
    Cursor entries; /* `failed` if the page is damaged or cut off */
    uint64_t time;
    uint64_t lost; /* events before this page; 1 if it is not known how many */
    bool is_big_endian, is_cut;
} RingPage;

RingPage ring_page_open(const PageLayout *layout, Text bytes);

/* The next event, whose time is then the page's. */
bool ring_page_next(RingPage *page, Cursor *event);
