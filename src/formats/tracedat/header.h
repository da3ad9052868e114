/* All of a trace.dat but its pages: the events' formats, the options, and where the pages are. */
#pragma once

#include "base/stream.h"
#include "formats/tracedat/layouts.h"
#include "formats/tracedat/pages.h"
#include "model/builder.h"

typedef struct {
    uint64_t offset, size;
    bool is_packed;
} FileSpan;

/* The pages of one CPU in one instance. Packed, they are a count and that many pieces. */
typedef struct {
    FileSpan span;
    uint32_t cpu; /* NO_ID if the file is cut off before it says: then those of all CPUs follow */
    uint32_t page_size;
} CpuPages;

typedef struct {
    Stream *stream; /* seekable */
    Builder *builder;
    CodecKind codec;
    uint32_t page_size;
    PageLayout page;
    EventLayouts layouts;
    Map thread_names; /* by tid */
    FileSpan symbols; /* a size of four bytes, and the text of kallsyms */
    COLUMN(CpuPages) cpus;

    int64_t time_offset;
    uint32_t tick_multiplier, tick_shift; /* 0 unless times are ticks that can be converted */
    bool counts_ticks, is_cut;
} DatFile;

/* Start with `stream` and `builder`. Free it also if this fails. */
bool dat_file_read(DatFile *file, Error *error);
void dat_file_free(DatFile *file);

/* Replaces the buffer's content by as much of the span as the file has, unpacked. */
bool dat_file_load(const DatFile *file, FileSpan span, Buffer *bytes);

/* The same, as it is stored. */
Cursor dat_file_bytes(const DatFile *file, uint64_t offset, uint64_t size, Buffer *bytes);
