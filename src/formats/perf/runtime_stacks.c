/* The merged stack is written behind the native one, and then moved into its place. */
#include "formats/perf/runtime_stacks.h"

#include "base/alloc.h"
#include "formats/perf/notes.h"

/* As many native frames as start a program or a thread. More are a program that embeds a runtime.
 */
enum { STARTING_FRAMES = 4 };

typedef struct {
    const RuntimeStacks *stacks;
    uint32_t runtime, flags;
    RuntimeCode code;
    Cursor ids;
    size_t entries, steps;

    RawFrames *frames;
    size_t next, end; /* the native frames that are left */
    size_t loops;
    size_t inner, outer; /* the first and the last that stand for the runtime's frames */
    size_t outside;      /* the first beyond its own code */
} Merge;

/* A script's names say nothing of their modules, so each file is an object. */
static void add_frame(RuntimeStacks *stacks, Builder *builder, Cursor body)
{
    const uint32_t runtime = cursor_u32(&body), id = cursor_u32(&body);
    Location location = { .language = runtime == RUNTIME_NODE ? LANGUAGE_JAVASCRIPT : 0 };
    location.line = cursor_u32(&body);
    location.first_line = cursor_u32(&body);
    const uint32_t flags = cursor_u32(&body);
    location.flags = (flags & RUNTIME_FRAME_MARK ? LOCATION_MARK : 0) |
                     (flags & RUNTIME_FRAME_HIDDEN ? LOCATION_HIDDEN : 0);
    location.name = builder_string(builder, cursor_string(&body));
    location.file = builder_string(builder, cursor_string(&body));
    if (body.failed || !location.name)
        return;
    const StringId path =
        runtime == RUNTIME_JVM ? builder_string(builder, TEXT("[Java]")) : location.file;
    if (path)
        location.object = builder_object(builder, (Object){ .kind = OBJECT_NAMED, .path = path });
    stacks->has_words |= runtime == RUNTIME_JVM;
    map_put(&stacks->frames, id, runtime, builder_location(builder, &location));
}

static void add_stack(RuntimeStacks *stacks, Builder *builder, NoteHead head, Cursor body)
{
    if (!stacks->starts.count) {
        const Location gap = { .name = builder_string(builder, TEXT("[at about that time]")),
                               .flags = LOCATION_MARK | LOCATION_HIDDEN };
        stacks->gap = builder_location(builder, &gap);
        stacks->swapped = body.swapped;
        column_push(&stacks->starts, 0);
    }
    map_put(&stacks->by_time, (uint64_t)head.time, (uint32_t)head.tid,
            (uint32_t)stacks->starts.count - 1);
    column_append(&stacks->bodies, body.at, cursor_left(&body));
    column_push(&stacks->starts, stacks->bodies.count);
}

void runtime_stacks_add(RuntimeStacks *stacks, Builder *builder, Cursor note)
{
    NoteHead head;
    Cursor chain, body;
    if (!note_parse(note, &head, &chain, &body) || head.kind != NOTE_RUNTIME || !cursor_left(&body))
        return;
    if (head.variant == RUNTIME_NOTE_FRAME)
        add_frame(stacks, builder, body);
    else if (head.variant == RUNTIME_NOTE_STACK)
        add_stack(stacks, builder, head, body);
    else if (head.variant == RUNTIME_NOTE_TORN)
        builder_warn(builder, WARNING_NOTE, cursor_u64(&body),
                     "stacks of an interpreter changed while they were read, and were dropped");
}

void runtime_stacks_free(RuntimeStacks *stacks)
{
    map_free(&stacks->frames);
    map_free(&stacks->by_time);
    column_free(&stacks->starts);
    column_free(&stacks->bodies);
}

/* ---- Frames in chains ---- */

/* A word whose frame is unknown stays an address without a name. */
void runtime_stacks_name_words(const RuntimeStacks *stacks, RawFrames *frames, size_t first,
                               bool is_complete)
{
    enum { JVM_STARTING_FRAMES = 12 };
    size_t kept = first, outside = first;
    for (size_t i = first; i < frames->count; i++) {
        const uint64_t word = frames->at[i].address;
        const LocationId location =
            word >> 48 == RUNTIME_WORD_TAG >> 48
                ? map_get(&stacks->frames, (uint32_t)word, (uint8_t)(word >> 32))
                : NO_ID;
        if (location == NO_ID) {
            frames->at[kept++] = frames->at[i];
            continue;
        }
        kept -= word & RUNTIME_WORD_REPLACES && kept > first;
        frames->at[kept++] = named_frame(location);
        outside = kept;
    }
    frames->count = kept;
    if (is_complete && outside > first && kept - outside <= JVM_STARTING_FRAMES)
        for (size_t i = outside; i < kept; i++)
            frames->at[i].flags |= LOCATION_HIDDEN;
}

/* ---- Merging ---- */

static CodeRange read_range(Cursor *body)
{
    const uint64_t start = cursor_u64(body);
    return (CodeRange){ start, cursor_u64(body) };
}

static LocationId location_of(const Merge *merge, uint32_t id)
{
    return map_get(&merge->stacks->frames, id & ~RUNTIME_ENTRY, merge->runtime);
}

/* False if it is damaged, or a frame of it is unknown. */
static bool read_stack(Merge *merge, uint32_t index)
{
    const RuntimeStacks *stacks = merge->stacks;
    const size_t *start = &stacks->starts.at[index];
    Cursor body = cursor_on((Text){ (const char *)stacks->bodies.at + *start, start[1] - *start },
                            HOST_IS_BIG_ENDIAN != stacks->swapped);
    merge->runtime = cursor_u32(&body);
    merge->flags = cursor_u32(&body);
    merge->code.engine = read_range(&body);
    merge->code.loop = read_range(&body);
    const uint32_t count = cursor_u32(&body);
    merge->ids = cursor_part(&body, count, sizeof(uint32_t));
    for (Cursor ids = merge->ids; cursor_left(&ids);) {
        const uint32_t id = cursor_u32(&ids);
        const bool is_step = id >= RUNTIME_KEEP && merge->flags & RUNTIME_STACK_IN_PLACE;
        if (!is_step && location_of(merge, id) == NO_ID)
            return false;
        merge->steps += is_step;
        merge->entries += id & RUNTIME_ENTRY || !cursor_left(&ids);
    }
    return !body.failed && count && merge->steps <= merge->end - merge->next;
}

static bool is_in(const Merge *merge, size_t frame, CodeRange range)
{
    return code_range_holds(range, merge->frames->at[frame].address);
}

/* The outermost frame may be `_start`, which is the runtime's but lies outside the C library. */
static void find_loops(Merge *merge)
{
    merge->outside = merge->end;
    for (size_t i = merge->next; i < merge->end; i++) {
        if (i + 1 < merge->end && is_in(merge, i, merge->code.engine))
            merge->outside = i + 1;
        if (is_in(merge, i, merge->code.loop)) {
            merge->inner = merge->loops++ ? merge->inner : i;
            merge->outer = i;
        }
    }
    if (!merge->loops)
        merge->inner = merge->outer = merge->outside;
}

static void add_native(Merge *merge, size_t end, bool hides_all)
{
    for (; merge->next < end; merge->next++) {
        RawFrame frame = merge->frames->at[merge->next];
        if (hides_all || is_in(merge, merge->next, merge->code.engine))
            frame.flags |= LOCATION_HIDDEN;
        frame.flags &= ~(uint32_t)LOCATION_LEAF_ONLY;
        column_push(merge->frames, frame);
    }
}

static void add_own(Merge *merge, bool stops_at_entry)
{
    for (uint32_t id = 0; cursor_left(&merge->ids) && !(stops_at_entry && id & RUNTIME_ENTRY);) {
        id = cursor_u32(&merge->ids);
        column_push(merge->frames, named_frame(location_of(merge, id)));
    }
}

static void add_tip(Merge *merge)
{
    size_t end = merge->next;
    while (end < merge->inner && !is_in(merge, end, merge->code.engine))
        end++;
    add_native(merge, end, false);
    column_push(merge->frames, named_frame(location_of(merge, cursor_u32(&merge->ids))));
}

/* A native function that called back into the runtime stays between the frames around it. */
static void interleave(Merge *merge)
{
    for (size_t i = merge->inner; i <= merge->outer; i++) {
        if (is_in(merge, i, merge->code.loop)) {
            add_native(merge, i, false);
            add_own(merge, true);
        }
    }
}

static void replace_loops(Merge *merge)
{
    find_loops(merge);
    if (merge->flags & RUNTIME_STACK_TIPPED)
        add_tip(merge);
    if (!(merge->flags & RUNTIME_STACK_JOINED)) {
        add_native(merge, MIN(merge->outer + 1, merge->outside), true);
        column_push(merge->frames, named_frame(merge->stacks->gap));
    } else if (merge->loops == merge->entries) {
        interleave(merge);
    } else {
        add_native(merge, merge->inner, false);
    }
    add_own(merge, false);
    add_native(merge, merge->outer, true);
    add_native(merge, merge->end, merge->end - merge->outside <= STARTING_FRAMES);
}

static void take_steps(Merge *merge)
{
    add_native(merge, merge->end - merge->steps, false);
    while (cursor_left(&merge->ids)) {
        const uint32_t id = cursor_u32(&merge->ids);
        if (id < RUNTIME_KEEP)
            column_push(merge->frames, named_frame(location_of(merge, id)));
        else if (id == RUNTIME_DROP)
            merge->next++;
        else
            add_native(merge, merge->next + 1, id == RUNTIME_HIDE);
    }
}

bool runtime_stacks_merge(const RuntimeStacks *stacks, const PerfSample *sample, RawFrames *frames,
                          size_t first)
{
    const uint32_t index = map_get(&stacks->by_time, sample->time, (uint32_t)sample->tid);
    if (index == NO_ID)
        return false;
    Merge merge = { .stacks = stacks, .frames = frames, .next = first, .end = frames->count };
    if (!read_stack(&merge, index))
        return false;
    const bool is_in_place = merge.flags & RUNTIME_STACK_IN_PLACE;
    (is_in_place ? take_steps : replace_loops)(&merge);

    const size_t count = frames->count - merge.end;
    memmove(frames->at + first, frames->at + merge.end, count * sizeof *frames->at);
    frames->count = first + count;
    return !is_in_place;
}
