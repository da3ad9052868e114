/* The one file that knows Capstone. */
#include "symbols/disassembler.h"

#ifdef HAVE_CAPSTONE

#include <capstone.h>

#include "base/alloc.h"
#include "symbols/x86_size.h"

#if CS_NEXT_VERSION < 6
#define CS_ARCH_AARCH64 CS_ARCH_ARM64
#define AARCH64_INS_BL ARM64_INS_BL
#define AARCH64_INS_BLR ARM64_INS_BLR
#endif

struct Disassembler {
    csh handle;
    cs_insn *instruction;
    Arch arch;
    bool is_thumb;
};

Disassembler *disassembler_new(Arch arch, bool is_thumb, Error *error)
{
    const bool is_x86 = arch == ARCH_X86_64 || arch == ARCH_X86;
    const cs_arch family = is_x86 ? CS_ARCH_X86 : arch == ARCH_ARM ? CS_ARCH_ARM : CS_ARCH_AARCH64;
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
    *disassembler = (Disassembler){ handle, cs_malloc(handle), arch, is_thumb };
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

/* By its form alone. `overrules` says that Capstone may misread such an instruction as a shorter.
 */
static size_t size_of(const Disassembler *disassembler, Text code, bool *overrules)
{
    enum { FIRST_WIDE_THUMB = 0xE8 };
    if (disassembler->arch == ARCH_ARM64 || disassembler->arch == ARCH_ARM) {
        const bool is_narrow =
            disassembler->is_thumb && (code.size < 2 || (uint8_t)code.at[1] < FIRST_WIDE_THUMB);
        return MIN(is_narrow ? 2 : 4, code.size);
    }
    const X86Size form = x86_size(code, disassembler->arch == ARCH_X86_64);
    *overrules = form.is_vector;
    return form.size ? form.size : 1;
}

static ControlFlow flow_of(const Disassembler *disassembler)
{
    const cs_insn *instruction = disassembler->instruction;
    const unsigned id = instruction->id;
    const bool links =
        disassembler->arch == ARCH_ARM64
            ? id == AARCH64_INS_BL || id == AARCH64_INS_BLR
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
    bool overrules = false;
    const size_t size = size_of(disassembler, code, &overrules);
    const uint8_t *bytes = (const uint8_t *)code.at;
    size_t left = code.size;
    const cs_insn *instruction = disassembler->instruction;
    if (!cs_disasm_iter(disassembler->handle, &bytes, &left, &address, disassembler->instruction) ||
        (overrules && size != instruction->size))
        return (Decoded){ size, "(unknown)", .operands = "" };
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
