#include "record/runtimes/java/walk.h"

#include "base/alloc.h"
#include "symbols/frame_state.h"

enum { WORD = 8, RAX = 0, RBP = 6, RSP = 7, R13 = 13 };

/* What one stub pushes between the return address and the frame pointer. */
#define ENTRY_BARRIER_MARK UINT64_MAX

/* Bytes below the frame pointer of an interpreted method. */
enum { CALLERS_SP = 8, METHOD = 24, BYTECODE_POINTER = 64, FIXED_PART = 72 };

typedef struct {
    JvmWalker *walker;
    FrameState *state;
    uint64_t pc, sp, fp; /* `fp` is 0 if it is unknown */
    bool is_interrupted, calls_native;
} Step;

static uint64_t word_at(const Step *step, uint64_t address)
{
    uint64_t word;
    return frame_state_read(step->state, address, &word) ? word : 0;
}

static uint64_t register_of(const Step *step, unsigned number)
{
    uint64_t value;
    return registers_get(&step->state->registers, number, &value) ? value : 0;
}

/* Java's code saves no other register for its caller. */
static bool return_to(const Step *step, uint64_t pc, uint64_t sp, uint64_t fp)
{
    Registers *registers = &step->state->registers;
    registers->known = 0;
    registers->pc = pc;
    registers_set(registers, RSP, sp);
    registers_set(registers, RBP, fp);
    return pc != 0;
}

/* Of a frame that ends with the caller's frame pointer and the return address. */
static bool leave_frame(const Step *step, uint64_t end)
{
    const uint64_t fp = end - step->sp > WORD ? word_at(step, end - 2 * WORD) : step->fp;
    return end > step->sp && return_to(step, word_at(step, end - WORD), end, fp);
}

/* The same for a frame whose end is a guess: only generated code calls generated code. */
static bool try_frame(const Step *step, uint64_t end)
{
    return end > step->sp && jvm_code_holds(&step->walker->code, word_at(step, end - WORD)) &&
           leave_frame(step, end);
}

static void add_mark(JvmWalker *walker, Text name, uint32_t flags)
{
    char *marked = alloc_printf("[%.*s]", TEXT_ARG(name));
    const RuntimeFrame frame = { .name = text_of(marked), .flags = RUNTIME_FRAME_MARK | flags };
    column_push(&walker->frames, runtime_notes_frame(walker->methods.notes, &frame));
    free(marked);
}

static void add_method(JvmWalker *walker, JvmMethod *method, uint64_t index)
{
    if (method)
        column_push(&walker->frames, jvm_method_frame(&walker->methods, method, (uint32_t)index));
    else
        add_mark(walker, TEXT("Java, not read"), 0);
}

/* ---- The interpreter ---- */

static JvmMethod *method_of_frame(const Step *step, uint64_t fp)
{
    JvmWalker *walker = step->walker;
    JvmMethod *method = jvm_method_at(&walker->methods, word_at(step, fp - METHOD), walker->now);
    const bool fits =
        method && (!method->bytecode_size ||
                   word_at(step, fp - BYTECODE_POINTER) - method->bytecode < method->bytecode_size);
    return fits ? method : NULL;
}

/* /proc does not give the frame pointer. Only the frame's own values lie below it. */
static uint64_t find_frame(const Step *step)
{
    enum { LARGEST_FRAME = 2048 };
    for (uint64_t fp = step->sp + FIXED_PART; fp < step->sp + LARGEST_FRAME; fp += WORD)
        if (jvm_code_holds(&step->walker->code, word_at(step, fp + WORD)) &&
            word_at(step, fp - CALLERS_SP) > fp && method_of_frame(step, fp))
            return fp;
    return 0;
}

/* The interpreter moves on to the next instruction before it waits for a monitor. */
static bool follows_monitor(const JvmMethod *method, uint64_t index)
{
    enum { MONITORENTER = 0xC2, ASTORE = 0x3A, ASTORE_0 = 0x4B };
    const uint8_t *code = (const uint8_t *)method->code.at;
    return index >= 3 && index < method->code.count && code[index - 1] == MONITORENTER &&
           (code[index - 3] == ASTORE || (unsigned)(code[index - 2] - ASTORE_0) < 4);
}

/* The return address is in rax while room is made for the variables. */
static bool leave_unframed(const Step *step, uint64_t callers_sp)
{
    JvmWalker *walker = step->walker;
    uint64_t caller = word_at(step, step->sp);
    if (!jvm_code_holds(&walker->code, caller))
        caller = register_of(step, RAX);
    add_mark(walker, TEXT("Interpreter"), RUNTIME_FRAME_HIDDEN);
    return jvm_code_holds(&walker->code, caller) && return_to(step, caller, callers_sp, step->fp);
}

/* While a method runs, its place in the bytecode is in r13; while it is entered, its caller's stack
 * pointer is. */
static bool leave_interpreted(const Step *step)
{
    enum { MOST_ARGUMENTS = 4096 };
    const uint64_t fp = step->fp ? step->fp : find_frame(step), size = fp - step->sp;
    const uint64_t caller = fp < step->sp ? 0 : word_at(step, fp + WORD);
    const uint64_t r13 = register_of(step, R13);
    if (step->is_interrupted && r13 - step->sp < MOST_ARGUMENTS && !(fp >= step->sp && fp < r13))
        return leave_unframed(step, r13);
    if (!jvm_code_holds(&step->walker->code, caller)) {
        add_mark(step->walker, TEXT("Interpreter"), RUNTIME_FRAME_HIDDEN);
        return false;
    }
    if (size < FIXED_PART) {
        add_mark(step->walker, TEXT("Interpreter"), RUNTIME_FRAME_HIDDEN);
        return return_to(step, caller, size ? word_at(step, fp - CALLERS_SP) : r13,
                         word_at(step, fp));
    }
    JvmMethod *method = method_of_frame(step, fp);
    uint64_t index = JVM_NO_BYTECODE;
    if (method && method->bytecode_size) {
        const bool is_live = r13 - method->bytecode < method->bytecode_size;
        index = (is_live ? r13 : word_at(step, fp - BYTECODE_POINTER)) - method->bytecode;
        index -= step->calls_native && follows_monitor(method, index);
    }
    add_method(step->walker, method, index);
    return return_to(step, caller, word_at(step, fp - CALLERS_SP), word_at(step, fp));
}

/* ---- Compiled code ---- */

/* How many bytes before `pc` the nearest `add rsp` or `sub rsp` ends that covers the frame; -1 if
 * none is near. One that makes a frame may leave out the saved frame pointer, or not. */
static int distance_to(const JvmBlob *blob, uint64_t pc, uint8_t operation, int farthest)
{
    const Text code = text_head(buffer_text(&blob->instructions), pc - blob->code.start);
    for (int distance = 0; distance <= farthest; distance++) {
        for (size_t width = 1; width <= 4; width += 3) {
            const size_t length = 3 + width + (size_t)distance;
            if (length > code.size)
                continue;
            Cursor bytes = cursor_on(text_from(code, code.size - length), false);
            if (cursor_u16(&bytes) != (width == 1 ? 0x8348 : 0x8148) ||
                cursor_u8(&bytes) != operation)
                continue;
            const uint64_t rest =
                blob->frame_size - (width == 1 ? cursor_u8(&bytes) : cursor_u32(&bytes));
            if (rest == WORD || rest == 2 * WORD)
                return distance;
        }
    }
    return -1;
}

/* A method ends with `add rsp`, `pop rbp`, a check for a safepoint, and `ret`. */
static uint64_t size_in_epilogue(const JvmBlob *blob, uint64_t pc)
{
    enum { ADD_TO_RSP = 0xC4, POP_RBP = 0x5D, RET = 0xC3, LONGEST = 14 };
    const int distance = distance_to(blob, pc, ADD_TO_RSP, LONGEST);
    if (distance < 0)
        return 0;
    const Text rest =
        text_from(buffer_text(&blob->instructions), pc - blob->code.start - (size_t)distance);
    if (!rest.size || (uint8_t)rest.at[0] != POP_RBP)
        return 0;
    for (size_t i = (size_t)distance; i < MIN(rest.size, LONGEST + 1); i++)
        if ((uint8_t)rest.at[i] == RET)
            return distance ? WORD : 2 * WORD;
    return 0;
}

/* An interrupted method may not have made its frame yet, or have given it up already. */
static bool leave_interrupted(const Step *step, const JvmBlob *blob, bool *is_framed)
{
    enum { SUBTRACT_FROM_RSP = 0xEC, LONGEST_PROLOGUE = 48 };
    const uint64_t left = size_in_epilogue(blob, step->pc), whole = step->sp + blob->frame_size;
    *is_framed = !left && step->pc >= blob->framed;
    if (left)
        return try_frame(step, step->sp + left);
    if (*is_framed && try_frame(step, whole))
        return true;
    if (distance_to(blob, step->pc, SUBTRACT_FROM_RSP, LONGEST_PROLOGUE) >= 0 &&
        jvm_code_holds(&step->walker->code, word_at(step, whole - WORD)))
        return return_to(step, word_at(step, whole - WORD), whole, step->fp);
    return try_frame(step, step->sp + WORD) || try_frame(step, step->sp + 2 * WORD);
}

static bool leave_compiled(const Step *step, const JvmBlob *blob)
{
    JvmWalker *walker = step->walker;
    uint64_t pc = step->pc + step->is_interrupted;
    if (!step->is_interrupted && pc >= blob->stubs)
        pc = word_at(step, step->sp + blob->original_pc);
    bool is_framed = true;
    const bool has_caller = step->is_interrupted ? leave_interrupted(step, blob, &is_framed)
                                                 : leave_frame(step, step->sp + blob->frame_size);
    JvmScope scope = { blob->method, step->pc < blob->framed ? 0 : JVM_NO_BYTECODE, 0 };
    if (is_framed)
        scope = jvm_blob_scope(&walker->code, blob, pc);
    do
        add_method(walker, jvm_method_at(&walker->methods, scope.method, walker->now), scope.index);
    while (jvm_scope_leave(&walker->code, blob, &scope));
    return has_caller;
}

/* Stubs have a frame of a fixed size, or keep the frame pointer, or have no frame. */
static bool leave_stub(const Step *step, const JvmBlob *blob)
{
    enum { LARGEST_FRAME = 1024 };
    const uint64_t fixed = step->sp + blob->frame_size, linked = step->fp + 2 * WORD;
    if (!step->is_interrupted && blob->frame_size)
        return leave_frame(step, fixed);
    if (!step->is_interrupted && word_at(step, linked - WORD) == ENTRY_BARRIER_MARK)
        return return_to(step, word_at(step, linked), linked + WORD, word_at(step, step->fp));
    if (!step->is_interrupted)
        return leave_frame(step, linked);
    add_mark(step->walker, buffer_text(&blob->name), RUNTIME_FRAME_HIDDEN);
    if (text_is(buffer_text(&blob->name), "flush_icache_stub")) /* the JVM itself calls it */
        return leave_frame(step, step->sp + WORD);
    return try_frame(step, step->sp + WORD) || try_frame(step, fixed) ||
           try_frame(step, step->sp + 2 * WORD) ||
           (step->fp - step->sp < LARGEST_FRAME && try_frame(step, linked));
}

bool jvm_walker_step(JvmWalker *walker, FrameState *state, JvmCallee callee)
{
    const bool is_interrupted = callee == JVM_INTERRUPTED;
    Step step = { .walker = walker,
                  .state = state,
                  .pc = state->registers.pc,
                  .sp = state->registers.values[RSP],
                  .is_interrupted = is_interrupted,
                  .calls_native = callee == JVM_CALLS_NATIVE };
    step.fp = register_of(&step, RBP);
    walker->frames.count = 0;
    if (code_range_holds(walker->code.interpreter, step.pc))
        return leave_interpreted(&step);
    if (step.pc == walker->code.call_stub_return && !is_interrupted)
        return leave_frame(&step, step.fp + 2 * WORD);
    const JvmBlob *blob = jvm_blob_at(&walker->code, step.pc - !is_interrupted, walker->now);
    if (!blob) {
        add_method(walker, NULL, 0);
        return false;
    }
    return blob->method ? leave_compiled(&step, blob) : leave_stub(&step, blob);
}
