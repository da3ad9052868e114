/* A field that is absent counts as 0, as in protobuf. */
#include "formats/ftrace/named_events.h"

#include <stdarg.h>

#include "base/buffer.h"

typedef struct {
    const NamedEvent *event;
    StringCache *strings;
    EventList *events;
} Decoder;

/* Kernels and recorders differ in what they call a field, so `names` are all its spellings. */
static bool find(const Decoder *decoder, const char *names, FieldValue *value)
{
    *value = (FieldValue){ 0 };
    for (; *names; names += strlen(names) + 1)
        if (decoder->event->find(decoder->event->source, names, value))
            return true;
    return false;
}

static FieldValue field(const Decoder *decoder, const char *names)
{
    FieldValue value;
    find(decoder, names, &value);
    return value;
}

#define HAS(names) find(decoder, names "\0", &(FieldValue){ 0 })
#define NUMBER(names) field(decoder, names "\0").number
#define WORDS(names) field(decoder, names "\0").text

__attribute__((format(printf, 2, 3))) static StringId name_like(const Decoder *decoder,
                                                                const char *format, ...)
{
    Buffer name = { 0 };
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&name, format, arguments);
    va_end(arguments);
    const StringId id = string_cache_intern(decoder->strings, buffer_text(&name));
    buffer_free(&name);
    return id;
}

static SystemEvent event_of(const Decoder *decoder, EventKind kind, StringId name)
{
    return (SystemEvent){ .ts = decoder->event->ts,
                          .kind = EVENT_KIND(kind),
                          .tid = decoder->event->tid,
                          .name = name,
                          .pid = NO_PID };
}

static void add_counter(const Decoder *decoder, SystemEvent event, double value)
{
    event_add_detailed(decoder->events, event, &value, sizeof value);
}

/* ---- Memory ---- */

static void decode_resident(const Decoder *decoder)
{
    static const char *const members[][2] = { { "MM_FILEPAGES", "mem.rss.file" },
                                              { "MM_ANONPAGES", "mem.rss.anon" },
                                              { "MM_SWAPENTS", "mem.swap" },
                                              { "MM_SHMEMPAGES", "mem.rss.shmem" } };
    uint64_t member = (uint64_t)NUMBER("member");
    const Text type = WORDS("type");
    for (size_t i = 0; type.size && i < COUNT_OF(members); i++)
        member = text_is(type, members[i][0]) ? i : member;
    if (member >= COUNT_OF(members))
        return;
    SystemEvent event =
        event_of(decoder, EVENT_TASK_COUNTER,
                 string_cache_intern(decoder->strings, text_of(members[member][1])));
    event.place = COUNTER_BYTES;
    const TaskValue value = {
        .value = (double)NUMBER("size"),
        .memory = (uint32_t)NUMBER("mm_id"),
        .owner = !HAS("curr") || !HAS("mm_id") ? MEMORY_PRESUMED_OWN
                 : NUMBER("curr")              ? MEMORY_OWN
                                               : MEMORY_FOREIGN,
    };
    event_add_detailed(decoder->events, event, &value, sizeof value);
}

static void decode_oom_score(const Decoder *decoder)
{
    SystemEvent event = event_of(decoder, EVENT_TASK_COUNTER, name_like(decoder, "oom_score_adj"));
    event.tid = (int32_t)NUMBER("pid");
    const TaskValue value = { .value = (int16_t)NUMBER("oom_score_adj") };
    event_add_detailed(decoder->events, event, &value, sizeof value);
}

static void decode_oom_kill(const Decoder *decoder)
{
    SystemEvent event = event_of(decoder, EVENT_MARK_INSTANT, name_like(decoder, "mem.oom_kill"));
    event.tid = (int32_t)NUMBER("pid");
    event_add(decoder->events, event);
}

/* ---- Power ---- */

static void decode_frequency_limits(const Decoder *decoder)
{
    const uint32_t cpu = (uint32_t)NUMBER("cpu_id");
    add_counter(decoder,
                event_of(decoder, EVENT_COUNTER, name_like(decoder, "Cpu %u Max Freq Limit", cpu)),
                (double)NUMBER("max_freq\0max"));
    add_counter(decoder,
                event_of(decoder, EVENT_COUNTER, name_like(decoder, "Cpu %u Min Freq Limit", cpu)),
                (double)NUMBER("min_freq\0min"));
}

static void decode_gpu_frequency(const Decoder *decoder)
{
    SystemEvent event = event_of(decoder, EVENT_GPU_COUNTER, name_like(decoder, "gpufreq"));
    event.place = EVENT_PLACE(NUMBER("gpu_id"));
    const GpuValue value = { (double)NUMBER("state"), name_like(decoder, "kHz") };
    event_add_detailed(decoder->events, event, &value, sizeof value);
}

static void decode_suspend(const Decoder *decoder)
{
    const Text action = WORDS("action");
    if (!action.size)
        return;
    const int32_t value = text_is(action, "timekeeping_freeze") ? 0 : (int32_t)NUMBER("val");
    SystemEvent event = event_of(decoder, EVENT_SUSPEND_STEP,
                                 name_like(decoder, "%.*s(%d)", TEXT_ARG(action), value));
    event.flag = NUMBER("start") != 0;
    event_add(decoder->events, event);
}

static void decode_temperature(const Decoder *decoder)
{
    const Text zone = WORDS("thermal_zone");
    add_counter(
        decoder,
        event_of(decoder, EVENT_COUNTER, name_like(decoder, "%.*s Temperature", TEXT_ARG(zone))),
        (double)NUMBER("temp"));
}

/* These come in batches, each with the time of its own reading. */
static void decode_exynos_temperature(const Decoder *decoder)
{
    static const char *const zones[] = { "BIG", "MID", "LITTLE", "GPU", "ISP", "TPU", "AUR" };
    const uint64_t zone = (uint64_t)NUMBER("tz_id");
    if (zone >= COUNT_OF(zones))
        return;
    SystemEvent event =
        event_of(decoder, EVENT_COUNTER, name_like(decoder, "%s Temperature", zones[zone]));
    if (HAS("timestamp"))
        event.ts = time_clamp(NUMBER("timestamp"));
    add_counter(decoder, event, (double)NUMBER("current_temp"));
}

/* ---- Slices ---- */

static void decode_system_call(const Decoder *decoder)
{
    SystemEvent event = event_of(decoder, EVENT_SYSTEM_CALL, 0);
    event.flag = text_is(decoder->event->name, "sys_enter");
    event.integer = NUMBER("id");
    if (HAS("id"))
        event_add(decoder->events, event);
}

static void decode_interrupt(const Decoder *decoder)
{
    const Text handler = WORDS("name");
    const bool begins = text_ends(decoder->event->name, "entry");
    SystemEvent event = event_of(decoder, EVENT_INTERRUPT,
                                 begins ? name_like(decoder, "IRQ (%.*s)", TEXT_ARG(handler)) : 0);
    event.place = EVENT_PLACE(decoder->event->cpu);
    event_add(decoder->events, event);
}

static void decode_soft_interrupt(const Decoder *decoder)
{
    static const char *const vectors[] = { "HI",       "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
                                           "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU" };
    const uint64_t vector = (uint64_t)NUMBER("vec");
    if (vector >= COUNT_OF(vectors))
        return;
    const bool begins = text_ends(decoder->event->name, "entry");
    SystemEvent event =
        event_of(decoder, EVENT_INTERRUPT,
                 begins ? string_cache_intern(decoder->strings, text_of(vectors[vector])) : 0);
    event.place = EVENT_PLACE(decoder->event->cpu);
    event.flag = true;
    event_add(decoder->events, event);
}

/* What an atrace marker with that letter would do. */
static void add_mark(const Decoder *decoder, int64_t letter)
{
    const StringId name =
        string_cache_intern(decoder->strings, WORDS("name\0trace_name\0func_name"));
    SystemEvent event = event_of(decoder, EVENT_MARK_COUNTER, letter == 'E' ? 0 : name);
    event.pid = HAS("pid") ? (int32_t)NUMBER("pid") : NO_PID;
    if (letter == 'C') {
        add_counter(decoder, event, (double)NUMBER("value"));
    } else if (letter == 'B' || letter == 'E' || letter == 'I') {
        event.kind = letter == 'B'   ? EVENT_MARK_BEGIN
                     : letter == 'E' ? EVENT_MARK_END
                                     : EVENT_MARK_INSTANT;
        event_add(decoder->events, event);
    }
}

static void decode_driver_mark(const Decoder *decoder)
{
    const int64_t letter = NUMBER("type\0trace_type");
    add_mark(decoder, letter ? letter : NUMBER("trace_begin") ? 'B' : 'E');
}

static void decode_zero(const Decoder *decoder)
{
    const int64_t flag = NUMBER("flag");
    add_mark(decoder, flag & 1 ? 'B' : flag & 2 ? 'E' : flag & 4 ? 'C' : 0);
}

static void decode_kprobe(const Decoder *decoder)
{
    const int64_t type = NUMBER("type");
    add_mark(decoder, type >= 1 && type <= 3 ? "BEI"[type - 1] : 0);
}

#define KNOWN(name, decode)                    \
    {                                          \
        { (name), sizeof(name) - 1 }, (decode) \
    }

bool named_event_decode(const NamedEvent *event, StringCache *strings, EventList *events)
{
    static const struct {
        Text name;
        void (*decode)(const Decoder *decoder);
    } known[] = {
        KNOWN("rss_stat", decode_resident),
        KNOWN("rss_stat_throttled", decode_resident),
        KNOWN("irq_handler_entry", decode_interrupt),
        KNOWN("irq_handler_exit", decode_interrupt),
        KNOWN("softirq_entry", decode_soft_interrupt),
        KNOWN("softirq_exit", decode_soft_interrupt),
        KNOWN("sys_enter", decode_system_call),
        KNOWN("sys_exit", decode_system_call),
        KNOWN("oom_score_adj_update", decode_oom_score),
        KNOWN("mark_victim", decode_oom_kill),
        KNOWN("cpu_frequency_limits", decode_frequency_limits),
        KNOWN("gpu_frequency", decode_gpu_frequency),
        KNOWN("suspend_resume", decode_suspend),
        KNOWN("thermal_temperature", decode_temperature),
        KNOWN("thermal_exynos_acpm_bulk", decode_exynos_temperature),
        KNOWN("zero", decode_zero),
        KNOWN("kprobe_event", decode_kprobe),
    };
    const Decoder decoder = { event, strings, events };
    const size_t before = events->count;
    size_t i = 0;
    while (i < COUNT_OF(known) && !text_equal(event->name, known[i].name))
        i++;
    if (i < COUNT_OF(known))
        known[i].decode(&decoder);
    else if (text_ends(event->name, "tracing_mark_write") &&
             event->find(event->source, "pid", &(FieldValue){ 0 }))
        decode_driver_mark(&decoder);
    return events->count > before;
}
