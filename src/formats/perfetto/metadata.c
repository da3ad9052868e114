/* Reads what a trace says about its recording: the machine, its clocks, and users' attributes. */
#include "base/numbers.h"
#include "base/wire.h"
#include "formats/perfetto/reader.h"

enum { CONFIG_ATTRIBUTES = 48 };

static void add_text(Reader *reader, const char *name, const char *text)
{
    if (text)
        builder_metadata(reader->builder, text_of(name), text_of(text), 0);
}

static void add_integer(Reader *reader, const char *name, bool is_known, int64_t integer)
{
    if (is_known)
        builder_metadata(reader->builder, text_of(name), (Text){ 0 }, integer);
}

static Arch arch_of(Text machine)
{
    if (text_is(machine, "x86_64"))
        return ARCH_X86_64;
    if (text_is(machine, "aarch64") || text_is(machine, "arm64"))
        return ARCH_ARM64;
    return text_starts(machine, "arm") ? ARCH_ARM
           : text_is(machine, "i686")  ? ARCH_X86
                                       : ARCH_UNKNOWN;
}

static void describe_system(Reader *reader, const Perfetto__SystemInfo *info)
{
    if (info->utsname) {
        add_text(reader, "system_name", info->utsname->sysname);
        add_text(reader, "system_version", info->utsname->version);
        add_text(reader, "system_release", info->utsname->release);
        add_text(reader, "system_machine", info->utsname->machine);
    }
    add_text(reader, "android_build_fingerprint", info->android_build_fingerprint);
    add_text(reader, "android_device_manufacturer", info->android_device_manufacturer);
    add_text(reader, "android_soc_model", info->android_soc_model);
    add_integer(reader, "android_sdk_version", info->has_android_sdk_version,
                (int64_t)info->android_sdk_version);
    add_integer(reader, "timezone_off_mins", info->has_timezone_off_mins, info->timezone_off_mins);
    add_integer(reader, "system_ram_bytes", info->has_ram_bytes, (int64_t)info->ram_bytes);
    add_integer(reader, "system_ram_gb", info->has_ram_bytes,
                round_to_int((double)info->ram_bytes / BILLION));
}

void system_info_read(Reader *reader, const Payload *payload)
{
    const Perfetto__SystemInfo *info =
        reader_unpack(reader, &perfetto__system_info__descriptor, payload->bytes);
    if (!info)
        return;
    Builder *builder = reader->builder;
    describe_system(reader, info);
    if (info->utsname) {
        const Text release = text_of(info->utsname->release),
                   machine = text_of(info->utsname->machine);
        reader->player.era = kernel_era_of(release, reader->player.era);
        builder->trace->facts.arch = arch_of(machine);
        builder_setting(builder, "system", text_of(info->utsname->sysname));
        builder_setting(builder, "kernel", release);
        builder_setting(builder, "architecture", machine);
    }
    builder_setting(builder, "Android build", text_of(info->android_build_fingerprint));
    builder_setting(builder, "recorder", text_of(info->tracing_service_version));
}

static int64_t nanoseconds_of(const Perfetto__ClockSnapshot__Clock *clock)
{
    return saturating_multiply((int64_t)clock->timestamp,
                               clock->unit_multiplier_ns ? (int64_t)clock->unit_multiplier_ns : 1);
}

/* Notes what the machine's own clocks showed. */
static void note_readings(Reader *reader, const Perfetto__ClockSnapshot *snapshot)
{
    int64_t ts = NO_NUMBER;
    for (size_t i = 0; i < snapshot->n_clocks; i++)
        if (snapshot->clocks[i]->id && clocks_is_primary(&reader->clocks, snapshot->clocks[i]->id))
            ts = time_clamp(nanoseconds_of(snapshot->clocks[i]));
    for (size_t i = 0; ts != NO_NUMBER && i < snapshot->n_clocks; i++) {
        const Perfetto__ClockSnapshot__Clock *clock = snapshot->clocks[i];
        if (!clock_name(clock->id))
            continue;
        const SystemFact fact = { .kind = FACT_CLOCK,
                                  .number = ts,
                                  .value = nanoseconds_of(clock),
                                  .name = reader_intern(reader, text_of(clock_name(clock->id))),
                                  .snapshot = reader->clocks.snapshots };
        builder_system_fact(reader->builder, fact, NULL);
    }
    reader->clocks.snapshots++;
}

void clock_snapshot_read(Reader *reader, const Payload *payload)
{
    const Perfetto__ClockSnapshot *snapshot =
        reader_unpack(reader, &perfetto__clock_snapshot__descriptor, payload->bytes);
    if (!snapshot)
        return;
    clocks_snapshot(&reader->clocks, payload->sequence->id, snapshot);
    note_readings(reader, snapshot);
}

void service_event_read(Reader *reader, const Payload *payload)
{
    const Perfetto__ServiceEvent *event =
        reader_unpack(reader, &perfetto__service_event__descriptor, payload->bytes);
    if (!event)
        return;
    add_integer(reader, "tracing_started_ns", event->tracing_started, payload->ts);
    add_integer(reader, "all_data_source_started_ns", event->all_started, payload->ts);
    add_integer(reader, "all_data_source_flushed_ns", event->all_flushed, payload->ts);
    add_integer(reader, "tracing_disabled_ns", event->tracing_disabled, payload->ts);
    int64_t *started = &reader->player.started;
    if (event->tracing_started)
        *started = *started == INT64_MIN ? payload->ts : MIN(*started, payload->ts);
}

/* A later value replaces the earlier one. */
static void set_attribute(Reader *reader, const Perfetto__Attributes__Attribute *attribute)
{
    Trace *trace = reader->builder->trace;
    Buffer name = { 0 };
    buffer_printf(&name, "trace_attribute.%s", attribute->key);
    builder_metadata(reader->builder, buffer_text(&name),
                     attribute->text ? text_of(attribute->text) : (Text){ 0 }, attribute->integer);
    buffer_free(&name);
    const size_t added = trace->system_facts.count - 1;
    const uint32_t first =
        map_intern(&reader->attributes, trace->system_facts.at[added].name, 0, added);
    if (first != added)
        trace->system_facts.at[first] = trace->system_facts.at[--trace->system_facts.count];
}

void attributes_read(Reader *reader, const Payload *payload)
{
    const Perfetto__Attributes *list =
        reader_unpack(reader, &perfetto__attributes__descriptor, payload->bytes);
    for (size_t i = 0; list && i < list->n_attributes; i++) {
        const Perfetto__Attributes__Attribute *attribute = list->attributes[i];
        if (text_of(attribute->key).size && (attribute->text || attribute->has_integer))
            set_attribute(reader, attribute);
    }
}

void config_read(Reader *reader, const Payload *payload)
{
    Cursor message = wire_message(payload->bytes);
    for (WireField field; wire_next(&message, &field);)
        if (field.number == CONFIG_ATTRIBUTES)
            attributes_read(reader, &(Payload){ .bytes = field.bytes });
}
