/* Adds up causes, and writes those that matter as lines. */
#include "analysis/why/why_causes.h"

#include <ctype.h>
#include <inttypes.h>

#include "analysis/locks/locks.h"
#include "analysis/task_names.h"
#include "base/alloc.h"

enum {
    MOST_CAUSES = 5,  /* shown under one line */
    MOST_ALONE = 12,  /* where slices are all that is known */
    ALWAYS_SHOWN = 3, /* under the thread's own states, however small they are */
    NEAR_DEPTH =
        3, /* down to the states of the first thread that was waited for, and their causes */
    KIND_BITS = 4,
};

/* The percentage of the whole that a cause needs to be shown, and to be followed into another
 * thread. The further from the question, the more. */
static const struct {
    int shown, followed;
} NEAR = { 2, 5 }, FAR = { 10, 20 };

Causes causes_new(const Trace *trace)
{
    Causes causes = { .trace = trace };
    column_push(&causes.all, (Cause){ 0 });
    return causes;
}

void causes_free(Causes *causes)
{
    column_free(&causes->all);
    map_free(&causes->by_key);
    map_free(&causes->counted);
}

/* A slice or a call counts once, however often its children or the scheduler interrupt it. */
static bool is_another_time(Causes *causes, CauseId id, const Blame *blame)
{
    if ((blame->kind != WHY_SLICE && blame->kind != WHY_REMOTE) ||
        blame->target.kind != PLACE_SLICE)
        return blame->start != causes->all.at[id].last_end;
    const bool is_new = map_get(&causes->counted, blame->target.id, id) == NO_ID;
    if (is_new)
        map_put(&causes->counted, blame->target.id, id, 0);
    return is_new;
}

CauseId causes_add(Causes *causes, CauseId parent, const Blame *blame)
{
    if (causes->all.count >= NO_ID >> KIND_BITS)
        exhausted("too many causes to explain; choose a shorter time");
    const uint32_t scope = parent << KIND_BITS | blame->kind;
    CauseId id = map_get(&causes->by_key, blame->key, scope);
    if (id == NO_ID) {
        id = (CauseId)causes->all.count;
        const CauseId sibling = causes->all.at[parent].first_child;
        column_push(&causes->all,
                    (Cause){ .longest = *blame, .last_end = NO_NUMBER, .next_sibling = sibling });
        causes->all.at[parent].first_child = id;
        map_put(&causes->by_key, blame->key, scope, id);
    }
    Cause *cause = &causes->all.at[id];
    cause->dur += blame->end - blame->start;
    cause->count += is_another_time(causes, id, blame);
    cause->last_end = blame->end;
    cause->several_threads |= blame->thread != cause->longest.thread;
    cause->several_cpus |= blame->cpu != cause->longest.cpu;
    if (blame->end - blame->start > cause->longest.end - cause->longest.start)
        cause->longest = *blame;
    return id;
}

/* ---- Words ---- */

static void describe_cpu(Buffer *text, const Trace *trace, const Cause *cause)
{
    const Blame *blame = &cause->longest;
    if (blame->thread == NO_ID) {
        buffer_add(text, TEXT("who held the CPU was not recorded"));
        return;
    }
    if (cause->several_cpus)
        buffer_add(text, TEXT("its CPU"));
    else
        buffer_printf(text, "CPU %" PRIu32, blame->cpu);
    buffer_add(text, blame->thread == IDLE_THREAD ? TEXT(" was idle, and had to wake up")
                                                  : TEXT(" ran "));
    if (blame->thread != IDLE_THREAD)
        task_name_in_full(text, trace, blame->thread, blame->known);
}

static void describe_call(Buffer *text, const Trace *trace, const Cause *cause)
{
    const Blame *blame = &cause->longest;
    const char *protocol = trace_string(trace, blame->protocol);
    buffer_printf(text, "%c%s call to ", toupper((unsigned char)*protocol), protocol + 1);
    if (cause->several_threads)
        task_name_process(text, trace, task_process(trace, blame->thread), true);
    else
        task_name_in_full(text, trace, blame->thread, blame->known);
    if (blame->name)
        buffer_printf(text, ": %s", trace_string(trace, blame->name));
}

void blame_describe_lock(Buffer *text, const Trace *trace, const Blame *blame)
{
    buffer_printf(text, "for the lock %s", blame->lock->name ? "`" : "at ");
    lock_name(text, trace, blame->lock);
    buffer_printf(text, "%s%s", blame->lock->name ? "`" : "", blame->is_holder ? ", held by " : "");
    if (blame->is_holder)
        task_name_in_full(text, trace, blame->thread, blame->known);
}

static void describe_waker(Buffer *text, const Trace *trace, const Blame *blame)
{
    if (blame->lock) {
        blame_describe_lock(text, trace, blame);
        if (blame->is_holder)
            return;
        buffer_add(text, TEXT("; "));
    }
    if (blame->by_interrupt) {
        buffer_add(text, TEXT("woken by a timer or interrupt"));
    } else if (blame->thread == NO_ID) {
        buffer_add(text, TEXT("no waker was recorded"));
    } else {
        buffer_add(text, TEXT("woken by "));
        task_name_in_full(text, trace, blame->thread, blame->known);
    }
    if (blame->name)
        buffer_printf(text, "; waited in %s", trace_string(trace, blame->name));
}

void blame_describe_device(Buffer *text, const Trace *trace, const Blame *blame)
{
    buffer_printf(text, "%s%s%s", blame->before ? blame->before : "",
                  trace_string(trace, blame->name), blame->after ? blame->after : "");
    if (blame->thread == NO_ID)
        return;
    buffer_add(text, blame->before ? TEXT(", on ") : TEXT("on "));
    task_name_in_full(text, trace, blame->thread, blame->known);
}

static void describe(Buffer *text, const Trace *trace, const Cause *cause)
{
    const Blame *blame = &cause->longest;
    const char *name = trace_string(trace, blame->name);
    switch (blame->kind) {
    case WHY_STATE: buffer_add(text, text_of(state_class_name(blame->state))); break;
    case WHY_UNKNOWN: buffer_add(text, TEXT("state not recorded")); break;
    case WHY_CPU: describe_cpu(text, trace, cause); break;
    case WHY_REMOTE: describe_call(text, trace, cause); break;
    case WHY_WAKER: describe_waker(text, trace, blame); break;
    case WHY_DEVICE: blame_describe_device(text, trace, blame); break;
    case WHY_SLICE:
        if (blame->target.kind == PLACE_SLICE)
            buffer_printf(text, "in %s", *name ? name : "an unnamed slice");
        else
            buffer_add(text, TEXT("outside any slice"));
        break;
    case WHY_FUNCTION:
        buffer_printf(text, "in %s%s%s", *name ? "the kernel's " : "the kernel", name,
                      blame->for_io ? ", for I/O" : "");
        break;
    case WHY_REST: break;
    }
}

/* ---- Lines ---- */

typedef COLUMN(const Cause *) CauseList;

static int longest_first(const void *left, const void *right)
{
    const Cause *a = *(const Cause *const *)left, *b = *(const Cause *const *)right;
    return a->dur != b->dur ? (a->dur < b->dur ? 1 : -1) : (a > b) - (a < b);
}

static CauseList children_of(const Causes *causes, const Cause *parent)
{
    CauseList children = { 0 };
    for (CauseId id = parent->first_child; id; id = causes->all.at[id].next_sibling)
        column_push(&children, &causes->all.at[id]);
    if (children.count)
        qsort(children.at, children.count, sizeof *children.at, longest_first);
    return children;
}

static size_t count_shown(const CauseList *children, const Cause *parent, uint32_t depth,
                          int64_t whole)
{
    if (depth == 0)
        return children->count;
    const WhyKind kind = parent->longest.kind;
    const int64_t least_shown = whole / 100 * (depth <= NEAR_DEPTH ? NEAR : FAR).shown;
    const int64_t least_followed = whole / 100 * (depth <= NEAR_DEPTH ? NEAR : FAR).followed;
    if (!children->count ||
        ((kind == WHY_WAKER || kind == WHY_REMOTE) && parent->dur < least_followed))
        return 0;
    const Blame *first = &children->at[0]->longest;
    const bool says_nothing =
        first->kind == WHY_UNKNOWN ||
        (kind == WHY_DEVICE && first->kind == WHY_SLICE && first->name == parent->longest.name) ||
        (first->kind == WHY_SLICE && first->target.kind != PLACE_SLICE);
    if (children->count == 1)
        return !says_nothing || children->at[0]->first_child;

    if (depth == 1 && kind == WHY_UNKNOWN && parent->dur == whole)
        return children->count <= MOST_ALONE + 1 ? children->count : MOST_ALONE;
    const bool is_much_of_device = kind == WHY_DEVICE && parent->dur >= least_followed;
    size_t shown = depth == 1 || is_much_of_device ? MIN(children->count, ALWAYS_SHOWN) : 0;
    while (shown < MIN(children->count, MOST_CAUSES) && children->at[shown]->dur >= least_shown)
        shown++;
    return shown + (shown && shown + 1 == children->count);
}

static void add_line(Why *why, WhyLine line, Buffer *text)
{
    line.text = arena_text(&why->strings, buffer_text(text));
    column_push(&why->lines, line);
    buffer_free(text);
}

/* The tree is as deep as the chain of wakers that was followed, which is limited. */
static void write_children(const Causes *causes, const Cause *parent, uint32_t depth,
                           StateClass state, Why *why)
{
    CauseList children = children_of(causes, parent);
    const size_t shown = count_shown(&children, parent, depth, why->dur);
    Buffer text = { 0 };
    for (size_t i = 0; i < shown; i++) {
        const Cause *cause = children.at[i];
        const Blame *blame = &cause->longest;
        const bool is_state = blame->kind == WHY_STATE || blame->kind == WHY_UNKNOWN;
        const StateClass own = is_state ? blame->state : state;
        if (depth == 0)
            why->by_state[own] += cause->dur;
        describe(&text, causes->trace, cause);
        add_line(
            why,
            (WhyLine){ NULL, cause->dur, cause->count, depth, blame->kind, own, blame->target },
            &text);
        write_children(causes, cause, depth + 1, own, why);
    }
    if (shown && shown < children.count) {
        WhyLine rest = { .depth = depth,
                         .kind = WHY_REST,
                         .state = state,
                         .target = children.at[shown]->longest.target };
        for (size_t i = shown; i < children.count; i++) {
            rest.dur += children.at[i]->dur;
            rest.count += children.at[i]->count;
        }
        buffer_printf(&text, "%zu others", children.count - shown);
        add_line(why, rest, &text);
    }
    column_free(&children);
}

void causes_write(const Causes *causes, Why *why)
{
    write_children(causes, &causes->all.at[ROOT_CAUSE], 0, STATE_GONE, why);
    if (why_has_states(why) || why->lines.count < 2)
        return;
    /* That no state is known is the advice's to say. */
    why->lines.count--;
    for (size_t i = 0; i < why->lines.count; i++) {
        why->lines.at[i] = why->lines.at[i + 1];
        why->lines.at[i].depth--;
    }
}
