/* A function's disassembly as a table: weights, address, jump arrows and text, and between the
 * instructions, if asked, the source lines that they came from. */
#pragma once

#include "analysis/calls/disasm.h"
#include "report/table/table.h"

typedef enum {
    DISASM_INSTRUCTION,
    DISASM_SOURCE, /* the line of the instructions that follow */
    DISASM_LABEL,  /* the name of the symbol that follows, where there are several */
    DISASM_GAP,    /* stands for other code, between two parts of an inlined function */
} DisasmRowKind;

typedef struct {
    DisasmRowKind kind;
    uint32_t instruction; /* in `code`: this one, or the one that follows */
    Text shown;           /* the arrows, and from `text_at` on the text */
    size_t text_at;
} DisasmRow;

typedef struct {
    Table *table;        /* its rows are `rows`; never NULL */
    const char *problem; /* why there are no rows, with the remedy; else NULL */
    const char *warning; /* about the text of DISASM_SOURCE rows, or NULL */
    AnnotatedCode code;
    COLUMN(DisasmRow) rows;
    IdColumn row_of;     /* by instruction */
    size_t shown_column; /* the last that is shown */
    bool has_lines;
} DisasmListing;

typedef struct {
    bool labelled;    /* with DISASM_LABEL and DISASM_GAP rows */
    bool interleaved; /* with DISASM_SOURCE rows */
    bool ascii;
} DisasmStyle;

/* Slow. The tree must outlive the listing, which table_free(listing->table) releases. */
DisasmListing *disasm_listing(const CallTree *tree, FunctionId function, DisasmStyle style);
