/* A page is copied within some tens of nanoseconds, and the next one a microsecond later. Since
 * 3.11 a callee mostly lies right behind its caller. So the thread's pointer to its frame may be
 * out of date, but the frames themselves tell which of them are in use. */
#include "record/runtimes/python/walk.h"

#include "base/alloc.h"

enum {
    WORD = 8,
    DEEPEST = 16000,
    TAG_BITS = 3,
    FRAME_HEAD = 72,
    LARGEST_FRAME = 1024,
    LARGEST_STATE = 512,
};

typedef struct {
    PageCopies *copies;
    const PythonLayout *layout;
    FoundFrames frames; /* from the root on, once they are all found */
} Walk;

static uint64_t word(const Walk *walk, uint64_t address)
{
    return page_copies_get(walk->copies, address, WORD);
}

/* Only the first cframe, which lies in the state, has no frame; or one whose call has ended. */
static bool find_current_frame(const Walk *walk, uint64_t thread_state, uint64_t *frame)
{
    const PythonLayout *layout = walk->layout;
    if (!layout->thread_cframe) {
        *frame = word(walk, thread_state + layout->thread_frame);
        return true;
    }
    const uint64_t cframe = word(walk, thread_state + layout->thread_cframe);
    *frame = word(walk, cframe + layout->cframe_frame);
    return *frame || cframe - thread_state < LARGEST_STATE;
}

static FoundFrame frame_at(const Walk *walk, uint64_t address)
{
    const PythonLayout *layout = walk->layout;
    PageCopies *copies = walk->copies;
    FoundFrame frame = { .address = address,
                         .code = word(walk, address + layout->frame_code) & ~(uint64_t)TAG_BITS };
    if (layout->frame_index) {
        const int64_t index = (int32_t)page_copies_get(copies, address + layout->frame_index, 4);
        frame.position = (uint64_t)(index * layout->index_unit);
        frame.is_entry = true;
        frame.is_running =
            page_copies_get(copies, address + layout->frame_state, 1) == layout->state_running;
        return frame;
    }
    frame.position = word(walk, address + layout->frame_instruction);
    frame.is_entry =
        layout->frame_is_entry && page_copies_get(copies, address + layout->frame_is_entry, 1);
    frame.is_running = layout->frame_stack_top &&
                       (int32_t)page_copies_get(copies, address + layout->frame_stack_top, 4) < 0;
    return frame;
}

static uint64_t owner_of(const Walk *walk, uint64_t frame)
{
    const uint16_t owner = walk->layout->frame_owner;
    return owner ? page_copies_get(walk->copies, frame + owner, 1) : 0;
}

/* A generator that has yielded leads nowhere. */
static bool can_be_root(const Walk *walk, const FoundFrame *frame)
{
    return frame->is_entry && owner_of(walk, frame->address) != GENERATOR_OWNER;
}

static bool in_one_page(uint64_t caller, uint64_t callee)
{
    return caller / COPIED_PAGE == (callee + FRAME_HEAD) / COPIED_PAGE && caller < callee;
}

static void reverse(FoundFrames *frames)
{
    for (size_t i = 0, k = frames->count; i + 1 < k--; i++) {
        const FoundFrame outer = frames->at[k];
        frames->at[k] = frames->at[i];
        frames->at[i] = outer;
    }
}

static bool find_callers(Walk *walk, uint64_t address)
{
    const PythonLayout *layout = walk->layout;
    FoundFrames *frames = &walk->frames;
    for (size_t steps = 0; address; address = word(walk, address + layout->frame_previous)) {
        FoundFrame *callee = frames->count ? column_last(frames) : NULL;
        const bool has_circled =
            frames->count > 1 && frames->at[frames->count / 2].address == address;
        if (++steps > DEEPEST || has_circled)
            return false;
        if (owner_of(walk, address) >= FIRST_NATIVE_OWNER) {
            if (callee)
                callee->is_entry = true;
            continue;
        }
        const FoundFrame frame = frame_at(walk, address);
        if (layout->frame_index && !frame.is_running)
            return false;
        column_push(frames, frame);
    }
    reverse(frames);
    return !walk->copies->failed && (!frames->count || can_be_root(walk, frames->at));
}

static uint64_t frame_behind(const Walk *walk, uint64_t caller)
{
    for (uint64_t next = caller + FRAME_HEAD;
         next < caller + LARGEST_FRAME && in_one_page(caller, next); next += WORD)
        if (word(walk, next + walk->layout->frame_previous) == caller)
            return next;
    return 0;
}

/* 3.14 takes the code from a frame that has ended. Before, only the one that runs can be told. */
static void add_later_callees(Walk *walk)
{
    FoundFrames *frames = &walk->frames;
    const size_t count = frames->count;
    while (!column_last(frames)->is_running) {
        const uint64_t next = frame_behind(walk, column_last(frames)->address);
        const FoundFrame callee = next ? frame_at(walk, next) : (FoundFrame){ 0 };
        if (!callee.code || callee.is_entry)
            break;
        column_push(frames, callee);
    }
    if (walk->layout->frame_stack_top && !column_last(frames)->is_running)
        frames->count = count;
}

static void drop_ended_callees(Walk *walk)
{
    FoundFrames *frames = &walk->frames;
    for (size_t i = 0; i < frames->count; i++) {
        if (!frames->at[i].code)
            frames->count = i;
        else if (frames->at[i].is_running && i + 1 < frames->count && !frames->at[i + 1].is_entry)
            frames->count = i + 1;
    }
}

static uint64_t position_field(const PythonLayout *layout, const FoundFrame *frame, size_t *size)
{
    *size = layout->frame_index ? sizeof(uint32_t) : WORD;
    return frame->address + (layout->frame_index ? layout->frame_index : layout->frame_instruction);
}

bool python_frame_agrees(PageCopies *copies, const PythonLayout *layout, const FoundFrame *frame)
{
    size_t size;
    const uint64_t field = position_field(layout, frame, &size);
    return page_copies_agree(copies, field, size);
}

/* Whether it was at one instruction from before its callee was copied until now. */
static bool stands_still(const Walk *walk, const FoundFrame *frame)
{
    size_t size;
    const uint64_t field = position_field(walk->layout, frame, &size);
    const uint64_t value = page_copies_get(walk->copies, field, size);
    return page_copies_agree(walk->copies, field, size) &&
           remote_stays(walk->copies->pid, field, &value, size);
}

/* A leaf that does not run is being entered or left, which may take long. Returns false if nothing
 * sure is left. */
static bool find_leaf(Walk *walk)
{
    FoundFrames *frames = &walk->frames;
    drop_ended_callees(walk);
    if (frames->count)
        add_later_callees(walk);
    if (!frames->count || !walk->layout->frame_stack_top || column_last(frames)->is_running)
        return frames->count;
    return --frames->count && stands_still(walk, column_last(frames));
}

/* ---- Proving calls ---- */

/* Before 3.11, a caller keeps the function among its values. */
static bool holds_function(const Walk *walk, const FoundFrame *caller, uint64_t code)
{
    enum { CALL = 131, CALL_KEYWORDS = 141, CALL_UNPACKED = 142, CALL_METHOD = 161, VALUES = 8 };
    const PythonLayout *layout = walk->layout;
    const pid_t pid = walk->copies->pid;
    const uint64_t start = remote_word(pid, caller->code + layout->code_bytes) + BYTES_DATA;
    const uint8_t operation = (uint8_t)remote_word(pid, start + caller->position);
    if (operation != CALL && operation != CALL_KEYWORDS && operation != CALL_UNPACKED &&
        operation != CALL_METHOD)
        return false;
    const uint64_t values = word(walk, caller->address + layout->frame_values);
    for (uint64_t at = values; at < values + (uint64_t)VALUES * WORD; at += WORD)
        if (at / COPIED_PAGE == (caller->address + layout->frame_index) / COPIED_PAGE &&
            remote_word(pid, word(walk, at) + layout->function_code) == code)
            return true;
    return false;
}

/* In a loop of short calls, a caller and a callee from different pages are as good as drawn at
 * random. Such a call counts once it has been proved, and until then its caller is the leaf. */
static void drop_unproved_calls(Walk *walk, Map *proved)
{
    const PythonLayout *layout = walk->layout;
    FoundFrames *frames = &walk->frames;
    bool is_still = false;
    for (size_t i = frames->count; i-- > 1;) {
        const FoundFrame *caller = &frames->at[i - 1], *callee = &frames->at[i];
        const uint64_t site = caller->code ^ caller->position << 32;
        const uint32_t target = (uint32_t)(callee->code >> 3);
        if ((layout->frame_instruction && in_one_page(caller->address, callee->address)) ||
            map_get(proved, site, target) != NO_ID)
            continue;
        is_still = is_still || stands_still(walk, caller);
        if (is_still || (layout->frame_values && holds_function(walk, caller, callee->code)))
            map_put(proved, site, target, 0);
        else
            frames->count = i;
    }
}

/* ---- Naming ---- */

/* A frame that has not begun is left out, as in a traceback. A caller that has not moved still has
 * its code. */
static bool name_frames(const Walk *walk, PythonCodes *codes, const FoundFrames *before,
                        PythonStack *stack)
{
    enum { BEFORE_START = -2 };
    bool is_entry = false;
    for (size_t i = 0; i < walk->frames.count; i++) {
        const FoundFrame *frame = &walk->frames.at[i];
        const bool is_known =
            i + 1 < walk->frames.count && i < before->count && before->at[i].code == frame->code &&
            before->at[i].position == frame->position && before->at[i].address == frame->address;
        PythonCode *code = python_codes_find(codes, frame->code, is_known);
        if (!code)
            return false;
        const uint64_t start = code->fields.start;
        const int64_t offset = (int64_t)(frame->position - (walk->layout->frame_index ? 0 : start));
        if (offset < BEFORE_START || offset >= (int64_t)code->fields.size)
            return false;
        is_entry |= frame->is_entry;
        if (offset < code->fields.prologue)
            continue;
        column_push(&stack->frames, python_codes_frame(codes, code, (uint64_t)offset) |
                                        (is_entry ? RUNTIME_ENTRY : 0));
        stack->instruction = start + (uint64_t)MAX(offset, 1);
        is_entry = false;
    }
    return true;
}

bool python_walk(PageCopies *copies, PythonCodes *codes, uint64_t thread_state, FoundFrames *found,
                 PythonStack *stack)
{
    Walk walk = { .copies = copies, .layout = codes->layout };
    stack->frames.count = 0;
    stack->instruction = 0;
    uint64_t current;
    bool is_whole = find_current_frame(&walk, thread_state, &current) &&
                    find_callers(&walk, current) &&
                    (walk.layout->frame_index || !walk.frames.count || find_leaf(&walk));
    if (is_whole)
        drop_unproved_calls(&walk, &codes->calls);
    is_whole = is_whole && !copies->failed && name_frames(&walk, codes, found, stack);
    for (size_t i = 0, k = stack->frames.count; i + 1 < k--; i++) {
        const uint32_t inner = stack->frames.at[k];
        stack->frames.at[k] = stack->frames.at[i];
        stack->frames.at[i] = inner;
    }
    column_free(found);
    *found = walk.frames;
    found->count = is_whole ? found->count : 0;
    return is_whole;
}
