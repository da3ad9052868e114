/* The registers of one frame of a sampled stack, and the application of CFI rules to them. */
#pragma once

#include "symbols/cfi.h"

typedef struct {
    uint64_t values[CFI_REGISTERS];
    uint64_t known; /* a bit for each */
    uint64_t pc;
} Registers;

typedef struct FrameState {
    const RegisterSet *set;
    Registers registers;
    Text stack;
    uint64_t stack_start;
    bool swapped;
    bool ran_out; /* something that was needed lay beyond the copy of the stack */
} FrameState;

static inline void registers_set(Registers *registers, unsigned number, uint64_t value)
{
    registers->values[number] = value;
    registers->known |= UINT64_C(1) << number;
}

static inline bool registers_get(const Registers *registers, uint64_t number, uint64_t *value)
{
    if (number >= CFI_REGISTERS || !(registers->known >> number & 1))
        return false;
    *value = registers->values[number];
    return true;
}

/* Reads one word from the copy of the stack. */
bool frame_state_read(FrameState *state, uint64_t address, uint64_t *value);

/* Moves to the caller. False if its stack pointer or return address cannot be had. */
bool frame_state_step(FrameState *state, const FrameRules *rules);
