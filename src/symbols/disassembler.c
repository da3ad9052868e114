/* The one file that knows Capstone. */
#include "symbols/disassembler.h"

#ifdef HAVE_CAPSTONE

#include <capstone.h>

#include "base/alloc.h"
#include "base/cursor.h"

struct Disassembler {
    csh handle;
    cs_insn *instruction;
    Arch arch;
    size_t unit; /* the size of the shortest instruction */
};

Disassembler *disassembler_new(Arch arch, bool is_thumb, Error *error)
{
    const bool is_x86 = arch == ARCH_X86_64 || arch == ARCH_X86;
    const cs_arch family = is_x86 ? CS_ARCH_X86 : arch == ARCH_ARM ? CS_ARCH_ARM : CS_ARCH_ARM64;
    const cs_mode mode = arch == ARCH_X86_64 ? CS_MODE_64
                         : is_x86            ? CS_MODE_32
                         : is_thumb          ? CS_MODE_THUMB
                                             : CS_MODE_ARM;
    csh handle;
    if (arch == ARCH_UNKNOWN || cs_open(family, mode, &handle) != CS_ERR_OK) {
        fail(error, "only x86, AArch64 and ARM code can be disassembled");
        return NULL;
    }
    cs_option(handle, CS_OPT_DETAIL, CS_OPT_ON);
    if (is_x86)
        cs_option(handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
    Disassembler *disassembler = ALLOC(Disassembler, 1);
    *disassembler = (Disassembler){ handle, cs_malloc(handle), arch,
                                    is_x86     ? 1
                                    : is_thumb ? 2
                                               : 4 };
    if (!disassembler->instruction)
        exhausted("out of memory");
    return disassembler;
}

void disassembler_free(Disassembler *disassembler)
{
    if (!disassembler)
        return;
    cs_free(disassembler->instruction, 1);
    cs_close(&disassembler->handle);
    free(disassembler);
}

/* The size of a VEX or EVEX instruction of x86-64, else 0. Capstone lacks much of AVX-512, which
 * the C library's hottest functions use, and one wrong size would garble all that follows. */
static size_t vector_instruction_size(Text code)
{
    enum { EVEX = 0x62, VEX3 = 0xC4, VEX2 = 0xC5, MAP_0F = 1, MAP_0F3A = 3, VZERO = 0x77 };
    Cursor cursor = cursor_on(code, false);
    const uint8_t escape = cursor_u8(&cursor), payload = cursor_u8(&cursor);
    if (escape != EVEX && escape != VEX3 && escape != VEX2)
        return 0;
    const unsigned map = escape == VEX2 ? MAP_0F : payload & 7u;
    cursor_skip(&cursor, escape == EVEX ? 2 : escape == VEX3);
    const uint8_t opcode = cursor_u8(&cursor);
    if (map != MAP_0F || opcode != VZERO) {
        const unsigned operand = cursor_u8(&cursor), mode = operand >> 6;
        const unsigned base = (mode != 3 && (operand & 7) == 4 ? cursor_u8(&cursor) : operand) & 7;
        cursor_skip(&cursor, mode == 2 || (mode == 0 && base == 5) ? 4 : mode == 1);
    }
    const bool has_immediate =
        map == MAP_0F3A || (map == MAP_0F && memchr("\x70\x71\x72\x73\xC2\xC4\xC5\xC6", opcode, 8));
    cursor_skip(&cursor, has_immediate);
    return cursor.failed ? 0 : code.size - cursor_left(&cursor);
}

static ControlFlow flow_of(const Disassembler *disassembler)
{
    const cs_insn *instruction = disassembler->instruction;
    const unsigned id = instruction->id;
    const bool links =
        disassembler->arch == ARCH_ARM64
            ? id == ARM64_INS_BL || id == ARM64_INS_BLR
            : disassembler->arch == ARCH_ARM && (id == ARM_INS_BL || id == ARM_INS_BLX);
    if (links || cs_insn_group(disassembler->handle, instruction, CS_GRP_CALL))
        return CONTROL_CALL;
    if (cs_insn_group(disassembler->handle, instruction, CS_GRP_RET))
        return CONTROL_RETURN;
    return cs_insn_group(disassembler->handle, instruction, CS_GRP_JUMP) ? CONTROL_JUMP
                                                                         : CONTROL_PLAIN;
}

/* On every architecture a direct target is the last operand, and a bare number. */
static uint64_t target_of(Text operands)
{
    operands = text_from(operands, text_find_last(operands, ' ') + 1);
    uint64_t target;
    return text_to_hex(text_from(operands, text_starts(operands, "#")), &target) &&
                   (text_starts(operands, "0x") || text_starts(operands, "#"))
               ? target
               : 0;
}

Decoded disassembler_next(Disassembler *disassembler, Text code, uint64_t address)
{
    const size_t known_size = disassembler->arch == ARCH_X86_64 ? vector_instruction_size(code) : 0;
    const uint8_t *bytes = (const uint8_t *)code.at;
    size_t left = code.size;
    const cs_insn *instruction = disassembler->instruction;
    if (!cs_disasm_iter(disassembler->handle, &bytes, &left, &address, disassembler->instruction) ||
        (known_size && known_size != instruction->size))
        return (Decoded){ known_size ? known_size : MIN(disassembler->unit, code.size), "(unknown)",
                          .operands = "" };
    const ControlFlow flow = flow_of(disassembler);
    const bool leaves = flow == CONTROL_JUMP || flow == CONTROL_CALL;
    return (Decoded){ instruction->size, instruction->mnemonic, instruction->op_str, flow,
                      leaves ? target_of(text_of(instruction->op_str)) : 0 };
}

#else

Disassembler *disassembler_new(Arch arch, bool is_thumb, Error *error)
{
    (void)arch, (void)is_thumb;
    fail(error, "this build cannot disassemble: build it with Capstone");
    return NULL;
}

void disassembler_free(Disassembler *disassembler)
{
    (void)disassembler;
}

Decoded disassembler_next(Disassembler *disassembler, Text code, uint64_t address)
{
    (void)disassembler, (void)address;
    return (Decoded){ code.size, "(unknown)", .operands = "" };
}

#endif
