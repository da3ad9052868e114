/* The fields of a sample come in a fixed order, which is not that of their bits. */
#include "formats/perf/sample.h"

enum { WORD = 8, BRANCH_SIZE = 3 * WORD, NANOSECONDS_A_SECOND = 1000000000 };

static uint64_t word_if(Cursor *body, uint64_t present)
{
    return present ? cursor_u64(body) : 0;
}

static size_t words(uint64_t bits)
{
    return (size_t)__builtin_popcountll(bits);
}

/* Copied whole, a cursor would be one wide load that must wait for the narrow stores before it. */
static inline void take_part(Cursor *part, Cursor *body, uint64_t count, size_t size)
{
    part->at = cursor_part(body, count, size).at;
    part->end = body->at;
    part->swapped = body->swapped;
    part->failed = false;
}

static void take_counters(Cursor *counters, Cursor *body, const PerfEvent *event)
{
    if (!(event->fields & FIELD_READ)) {
        take_part(counters, body, 0, WORD);
        return;
    }
    const size_t times = words(event->read_format & (READ_ENABLED | READ_RUNNING));
    const size_t each = 1 + words(event->read_format & (READ_ID | READ_LOST));
    if (!(event->read_format & READ_GROUP)) {
        take_part(counters, body, times + each, WORD);
        return;
    }
    const uint64_t count = cursor_u64(body);
    cursor_skip(body, times * WORD);
    take_part(counters, body, count, each * WORD);
}

static void take_branches(Cursor *branches, Cursor *body, const PerfEvent *event)
{
    const bool present = event->fields & FIELD_BRANCHES;
    const uint64_t count = word_if(body, present);
    word_if(body, present && event->branch_type & BRANCH_INDEX);
    take_part(branches, body, count, BRANCH_SIZE);
    if (event->branch_type & BRANCH_COUNTERS)
        cursor_part(body, count, WORD);
}

static void take_user_state(PerfSample *sample, const PerfEvent *event, Cursor *body)
{
    sample->register_abi = word_if(body, event->fields & FIELD_REGISTERS);
    if (sample->register_abi != REGISTERS_NONE)
        sample->registers = cursor_bytes(body, words(event->register_mask) * WORD);
    const uint64_t size = word_if(body, event->fields & FIELD_STACK);
    if (size) {
        const Text copy = cursor_bytes(body, size);
        sample->stack = text_head(copy, (size_t)cursor_u64(body));
        sample->has_stack = true;
    }
}

/* Since perf 6.15, the program that measures waits in the kernel sends each as raw data. The order
 * of pid and tid in it depends on the version: see perf_machine_order_ids. */
static void unwrap_wait(PerfSample *sample)
{
    Cursor raw = sample->raw;
    const int32_t pid = (int32_t)cursor_u32(&raw);
    const int32_t tid = (int32_t)cursor_u32(&raw);
    const uint64_t period = cursor_u64(&raw);
    const uint64_t count = cursor_u64(&raw);
    Cursor chain = cursor_part(&raw, count, WORD);
    if (raw.failed)
        return;
    sample->pid = pid;
    sample->tid = tid;
    sample->period = period;
    sample->time -= period < sample->time ? period : 0;
    sample->chain = chain;
    cursor_skip(&chain, WORD);
    sample->ip = cursor_u64(&chain);
}

static uint64_t nominal_period(const PerfEvent *event)
{
    if (event->options & ATTR_FREQUENCY && event->period && perf_event_is_clock(event))
        return NANOSECONDS_A_SECOND / event->period;
    return event->period;
}

bool perf_sample_parse(PerfSample *sample, const PerfEvent *event, const Cursor *record)
{
    Cursor body = { record->at, record->end, record->swapped, false };
    const uint64_t fields = event->fields;
    word_if(&body, fields & FIELD_IDENTIFIER);
    sample->ip = word_if(&body, fields & FIELD_IP);
    sample->pid = fields & FIELD_TID ? (int32_t)cursor_u32(&body) : -1;
    sample->tid = fields & FIELD_TID ? (int32_t)cursor_u32(&body) : -1;
    sample->time = word_if(&body, fields & FIELD_TIME);
    word_if(&body, fields & FIELD_ADDRESS);
    word_if(&body, fields & FIELD_ID);
    word_if(&body, fields & FIELD_STREAM_ID);
    sample->cpu = NO_CPU;
    if (fields & FIELD_CPU) {
        sample->cpu = (int32_t)cursor_u32(&body);
        cursor_skip(&body, sizeof(uint32_t));
    }
    sample->period = fields & FIELD_PERIOD ? cursor_u64(&body) : nominal_period(event);
    take_counters(&sample->counters, &body, event);
    take_part(&sample->chain, &body, word_if(&body, fields & FIELD_CHAIN), WORD);
    take_part(&sample->raw, &body, fields & FIELD_RAW ? cursor_u32(&body) : 0, 1);
    take_branches(&sample->branches, &body, event);
    sample->registers = TEXT("");
    sample->stack = TEXT("");
    sample->has_stack = false;
    take_user_state(sample, event, &body);
    if (event->role == ROLE_WAIT)
        unwrap_wait(sample);
    return !body.failed;
}

bool perf_sample_counter(PerfSample *sample, const PerfEvent *event, uint64_t *id, uint64_t *value)
{
    const uint64_t format = event->read_format;
    Cursor *counters = &sample->counters;
    if (!cursor_left(counters) || !(format & READ_ID))
        return false;
    *value = cursor_u64(counters);
    if (!(format & READ_GROUP))
        cursor_skip(counters, words(format & (READ_ENABLED | READ_RUNNING)) * WORD);
    *id = cursor_u64(counters);
    word_if(counters, format & READ_LOST);
    return true;
}

int64_t perf_sample_field(const PerfSample *sample, RawField field, int64_t fallback)
{
    Cursor raw = sample->raw;
    cursor_skip(&raw, field.offset);
    int64_t value = fallback;
    if (field.size == sizeof(int64_t))
        value = (int64_t)cursor_u64(&raw);
    else if (field.size == sizeof(int32_t))
        value = (int32_t)cursor_u32(&raw);
    else if (field.size == sizeof(uint8_t))
        value = cursor_u8(&raw);
    return raw.failed ? fallback : value;
}
