/* Knows the few forms in which compilers move the stack pointer, call and jump. */
#include "symbols/x86_frame.h"

#include "base/alloc.h"
#include "base/cursor.h"
#include "symbols/x86_size.h"

enum { WORD = 8, PAGE = 4096, RSP = 4, RBP = 5, REX_B = 1, REX_R = 4, REX_W = 8 };

typedef enum {
    EFFECT_NONE,
    EFFECT_BEGIN_FRAME, /* mov rbp, rsp */
    EFFECT_GROW,        /* the stack, by `number` bytes, which may be negative */
    EFFECT_RESET,       /* the stack pointer comes to lie `number` bytes below the frame pointer */
    EFFECT_VARY,        /* it changes in some other way */
    EFFECT_CALL,
    EFFECT_BRANCH,
    EFFECT_JUMP,
    EFFECT_RETURN,
} Effect;

typedef struct {
    size_t size; /* 0 if the code ends */
    Effect effect;
    bool is_indirect;
    int64_t number; /* for a direct call or jump, its target's distance from the next instruction */
} Instruction;

static Instruction with_number(Effect effect, int64_t number)
{
    return (Instruction){ .effect = effect, .number = number };
}

static int64_t read_number(Cursor *code, bool is_short)
{
    return is_short ? (int8_t)cursor_u8(code) : (int32_t)cursor_u32(code);
}

/* Steps of one page probe the stack, and may be in a loop. */
static Instruction decode_arithmetic(unsigned operation, int64_t number)
{
    enum { ADD = 0, SUBTRACT = 5, COMPARE = 7 };
    if (operation == COMPARE)
        return with_number(EFFECT_NONE, 0);
    if (operation == ADD || (operation == SUBTRACT && number != PAGE))
        return with_number(EFFECT_GROW, operation == ADD ? -number : number);
    return with_number(EFFECT_VARY, 0);
}

/* An instruction on 64 bits, whose operand byte comes next. */
static Instruction decode_wide(unsigned rex, unsigned opcode, Cursor *code)
{
    const unsigned operand = cursor_u8(code), mode = operand >> 6;
    const unsigned first = (operand >> 3 & 7) | (rex & REX_R ? 8 : 0);
    const unsigned second = (operand & 7) | (rex & REX_B ? 8 : 0);
    if ((opcode == 0x81 || opcode == 0x83) && mode == 3 && second == RSP)
        return decode_arithmetic(first, read_number(code, opcode == 0x83));
    if (opcode == 0x8D && first == RSP && second == RBP && mode)
        return with_number(EFFECT_RESET, -read_number(code, mode == 1));
    const bool sets_first =
        opcode == 0x03 || opcode == 0x23 || opcode == 0x2B || opcode == 0x8B || opcode == 0x8D;
    const bool sets_second =
        mode == 3 && (opcode == 0x01 || opcode == 0x21 || opcode == 0x29 || opcode == 0x89);
    if (!sets_first && !sets_second)
        return with_number(EFFECT_NONE, 0);
    const unsigned target = sets_first ? first : second, source = sets_first ? second : first;
    const bool is_move = mode == 3 && (opcode == 0x89 || opcode == 0x8B);
    if (target == RSP)
        return with_number(is_move && source == RBP ? EFFECT_RESET : EFFECT_VARY, 0);
    return with_number(is_move && target == RBP && source == RSP ? EFFECT_BEGIN_FRAME : EFFECT_NONE,
                       0);
}

static Instruction decode_indirect(unsigned operation)
{
    enum { CALL = 2, JUMP = 4, PUSH = 6 };
    if (operation == CALL || operation == JUMP)
        return (Instruction){ .effect = operation == CALL ? EFFECT_CALL : EFFECT_JUMP,
                              .is_indirect = true };
    return with_number(operation == PUSH ? EFFECT_GROW : EFFECT_NONE, WORD);
}

static Instruction decode_opcode(unsigned rex, unsigned opcode, Cursor *code)
{
    if ((opcode & 0xF0) == 0x50)
        return with_number(EFFECT_GROW, opcode & 8 ? -WORD : WORD);
    if ((opcode & 0xF0) == 0x70)
        return with_number(EFFECT_BRANCH, read_number(code, true));
    switch (opcode) {
    case 0x0F:
        return (cursor_u8(code) & 0xF0) == 0x80
                   ? with_number(EFFECT_BRANCH, read_number(code, false))
                   : with_number(EFFECT_NONE, 0);
    case 0x68:
    case 0x6A:
    case 0x9C: return with_number(EFFECT_GROW, WORD);
    case 0x9D: return with_number(EFFECT_GROW, -WORD);
    case 0xC3: return with_number(EFFECT_RETURN, 0);
    case 0xC9: return with_number(EFFECT_RESET, -WORD);
    case 0xE8: return with_number(EFFECT_CALL, read_number(code, false));
    case 0xE9:
    case 0xEB: return with_number(EFFECT_JUMP, read_number(code, opcode == 0xEB));
    case 0xFF: return decode_indirect(cursor_u8(code) >> 3 & 7);
    default: return rex & REX_W ? decode_wide(rex, opcode, code) : with_number(EFFECT_NONE, 0);
    }
}

static Instruction decode(X86Function function, size_t at)
{
    const Text bytes = text_from(function.code, at);
    Cursor code = cursor_on(bytes, false);
    unsigned opcode = cursor_u8(&code);
    while (opcode == 0x3E || opcode == 0x67 || opcode == 0xF2 || opcode == 0xF3)
        opcode = cursor_u8(&code);
    const unsigned rex = (opcode & 0xF0) == 0x40 ? opcode : 0;
    Instruction instruction = decode_opcode(rex, rex ? cursor_u8(&code) : opcode, &code);
    instruction.size = x86_size(bytes, true).size;
    return instruction;
}

/* Compilers keep one depth at all branches of a function's body, so reading it in the order of its
 * addresses is enough. */
bool x86_frame_size(X86Function function, uint64_t address, uint64_t *size)
{
    int64_t depth = 0, body = -1, found = -1;
    bool has_frame = false;
    Instruction next;
    for (size_t at = 0; (next = decode(function, at)).size; at += next.size) {
        if (has_frame && address - function.start - at < next.size)
            found = depth;
        if (next.effect == EFFECT_BEGIN_FRAME) {
            has_frame = true;
            depth = 0;
        } else if (next.effect == EFFECT_VARY) {
            return false;
        } else if (next.effect == EFFECT_GROW || next.effect == EFFECT_RESET) {
            depth = next.number + (next.effect == EFFECT_GROW ? depth : 0);
        } else if (has_frame && next.effect >= EFFECT_BRANCH) {
            body = body < 0 ? depth : body;
            if (depth != body && (depth >= 0 || next.effect == EFFECT_BRANCH))
                return false;
            depth = body;
        }
    }
    *size = (uint64_t)found;
    return found >= 0;
}

X86Branch x86_call_before(X86Function function, uint64_t address, uint64_t *target)
{
    enum { SHORTEST_CALL = 2, LONGEST_CALL = 7 };
    const Text sigreturn = TEXT("\x48\xC7\xC0\x0F\x00\x00\x00\x0F\x05"); /* mov rax, 15; syscall */
    const size_t end = (size_t)(address - function.start);
    if (text_equal(text_head(text_from(function.code, end), sigreturn.size), sigreturn))
        return X86_INDIRECT;
    for (size_t size = SHORTEST_CALL; size <= MIN(end, LONGEST_CALL); size++) {
        const Instruction call = decode(function, end - size);
        if (call.effect == EFFECT_CALL && call.size == size) {
            *target = address + (uint64_t)call.number;
            return call.is_indirect ? X86_INDIRECT : X86_DIRECT;
        }
    }
    return X86_NO_BRANCH;
}

X86Branch x86_next_exit(X86Function function, size_t *at, uint64_t *target)
{
    for (Instruction next; (next = decode(function, *at)).size;) {
        *at += next.size;
        if (next.effect != EFFECT_JUMP && next.effect != EFFECT_BRANCH)
            continue;
        *target = function.start + *at + (uint64_t)next.number;
        if (next.is_indirect || *target - function.start >= function.code.size)
            return next.is_indirect ? X86_INDIRECT : X86_DIRECT;
    }
    return X86_NO_BRANCH;
}
