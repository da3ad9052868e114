/* Turns libdw's answer for an address into rules that are cheap to apply again and again. */
#include "symbols/cfi.h"

#include <dwarf.h>

#include "base/alloc.h"

const RegisterSet *cfi_registers(Arch arch)
{
    static const RegisterSet sets[] = {
        [ARCH_X86_64] = { .count = 16, .stack = 7, .frame = 6, .word_size = 8 },
        [ARCH_X86] = { .count = 8, .stack = 4, .frame = 5, .word_size = 4 },
        [ARCH_ARM64] = { .count = 32, .stack = 31, .frame = 29, .link = 30, .word_size = 8 },
        [ARCH_ARM] = { .count = 15, .stack = 13, .frame = 11, .link = 14, .word_size = 4 },
    };
    return arch != ARCH_UNKNOWN && arch < COUNT_OF(sets) ? &sets[arch] : NULL;
}

static Rule expression_rule(Cfi *cfi, const Dwarf_Op *operations, size_t count, bool is_value)
{
    const Dwarf_Op *first = operations;
    const bool names_register =
        first->atom == DW_OP_regx || (first->atom == DW_OP_bregx && is_value);
    if (count == 1 && names_register && first->number < CFI_REGISTERS)
        return (Rule){ RULE_REGISTER, .source = (uint8_t)first->number, .offset = first->number2 };
    if (!is_value && first->atom == DW_OP_call_frame_cfa &&
        (count == 1 || (count == 2 && operations[1].atom == DW_OP_plus_uconst)))
        return (Rule){ RULE_SAVED, .offset = count == 2 ? operations[1].number : 0 };
    Dwarf_Op *copy = arena_alloc(&cfi->rules, count * sizeof *copy);
    memcpy(copy, operations, count * sizeof *copy);
    return (Rule){ RULE_EXPRESSION, .is_value = is_value, .operation_count = (uint32_t)count,
                   .operations = copy };
}

static Rule register_rule(Cfi *cfi, Dwarf_Frame *frame, int number)
{
    Dwarf_Op room[3] = { 0 }, *operations;
    size_t count;
    if (dwarf_frame_register(frame, number, room, &operations, &count))
        return (Rule){ .kind = RULE_UNDEFINED };
    if (!count)
        return (Rule){ .kind = operations ? RULE_UNDEFINED : RULE_SAME };
    const bool is_value = count > 1 && operations[count - 1].atom == DW_OP_stack_value;
    return expression_rule(cfi, operations, count - is_value, is_value);
}

static bool is_just_the_cfa(const Rule *rule)
{
    return rule->kind == RULE_EXPRESSION && rule->is_value && rule->operation_count == 1 &&
           rule->operations[0].atom == DW_OP_call_frame_cfa;
}

static Text bytes_of(const FrameRules *rules)
{
    return (Text){ (const char *)rules, sizeof *rules + rules->count * sizeof(Rule) };
}

/* A program has few shapes of frame. Sharing their rules keeps them in the processor's cache. */
static const FrameRules *intern(Cfi *cfi, const FrameRules *rules)
{
    const Text bytes = bytes_of(rules);
    const uint32_t known = map_get(&cfi->by_hash, text_hash(bytes), 0);
    if (known != NO_ID && text_equal(bytes_of(cfi->distinct.at[known]), bytes))
        return cfi->distinct.at[known];
    map_put(&cfi->by_hash, text_hash(bytes), 0, (uint32_t)cfi->distinct.count);
    column_push(&cfi->distinct, memcpy(arena_alloc(&cfi->rules, bytes.size), rules, bytes.size));
    return *column_last(&cfi->distinct);
}

static const FrameRules *convert(Cfi *cfi, Dwarf_Frame *frame, const RegisterSet *registers)
{
    bool is_signal_frame;
    Dwarf_Op *cfa;
    size_t cfa_size;
    const int return_column = dwarf_frame_info(frame, NULL, NULL, &is_signal_frame);
    if (return_column < 0 || return_column >= CFI_REGISTERS ||
        dwarf_frame_cfa(frame, &cfa, &cfa_size) || !cfa_size)
        return NULL;

    FrameRules *rules = alloc_zeroed(1, sizeof *rules + registers->count * sizeof(Rule));
    rules->is_signal_frame = is_signal_frame;
    rules->cfa = expression_rule(cfi, cfa, cfa_size, true);
    rules->return_address = register_rule(cfi, frame, return_column);
    if (rules->return_address.kind == RULE_SAME)
        rules->return_address = (Rule){ RULE_REGISTER, .source = (uint8_t)return_column };
    /* libdw calls some registers undefined that the CFI never mentions and that calls preserve. */
    for (uint8_t number = 0; number < registers->count; number++) {
        Rule rule = register_rule(cfi, frame, number);
        rule.target = number;
        if (rule.kind != RULE_SAME && rule.kind != RULE_UNDEFINED &&
            !(number == registers->stack && is_just_the_cfa(&rule)))
            rules->changed[rules->count++] = rule;
    }
    const FrameRules *kept = intern(cfi, rules);
    free(rules);
    return kept;
}

static const FrameRules *rules_in(Cfi *cfi, Dwarf_CFI *table, uint64_t address, Arch arch)
{
    Dwarf_Frame *frame;
    if (!table || !cfi_registers(arch) || dwarf_cfi_addrframe(table, address, &frame))
        return NULL;
    const FrameRules *rules = convert(cfi, frame, cfi_registers(arch));
    free(frame);
    return rules;
}

static bool has_debug_frame(const ElfFile *file)
{
    return file && (elf_file_section(file, ".debug_frame", NULL) ||
                    elf_file_section(file, ".zdebug_frame", NULL));
}

const FrameRules *cfi_rules(Cfi *cfi, Binary *binary, DwarfFile *dwarf, uint64_t address)
{
    if (!binary_layout(binary))
        return NULL;
    if (!cfi->opened && binary->code) {
        cfi->exceptions = dwarf_getcfi_elf(binary->code->elf);
        cfi->opened = true;
    }
    const Arch arch = elf_file_arch(binary_layout(binary));
    const FrameRules *rules = rules_in(cfi, cfi->exceptions, address, arch);
    const ElfFile *const files[] = { binary->debug, binary->code, binary_mini_debug_info(binary) };
    for (size_t i = 0; !rules && i < COUNT_OF(files); i++) {
        if (has_debug_frame(files[i])) {
            Dwarf *opened = dwarf_file_open(dwarf, binary, files[i]);
            return rules_in(cfi, opened ? dwarf_getcfi(opened) : NULL, address, arch);
        }
    }
    return rules;
}

void cfi_close(Cfi *cfi)
{
    if (cfi->exceptions)
        dwarf_cfi_end(cfi->exceptions);
    arena_free(&cfi->rules);
    column_free(&cfi->distinct);
    map_free(&cfi->by_hash);
}

bool cfi_lacks_frame(const FrameRules *rules, Arch arch)
{
    const RegisterSet *registers = cfi_registers(arch);
    if (rules->return_address.kind == RULE_UNDEFINED || rules->is_signal_frame)
        return false;
    if (registers->link)
        return rules->return_address.kind == RULE_REGISTER;
    if (rules->cfa.kind == RULE_REGISTER)
        return rules->cfa.source != registers->frame;
    for (uint32_t i = 0; i < rules->count; i++)
        if (rules->changed[i].target == registers->frame)
            return false; /* a frame that realigns the stack */
    return true;
}
