/* Native frames that JavaScript called stay. Those that called it are the engine's, and are hidden.
 */
#include "record/runtimes/node/frames.h"

#include "symbols/frame_state.h"

typedef struct {
    const CodeLog *log;
    uint64_t caller;
} CallerSearch;

/* A builtin that has built a frame marks it with a small integer, where a function has a pointer.
 */
static bool visit_leaf(void *context, uint64_t address, const FrameState *state)
{
    CallerSearch *search = context;
    const Code *leaf = code_log_find(search->log, address);
    FrameState copy = *state;
    uint64_t frame, mark, caller;
    if (leaf && leaf->kind != CODE_OF_SCRIPT &&
        registers_get(&copy.registers, copy.set->frame, &frame) &&
        frame_state_read(&copy, frame - copy.set->word_size, &mark) && mark & 1 &&
        (copy.set->link ? registers_get(&copy.registers, copy.set->link, &caller)
                        : frame_state_read(&copy, copy.stack_start, &caller)))
        search->caller = caller - 1;
    return false;
}

uint64_t frames_lost_caller(const CodeLog *log, const Sighting *seen, Maps *maps)
{
    CallerSearch search = { .log = log };
    const UnwindSample state = {
        .arch = HOST_ARCH,
        .register_mask = seen->event->register_mask,
        .registers = seen->sample->registers,
        .stack = seen->sample->stack,
        .lookup = maps_find,
        .context = maps_of(maps, seen->sample->pid),
        .visit = visit_leaf,
        .visitor = &search,
    };
    UnwoundStack stack;
    unwind(maps->unwinder, 0, &state, &stack);
    return search.caller;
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
static void add_script_frames(FrameNamer *namer, const Code *code, uint64_t address)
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
    add_frame(namer, code->function, position ? position->place : code->function.start);
    namer->is_in_script = true;
}

static bool is_in_addon(const FrameNamer *namer, uint64_t address)
{
    for (size_t i = 0; i < namer->addons->count; i++)
        if (code_range_holds(namer->addons->at[i], address))
            return true;
    return false;
}

static uint32_t name_frame(FrameNamer *namer, uint64_t address)
{
    const Code *code = code_log_find(namer->log, address);
    if (!code)
        return namer->is_in_script && !is_in_addon(namer, address) ? RUNTIME_HIDE : RUNTIME_KEEP;
    namer->has_code = true;
    if (code->kind == CODE_OF_SCRIPT)
        add_script_frames(namer, code, address);
    else if (code->kind == CODE_GLUE || namer->is_in_script)
        return RUNTIME_HIDE;
    else
        add_frame(namer, code->function, code->function.start);
    return RUNTIME_DROP;
}

void frames_name(FrameNamer *namer, Cursor chain, uint64_t lost_caller)
{
    for (uint64_t back = 0; cursor_left(&chain); back = 1) {
        const uint64_t address = cursor_u64(&chain);
        if (address < UNWIND_END_COUNT)
            continue;
        const uint32_t step = name_frame(namer, address - back);
        column_push(namer->steps, step);
        Cursor next = chain;
        const Code *code = !back && lost_caller && cursor_u64(&next) - 1 != lost_caller
                               ? code_log_find(namer->log, lost_caller)
                               : NULL;
        if (code && code->kind == CODE_OF_SCRIPT)
            add_script_frames(namer, code, lost_caller);
    }
}
