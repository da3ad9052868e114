#include "analysis/waits/wait_stacks.h"

#include "analysis/calls/origin.h"
#include "base/alloc.h"

/* How many frames without a meaning may lie between those that have one, or below the first. Any
 * further out tell what the program is doing, and not what it waits for. */
enum { LONGEST_GAP = 6, LEAF_GAP = 2 };

WaitReader wait_reader_new(const Profile *profile)
{
    return (WaitReader){ .profile = profile, .calls = wait_calls_new() };
}

void wait_reader_free(WaitReader *reader)
{
    map_free(&reader->calls);
    column_free(&reader->known);
}

static const Function *function_at(const WaitReader *reader, LocationId location)
{
    const Symbols *symbols = reader->profile->symbols;
    return symbols_function(symbols, symbols_function_of(symbols, location));
}

static Awaited awaited_at(WaitReader *reader, LocationId location)
{
    const FunctionId id = symbols_function_of(reader->profile->symbols, location);
    if (id >= reader->known.count || !reader->known.at[id]) {
        const Text name = function_bare_name(function_at(reader, location));
        column_put(&reader->known, id, (uint8_t)(wait_calls_find(&reader->calls, name) + 1));
    }
    return reader->known.at[id] - 1;
}

/* The GIL has a mutex of its own. */
static StackWait lock_or_gil(WaitReader *reader, StackId lock)
{
    const Stacks *stacks = &reader->profile->trace->stacks;
    StackId stack = lock;
    for (size_t i = 0; i < LONGEST_GAP && stack != EMPTY_STACK;
         i++, stack = stacks->parent.at[stack])
        if (awaited_at(reader, stacks->location.at[stack]) == AWAITS_GIL)
            return (StackWait){ AWAITS_GIL, stack };
    return (StackWait){ AWAITS_LOCK, lock };
}

/* Unnamed code may call anything, and tells what is awaited only if nothing else lies below it. */
StackWait wait_of_stack(WaitReader *reader, StackId stack, bool is_off_cpu)
{
    const Trace *trace = reader->profile->trace;
    StackWait wait = { AWAITS_NOTHING, stack };
    bool has_gap = false;
    size_t room = is_off_cpu ? LONGEST_GAP : LEAF_GAP;
    for (; stack != EMPTY_STACK && room; stack = trace->stacks.parent.at[stack]) {
        const LocationId location = trace->stacks.location.at[stack];
        const bool is_unnamed = function_at(reader, location)->unknown;
        const Awaited awaited =
            is_unnamed && has_gap ? AWAITS_NOTHING : awaited_at(reader, location);
        if (awaited_is_final(awaited) && !is_unnamed)
            return awaited == AWAITS_LOCK ? lock_or_gil(reader, stack)
                                          : (StackWait){ awaited, stack };
        if (awaited) {
            /* A sleep may be made of a futex or a poll, but not the other way round. */
            wait = (StackWait){ MAX(wait.awaited, awaited), stack };
            room = LONGEST_GAP;
        } else if (!(trace->locations.at[location].flags & (LOCATION_KERNEL | LOCATION_HIDDEN))) {
            has_gap = true;
            room--;
        }
    }
    return wait;
}

/* The innermost named frame outside the kernel, or the last of the waiting ones that it begins. */
static FunctionId library_call(WaitReader *reader, StackId stack)
{
    const Trace *trace = reader->profile->trace;
    FunctionId call = NO_ID;
    for (; stack != EMPTY_STACK; stack = trace->stacks.parent.at[stack]) {
        const LocationId location = trace->stacks.location.at[stack];
        if (call != NO_ID && !awaited_at(reader, location))
            break;
        if (!(trace->locations.at[location].flags &
              (LOCATION_KERNEL | LOCATION_MARK | LOCATION_HIDDEN)) &&
            !function_at(reader, location)->unknown)
            call = symbols_function_of(reader->profile->symbols, location);
    }
    return call;
}

Frame wait_caller(WaitReader *reader, StackWait wait)
{
    const Trace *trace = reader->profile->trace;
    /* A library that is linked statically can pass for the user's code. */
    StackId outside = wait.stack;
    while (outside != EMPTY_STACK && awaited_at(reader, trace->stacks.location.at[outside]))
        outside = trace->stacks.parent.at[outside];
    const Frame own = origin_own_frame(reader->profile, outside);
    if (own.function != NO_ID) {
        const Function *function = symbols_function(reader->profile->symbols, own.function);
        if (!function->unknown &&
            (function->location == NO_ID ||
             !(trace->locations.at[function->location].flags & LOCATION_MARK)))
            return own;
    }
    return (Frame){ .function = library_call(reader, wait.stack) };
}
