/* The machine code of a function, decoded, with source lines and the names of call targets. */
#pragma once

#include "base/arena.h"
#include "symbols/disassembler.h"
#include "symbols/ranges.h"
#include "symbols/symbols.h"

typedef struct {
    uint64_t address;  /* as linked, which is what objdump and perf annotate show */
    uint64_t recorded; /* as in a Location, and for --address */
    uint32_t size;
    uint32_t skipped; /* instructions of other functions between the last one in `host` and this */
    ControlFlow flow;
    Text text;        /* mnemonic and operands, then <the target's name> */
    uint64_t target;  /* of a direct jump or call; else 0 */
    Text target_name; /* of the symbol there; may be empty */
    Text host;        /* the name of the symbol that holds the instruction; may be empty */

    FileId file; /* the innermost source position */
    uint32_t line;
    FileId own_file; /* that in the function itself: for inlined code, of the call */
    uint32_t own_line;
} Instruction;

/* A zeroed Disassembly is empty. */
typedef struct {
    ObjectId object;
    COLUMN(Instruction) instructions;
    RangeTable by_recorded; /* to positions in `instructions` */
    Arena strings;
} Disassembly;

/* Decodes the symbols that hold `locations`, in that order, as far as they lie in the same object
 * as the first. Of a symbol that `function` was inlined into, only that part is kept. Slow. */
bool symbols_disassemble(Symbols *symbols, FunctionId function, const LocationId *locations,
                         size_t count, Disassembly *code, Error *error);

void disassembly_free(Disassembly *code);
