/* Signed numbers are plain varints here, so a field needs no type. */
#include "formats/perfetto/kernel_schema.h"

#include "base/wire.h"

/* An event's name, and then its fields in the order of their numbers. */
static const char *const SCHEMAS[] = {
    [12] = "cpu_frequency_limits min_freq max_freq cpu_id",
    [24] = "softirq_entry vec",
    [25] = "softirq_exit vec",
    [36] = "irq_handler_entry irq name handler",
    [37] = "irq_handler_exit irq ret",
    [80] = "tracing_mark_write pid trace_name trace_begin",
    [113] = "suspend_resume action val start",
    [313] = "rss_stat member size curr mm_id",
    [326] = "oom_score_adj_update comm oom_score_adj pid",
    [329] = "sys_enter id args",
    [330] = "sys_exit id ret",
    [331] = "zero flag name pid value",
    [332] = "gpu_frequency gpu_id state",
    [333] = "sde_tracing_mark_write pid trace_name trace_type value trace_begin",
    [334] = "mark_victim pid",
    [341] = "thermal_temperature id temp temp_prev thermal_zone",
    [348] = "dpu_tracing_mark_write pid trace_name trace_begin name type value",
    [349] = "g2d_tracing_mark_write pid - - name type value",
    [350] = "mali_tracing_mark_write name pid type value",
    [359] = "rss_stat_throttled curr member mm_id size",
    [467] = "lwis_tracing_mark_write lwis_name type pid func_name value",
    [484] = "samsung_tracing_mark_write pid trace_name trace_begin trace_type value",
    [506] = "thermal_exynos_acpm_bulk tz_id current_temp ctrl_temp cdev_state pid_et_p "
            "pid_power_range pid_p pid_i k_p k_i timestamp",
    [542] = "kprobe_event name type",
};

typedef struct {
    Text names, body;
} Message;

static bool find_field(const void *source, const char *name, FieldValue *value)
{
    const Message *message = source;
    uint32_t number = 1;
    Text names = message->names;
    for (Text word; !text_is(word = text_word(&names), name); number++)
        if (!word.size)
            return false;
    Cursor fields = wire_message(message->body);
    for (WireField field; wire_next(&fields, &field);) {
        if (field.number == number) {
            *value = (FieldValue){ (int64_t)field.value, field.bytes };
            return true;
        }
    }
    return false;
}

bool kernel_schema_decode(uint32_t kind, Text body, NamedEvent event, StringCache *strings,
                          EventList *events)
{
    if (kind >= COUNT_OF(SCHEMAS) || !SCHEMAS[kind])
        return false;
    Message message = { text_of(SCHEMAS[kind]), body };
    event.name = text_word(&message.names);
    event.find = find_field;
    event.source = &message;
    return named_event_decode(&event, strings, events);
}
