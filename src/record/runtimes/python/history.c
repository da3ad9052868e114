/* A sample of a thread that holds the GIL gets a reading near it, whether it vouches for it or
 * not: to prefer those that it does would favour the lines that are slow in native code. */
#include "record/runtimes/python/history.h"

#include "base/alloc.h"
#include "base/sort.h"

enum {
    MEMORY = 100 * 1000 *
             1000, /* how far from its sample a reading may be, if it is vouched for or unused */
    INTERVALS_APART = 10, /* and else */
    STEADY_READINGS = 8,  /* on each side */
    OWN_PREEMPTION = 150 * 1000,
    MOST_CANDIDATES = 256,
};

typedef enum { ANY_STATE, WITH_GIL, WITHOUT_GIL } GilState;

static bool is_same(const PythonStack *a, const PythonStack *b)
{
    return a->instruction == b->instruction && a->frames.count == b->frames.count &&
           (!a->frames.count ||
            memcmp(a->frames.at, b->frames.at, a->frames.count * sizeof *a->frames.at) == 0);
}

static void forget(PythonHistory *history, size_t count)
{
    for (size_t i = 0; i < count; i++)
        column_free(&history->at[i].stack.frames);
    history->count -= count;
    if (count)
        memmove(history->at, history->at + count, history->count * sizeof *history->at);
}

/* The first that lasted until then. */
static size_t first_from(const PythonHistory *history, int64_t time)
{
    size_t low = 0;
    BISECT(low, history->count, history->at[low].until < time);
    return low;
}

void python_history_add(PythonHistory *history, const PythonReading *reading, int64_t needed_from)
{
    PythonReading *last = history->count ? column_last(history) : NULL;
    if (last && !last->holds_gil && !reading->holds_gil && is_same(&last->stack, &reading->stack)) {
        last->until = reading->until;
        return;
    }
    const size_t stale = first_from(history, needed_from - MEMORY);
    if (stale > history->count / 2)
        forget(history, stale);
    PythonReading copy = *reading;
    copy.stack.frames = (IdColumn){ 0 };
    column_append(&copy.stack.frames, reading->stack.frames.at, reading->stack.frames.count);
    column_push(history, copy);
}

void python_history_free(PythonHistory *history)
{
    forget(history, history->count);
    column_free(history);
}

/* A reading at the very start is fair, for it is we who took the CPU. */
void python_history_freeze(PythonHistory *history, int64_t from, int64_t to)
{
    for (size_t i = first_from(history, from + OWN_PREEMPTION);
         i < history->count && history->at[i].since < to; i++)
        if (history->at[i].holds_gil)
            history->at[i].is_frozen = history->at[i].was_used = true;
}

const PythonStack *python_history_around(const PythonHistory *history, int64_t time)
{
    const size_t index = first_from(history, time);
    return index < history->count && history->at[index].since <= time ? &history->at[index].stack
                                                                      : NULL;
}

static bool is_vouched_for(const PythonReading *reading, const PythonQuestion *question)
{
    const uint64_t instruction = reading->stack.instruction;
    return instruction &&
           witness_vouches(question->witness, instruction, instruction + question->longest_call);
}

static int64_t distance(const PythonReading *reading, int64_t time)
{
    return MAX(MAX(reading->since - time, time - reading->until), 0);
}

static PythonReading *nearest(const PythonHistory *history, const PythonQuestion *question,
                              GilState state, bool needs_witness)
{
    const int64_t time = question->time;
    const int64_t reach = needs_witness ? MEMORY : INTERVALS_APART * question->interval;
    size_t before = first_from(history, time), after = before;
    while (after - before < MIN(history->count, MOST_CANDIDATES)) {
        const bool looks_back =
            after == history->count || (before && distance(&history->at[before - 1], time) <
                                                      distance(&history->at[after], time));
        PythonReading *reading = &history->at[looks_back ? --before : after++];
        if (distance(reading, time) > reach)
            break;
        if ((state == ANY_STATE || reading->holds_gil == (state == WITH_GIL)) &&
            (needs_witness ? is_vouched_for(reading, question) : !reading->is_frozen))
            return reading;
    }
    return NULL;
}

/* A call that releases the GIL also holds it for a while. Many samples of that part find a
 * reading without the GIL, so its own readings go only to samples that vouch for them. */
static bool has_twin(const PythonHistory *history, const PythonReading *reading)
{
    for (const PythonReading *other = history->at + first_from(history, reading->since - MEMORY);
         other < reading; other++)
        if (!other->holds_gil && other->was_used &&
            other->stack.instruction == reading->stack.instruction)
            return true;
    return false;
}

/* The latest that no sample has had, or else the nearest. If the nearest always won, then those
 * beside a gap, in which the GIL was released, would count twice. */
static PythonReading *take_turn(const PythonHistory *history, const PythonQuestion *question)
{
    const int64_t earliest = question->time - MEMORY;
    size_t index = first_from(history, question->time);
    PythonReading *latest = NULL;
    while (index-- > 0 && history->at[index].until >= earliest) {
        PythonReading *reading = &history->at[index];
        if (!reading->holds_gil || reading->was_used ||
            (latest && !is_vouched_for(reading, question)))
            continue;
        if (!has_twin(history, reading))
            latest = latest ? latest : reading;
        else if (is_vouched_for(reading, question))
            return reading;
    }
    return latest ? latest : nearest(history, question, WITH_GIL, false);
}

/* A call of a few microseconds is seldom read as it is sampled. One of the next readings may be of
 * the same instruction, though, and if the two change places then each still counts once. */
static bool exchange(PythonHistory *history, PythonReading *own, const PythonQuestion *question)
{
    const int64_t end = question->time + INTERVALS_APART * question->interval;
    for (PythonReading *other = own + 1; other <= column_last(history) && other->since < end;
         other++) {
        if (other->holds_gil && !other->was_used && !other->was_moved &&
            is_vouched_for(other, question)) {
            const PythonStack stack = own->stack;
            own->stack = other->stack;
            other->stack = stack;
            own->was_moved = other->was_moved = true;
            return true;
        }
    }
    return false;
}

/* Where the loop could not be reached to ask it, a call must be long enough to leave no doubt. */
static bool is_steady(const PythonHistory *history, const PythonReading *reading)
{
    const size_t index = (size_t)(reading - history->at);
    const size_t end = MIN(index + STEADY_READINGS + 1, history->count);
    if (!reading->holds_gil)
        return reading->until > reading->since;
    if (index < STEADY_READINGS)
        return false;
    for (size_t i = index - STEADY_READINGS; i < end; i++)
        if (!is_same(&history->at[i].stack, &reading->stack))
            return false;
    return true;
}

static PythonAnswer joined(const PythonReading *reading)
{
    return (PythonAnswer){ reading ? &reading->stack : NULL, true };
}

/* A wait that matters lasts until the next reading, so that needs less proof. */
static PythonAnswer ask_of_wait(const PythonHistory *history, const PythonQuestion *question)
{
    const size_t next = first_from(history, question->time);
    if (next < history->count) {
        const PythonReading *reading = &history->at[next];
        const uint64_t at = reading->stack.instruction;
        if ((at && witness_has(question->witness, at, at + question->longest_call)) ||
            (!question->witness->has_loop && !reading->holds_gil))
            return joined(reading);
    }
    return joined(nearest(history, question, ANY_STATE, true));
}

PythonAnswer python_history_ask(PythonHistory *history, const PythonQuestion *question)
{
    const Witness *witness = question->witness;
    if (question->is_wait)
        return ask_of_wait(history, question);
    PythonReading *reading =
        witness->is_outside ? nearest(history, question, WITHOUT_GIL, true) : NULL;
    if (reading) {
        reading->was_used = true;
        return joined(reading);
    }
    reading = witness->has_loop ? take_turn(history, question)
                                : nearest(history, question, ANY_STATE, false);
    if (!reading)
        return joined(nearest(history, question, ANY_STATE, true));
    reading->was_used = true;
    bool is_joined = is_vouched_for(reading, question);
    if (!is_joined && witness->has_loop && witness->is_outside && !reading->was_moved)
        is_joined = exchange(history, reading, question);
    return (PythonAnswer){ &reading->stack,
                           is_joined || (!witness->has_loop && is_steady(history, reading)) };
}
