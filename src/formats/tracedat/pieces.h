/* Cuts the pages of a trace.dat into pieces that can be loaded and decoded side by side. */
#pragma once

#include "formats/tracedat/header.h"

/* Start with the file; free `scratch`. */
typedef struct {
    const DatFile *file;
    size_t next_cpu; /* in the file's list */
    CpuPages current;
    uint64_t offset, end;
    uint64_t pieces_left; /* of packed pages */
    bool is_unlisted;     /* the CPUs' numbers are guessed */
    uint64_t page_time;   /* then, that of the page before */
    uint64_t budget;      /* bytes; spans that overlap are not read over and over */
    bool is_cut;
    Buffer scratch;
} PieceCutter;

/* False at the end. */
bool piece_cutter_next(PieceCutter *cutter, CpuPages *piece);
