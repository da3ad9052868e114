/* Joins a sample's address, its kernel frames and its user frames into one stack. */
#include "formats/perf/stacks.h"

#include "base/alloc.h"

enum { WORD = 8, MODE_OTHER = 0, PAGE_BITS = 12, KNOWN_PAGES = 256 };

/* What a page of some space was last found to hold. Zeroed, it says that address 0 is unmapped. */
struct KnownPage {
    SpaceBlock block;
    Space space;
};

typedef struct {
    RawFrames *frames;
    const StackSource *source;
    const StackRequest *request;
    size_t first;       /* in `frames` */
    uint64_t user_leaf; /* as the chain has it, or 0 */
    size_t user_depth;  /* in the chain */
    size_t markers;
} StackWalk;

static bool is_before_linux_4_7(Text release)
{
    int64_t major, minor;
    return text_to_int(text_split(&release, '.'), &major) &&
           text_to_int(text_split(&release, '.'), &minor) &&
           (major < 4 || (major == 4 && minor < 7));
}

StackSource stack_source_open(const PerfMachine *machine, const SymbolOptions *options,
                              int64_t recorded_at, unsigned jobs)
{
    const PerfHeader *header = machine->header;
    StackSource source = {
        .machine = machine,
        .limit_counts_markers = is_before_linux_4_7(builder_text(header->builder, header->release)),
    };
    uint64_t fields = 0;
    for (size_t i = 0; i < header->events.list.count; i++)
        fields |= header->events.list.at[i].fields;
    if (!(fields & FIELD_STACK))
        return source;

    source.unwinder = unwinder_new(options, recorded_at, jobs);
    source.pages = ALLOC(KnownPage, (size_t)jobs * KNOWN_PAGES);
    column_resize(&source.files, machine->mappings.count + 1);
    for (size_t i = 0; i < machine->mappings.count; i++) {
        const Mapping *mapping = &machine->mappings.at[i];
        if (mapping->kind == MAPPING_FILE)
            source.files.at[i + 1] = unwinder_file(
                source.unwinder, builder_text(header->builder, mapping->path),
                builder_text(header->builder, mapping->build_id), TEXT(""), mapping->inode);
    }
    return source;
}

void stack_source_close(StackSource *source)
{
    if (source->unwinder)
        unwinder_free(source->unwinder);
    column_free(&source->files);
    free(source->pages);
}

static inline RawFrame frame_at(const StackSource *source, const PerfTask *task, unsigned mode,
                                uint64_t address)
{
    if (mode == MISC_KERNEL)
        return (RawFrame){ address, task->kernel_space, LOCATION_KERNEL };
    return (RawFrame){ address,
                       mode == MISC_USER ? task->user_space : source->machine->foreign[mode], 0 };
}

static void add_frame(StackWalk *walk, unsigned mode, uint64_t address, uint32_t flags)
{
    const RawFrame frame = frame_at(walk->source, walk->request->task, mode, address);
    column_push(walk->frames, (RawFrame){ address, frame.space, frame.flags | flags });
}

static bool uses_branches(const PerfEvent *event)
{
    return event->fields & FIELD_BRANCHES && event->branch_type & BRANCH_CALL_STACK;
}

static uint32_t leaf_flags(const PerfEvent *event, unsigned mode)
{
    const bool by_frame_pointer = (event->fields & (FIELD_CHAIN | FIELD_STACK)) == FIELD_CHAIN &&
                                  !uses_branches(event) && !perf_event_is_unwound(event);
    return mode == MISC_USER && by_frame_pointer ? LOCATION_LEAF_ONLY : 0;
}

/* Adds the first frame of a mode. At the top of the stack it repeats the sample's own address, or
 * in Linux perf lies a few instructions after that more precise one. */
static void add_first_frame(StackWalk *walk, unsigned mode, uint64_t address)
{
    const StackRequest *request = walk->request;
    const bool at_top = walk->frames->count == walk->first + 1;
    const bool repeats = request->sample->ip == address ||
                         (request->mode == mode && !walk->source->machine->header->is_simpleperf);
    if (!(at_top && repeats && request->event->fields & FIELD_IP))
        add_frame(walk, mode, address, leaf_flags(request->event, mode));
}

/* Adds return addresses up to the next marker. simpleperf has already moved them into the call. */
static size_t add_callers(StackWalk *walk, unsigned mode, Cursor *chain)
{
    const PerfMachine *machine = walk->source->machine;
    const uint64_t back = machine->header->is_simpleperf ? 0 : 1;
    const RawFrame like = frame_at(walk->source, walk->request->task, mode, 0);
    RawFrames *frames = walk->frames;
    column_reserve(frames, frames->count + cursor_left(chain) / WORD);

    RawFrame *const start = frames->at + frames->count, *next = start;
    Cursor rest = *chain;
    for (Cursor ahead = rest; cursor_left(&ahead) >= WORD; rest = ahead) {
        const uint64_t address = cursor_u64(&ahead);
        if (address >= CONTEXT_FIRST)
            break;
        if (address)
            *next++ = (RawFrame){ address - back, like.space, like.flags };
    }
    *chain = rest;
    frames->count += (size_t)(next - start);
    return (size_t)(next - start);
}

static unsigned mode_of_marker(uint64_t marker)
{
    switch (marker) {
    case CONTEXT_KERNEL: return MISC_KERNEL;
    case CONTEXT_USER: return MISC_USER;
    case CONTEXT_HYPERVISOR: return MISC_HYPERVISOR;
    case CONTEXT_GUEST_KERNEL: return MISC_GUEST_KERNEL;
    case CONTEXT_GUEST_USER: return MISC_GUEST_USER;
    default: return MODE_OTHER;
    }
}

static void add_chain(StackWalk *walk, Cursor chain, bool stop_at_user)
{
    unsigned mode = walk->request->mode;
    while (cursor_left(&chain)) {
        const uint64_t value = cursor_u64(&chain);
        if (value >= CONTEXT_FIRST) {
            mode = mode_of_marker(value);
            walk->markers++;
            continue;
        }
        if (mode == MISC_USER && stop_at_user) {
            walk->user_leaf = value;
            return;
        }
        add_first_frame(walk, mode, value);
        const size_t callers = add_callers(walk, mode, &chain);
        walk->user_depth += mode == MISC_USER ? 1 + callers : 0;
    }
}

static void add_branches(StackWalk *walk)
{
    Cursor branches = walk->request->sample->branches;
    for (bool first = true; cursor_left(&branches); first = false) {
        const uint64_t from = cursor_u64(&branches);
        const uint64_t to = cursor_u64(&branches);
        cursor_skip(&branches, WORD);
        if (first)
            add_first_frame(walk, MISC_USER, walk->user_leaf ? walk->user_leaf : to);
        add_frame(walk, MISC_USER, from, 0);
    }
}

static SpaceBlock find_block(StackWalk *walk, uint64_t address)
{
    const size_t slot = (address >> PAGE_BITS) % KNOWN_PAGES;
    KnownPage *page = &walk->source->pages[walk->request->worker * KNOWN_PAGES + slot];
    const Space space = walk->request->task->user_space;
    if (page->space != space || address < page->block.first || address > page->block.last)
        *page = (KnownPage){ spaces_find(&walk->source->machine->spaces, space, address), space };
    return page->block;
}

static bool find_map(void *context, uint64_t address, UnwindMap *map)
{
    StackWalk *walk = context;
    const SpaceBlock block = find_block(walk, address);
    if (!block.mapping)
        return false;
    const Mapping *mapping = &walk->source->machine->mappings.at[block.mapping - 1];
    *map = (UnwindMap){
        .start = block.first,
        .end = block.last + 1,
        .offset = mapping->offset + (block.first - mapping->start),
        .file = walk->source->files.at[block.mapping],
    };
    return true;
}

static UnwindEnd add_unwound(StackWalk *walk)
{
    const PerfSample *sample = walk->request->sample;
    const PerfHeader *header = walk->source->machine->header;
    const UnwindSample state = {
        .arch = header->arch,
        .is_32_bit = sample->register_abi == REGISTERS_32_BIT,
        .swapped = sample->chain.swapped,
        .register_mask = walk->request->event->register_mask,
        .registers = sample->registers,
        .stack = sample->stack,
        /* simpleperf shortens copies when it falls behind. */
        .stack_limit = header->is_simpleperf ? 0 : walk->request->event->stack_size,
        .lookup = find_map,
        .context = walk,
    };
    UnwoundStack stack;
    unwind(walk->source->unwinder, walk->request->worker, &state, &stack);
    if (stack.count)
        add_first_frame(walk, MISC_USER, stack.addresses[0]);
    for (size_t i = 1; i < stack.count; i++)
        add_frame(walk, MISC_USER, stack.addresses[i], 0);
    return stack.end;
}

/* Our recorder ends a chain that stops short with the reason, in place of an address. */
static inline UnwindEnd take_end(Cursor *chain)
{
    Cursor last = *chain;
    cursor_skip(&last, cursor_left(&last) - WORD);
    const uint64_t value = cursor_u64(&last);
    if (last.failed || value >= UNWIND_END_COUNT)
        return UNWIND_COMPLETE;
    chain->end -= WORD;
    return (UnwindEnd)value;
}

/* The kernel does not say that it stopped at its limit. A user part that it deferred had the whole
 * limit to itself. */
static bool is_cut(const StackWalk *walk)
{
    const size_t limit = event_chain_limit(walk->request->event);
    const size_t length = cursor_left(&walk->request->sample->chain) / WORD;
    return length - (walk->source->limit_counts_markers ? 0 : walk->markers) == limit ||
           walk->user_depth == limit;
}

UnwindEnd stack_source_walk(const StackSource *source, const StackRequest *request,
                            RawFrames *frames)
{
    const PerfSample *sample = request->sample;
    StackWalk walk;
    walk.frames = frames;
    walk.source = source;
    walk.request = request;
    walk.first = frames->count;
    walk.user_leaf = walk.user_depth = walk.markers = 0;
    if (request->event->fields & FIELD_IP)
        add_frame(&walk, request->mode, sample->ip, leaf_flags(request->event, request->mode));

    Cursor chain = sample->chain;
    if (perf_event_is_unwound(request->event)) {
        const UnwindEnd end = take_end(&chain);
        add_chain(&walk, chain, false);
        return end;
    }
    const bool by_branches = uses_branches(request->event) && cursor_left(&sample->branches);
    add_chain(&walk, chain, by_branches);
    if (by_branches)
        add_branches(&walk);
    else if (sample->has_stack && sample->registers.size && !walk.user_depth)
        return add_unwound(&walk);
    return !by_branches && is_cut(&walk) ? UNWIND_TOO_DEEP : UNWIND_COMPLETE;
}

static bool has_marker(Cursor chain)
{
    while (cursor_left(&chain))
        if (cursor_u64(&chain) >= CONTEXT_FIRST)
            return true;
    return false;
}

/* Those at the end, which are no frames. */
static void drop_zeros(Cursor *chain)
{
    while (cursor_left(chain) && memcmp(chain->end - WORD, &(uint64_t){ 0 }, WORD) == 0)
        chain->end -= WORD;
}

/* The chain must begin with the sample's own mode and address, go on from there, and be too short
 * to have been cut. */
bool stack_source_plain(const StackSource *source, const StackRequest *request, RawFrames *frames,
                        PlainStack *plain)
{
    const PerfEvent *event = request->event;
    const PerfSample *sample = request->sample;
    const unsigned mode = request->mode;
    if (source->machine->header->is_simpleperf || sample->chain.swapped ||
        (event->fields & (FIELD_IP | FIELD_STACK)) != FIELD_IP || uses_branches(event))
        return false;
    Cursor chain = { sample->chain.at, sample->chain.end, sample->chain.swapped, false };
    plain->end = UNWIND_COMPLETE;
    if (perf_event_is_unwound(event))
        plain->end = take_end(&chain);
    else if (cursor_left(&chain) / WORD >= event_chain_limit(event))
        return false;
    const uint64_t marker = cursor_u64(&chain), leaf = cursor_u64(&chain);
    drop_zeros(&chain);
    if (!cursor_left(&chain) || marker != (mode == MISC_USER ? CONTEXT_USER : CONTEXT_KERNEL) ||
        (mode != MISC_USER && mode != MISC_KERNEL) || leaf >= CONTEXT_FIRST)
        return false;

    /* The kernel's own threads share their chains, whatever process they are. */
    const Space user_space = mode == MISC_USER || has_marker(chain) ? request->task->user_space : 0;
    plain->context = plain_context(user_space, request->task->kernel_space, mode);
    plain->callers = (Text){ (const char *)chain.at, cursor_left(&chain) };
    const RawFrame frame = frame_at(source, request->task, mode, sample->ip);
    column_push(frames,
                (RawFrame){ frame.address, frame.space, frame.flags | leaf_flags(event, mode) });
    return true;
}

void stack_source_warn(const StackSource *source, const uint64_t ends[UNWIND_END_COUNT])
{
    const PerfHeader *header = source->machine->header;
    bool was_unwound = false, may_copy_more = false;
    for (size_t i = 0; i < header->events.list.count; i++) {
        const PerfEvent *event = &header->events.list.at[i];
        was_unwound |= perf_event_is_unwound(event);
        may_copy_more |= event->register_mask && event->stack_size < UNWIND_LARGEST_COPY;
    }
    const char *method =
        was_unwound || (header->is_tracepane && !source->unwinder) ? "unwind" : "dwarf";
    char *copy_more = alloc_printf("record with --call-graph %s,65528", method);
    const struct {
        const char *cause, *remedy;
    } reasons[UNWIND_END_COUNT] = {
        [UNWIND_STACK_SHORT] = { "too little of them was copied",
                                 may_copy_more ? copy_more : NULL },
        [UNWIND_NO_RULES] = { "a binary is missing or has no unwind tables",
                              was_unwound ? NULL : "give the recorded binaries with --symfs" },
        [UNWIND_ARM_TABLES] = { ".ARM.exidx is not read", was_unwound
                                                              ? "build with -g, for .debug_frame"
                                                              : "give binaries or debug files that "
                                                                "have .debug_frame with --symfs" },
        [UNWIND_BROKEN] = { "they lead to memory that holds no code", NULL },
        [UNWIND_UNREADABLE] = { "the kernel could not read all of them", NULL },
        [UNWIND_TOO_DEEP] = { "they are deeper than kernel.perf_event_max_stack", copy_more },
        [UNWIND_NO_FRAME] = { "/proc does not give all registers of a thread that waits", NULL },
        [UNWIND_UNGUIDED] = { "a runtime was between two frames, or had ended", NULL },
    };
    for (unsigned end = UNWIND_COMPLETE + 1; end < UNWIND_END_COUNT; end++) {
        const char *remedy = reasons[end].remedy;
        char *message = alloc_printf("stacks are incomplete because %s%s%s", reasons[end].cause,
                                     remedy ? ": " : "", remedy ? remedy : "");
        if (ends[end])
            builder_warn_text(header->builder, WARNING_NOTE, ends[end], text_of(message));
        free(message);
    }
    free(copy_more);
}
