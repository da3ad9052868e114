/* The instructions of a function with their weights, and the arrows of the jumps among them. */
#pragma once

#include "analysis/calls/tally.h"
#include "symbols/disasm.h"

enum { MAX_ARROW_LANES = 6 };

/* How a row meets the arrows. Bit N is lane N; lane 0 is nearest to the instructions. */
typedef struct {
    uint8_t up, down; /* the lanes that go on to the row above, and below */
    uint8_t joined;   /* the lanes that begin or end here */
    bool is_target;
} Arrows;

/* The function with weight that a call, or a jump out of the code, leads to. */
typedef struct {
    FunctionId function; /* NO_ID if there is none */
    uint32_t others;     /* how many lighter ones an indirect call was seen to reach */
} Callee;

/* Everything is by instruction. */
typedef struct {
    Disassembly code;
    Tally weights;    /* `address` is as recorded. A call has its callee's weight in its total. */
    IdColumn targets; /* the instruction that a jump or call leads to, or NO_ID */
    COLUMN(Callee) callees;
    COLUMN(Arrows) arrows;
    unsigned lane_count;
    size_t hottest;
} AnnotatedCode;

/* The heaviest copy of the function comes first. The caller frees `annotated`, even on failure.
 * Slow. */
bool annotate_function(const CallTree *tree, FunctionId function, AnnotatedCode *annotated,
                       Error *error);
void annotated_code_free(AnnotatedCode *annotated);
