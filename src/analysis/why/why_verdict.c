/* Says in one sentence where most of the time went. */
#include "analysis/why/why_causes.h"

#include "analysis/task_names.h"
#include "base/alloc.h"
#include "model/units.h"
#include "symbols/names.h"

enum { NAME_CELLS = 48 };

/* The shares from which the runner-up is told too, and from which a part is as good as all. */
static const double WORTH_TELLING = 0.2, NEARLY_ALL = 0.95;

/* Passes over `but`. NULL if there is none. */
static const Cause *longest_child(const Causes *causes, const Cause *parent, const Cause *but)
{
    const Cause *longest = NULL;
    for (CauseId id = parent->first_child; id; id = causes->all.at[id].next_sibling) {
        const Cause *child = &causes->all.at[id];
        if (child != but && (!longest || child->dur >= longest->dur))
            longest = child;
    }
    return longest;
}

static void add_name(Buffer *text, const char *before, Text name)
{
    buffer_add(text, text_of(before));
    name_shorten(text, name.size ? name : TEXT("an unnamed slice"), NAME_CELLS, "...");
}

static void add_thread(Buffer *text, const char *before, const Trace *trace, const Blame *blame)
{
    buffer_add(text, text_of(before));
    task_name_in_full(text, trace, blame->thread, blame->known);
}

static void add_waker(Buffer *text, const Trace *trace, const Blame *blame)
{
    if (blame->lock)
        blame_describe_lock(text, trace, blame);
    else if (blame->name)
        add_name(text, "in ", trace_text(trace, blame->name));
    const bool follows = blame->lock || blame->name;
    if (blame->by_interrupt)
        buffer_printf(text, "%suntil a timer or interrupt", follows ? " " : "");
    else if (blame->thread != NO_ID && !blame->is_holder)
        add_thread(text, follows ? " until woken by " : "until woken by ", trace, blame);
}

/* Adds nothing where the cause is not known. */
static void add_cause(Buffer *text, const Trace *trace, const Blame *blame, SliceId asked)
{
    const Text name = trace_text(trace, blame->name);
    if (blame->kind == WHY_SLICE && blame->target.kind != PLACE_SLICE) {
        buffer_add(text, TEXT("outside any slice"));
    } else if (blame->kind == WHY_SLICE && blame->target.id == asked) {
        const bool has_thread = place_thread(trace, blame->target) != NO_ID;
        buffer_add(text, has_thread ? TEXT("in itself")
                                    : TEXT("in no slice of its own track; what threads did "
                                           "meanwhile is not tied to it"));
    } else if (blame->kind == WHY_SLICE) {
        add_name(text, "in ", name);
    } else if (blame->kind == WHY_REMOTE) {
        buffer_add(text, TEXT("in a call to "));
        task_name_process(text, trace, task_process(trace, blame->thread), false);
        if (name.size)
            add_name(text, " for ", name);
    } else if (blame->kind == WHY_FUNCTION && name.size) {
        add_name(text, blame->for_io ? "for I/O in " : "in ", name);
    } else if (blame->kind == WHY_FUNCTION && blame->for_io) {
        buffer_add(text, TEXT("for I/O"));
    } else if (blame->kind == WHY_WAKER) {
        add_waker(text, trace, blame);
    } else if (blame->kind == WHY_CPU && blame->thread == IDLE_THREAD) {
        buffer_add(text, TEXT("while one woke up"));
    } else if (blame->kind == WHY_CPU && blame->thread != NO_ID) {
        add_thread(text, "behind ", trace, blame);
    }
}

static void add_state(Buffer *text, const Causes *causes, const Cause *state, SliceId asked)
{
    static const char *const PHRASES[] = {
        [STATE_RUNNING] = "running",
        [STATE_RUNNABLE] = "waiting for a CPU",
        [STATE_SLEEPING] = "asleep",
        [STATE_BLOCKED] = "blocked",
        [STATE_GONE] = "in a state that was not recorded",
    };
    buffer_add(text, text_of(PHRASES[state->longest.state]));
    const Cause *cause = longest_child(causes, state, NULL);
    Buffer words = { 0 };
    if (cause)
        add_cause(&words, causes->trace, &cause->longest, asked);
    if (words.count && units_share(cause->dur, state->dur) >= NEARLY_ALL)
        buffer_printf(text, " %s", buffer_string(&words));
    else if (words.count)
        buffer_printf(text, " (%s %s)", units_duration(cause->dur).text, buffer_string(&words));
    buffer_free(&words);
}

/* A stream tells less than the kernel on it. */
static void add_device(Buffer *text, const Causes *causes, const Cause *doing)
{
    buffer_add(text, TEXT("with "));
    blame_describe_device(text, causes->trace, &doing->longest);
    const Cause *cause = longest_child(causes, doing, NULL);
    const bool is_idle = doing->longest.target.kind != PLACE_SLICE;
    cause = is_idle ? cause : longest_child(causes, cause, NULL);
    const Blame *blame = &cause->longest;
    buffer_printf(text, " (%s %s", units_duration(cause->dur).text,
                  is_idle ? blame->before : "in ");
    if (blame->name)
        add_name(text, "", name_without_signature(trace_text(causes->trace, blame->name)));
    buffer_add_char(text, ')');
}

static void add_part(Buffer *text, const Causes *causes, const Cause *part, SliceId asked)
{
    if (part->longest.kind == WHY_STATE || part->longest.kind == WHY_UNKNOWN)
        add_state(text, causes, part, asked);
    else if (part->longest.kind == WHY_DEVICE)
        add_device(text, causes, part);
    else
        add_cause(text, causes->trace, &part->longest, asked);
}

void causes_judge(const Causes *causes, Text subject, SliceId asked, Why *why)
{
    const Cause *whole = &causes->all.at[ROOT_CAUSE];
    const Cause *first = longest_child(causes, whole, NULL);
    if (first && !why_has_states(why) && first->first_child) {
        whole = first;
        first = longest_child(causes, whole, NULL);
    }
    const Cause *second = longest_child(causes, whole, first);

    Buffer text = { 0 };
    add_name(&text, "", subject);
    if (first) {
        const Figure part = units_duration(first->dur), all = units_duration(why->dur);
        const char *amount = strcmp(part.text, all.text) == 0 ? "nearly all" : part.text;
        buffer_printf(&text, " spent %s of %s ", second ? amount : "all", all.text);
        add_part(&text, causes, first, asked);
    } else {
        buffer_add(&text, TEXT(" took no time"));
    }
    if (second && units_share(second->dur, why->dur) >= WORTH_TELLING) {
        buffer_printf(&text, ", and %s ", units_duration(second->dur).text);
        add_part(&text, causes, second, asked);
    }
    buffer_add_char(&text, '.');
    why->verdict = arena_text(&why->strings, buffer_text(&text));
    buffer_free(&text);
}
