/* Most frames have one size, which their code tells. In the others, each word of the stack is tried
 * as the return address. That needs care: what alloca gives is full of the frames of calls that
 * have long returned. */
#include "symbols/frame_search.h"

#include "base/alloc.h"

enum { WORD = 8, MOST_TRIALS = 256, MOST_JUMPS = 3 };

/* Whether a call can have led to a function. */
typedef enum { LINK_IMPOSSIBLE, LINK_POSSIBLE, LINK_PROVEN } Link;

/* A function may end in a jump to another, or to its own cold part. */
static Link link_from(const FrameSearch *search, uint64_t target, X86Function callee, int jumps)
{
    if (target - callee.start < callee.code.size)
        return LINK_PROVEN;
    X86Function called;
    if (!search->function_at(search->context, target, &called))
        return LINK_POSSIBLE;
    Link best = LINK_IMPOSSIBLE;
    size_t at = 0;
    for (X86Branch exit; best != LINK_PROVEN && (exit = x86_next_exit(called, &at, &target));) {
        const Link link = exit == X86_DIRECT && jumps ? link_from(search, target, callee, jumps - 1)
                                                      : LINK_POSSIBLE;
        best = MAX(best, link);
    }
    return best;
}

/* `otherwise` is the answer where no call is known to return there. */
static Link link_of(const FrameSearch *search, uint64_t return_address, X86Function callee,
                    Link otherwise)
{
    X86Function caller;
    uint64_t target;
    if (!search->function_at(search->context, return_address - 1, &caller))
        return otherwise;
    const X86Branch call = x86_call_before(caller, return_address, &target);
    return call == X86_DIRECT     ? link_from(search, target, callee, MOST_JUMPS)
           : call == X86_INDIRECT ? LINK_POSSIBLE
                                  : otherwise;
}

static Link link_of_frame(const FrameSearch *search, FrameState *state, uint64_t frame,
                          X86Function function)
{
    uint64_t return_address;
    return frame_state_read(state, frame + WORD, &return_address)
               ? link_of(search, return_address, function, LINK_IMPOSSIBLE)
               : LINK_IMPOSSIBLE;
}

typedef struct {
    bool is_refuted, is_whole;
    size_t depth;
    uint64_t top; /* the stack pointer of its outermost frame */
} Trial;

static Trial try_frame(const FrameSearch *search, FrameState state, uint64_t frame,
                       uint64_t address)
{
    UnwoundStack stack;
    stack.addresses[0] = address;
    stack.count = 1;
    registers_set(&state.registers, state.set->frame, frame);
    const UnwindEnd end = search->walk(search->context, &state, &stack);
    Trial trial = {
        .is_refuted = end == UNWIND_BROKEN || end == UNWIND_UNREADABLE || !state.registers.pc,
        .is_whole = end == UNWIND_COMPLETE,
        .depth = stack.count,
        .top = state.registers.values[state.set->stack],
    };
    X86Function callee;
    for (size_t i = 2; i < stack.count && !trial.is_refuted; i++)
        trial.is_refuted =
            search->function_at(search->context, stack.addresses[i - 1], &callee) &&
            link_of(search, stack.addresses[i] + 1, callee, LINK_POSSIBLE) == LINK_IMPOSSIBLE;
    return trial;
}

/* The lowest frame that nothing refutes is taken if it unwinds to the end and has no rival: none
 * above it is as likely to be the function's own. The call that starts a thread is no rival. */
static bool find_only_frame(const FrameSearch *search, FrameState *state, X86Function function,
                            uint64_t address, uint64_t *found)
{
    uint64_t end = state->stack_start + state->stack.size;
    Link least = LINK_POSSIBLE;
    size_t trials = 0;
    *found = 0;
    for (uint64_t frame = state->registers.values[state->set->stack]; frame + WORD < end;
         frame += WORD) {
        const Link link = link_of_frame(search, state, frame, function);
        if (link < least)
            continue;
        const Trial trial = try_frame(search, *state, frame, address);
        if (++trials > MOST_TRIALS)
            return false;
        if (trial.is_refuted || (trial.is_whole && trial.depth == 2 && *found))
            continue;
        if (*found || !trial.is_whole)
            return false;
        *found = frame;
        least = link;
        end = MIN(end, trial.top);
    }
    return *found != 0;
}

/* Generated code has no functions whose calls could be checked, so the walk must vouch for it. */
static bool is_credible(const FrameSearch *search, FrameState *state, X86Function function,
                        uint64_t address, uint64_t frame)
{
    if (link_of_frame(search, state, frame, function) != LINK_IMPOSSIBLE)
        return true;
    uint64_t return_address;
    X86Function caller;
    if (!frame_state_read(state, frame + WORD, &return_address) ||
        search->function_at(search->context, return_address - 1, &caller))
        return false;
    const Trial trial = try_frame(search, *state, frame, address);
    return !trial.is_refuted && trial.depth > 2;
}

bool frame_search(const FrameSearch *search, FrameState *state, uint64_t address)
{
    X86Function function;
    uint64_t size = 0;
    if (!search->function_at(search->context, address, &function))
        return false;
    const bool is_fixed = x86_frame_size(function, address, &size);
    uint64_t frame = state->registers.values[state->set->stack] + size;
    if (is_fixed ? !is_credible(search, state, function, address, frame)
                 : !find_only_frame(search, state, function, address, &frame))
        return false;
    registers_set(&state->registers, state->set->frame, frame);
    state->ran_out = false;
    return true;
}
