/* Call frame information: for an address, the rules that recover the caller's registers. Registers
 * have their DWARF numbers. For one thread at a time; a zeroed Cfi is ready for use. */
#pragma once

#include "symbols/dwarf_file.h"

enum { CFI_REGISTERS = 33 };

/* The numbers of an architecture's special registers. */
typedef struct {
    uint8_t count, stack, frame;
    uint8_t link; /* holds the return address on entry; 0 where calls push it instead */
    uint8_t word_size;
} RegisterSet;

/* NULL for ARCH_UNKNOWN. */
const RegisterSet *cfi_registers(Arch arch);

typedef enum {
    RULE_SAME,
    RULE_UNDEFINED,
    RULE_SAVED,      /* in memory, `offset` from the canonical frame address (CFA) */
    RULE_REGISTER,   /* register `source` plus `offset` */
    RULE_EXPRESSION, /* `operations` give its address, or its value if `is_value` */
} RuleKind;

typedef struct {
    uint8_t kind, target, source;
    bool is_value;
    uint32_t operation_count;
    uint64_t offset;
    const Dwarf_Op *operations;
} Rule;

typedef struct {
    Rule cfa, return_address;
    bool is_signal_frame;
    uint32_t count;
    Rule changed[]; /* the other registers that do not stay the same */
} FrameRules;

typedef struct {
    bool opened;
    Dwarf_CFI *exceptions; /* .eh_frame */
    Arena rules;
    COLUMN(const FrameRules *) distinct;
    Map by_hash;
} Cfi;

/* The rules at an address as linked, which last until cfi_close; or NULL. */
const FrameRules *cfi_rules(Cfi *cfi, Binary *binary, DwarfFile *dwarf, uint64_t address);
void cfi_close(Cfi *cfi);

/* Whether the frame pointer is not this frame's own, so that following it skips the caller. */
bool cfi_lacks_frame(const FrameRules *rules, Arch arch);
