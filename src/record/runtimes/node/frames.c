/* Native frames that JavaScript called stay. Those that called it are the engine's, and are hidden.
 */
#include "record/runtimes/node/frames.h"

#include "symbols/frame_state.h"

/* A builtin that has built a frame marks it with a small integer, where a function has a pointer.
 */
static uint64_t frameless_caller(FrameState *state, uint64_t frame)
{
    uint64_t mark, caller;
    const bool is_found =
        frame_state_read(state, frame - state->set->word_size, &mark) && mark & 1 &&
        (state->set->link ? registers_get(&state->registers, state->set->link, &caller)
                          : frame_state_read(state, state->stack_start, &caller));
    return is_found ? caller - 1 : 0;
}

/* A search for the frame pointer visits frames again, so those from here outwards are forgotten. */
bool frames_take_hint(void *context, uint64_t address, const FrameState *state)
{
    FrameHints *hints = context;
    FrameState copy = *state;
    FrameHint hint = { .address = address,
                       .stack_pointer = copy.registers.values[copy.set->stack] };
    if (hints->count && hints->at[0].stack_pointer != copy.stack_start)
        hints->count = 0;
    while (hints->count &&
           column_last(hints)->stack_pointer + (column_last(hints)->address == address) >
               hint.stack_pointer)
        hints->count--;
    uint64_t frame = 0;
    registers_get(&copy.registers, copy.set->frame, &frame);
    hint.lost_caller = hints->count ? 0 : frameless_caller(&copy, frame);
    frame_state_read(&copy, frame - BYTECODE_ARRAY_SLOT, &hint.slots.array);
    frame_state_read(&copy, frame - BYTECODE_OFFSET_SLOT, &hint.slots.offset);
    column_push(hints, hint);
    return true;
}

static void add_frame(FrameNamer *namer, ScriptFunction function, SourcePlace place)
{
    const CodeLog *log = namer->log;
    column_push(namer->steps, scripts_frame(log->scripts, log->tail.pid, function, place));
}

static ScriptFunction function_at(const CodeLog *log, const Code *code,
                                  const CodePosition *position)
{
    return code->may_inline ? scripts_function_at(log->scripts, log->tail.pid, position->script,
                                                  position->place, code->function)
                            : code->function;
}

static bool is_own(const CodeLog *log, const Code *code, const CodePosition *position)
{
    return position->script == code->function.script &&
           script_function_equal(function_at(log, code, position), code->function);
}

/* The log has only the innermost place of inlined code. The call is taken to be the function's own
 * last place before it. */
static void add_compiled_frames(FrameNamer *namer, const Code *code, uint64_t address)
{
    enum { FARTHEST_CALL = 64 };
    const CodePosition *position = code_position(code, address);
    if (position) {
        const ScriptFunction inner = function_at(namer->log, code, position);
        if (!script_function_equal(inner, code->function))
            add_frame(namer, inner, position->place);
    }
    for (int i = 0; position && !is_own(namer->log, code, position); i++)
        position = position > code->positions && i < FARTHEST_CALL ? position - 1 : NULL;
    add_frame(namer, code->function, position ? position->place : (SourcePlace){ 0 });
}

static void add_script_frames(FrameNamer *namer, Code *code, uint64_t address,
                              const FrameHint *hint)
{
    if (code->is_interpreted && hint)
        add_frame(namer, code->function, bytecode_place(namer->log, code, hint->slots));
    else
        add_compiled_frames(namer, code, address);
    namer->is_in_script = true;
}

static bool is_in_addon(const FrameNamer *namer, uint64_t address)
{
    for (size_t i = 0; i < namer->addons->count; i++)
        if (code_range_holds(namer->addons->at[i], address))
            return true;
    return false;
}

static uint32_t name_frame(FrameNamer *namer, uint64_t address, const FrameHint *hint)
{
    Code *code = code_log_find(namer->log, address);
    if (!code)
        return namer->is_in_script && !is_in_addon(namer, address) ? RUNTIME_HIDE : RUNTIME_KEEP;
    namer->has_code = true;
    if (code->kind == CODE_OF_SCRIPT)
        add_script_frames(namer, code, address, hint);
    else if (code->kind == CODE_GLUE || namer->is_in_script)
        return RUNTIME_HIDE;
    else
        add_frame(namer, code->function, (SourcePlace){ 0 });
    return RUNTIME_DROP;
}

static void add_lost_caller(FrameNamer *namer, const FrameHint *hint, Cursor callers)
{
    const Code *leaf = code_log_find(namer->log, hint->address);
    Code *code = code_log_find(namer->log, hint->lost_caller);
    if (leaf && leaf->kind != CODE_OF_SCRIPT && code && code->kind == CODE_OF_SCRIPT &&
        cursor_u64(&callers) - 1 != hint->lost_caller)
        add_script_frames(namer, code, hint->lost_caller, hint);
}

static const FrameHint *hint_for(const FrameHints *hints, size_t depth, uint64_t address)
{
    return depth < hints->count && hints->at[depth].address == address ? &hints->at[depth] : NULL;
}

/* A caller's address lies just behind its call. A chain that stops short ends with the reason. */
void frames_name(FrameNamer *namer, Cursor chain)
{
    for (size_t depth = 0; cursor_left(&chain); depth++) {
        const uint64_t address = cursor_u64(&chain);
        if (address < UNWIND_END_COUNT)
            continue;
        const FrameHint *hint = hint_for(namer->hints, depth, address - (depth > 0));
        const uint32_t step = name_frame(namer, address - (depth > 0), hint);
        column_push(namer->steps, step);
        if (hint && hint->lost_caller)
            add_lost_caller(namer, hint, chain);
    }
}
