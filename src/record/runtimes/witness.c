/* Unwinds as far as the loop. The stack inside it is not searched, for it is full of what earlier
 * calls have left there. */
#include "record/runtimes/witness.h"

#include "base/alloc.h"
#include "symbols/frame_state.h"

enum { WORD = 8, LARGEST_FRAME = 2048 };

/* The register of a system call's first argument, as DWARF numbers it. */
static const unsigned FIRST_ARGUMENT[] = { [ARCH_X86_64] = 5, [ARCH_ARM64] = 0, [ARCH_ARM] = 0 };

typedef struct {
    Witness *witness;
    RuntimeCode code;
    size_t frames;
    uint64_t loop_stack; /* the stack pointer in the loop */
} Visit;

static void add_variables(const Visit *visit, const FrameState *state, uint64_t end)
{
    Cursor stack = cursor_on(state->stack, state->swapped);
    cursor_skip(&stack, (size_t)(visit->loop_stack - state->stack_start));
    for (uint64_t at = visit->loop_stack; at < MIN(end, visit->loop_stack + LARGEST_FRAME);
         at += WORD)
        column_push(&visit->witness->words, cursor_u64(&stack));
}

/* A compiler may have moved a part of the loop elsewhere, so the registers of all the runtime's
 * frames count if the loop is not found. */
static bool visit_frame(void *context, uint64_t address, const FrameState *state)
{
    Visit *visit = context;
    Witness *witness = visit->witness;
    const Registers *registers = &state->registers;
    const uint64_t stack = registers->values[state->set->stack];
    if (witness->has_loop) {
        add_variables(visit, state, stack);
        return false;
    }
    if (!visit->frames++)
        witness->argument = registers->values[FIRST_ARGUMENT[HOST_ARCH]];
    if (!code_range_holds(visit->code.engine, address)) {
        witness->is_outside = true;
        return true;
    }
    witness->has_engine = true;
    witness->has_loop = code_range_holds(visit->code.loop, address);
    witness->words.count = witness->has_loop ? 0 : witness->words.count;
    visit->loop_stack = stack;
    for (unsigned i = 0; i < CFI_REGISTERS; i++)
        if (registers->known >> i & 1)
            column_push(&witness->words, registers->values[i]);
    witness->registers = witness->words.count;
    witness->site = witness->has_loop ? address : 0;
    return true;
}

void witness_take(Witness *witness, const Sighting *seen, Maps *maps, RuntimeCode code)
{
    const PerfSample *sample = seen->sample;
    witness->words.count = 0;
    witness->has_engine = witness->has_loop = false;
    witness->is_outside = (seen->record.misc & MISC_MODE_MASK) == MISC_KERNEL;
    witness->argument = 0;
    Visit visit = { .witness = witness, .code = code };
    const UnwindSample state = {
        .arch = HOST_ARCH,
        .register_mask = seen->event->register_mask,
        .registers = sample->registers,
        .stack = sample->stack,
        .lookup = maps_find,
        .context = maps_of(maps, sample->pid),
        .visit = visit_frame,
        .visitor = &visit,
    };
    UnwoundStack stack;
    if (sample->registers.size)
        unwind(maps->unwinder, 0, &state, &stack);
    witness->is_foreign =
        sample->registers.size && stack.end == UNWIND_COMPLETE && !witness->has_engine;
}

static size_t find_word(const Witness *witness, uint64_t least, uint64_t most)
{
    size_t index = 0;
    while (index < witness->words.count && witness->words.at[index] - least > most - least)
        index++;
    return index;
}

bool witness_has(const Witness *witness, uint64_t least, uint64_t most)
{
    return find_word(witness, least, most) < witness->words.count;
}

/* A register may have the answer by chance, so what it teaches wears off. */
bool witness_vouches(Witness *witness, uint64_t least, uint64_t most)
{
    enum { DOUBT_PER_REGISTER = 16, MOST_DOUBT = 256 };
    const size_t index = find_word(witness, least, most);
    if (index == witness->words.count)
        return false;
    const uint32_t doubt = map_intern(&witness->doubts, witness->site, 0, 0);
    const bool is_register = index < witness->registers;
    map_put(&witness->doubts, witness->site, 0,
            is_register ? MIN(doubt + DOUBT_PER_REGISTER, MOST_DOUBT) : doubt - (doubt > 0));
    return is_register || !doubt;
}

void witness_free(Witness *witness)
{
    column_free(&witness->words);
    map_free(&witness->doubts);
}
