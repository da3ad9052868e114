/* Walks a sampled stack. Rules are found under their file's lock and then kept by each worker, so
 * that a frame seen before costs one hash lookup and a few loads. */
#include "symbols/unwind.h"

#include "base/alloc.h"
#include "base/cursor.h"
#include "base/string_pool.h"
#include "symbols/frame_search.h"
#include "symbols/unwind_ranges.h"

struct UnwindFile {
    uint32_t id;
    BinaryName name;
    pthread_mutex_t lock;
    bool opened;
    Binary binary;
    DwarfFile dwarf;
    Cfi cfi;
    bool has_functions;
    RangeTable functions;
};

/* How to get from one address to its caller. */
typedef enum {
    STEP_RULES,
    STEP_FRAME_POINTER, /* generated code, or code without CFI */
    STEP_STUB,          /* a PLT entry without CFI, which leaves the link register alone */
    STEP_ARM64_SIGNAL,  /* the kernel's signal trampoline, which has none either */
    STEP_CLONE,         /* the return from that system call, where glibc leaves CFI out */
    STEP_GUIDED,        /* the sample's guide has taken it */
    STEP_OUTERMOST,
    STEP_ARM_TABLES, /* only .ARM.exidx describes it */
    STEP_UNKNOWN,
} StepKind;

typedef struct {
    const FrameRules *rules;
    StepKind kind;
} Step;

typedef struct {
    Map by_offset, by_content;
    COLUMN(Step) steps; /* each once */
} StepCache;

struct Unwinder {
    Locator locator;
    unsigned jobs;
    StepCache *caches; /* one a worker */

    pthread_mutex_t lock; /* for what follows */
    StringPool *strings;
    Map by_name;
    COLUMN(UnwindFile *) files;
};

Unwinder *unwinder_new(const SymbolOptions *options, int64_t recorded_at, unsigned jobs)
{
    Unwinder *unwinder = ALLOC(Unwinder, 1);
    locator_init(&unwinder->locator, options, recorded_at, true);
    unwinder->jobs = jobs;
    unwinder->caches = ALLOC(StepCache, jobs);
    unwinder->strings = string_pool_new();
    pthread_mutex_init(&unwinder->lock, NULL);
    return unwinder;
}

void unwinder_free(Unwinder *unwinder)
{
    if (!unwinder)
        return;
    for (size_t i = 0; i < unwinder->files.count; i++) {
        UnwindFile *file = unwinder->files.at[i];
        cfi_close(&file->cfi);
        column_free(&file->functions);
        dwarf_file_close(&file->dwarf);
        binary_close(&file->binary);
        pthread_mutex_destroy(&file->lock);
        free(file);
    }
    for (unsigned i = 0; i < unwinder->jobs; i++) {
        map_free(&unwinder->caches[i].by_offset);
        map_free(&unwinder->caches[i].by_content);
        column_free(&unwinder->caches[i].steps);
    }
    free(unwinder->caches);
    column_free(&unwinder->files);
    map_free(&unwinder->by_name);
    string_pool_free(unwinder->strings);
    pthread_mutex_destroy(&unwinder->lock);
    locator_free(&unwinder->locator);
    free(unwinder);
}

UnwindFile *unwinder_file(Unwinder *unwinder, Text path, Text build_id, Text copy, uint64_t inode)
{
    StringPool *strings = unwinder->strings;
    const StringId path_id = string_pool_intern(strings, path);
    const StringId build = string_pool_intern(strings, build_id);
    const StringId copy_id = string_pool_intern(strings, copy), key = copy_id ? copy_id : path_id;
    const uint64_t version = build ? ~(uint64_t)build : inode;
    pthread_mutex_lock(&unwinder->lock);
    uint32_t id = map_get(&unwinder->by_name, version, key);
    if (id == NO_ID) {
        UnwindFile *file = ALLOC(UnwindFile, 1);
        file->id = id = (uint32_t)unwinder->files.count;
        file->name = (BinaryName){ string_pool_text(strings, path_id).at,
                                   string_pool_text(strings, build).at,
                                   string_pool_text(strings, copy_id).at, inode };
        pthread_mutex_init(&file->lock, NULL);
        column_push(&unwinder->files, file);
        map_put(&unwinder->by_name, version, key, id);
    }
    UnwindFile *file = unwinder->files.at[id];
    pthread_mutex_unlock(&unwinder->lock);
    return file;
}

/* ---- Finding the step for an address ---- */

static bool is_arm64_trampoline(const ElfFile *file, uint64_t address)
{
    const Text sigreturn = TEXT("\x68\x11\x80\xD2\x01\x00\x00\xD4"); /* mov x8, #139; svc #0 */
    return elf_file_arch(file) == ARCH_ARM64 &&
           text_equal(text_head(elf_file_bytes_at(file, address), sigreturn.size), sigreturn);
}

/* test %rax, %rax; jl; jz; ret */
static bool is_return_from_clone(const ElfFile *file, uint64_t address)
{
    const Text code = elf_file_bytes_at(file, address);
    return elf_file_arch(file) == ARCH_X86_64 && code.size >= 8 &&
           text_starts(code, "\x48\x85\xC0\x7C") && text_starts(text_from(code, 5), "\x74\x01\xC3");
}

static StepKind step_without_rules(const ElfFile *file, uint64_t address)
{
    enum { ENTRY_CODE_SIZE = 128 };
    GElf_Shdr stubs;
    if (file->header.e_entry && address - (file->header.e_entry & ~UINT64_C(1)) < ENTRY_CODE_SIZE)
        return STEP_OUTERMOST;
    if (elf_file_section(file, ".plt", &stubs) && address - stubs.sh_addr < stubs.sh_size)
        return STEP_STUB;
    if (is_return_from_clone(file, address))
        return STEP_CLONE;
    if (elf_file_section(file, ".ARM.exidx", NULL))
        return STEP_ARM_TABLES;
    return file->has_code ? STEP_FRAME_POINTER : STEP_UNKNOWN;
}

/* The caller holds its lock. */
static void open_file(Unwinder *unwinder, UnwindFile *file)
{
    if (!file->opened) {
        binary_open(&file->binary, &unwinder->locator, file->name);
        if (!file->binary.code)
            binary_fetch(&file->binary);
        file->opened = true;
    }
}

static Step find_step(Unwinder *unwinder, UnwindFile *file, uint64_t offset, Arch arch)
{
    open_file(unwinder, file);
    const ElfFile *layout = binary_layout(&file->binary);
    uint64_t address;
    if (!layout || elf_file_arch(layout) != arch || !elf_file_address(layout, offset, &address))
        return (Step){ .kind = STEP_UNKNOWN };
    /* As a return address, the trampoline is looked up one byte early. */
    if (is_arm64_trampoline(layout, (address + 1) & ~UINT64_C(3)))
        return (Step){ .kind = STEP_ARM64_SIGNAL };
    const FrameRules *rules = cfi_rules(&file->cfi, &file->binary, &file->dwarf, address);
    if (!rules)
        return (Step){ .kind = step_without_rules(layout, address) };
    return (Step){ rules,
                   rules->return_address.kind == RULE_UNDEFINED ? STEP_OUTERMOST : STEP_RULES };
}

static Step step_at(Unwinder *unwinder, StepCache *cache, const UnwindMap *map, uint64_t address,
                    Arch arch)
{
    UnwindFile *file = map->file;
    if (!file)
        return (Step){ .kind = STEP_FRAME_POINTER };
    const uint64_t offset = address - map->start + map->offset;
    const uint32_t key = file->id << 3 | arch;
    const uint32_t known = map_get(&cache->by_offset, offset, key);
    if (known != NO_ID)
        return cache->steps.at[known];
    pthread_mutex_lock(&file->lock);
    const Step step = find_step(unwinder, file, offset, arch);
    pthread_mutex_unlock(&file->lock);
    const uint32_t index =
        map_intern(&cache->by_content, (uintptr_t)step.rules, step.kind, cache->steps.count);
    if (index == cache->steps.count)
        column_push(&cache->steps, step);
    map_put(&cache->by_offset, offset, key, index);
    return step;
}

/* ---- Taking a step ---- */

/* Each frame begins with the caller's frame pointer and the return address; on 32-bit ARM compilers
 * do not agree on that. */
static bool follow_frame_pointer(FrameState *state, Arch arch)
{
    const RegisterSet *set = state->set;
    Registers *registers = &state->registers;
    uint64_t frame, outer;
    if (arch == ARCH_ARM || !registers_get(registers, set->frame, &frame) ||
        frame < registers->values[set->stack] || frame % set->word_size ||
        !frame_state_read(state, frame, &outer) ||
        !frame_state_read(state, frame + set->word_size, &registers->pc))
        return false;
    registers_set(registers, set->frame, outer);
    registers_set(registers, set->stack, frame + 2 * (uint64_t)set->word_size);
    return true;
}

static bool leave_stub(FrameState *state)
{
    Registers *registers = &state->registers;
    if (state->set->link)
        return registers_get(registers, state->set->link, &registers->pc);
    uint64_t *stack = &registers->values[state->set->stack];
    *stack += state->set->word_size;
    return frame_state_read(state, *stack - state->set->word_size, &registers->pc);
}

/* The kernel's rt_sigframe holds x0 to x30, sp and pc in a row. */
static bool leave_arm64_signal(FrameState *state)
{
    enum { SAVED_REGISTERS_OFFSET = 312 };
    uint64_t at = state->registers.values[state->set->stack] + SAVED_REGISTERS_OFFSET, value;
    for (unsigned number = 0; number < state->set->count; number++, at += 8) {
        if (!frame_state_read(state, at, &value))
            return false;
        registers_set(&state->registers, number, value);
    }
    return frame_state_read(state, at, &state->registers.pc);
}

/* A new thread returns from clone too, with 0 in its first register and nothing on its stack. */
static bool is_outermost(const FrameState *state, Step step)
{
    uint64_t result;
    return step.kind == STEP_OUTERMOST ||
           (step.kind == STEP_CLONE && registers_get(&state->registers, 0, &result) && !result);
}

static bool take_step(FrameState *state, Step step, Arch arch)
{
    switch (step.kind) {
    case STEP_RULES: return frame_state_step(state, step.rules);
    case STEP_FRAME_POINTER: return follow_frame_pointer(state, arch);
    case STEP_CLONE:
    case STEP_STUB: return leave_stub(state);
    case STEP_ARM64_SIGNAL: return leave_arm64_signal(state);
    default: return step.kind == STEP_GUIDED;
    }
}

/* Without the Thumb bit, or the signature of a return address. */
static uint64_t plain_address(uint64_t address, Arch arch)
{
    enum { ARM64_ADDRESS_BITS = 48 };
    return arch == ARCH_ARM     ? address & UINT32_MAX & ~UINT64_C(1)
           : arch == ARCH_ARM64 ? address & ((UINT64_C(1) << ARM64_ADDRESS_BITS) - 1)
                                : address;
}

/* ---- The first frame ---- */

enum { AS_PC = CFI_REGISTERS, UNUSED };

/* The DWARF number of one of perf's registers. */
static unsigned dwarf_number(unsigned number, Arch machine, Arch process)
{
    enum { PERF_X86_IP = 8, PERF_X86_R8 = 16, PERF_X86_R15 = 23, PERF_ARM64_PC = 32, ARM_PC = 15 };
    static const uint8_t x86_64[] = { 0, 3, 2, 1, 4, 5, 6, 7 }, x86[] = { 0, 3, 1, 2, 6, 7, 5, 4 };
    if (process == ARCH_ARM64 || process == ARCH_ARM) {
        if (number == (machine == ARCH_ARM64 ? PERF_ARM64_PC : ARM_PC))
            return AS_PC;
        return number < cfi_registers(process)->count ? number : UNUSED;
    }
    if (number <= PERF_X86_IP)
        return number == PERF_X86_IP ? AS_PC : process == ARCH_X86 ? x86[number] : x86_64[number];
    const bool is_numbered = number >= PERF_X86_R8 && number <= PERF_X86_R15;
    return process == ARCH_X86_64 && is_numbered ? number - PERF_X86_R8 + 8 : UNUSED;
}

static bool load_registers(FrameState *state, const UnwindSample *sample, Arch arch)
{
    Cursor values = cursor_on(sample->registers, sample->swapped != HOST_IS_BIG_ENDIAN);
    const uint64_t word_mask = state->set->word_size == 8 ? UINT64_MAX : UINT32_MAX;
    bool has_pc = false;
    for (uint64_t mask = sample->register_mask; mask && cursor_left(&values); mask &= mask - 1) {
        const uint64_t value = cursor_u64(&values) & word_mask;
        const unsigned number = dwarf_number((unsigned)__builtin_ctzll(mask), sample->arch, arch);
        if (number == AS_PC)
            state->registers.pc = value, has_pc = true;
        else if (number != UNUSED)
            registers_set(&state->registers, number, value);
    }
    return has_pc;
}

static Arch process_arch(const UnwindSample *sample)
{
    if (sample->is_32_bit && sample->arch == ARCH_X86_64)
        return ARCH_X86;
    return sample->is_32_bit && sample->arch == ARCH_ARM64 ? ARCH_ARM : sample->arch;
}

static bool find_map(const UnwindSample *sample, uint64_t address, UnwindMap *map)
{
    return (address >= map->start && address < map->end) ||
           sample->lookup(sample->context, address, map);
}

/* The kernel takes the room for a sample's other fields from the largest copies. */
static UnwindEnd why_copy_ended(const UnwindSample *sample)
{
    enum { OTHER_FIELDS = 4096 };
    return sample->stack.size < MIN(sample->stack_limit, UNWIND_LARGEST_COPY - OTHER_FIELDS)
               ? UNWIND_UNREADABLE
               : UNWIND_STACK_SHORT;
}

static bool lacks_register(const FrameState *state, Step step)
{
    uint64_t value;
    const Registers *registers = &state->registers;
    if (step.kind != STEP_RULES || state->ran_out)
        return false;
    const Rule *cfa = &step.rules->cfa, *caller = &step.rules->return_address;
    return (caller->kind == RULE_REGISTER && !registers_get(registers, caller->source, &value)) ||
           (!(cfa->kind == RULE_REGISTER && cfa->source != state->set->frame) &&
            !registers_get(registers, state->set->frame, &value));
}

static UnwindEnd why_step_failed(const UnwindSample *sample, const FrameState *state, Step step,
                                 const UnwindMap *map)
{
    if (step.kind == STEP_UNKNOWN || (step.kind == STEP_FRAME_POINTER && map->file))
        return UNWIND_NO_RULES;
    return lacks_register(state, step) ? UNWIND_NO_FRAME
           : state->ran_out            ? why_copy_ended(sample)
                                       : UNWIND_BROKEN;
}

typedef struct {
    Unwinder *unwinder;
    StepCache *cache;
    const UnwindSample *sample;
} Walker;

/* Goes on from the last address of `stack`. The stack pointer must rise with each step, except from
 * a frame that was interrupted, which may have no stack of its own yet, and across a signal. */
static UnwindEnd walk(void *context, FrameState *state, UnwoundStack *stack)
{
    const Walker *walker = context;
    const UnwindSample *sample = walker->sample;
    const Arch arch = process_arch(sample);
    const uint64_t *stack_pointer = &state->registers.values[state->set->stack];
    UnwindMap map = { 0 };
    if (!find_map(sample, stack->addresses[stack->count - 1], &map))
        return UNWIND_BROKEN;
    for (bool interrupted = true; stack->count < UNWIND_MAX_FRAMES;) {
        uint64_t *address = &stack->addresses[stack->count - 1];
        if (sample->visit && !sample->visit(sample->visitor, *address, state))
            return UNWIND_COMPLETE;
        const uint64_t below = *stack_pointer;
        const UnwindGuide *guide = &sample->guide;
        const UnwindStep guided = guide->leave && !map.file
                                      ? guide->leave(guide->context, state, interrupted, stack)
                                      : UNWIND_STEP_FOREIGN;
        if (guided == UNWIND_STEP_FAILED)
            return state->ran_out ? why_copy_ended(sample) : UNWIND_UNGUIDED;
        const Step step = guided == UNWIND_STEP_TAKEN
                              ? (Step){ .kind = STEP_GUIDED }
                              : step_at(walker->unwinder, walker->cache, &map, *address, arch);
        const bool is_signal =
            step.kind == STEP_ARM64_SIGNAL || (step.rules && step.rules->is_signal_frame);
        *address += is_signal && !interrupted; /* nothing called the trampoline */
        if (is_outermost(state, step))
            return UNWIND_COMPLETE;
        if (step.kind == STEP_ARM_TABLES)
            return UNWIND_ARM_TABLES;
        if (!take_step(state, step, arch))
            return why_step_failed(sample, state, step, &map);
        const uint64_t pc = plain_address(state->registers.pc, arch);
        if (!pc && step.kind == STEP_RULES)
            return UNWIND_COMPLETE;
        const bool has_risen = *stack_pointer > below || (*stack_pointer == below && interrupted);
        interrupted = is_signal;
        if (!(has_risen || is_signal) || !find_map(sample, pc - !interrupted, &map))
            return UNWIND_BROKEN;
        stack->addresses[stack->count++] = pc - !interrupted;
    }
    return UNWIND_STACK_SHORT;
}

static bool find_function(UnwindFile *file, uint64_t offset, uint64_t address, X86Function *found)
{
    const ElfFile *code = file->binary.code;
    uint64_t linked;
    if (!code || !elf_file_address(code, offset, &linked))
        return false;
    if (!file->has_functions)
        unwind_ranges_read(code, &file->functions);
    file->has_functions = true;
    const Range *range = ranges_find(&file->functions, linked);
    if (range)
        *found = (X86Function){ address - (linked - range->start),
                                text_head(elf_file_bytes_at(code, range->start),
                                          (size_t)(range->end - range->start)) };
    return range != NULL;
}

static bool function_at(void *context, uint64_t address, X86Function *function)
{
    const Walker *walker = context;
    UnwindMap map = { 0 };
    if (!find_map(walker->sample, address, &map) || !map.file)
        return false;
    pthread_mutex_lock(&map.file->lock);
    open_file(walker->unwinder, map.file);
    const bool found = find_function(map.file, address - map.start + map.offset, address, function);
    pthread_mutex_unlock(&map.file->lock);
    return found;
}

void unwind(Unwinder *unwinder, unsigned worker, const UnwindSample *sample, UnwoundStack *stack)
{
    const Arch arch = process_arch(sample);
    FrameState state = { cfi_registers(arch), .stack = sample->stack, .swapped = sample->swapped };
    stack->count = 0;
    stack->end = UNWIND_BROKEN;
    if (!state.set || !load_registers(&state, sample, arch))
        return;
    stack->addresses[stack->count++] = plain_address(state.registers.pc, arch);
    if (!registers_get(&state.registers, state.set->stack, &state.stack_start))
        return;
    Walker walker = { unwinder, &unwinder->caches[worker], sample };
    stack->end = walk(&walker, &state, stack);
    if (stack->end == UNWIND_NO_FRAME && arch == ARCH_X86_64 &&
        frame_search(&(FrameSearch){ &walker, function_at, walk }, &state,
                     stack->addresses[stack->count - 1]))
        stack->end = walk(&walker, &state, stack);
}
