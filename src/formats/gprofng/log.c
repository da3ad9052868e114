/* log.xml: the settings of an experiment, the layout of its packets, and its lifetime. */
#include <inttypes.h>

#include "base/alloc.h"
#include "base/numbers.h"
#include "formats/gprofng/experiment.h"
#include "formats/gprofng/xml.h"

enum { TIMER_WAS_RESET = 207, NANOSECONDS = 1000000000 };

const char *const experiment_data_files[DATA_KIND_COUNT] = { "profile", "hwcounters", "synctrace",
                                                             "heaptrace", "iotrace" };

typedef struct {
    Experiment *experiment;
    Builder *builder;
    bool is_experiment, exited, replaced;
    DataKind data; /* of the enclosing <profile>, or DATA_KIND_COUNT */
    bool in_packet;
    int64_t pid, parent_pid, unix_time, duration;
    StringId command;
} Log;

static void setting(const Log *log, const char *key, Text value)
{
    if (log->experiment->is_founder)
        builder_setting(log->builder, key, value);
}

static void read_system(Log *log, const XmlElement *element)
{
    const Text arch = xml_attribute(element, "arch");
    log->experiment->big_endian = text_starts(arch, "sun4") || text_starts(arch, "sparc");
    if (text_is(arch, "x86_64") || text_is(arch, "i86pc"))
        log->builder->trace->facts.arch = ARCH_X86_64;
    else if (text_is(arch, "aarch64"))
        log->builder->trace->facts.arch = ARCH_ARM64;
    setting(log, "host", xml_attribute(element, "hostname"));
    setting(log, "system", xml_attribute(element, "os"));
    setting(log, "architecture", arch);
}

static void read_process(Log *log, const XmlElement *element)
{
    if (xml_number(element, "pid"))
        log->pid = (int64_t)xml_number(element, "pid");
    if (xml_number(element, "ppid"))
        log->parent_pid = (int64_t)xml_number(element, "ppid");
    if (xml_number(element, "wsize"))
        log->experiment->has_32_bit_words = xml_number(element, "wsize") == 32;
    if (element->text.size)
        log->command = builder_string(log->builder, element->text);
    setting(log, "target", element->text);
    setting(log, "directory", xml_attribute(element, "cwd"));
}

static void read_profile(Log *log, const XmlElement *element)
{
    static const char *const names[] = { "profile", "hwcounter", "synctrace", "heaptrace",
                                         "iotrace" };
    static const char *const titles[] = { "clock profile", "hardware counter", "lock waits",
                                          "heap trace", "I/O trace" };
    Experiment *experiment = log->experiment;
    const Text name = xml_attribute(element, "name");
    for (log->data = 0; log->data < DATA_KIND_COUNT && !text_is(name, names[log->data]);)
        log->data++;
    log->in_packet = false;
    if (log->data == DATA_KIND_COUNT) {
        builder_warn(log->builder, WARNING_NOTE, 1, "data of a kind that is not read, such as %.*s",
                     TEXT_ARG(name));
        return;
    }
    experiment->recorded[log->data] = true;
    setting(log, "recorded", text_of(titles[log->data]));
    if (log->data == DATA_CLOCK) {
        experiment->tick = saturating_multiply((int64_t)xml_number(element, "ptimer"), 1000);
        experiment->has_microstates = xml_number(element, "numstates") > 1;
        setting(log, "interval (us)", xml_attribute(element, "ptimer"));
    } else if (log->data == DATA_COUNTERS) {
        const HardwareCounter counter = {
            xml_number(element, "tag"), xml_number(element, "interval"),
            builder_string(log->builder, xml_attribute(element, "hwcname"))
        };
        column_push(&experiment->counters, counter);
    }
}

static void read_packet(Log *log, const XmlElement *element)
{
    const PacketLayout layout = { .data = log->data,
                                  .type = (uint16_t)xml_number(element, "kind") };
    log->in_packet = log->data != DATA_KIND_COUNT;
    if (log->in_packet)
        column_push(&log->experiment->layouts, layout);
}

static void read_field(Log *log, const XmlElement *element)
{
    static const char *const names[FIELD_COUNT] = {
        "LWPID",   "CPUID",  "TSTAMP",  "FRINFO", "MSTATE", "NTICK",   "SRQST",  "HTYPE",
        "HSIZE",   "HVADDR", "HOVADDR", "IOTYPE", "IOFD",   "IONBYTE", "IORQST", "IOOFD",
        "IOFNAME", "HWCTAG", "HWCINT",  "UCPU",   "SCPU",   "TRAP",    "TFLT",   "DFLT",
        "KFLT",    "ULCK",   "TSLP",    "WCPU",   "TSTP",
    };
    for (size_t i = 0; log->in_packet && i < FIELD_COUNT; i++) {
        if (!text_is(xml_attribute(element, "name"), names[i]))
            continue;
        PacketLayout *layout = column_last(&log->experiment->layouts);
        layout->offsets[i] = (uint16_t)xml_number(element, "offset");
        layout->sizes[i] = text_ends(xml_attribute(element, "type"), "64") ? 8 : 4;
    }
}

static void read_complaint(Log *log, const XmlElement *element)
{
    const uint64_t id = xml_number(element, "id");
    if (id == TIMER_WAS_RESET && !log->experiment->recorded[DATA_CLOCK])
        return;
    char *message =
        id == TIMER_WAS_RESET
            ? alloc_printf(
                  "the collector's timer was reset (its warning 207): the first thread may have "
                  "been sampled too rarely, so that its times are too low")
            : alloc_printf("the collector gave its %s %" PRIu64 ": %.*s",
                           text_is(xml_attribute(element, "kind"), "cerror") ? "error" : "warning",
                           id, TEXT_ARG(element->text));
    builder_warn_text(log->builder, WARNING_LOSS, 1, text_of(message));
    free(message);
}

static void read_event(Log *log, const XmlElement *element)
{
    const Text kind = xml_attribute(element, "kind");
    if (text_is(kind, "run")) {
        log->experiment->start = xml_time(element);
        log->unix_time = (int64_t)(uint32_t)xml_number(element, "time");
        return;
    }
    log->duration = MAX(log->duration, xml_time(element));
    if (text_is(kind, "exit"))
        log->exited = true;
    else if (text_is(kind, "exec_start") || text_is(kind, "exec_error"))
        log->replaced = text_is(kind, "exec_start");
    else if (text_is(kind, "cwarn") || text_is(kind, "cerror"))
        read_complaint(log, element);
}

static void read_collector(Log *log, const XmlElement *element)
{
    setting(log, "collector", element->text);
}

static void read_element(void *context, const XmlElement *element)
{
    static const struct {
        const char *name;
        void (*read)(Log *log, const XmlElement *element);
    } readers[] = {
        { "system", read_system },   { "process", read_process },     { "profile", read_profile },
        { "profpckt", read_packet }, { "collector", read_collector }, { "field", read_field },
        { "event", read_event },
    };
    Log *log = context;
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        if (strcmp(element->name, readers[i].name) == 0) {
            readers[i].read(log, element);
            log->is_experiment = true;
        }
    }
}

/* The images before and after an exec are one process, which takes the later name. */
static void describe_process(const Log *log)
{
    Experiment *experiment = log->experiment;
    Builder *builder = log->builder;
    const ProcessId parent = experiment->is_founder || log->parent_pid == NO_NUMBER
                                 ? NO_ID
                                 : builder_find_process(builder, experiment->host, log->parent_pid);
    experiment->process = builder_process(builder, experiment->host, log->pid);
    Process *process = &builder->trace->processes.at[experiment->process];
    if (log->command) {
        Text command = builder_text(builder, log->command);
        process->command = log->command;
        process->name = builder_string(builder, text_base_name(text_word(&command)));
    }
    process->parent = parent == experiment->process ? NO_ID : parent;
    if (process->start == NO_NUMBER)
        process->start = experiment->start;
    if (log->exited)
        process->end = time_clamp(experiment->start + log->duration);

    TraceFacts *facts = &builder->trace->facts;
    if (log->unix_time)
        facts->recorded_at =
            MAX(facts->recorded_at, log->unix_time + log->duration / NANOSECONDS + 2);
    char *duration = alloc_printf("%" PRId64 " ms", log->duration / 1000000);
    setting(log, "duration", text_of(duration));
    free(duration);
}

bool experiment_read_log(Experiment *experiment, Error *error)
{
    Log log = { experiment, experiment->builder, .data = DATA_KIND_COUNT, .pid = NO_NUMBER,
                .parent_pid = NO_NUMBER };
    uint64_t bad_lines = 0;
    char *path = experiment_path(experiment, "log.xml");
    const bool read = xml_read(path, read_element, &log, &bad_lines, error);
    free(path);
    if (!read)
        return fail(error, "log.xml: %s", error->message);
    if (!log.is_experiment)
        return fail(error,
                    "log.xml is not the log of a gprofng or Performance Analyzer experiment");

    describe_process(&log);
    experiment_warn(experiment, "log.xml", bad_lines, "has lines that cannot be read");
    experiment_warn(experiment, "log.xml", !log.exited && !log.replaced,
                    "records no exit: the program is still running, or was killed");
    return true;
}
