/* Decodes machine instructions with Capstone. x86 is in AT&T syntax, as perf and gdb show it. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "model/code.h"

typedef enum { CONTROL_PLAIN, CONTROL_JUMP, CONTROL_CALL, CONTROL_RETURN } ControlFlow;

/* The strings last until the next call. */
typedef struct {
    size_t size; /* at least 1 */
    const char *mnemonic, *operands;
    ControlFlow flow;
    uint64_t target; /* of a direct jump or call; else 0 */
} Decoded;

typedef struct Disassembler Disassembler;

/* NULL for an architecture that cannot be decoded, and in a build without Capstone. */
Disassembler *disassembler_new(Arch arch, bool is_thumb, Error *error);
void disassembler_free(Disassembler *disassembler);

/* The first instruction of `code`, which is not empty. What cannot be decoded is "(unknown)". */
Decoded disassembler_next(Disassembler *disassembler, Text code, uint64_t address);
