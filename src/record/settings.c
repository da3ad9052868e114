/* The recorder's flags, and the events that it knows. */
#include "record/settings.h"

#include <inttypes.h>
#include <linux/perf_event.h>

#include "base/alloc.h"
#include "base/numbers.h"
#include "record/host.h"
#include "symbols/unwind.h"

enum {
    DEFAULT_FREQUENCY = 999, /* not in step with timers of a millisecond */
    MOST_PAGES = 1 << 18,
};

#define READ_MISSES(cache)                                            \
    (PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_READ << 8 | \
     PERF_COUNT_HW_CACHE_RESULT_MISS << 16)

static const EventKind kinds[] = {
    { "cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
    { "ref-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES },
    { "instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS },
    { "cache-references", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES },
    { "cache-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES },
    { "branches", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
    { "branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES },
    { "stalled-cycles-frontend", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND },
    { "stalled-cycles-backend", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND },
    { "L1-dcache-load-misses", PERF_TYPE_HW_CACHE, READ_MISSES(L1D) },
    { "L1-icache-load-misses", PERF_TYPE_HW_CACHE, READ_MISSES(L1I) },
    { "LLC-load-misses", PERF_TYPE_HW_CACHE, READ_MISSES(LL) },
    { "dTLB-load-misses", PERF_TYPE_HW_CACHE, READ_MISSES(DTLB) },
    { "cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK },
    { "task-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK },
    { "page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS },
    { "minor-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN },
    { "major-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ },
    { "context-switches", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES },
    { "cpu-migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS },
};

const EventKind *event_kind_find(Text name)
{
    static const char *const aliases[][2] = {
        { "cpu-cycles", "cycles" },         { "branch-instructions", "branches" },
        { "faults", "page-faults" },        { "cs", "context-switches" },
        { "migrations", "cpu-migrations" },
    };
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (text_is(name, aliases[i][0]))
            name = text_of(aliases[i][1]);
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (text_is(name, kinds[i].name))
            return &kinds[i];
    return NULL;
}

static bool refuse_event(Text name, Error *error)
{
    fail(error, "unknown event '%.*s'; add :u or :k, if you like, to one of", TEXT_ARG(name));
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        fail(error, "%s%s %s", error->message, i ? "," : "", kinds[i].name);
    return false;
}

static bool add_events(RecordSettings *settings, Text list, Error *error)
{
    do {
        const Text name = text_split(&list, ',');
        Text modes = name;
        EventChoice choice = { .kind = event_kind_find(text_split(&modes, ':')) };
        choice.only_user = text_is(modes, "u");
        choice.only_kernel = text_is(modes, "k");
        if (!choice.kind || (modes.size && !choice.only_user && !choice.only_kernel))
            return refuse_event(name, error);
        if (settings->event_count == MAX_EVENTS)
            return fail(error, "at most %d events can be recorded at once", MAX_EVENTS);
        settings->events[settings->event_count++] = choice;
    } while (list.size);
    return true;
}

static bool parse_number(Text text, const char *what, int64_t most, int64_t *number, Error *error)
{
    if (text_to_int(text, number) && *number >= 1 && *number <= most)
        return true;
    return fail(error, "%s must be a number from 1 to %" PRId64 ", not '%.*s'", what, most,
                TEXT_ARG(text));
}

/* As people, pidof and pgrep write them. */
static bool add_pids(RecordSettings *settings, Text list, Error *error)
{
    const size_t before = settings->pids.count;
    for (size_t size; list.size; list = text_from(list, size + 1)) {
        int64_t number;
        size = strcspn(list.at, ", \t\r\n");
        if (size && !parse_number(text_head(list, size), "-p", INT32_MAX, &number, error))
            return false;
        if (size)
            column_push(&settings->pids, (int)number);
    }
    if (settings->pids.count == before)
        return fail(error, "-p names no process");
    settings->pid = settings->pids.at[0];
    return true;
}

static bool parse_call_graph(RecordSettings *settings, Text value, Error *error)
{
    Text size = value;
    const Text method = text_split(&size, ',');
    const bool keeps_copies = text_is(method, "dwarf");
    if (keeps_copies || text_is(method, "unwind")) {
        int64_t bytes = keeps_copies ? USUAL_STACK_SIZE : 0;
        if (!HOST_REGISTER_MASK)
            return fail(error, "stacks cannot be unwound on this processor: use --call-graph fp");
        if (size.size &&
            !parse_number(size, "the stack's size", UNWIND_LARGEST_COPY, &bytes, error))
            return false;
        settings->call_graph = keeps_copies ? CALL_GRAPH_DWARF : CALL_GRAPH_UNWIND;
        settings->stack_size = settings->wait_stack_size = ((uint32_t)bytes + 7) & ~7u;
    } else if (text_is(value, "fp") || text_is(value, "none")) {
        settings->call_graph = text_is(value, "fp") ? CALL_GRAPH_FP : CALL_GRAPH_NONE;
    } else {
        return fail(error, "--call-graph takes unwind, dwarf, fp or none, not '%.*s'",
                    TEXT_ARG(value));
    }
    return true;
}

static bool parse_waits(RecordSettings *settings, Text value, Error *error)
{
    static const char *const names[] = {
        [WAITS_NONE] = "none",
        [WAITS_TIMES] = "times",
        [WAITS_STACKS] = "stacks",
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (text_is(value, names[i])) {
            settings->waits = (WaitDetail)i;
            return true;
        }
    }
    return fail(error, "--waits takes stacks, times or none, not '%.*s'", TEXT_ARG(value));
}

static bool apply_flag(RecordSettings *settings, Text name, Text value, Error *error)
{
    int64_t number = 0;
    bool valid = true;
    if (text_is(name, "event"))
        return add_events(settings, value, error);
    if (text_is(name, "pid"))
        return add_pids(settings, value, error);
    if (text_is(name, "call-graph"))
        return parse_call_graph(settings, value, error);
    if (text_is(name, "waits"))
        return parse_waits(settings, value, error);
    if (text_is(name, "frame-pointers")) {
        settings->call_graph = CALL_GRAPH_FP;
    } else if (text_is(name, "syscalls")) {
        settings->system_calls = true;
    } else if (text_is(name, "allocations")) {
        settings->allocations = true;
    } else if (text_is(name, "no-runtimes")) {
        settings->no_runtimes = true;
    } else if (text_is(name, "frequency")) {
        valid = parse_number(value, "-F", INT32_MAX, &number, error);
        settings->frequency = (uint64_t)number;
    } else if (text_is(name, "count")) {
        valid = parse_number(value, "-c", INT64_MAX, &number, error);
        settings->period = (uint64_t)number;
    } else if (text_is(name, "pages")) {
        valid = parse_number(value, "-m", MOST_PAGES, &number, error) &&
                (!(number & (number - 1)) || fail(error, "-m must be a power of two"));
        settings->ring_pages = (size_t)number;
    }
    return valid;
}

bool record_settings_parse(RecordSettings *settings, const FlagValues *flags, Error *error)
{
    *settings = (RecordSettings){
        .frequency = DEFAULT_FREQUENCY,
        .call_graph = HOST_REGISTER_MASK ? CALL_GRAPH_UNWIND : CALL_GRAPH_FP,
        .waits = WAITS_STACKS,
    };
    bool valid = true;
    for (size_t i = 0; valid && i < flags->count; i++)
        valid = apply_flag(settings, text_of(flags->at[i].flag->name), text_of(flags->at[i].value),
                           error);
    if (!valid)
        record_settings_free(settings);
    return valid;
}

void record_settings_free(RecordSettings *settings)
{
    column_free(&settings->pids);
}

bool record_parse_duration(const FlagValues *flags, const char *name, int64_t *duration,
                           Error *error)
{
    static const struct {
        const char *suffix;
        int shift, factor;
    } units[] = { { "ms", 6, 1 }, { "s", 9, 1 }, { "m", 9, 60 }, { "", 9, 1 } };
    const char *value = flag_value(flags, name);
    const Text text = text_of(value);
    for (size_t i = 0; value && i < COUNT_OF(units); i++) {
        if (text_ends(text, units[i].suffix) &&
            text_to_fixed(text_head(text, text.size - strlen(units[i].suffix)), units[i].shift,
                          duration) &&
            *duration > 0) {
            *duration = saturating_multiply(*duration, units[i].factor);
            return true;
        }
    }
    return !value || fail(error, "--%s takes a time such as 5s or 200ms, not '%s'", name, value);
}
