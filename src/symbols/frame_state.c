/* Applies CFI rules, with as much of DWARF's expression language as call frames use. It has no
 * branches, so every expression ends. */
#include "symbols/frame_state.h"

#include <dwarf.h>

#include "base/cursor.h"

enum { MAX_OPERANDS = 32, X86_64_PC = 16, X86_PC = 8 };

bool frame_state_read(FrameState *state, uint64_t address, uint64_t *value)
{
    Cursor stack = cursor_on(state->stack, state->swapped != HOST_IS_BIG_ENDIAN);
    cursor_skip(&stack, address - state->stack_start);
    const uint64_t word = cursor_word(&stack, state->set->word_size);
    if (stack.failed)
        state->ran_out |= address >= state->stack_start;
    else
        *value = word;
    return !stack.failed;
}

/* The expression of a PLT entry on x86 reads the program counter as a register. */
static bool read_register(const FrameState *state, uint64_t number, uint64_t *value)
{
    if (state->set->link || number != (state->set->word_size == 8 ? X86_64_PC : X86_PC))
        return registers_get(&state->registers, number, value);
    *value = state->registers.pc;
    return true;
}

/* Gives the value of an operation that only pushes one. */
static bool operand(const FrameState *state, const Dwarf_Op *operation, uint64_t cfa,
                    uint64_t *value)
{
    const unsigned atom = operation->atom;
    const bool is_short_base = atom >= DW_OP_breg0 && atom <= DW_OP_breg31;
    if (is_short_base || atom == DW_OP_bregx) {
        if (!read_register(state, is_short_base ? atom - DW_OP_breg0 : operation->number, value))
            return false;
        *value += is_short_base ? operation->number : operation->number2;
    } else if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) {
        *value = atom - DW_OP_lit0;
    } else if (atom >= DW_OP_const1u && atom <= DW_OP_consts) {
        *value = operation->number;
    } else if (atom == DW_OP_call_frame_cfa) {
        *value = cfa;
    } else {
        return false;
    }
    return true;
}

static bool combine(unsigned atom, uint64_t *left, uint64_t right)
{
    switch (atom) {
    case DW_OP_plus: *left += right; return true;
    case DW_OP_minus: *left -= right; return true;
    case DW_OP_mul: *left *= right; return true;
    case DW_OP_and: *left &= right; return true;
    case DW_OP_or: *left |= right; return true;
    case DW_OP_xor: *left ^= right; return true;
    case DW_OP_shl: *left = right < 64 ? *left << right : 0; return true;
    case DW_OP_shr: *left = right < 64 ? *left >> right : 0; return true;
    case DW_OP_eq: *left = *left == right; return true;
    case DW_OP_ne: *left = *left != right; return true;
    case DW_OP_ge: *left = (int64_t)*left >= (int64_t)right; return true;
    case DW_OP_gt: *left = (int64_t)*left > (int64_t)right; return true;
    case DW_OP_le: *left = (int64_t)*left <= (int64_t)right; return true;
    case DW_OP_lt: *left = (int64_t)*left < (int64_t)right; return true;
    case DW_OP_drop: return true;
    default: return false;
    }
}

static bool evaluate(FrameState *state, const Rule *rule, uint64_t cfa, uint64_t *result)
{
    uint64_t stack[MAX_OPERANDS];
    size_t depth = 0;
    for (uint32_t i = 0; i < rule->operation_count; i++) {
        const Dwarf_Op *operation = &rule->operations[i];
        if (depth == MAX_OPERANDS)
            return false;
        if (operand(state, operation, cfa, &stack[depth])) {
            depth++;
            continue;
        }
        if (!depth)
            return false;
        uint64_t *top = &stack[depth - 1];
        if (operation->atom == DW_OP_plus_uconst) {
            *top += operation->number;
        } else if (operation->atom == DW_OP_dup) {
            stack[depth++] = *top;
        } else if (operation->atom == DW_OP_deref) {
            if (!frame_state_read(state, *top, top))
                return false;
        } else if (--depth ? !combine(operation->atom, top - 1, *top)
                           : operation->atom != DW_OP_drop) {
            return false;
        }
    }
    if (depth)
        *result = stack[depth - 1];
    return depth;
}

static inline bool apply(FrameState *state, const Rule *rule, uint64_t cfa, uint64_t *value)
{
    uint64_t address = cfa + rule->offset;
    if (rule->kind == RULE_REGISTER) {
        if (!registers_get(&state->registers, rule->source, value))
            return false;
        *value += rule->offset;
        return true;
    }
    if (rule->kind == RULE_EXPRESSION) {
        if (!evaluate(state, rule, cfa, &address))
            return false;
        if (rule->is_value) {
            *value = address;
            return true;
        }
    }
    /* In an epilogue the rules still point at slots that were popped, so at what is restored. */
    if (address < state->stack_start && rule->target)
        return registers_get(&state->registers, rule->target, value);
    return frame_state_read(state, address, value);
}

bool frame_state_step(FrameState *state, const FrameRules *rules)
{
    uint64_t cfa, return_address, values[CFI_REGISTERS], recovered = 0;
    if (!apply(state, &rules->cfa, 0, &cfa) ||
        !apply(state, &rules->return_address, cfa, &return_address))
        return false;
    for (uint32_t i = 0; i < rules->count; i++)
        recovered |= (uint64_t)apply(state, &rules->changed[i], cfa, &values[i]) << i;

    Registers *registers = &state->registers;
    registers_set(registers, state->set->stack, cfa);
    for (uint32_t i = 0; i < rules->count; i++) {
        if (recovered >> i & 1)
            registers_set(registers, rules->changed[i].target, values[i]);
        else
            registers->known &= ~(UINT64_C(1) << rules->changed[i].target);
    }
    registers->pc = return_address;
    return true;
}
