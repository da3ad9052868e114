/* Metadata events, and what else names things instead of happening. */
#include "formats/chrome/importer.h"

/* The arguments that metadata events use. */
typedef struct {
    StringId name, value, labels, host, host_hash;
    int64_t sort_index;
} Metadata;

static Metadata read_metadata(Importer *importer, Text args)
{
    Metadata metadata = { 0 };
    Json json = json_on(args);
    Text key;
    for (bool inside = json_object(&json); inside && json_member(&json, &key);) {
        StringId *string = text_is(key, "name")       ? &metadata.name
                           : text_is(key, "value")    ? &metadata.value
                           : text_is(key, "labels")   ? &metadata.labels
                           : text_is(key, "hostname") ? &metadata.host
                           : text_is(key, "hhash")    ? &metadata.host_hash
                                                      : NULL;
        if (string && json_peek(&json) != JSON_NULL)
            *string = builder_string(importer->builder, json_text(&json, &importer->scratch));
        else if (text_is(key, "sort_index"))
            json_int(&json, &metadata.sort_index);
        else
            json_skip(&json);
    }
    return metadata;
}

StringId importer_host_slowly(const Importer *importer, const ChromeEvent *event)
{
    const StringId name = dftracer_look_up(&importer->dftracer, event->host, HASH_HOST);
    if (name != NO_ID)
        return name;
    return owners_knows_pid(&importer->owners, event) ? 0 : event->host;
}

/* Returns the host of the record. Before version 1.0.8 only HH itself tells it. */
static StringId take_dftracer_record(Importer *importer, ChromeEvent event,
                                     const Metadata *metadata)
{
    Builder *builder = importer->builder;
    const Text record = builder_text(builder, event.name);
    HashKind kind;
    const bool defines = dftracer_define(&importer->dftracer, builder, record, metadata->value,
                                         metadata->name, &kind);
    event.host = metadata->host_hash;
    const StringId host = event.host                     ? importer_host_slowly(importer, &event)
                          : defines && kind == HASH_HOST ? metadata->name
                                                         : metadata->host;
    const ProcessId process = owners_process(&importer->owners, &event, host);
    const bool sets = text_is(record, "PR") || text_is(record, "CM");
    if (sets || (defines && kind == HASH_HOST))
        importer->owners.era++;
    if (sets)
        dftracer_set_property(&importer->dftracer, builder, process,
                              builder_text(builder, metadata->name),
                              builder_text(builder, metadata->value));
    return host;
}

static int32_t narrow_index(int64_t index)
{
    return index < INT32_MIN ? INT32_MIN : index > INT32_MAX ? INT32_MAX : (int32_t)index;
}

/* uftrace names each thread "[TID] NAME", as if it were a process with that pid. */
static bool may_name_a_thread(const Importer *importer, const ChromeEvent *event, StringId name)
{
    Text rest = builder_text(importer->builder, name);
    int64_t id;
    return !(event->flags & OWNER_FLAGS) && text_starts(rest, "[") &&
           text_to_int(text_from(text_split(&rest, ']'), 1), &id) && id == event->pid;
}

void importer_name_tasks(Importer *importer)
{
    Trace *trace = importer->builder->trace;
    Map threads = { 0 };
    for (ThreadId id = IDLE_THREAD + 1; importer->task_names.count && id < trace->threads.count;
         id++)
        map_put(&threads, (uint64_t)trace->threads.at[id].tid, 0, id);
    for (size_t i = importer->task_names.count; i--;) {
        const TaskName task = importer->task_names.at[i];
        const ChromeEvent leader = { .pid = task.id };
        ThreadId thread = map_get(&threads, (uint64_t)task.id, 0);
        if (thread == NO_ID || owners_knows_pid(&importer->owners, &leader)) {
            const Owner *owner = owners_thread(&importer->owners, &leader, 0);
            StringId *name = &trace->processes.at[owner->process].name;
            *name = *name ? *name : task.name;
            thread = owner->thread;
        }
        if (!trace->threads.at[thread].name)
            trace->threads.at[thread].name = task.name;
    }
    map_free(&threads);
    column_free(&importer->task_names);
}

void importer_take_metadata(Importer *importer, const ChromeEvent *event)
{
    Builder *builder = importer->builder;
    const Metadata metadata = read_metadata(importer, event->raw_args);
    const StringId host =
        importer->owners.dftracer ? take_dftracer_record(importer, *event, &metadata) : 0;
    const Text record = builder_text(builder, event->name);
    if (text_ends(record, "_name") && may_name_a_thread(importer, event, metadata.name)) {
        column_push(&importer->task_names, (TaskName){ event->pid, metadata.name });
    } else if (text_starts(record, "thread_")) {
        const ThreadId id = owners_thread(&importer->owners, event, host)->thread;
        Thread *thread = &builder->trace->threads.at[id];
        if (text_is(record, "thread_name") && metadata.name)
            thread->name = metadata.name;
        else if (text_is(record, "thread_sort_index"))
            thread->sort_index = narrow_index(metadata.sort_index);
    } else if (text_starts(record, "process_")) {
        const ProcessId id = owners_process(&importer->owners, event, host);
        Process *process = &builder->trace->processes.at[id];
        if (text_is(record, "process_name") && metadata.name)
            process->name = metadata.name;
        else if (text_is(record, "process_sort_index"))
            process->sort_index = narrow_index(metadata.sort_index);
        else if (text_is(record, "process_labels"))
            builder_setting(builder, "process labels", builder_text(builder, metadata.labels));
    }
}

static void name_source(Importer *importer, StringId name, Text file, Text digits)
{
    int64_t line;
    if (file.size && text_to_int(digits, &line) && line > 0 && line < INT32_MAX)
        builder_name_source(importer->builder, name, builder_string(importer->builder, file),
                            (uint32_t)line);
}

/* VizTracer writes "function (file:line)", and PyTorch "file.py(line): function". */
void importer_find_source(Importer *importer, StringId name)
{
    const Text text = builder_text(importer->builder, name);
    const size_t bracket = text_find(text, " ("), python = text_find(text, ".py(");
    if (python != TEXT_NOT_FOUND) {
        const Text file = text_head(text, python + strlen(".py"));
        Text rest = text_from(text, file.size + 1);
        name_source(importer, name, file, text_split(&rest, ')'));
    } else if (bracket != TEXT_NOT_FOUND && text_ends(text, ")")) {
        const Text place = text_from(text_head(text, text.size - 1), bracket + strlen(" ("));
        const size_t colon = text_find_last(place, ':');
        if (colon != TEXT_NOT_FOUND && text_ends(text_head(place, colon), ".py"))
            name_source(importer, name, text_head(place, colon), text_from(place, colon + 1));
    }
}
