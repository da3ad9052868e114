/* Parses and prints the values of steps. */
#include "analysis/selection/step_value.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/numbers.h"

#define NANOSECONDS_A_SECOND INT64_C(1000000000)

static bool duration_parse(Text text, int64_t *nanoseconds)
{
    static const struct {
        const char *suffix;
        int shift, factor;
    } units[] = {
        { "ns", 0, 1 },   { "us", 3, 1 }, { "µs", 3, 1 },   { "ms", 6, 1 }, { "s", 9, 1 },
        { "min", 9, 60 }, { "m", 9, 60 }, { "h", 9, 3600 }, { "", 9, 1 },
    };
    size_t i = 0;
    while (!text_ends(text, units[i].suffix))
        i++;
    const Text number = text_trim(text_head(text, text.size - strlen(units[i].suffix)));
    if (!text_to_fixed(number, units[i].shift, nanoseconds))
        return false;
    *nanoseconds = saturating_multiply(*nanoseconds, units[i].factor);
    return *nanoseconds >= 0;
}

/* An empty text leaves `offset` as it is. */
static bool offset_parse(Text text, int64_t length, int64_t *offset)
{
    text = text_trim(text);
    if (!text_ends(text, "%"))
        return !text.size || duration_parse(text, offset);
    double percent;
    if (!text_to_real(text_head(text, text.size - 1), &percent) || percent < 0 || percent > 100)
        return false;
    *offset = percent == 100 ? length : round_to_int((double)length * percent / 100);
    return true;
}

bool time_range_parse(Text text, const Trace *trace, Interval *range)
{
    const size_t dots = text_find(text, "..");
    if (dots == TEXT_NOT_FOUND)
        return false;
    const Text from = text_head(text, dots), to = text_from(text, dots + 2);
    const int64_t length = trace ? trace->facts.end - trace->facts.start + 1 : TIME_LIMIT;
    int64_t start = 0, end = length;
    if (!offset_parse(from, length, &start) || !offset_parse(to, length, &end))
        return false;
    if (!trace)
        return start <= end || text_ends(from, "%") != text_ends(to, "%");
    *range = (Interval){ trace->facts.start + MIN(start, length),
                         trace->facts.start + MIN(MAX(start, end), length) };
    return true;
}

static void offset_print(Buffer *text, int64_t offset)
{
    buffer_printf(text, "%" PRId64 ".%09" PRId64, offset / NANOSECONDS_A_SECOND,
                  offset % NANOSECONDS_A_SECOND);
    size_t size = text->count;
    while (text->at[size - 1] == '0')
        size--;
    buffer_cut(text, size - (text->at[size - 1] == '.'));
    buffer_add_char(text, 's');
}

void time_range_print(Buffer *text, const Trace *trace, Interval range)
{
    const int64_t first = trace->facts.start, last = trace->facts.end + 1;
    const int64_t start = MIN(MAX(range.start, first), last);
    offset_print(text, start - first);
    buffer_add(text, TEXT(".."));
    offset_print(text, MIN(MAX(range.end, start), last) - first);
}

static size_t task_count(const Trace *trace, TaskKind kind)
{
    return kind == TASK_THREADS ? trace->threads.count : trace->processes.count;
}

static uint64_t task_number(const Trace *trace, TaskKind kind, size_t id)
{
    return (uint64_t)(kind == TASK_THREADS ? trace->threads.at[id].tid
                                           : trace->processes.at[id].pid);
}

/* Which of those with its number each task is, from 1. `seen` ends up with their counts. */
static IdColumn task_ordinals(const Trace *trace, TaskKind kind, Map *seen)
{
    IdColumn ordinals = { 0 };
    for (size_t id = 0; id < task_count(trace, kind); id++) {
        const uint32_t before = map_get(seen, task_number(trace, kind, id), 0);
        const uint32_t ordinal = before == NO_ID ? 1 : before + 1;
        map_put(seen, task_number(trace, kind, id), 0, ordinal);
        column_push(&ordinals, ordinal);
    }
    return ordinals;
}

/* Keys are (number, ordinal), where an ordinal of 0 stands for all. */
static bool task_keys_parse(Text text, Map *keys)
{
    do {
        Text item = text_trim(text_split(&text, ','));
        const Text digits = text_split(&item, '.');
        int64_t number = NO_NUMBER, ordinal = 0;
        if (!text_is(digits, UNKNOWN_TASK) && !text_to_int(digits, &number))
            return false;
        if (item.size && (!text_to_int(item, &ordinal) || ordinal < 1 || ordinal >= NO_ID))
            return false;
        map_put(keys, (uint64_t)number, (uint32_t)ordinal, true);
    } while (text.size);
    return true;
}

bool task_list_parse(Text text, const Trace *trace, TaskKind kind, uint8_t *chosen)
{
    Map keys = { 0 }, seen = { 0 };
    const bool valid = task_keys_parse(text, &keys);
    if (valid && trace) {
        IdColumn ordinals = task_ordinals(trace, kind, &seen);
        for (size_t id = 0; id < ordinals.count; id++) {
            const uint64_t number = task_number(trace, kind, id);
            if (map_get(&keys, number, 0) != NO_ID ||
                map_get(&keys, number, ordinals.at[id]) != NO_ID)
                chosen[id] = true;
        }
        column_free(&ordinals);
    }
    map_free(&keys);
    map_free(&seen);
    return valid;
}

void task_list_print(Buffer *text, const Trace *trace, TaskKind kind, const uint32_t *ids,
                     size_t count)
{
    Map seen = { 0 };
    IdColumn ordinals = task_ordinals(trace, kind, &seen);
    const char *separator = "";
    for (size_t i = 0; i < count; i++) {
        if (ids[i] >= ordinals.count)
            continue;
        const uint64_t number = task_number(trace, kind, ids[i]);
        if ((int64_t)number == NO_NUMBER)
            buffer_printf(text, "%s" UNKNOWN_TASK, separator);
        else
            buffer_printf(text, "%s%" PRId64, separator, (int64_t)number);
        if (map_get(&seen, number, 0) > 1)
            buffer_printf(text, ".%" PRIu32, ordinals.at[ids[i]]);
        separator = ",";
    }
    column_free(&ordinals);
    map_free(&seen);
}

static bool next_numbers(Text *rest, int64_t *low, int64_t *high)
{
    Text item = text_trim(text_split(rest, ','));
    const bool is_range = text_find_char(item, '-') != TEXT_NOT_FOUND;
    if (!text_to_int(text_split(&item, '-'), low))
        return false;
    *high = *low;
    return !is_range || (text_to_int(item, high) && *high >= *low);
}

bool number_list_is_valid(Text text)
{
    int64_t low, high;
    while (next_numbers(&text, &low, &high))
        if (!text.size)
            return true;
    return false;
}

bool number_list_has(Text text, int64_t number)
{
    int64_t low, high;
    while (text.size && next_numbers(&text, &low, &high))
        if (number >= low && number <= high)
            return true;
    return false;
}

const char *sample_state_name(SampleState state)
{
    static const char *const names[SAMPLE_STATE_COUNT] = {
        [SAMPLE_USER] = "user",
        [SAMPLE_KERNEL] = "kernel",
        [SAMPLE_TRAP] = "trap",
        [SAMPLE_TEXT_FAULT] = "text-fault",
        [SAMPLE_DATA_FAULT] = "data-fault",
        [SAMPLE_KERNEL_FAULT] = "kernel-fault",
        [SAMPLE_LOCK] = "lock",
        [SAMPLE_SLEEP] = "sleep",
        [SAMPLE_CPU_WAIT] = "cpu-wait",
        [SAMPLE_STOPPED] = "stopped",
        [SAMPLE_WAIT] = "wait",
        [SAMPLE_TIMED] = "timed",
        [SAMPLE_HYPERVISOR] = "hypervisor",
        [SAMPLE_GUEST_KERNEL] = "guest-kernel",
        [SAMPLE_GUEST_USER] = "guest-user",
    };
    return state < SAMPLE_STATE_COUNT ? names[state] : "";
}

bool state_list_parse(Text text, uint32_t *states)
{
    do {
        const Text name = text_trim(text_split(&text, ','));
        SampleState state = 0;
        while (!text_is(name, sample_state_name(state)) && state < SAMPLE_STATE_COUNT)
            state++;
        if (state == SAMPLE_STATE_COUNT)
            return false;
        *states |= 1u << state;
    } while (text.size);
    return true;
}

bool line_parse(Text text, Text *file, uint32_t *line)
{
    const size_t colon = text_find_last(text, ':');
    int64_t number;
    if (colon == TEXT_NOT_FOUND || colon == 0 ||
        !text_to_int(text_from(text, colon + 1), &number) || number < 1 || number > UINT32_MAX)
        return false;
    *file = text_head(text, colon);
    *line = (uint32_t)number;
    return true;
}

bool address_parse(Text text, Text *object, uint64_t *address)
{
    const size_t colon = text_find_last(text, ':');
    const bool has_object = colon != TEXT_NOT_FOUND;
    *object = has_object ? text_head(text, colon) : TEXT("*");
    return text_to_hex(text_from(text, has_object ? colon + 1 : 0), address);
}
