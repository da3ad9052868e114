/* Reads what a GPU's driver reports: its counters, and the stages that ran on its queues. */
#include "formats/perfetto/reader.h"

/* NULL if the writer did not intern it. */
static void *unpack_interned(Reader *reader, const Sequence *sequence,
                             const InternedMessage *message, const ProtobufCMessageDescriptor *type)
{
    reader->missing_interned += !message;
    return message ? reader_unpack(reader, type, sequence_message_bytes(sequence, message)) : NULL;
}

/* ---- Counters ---- */

static void add_units(Buffer *text, const char *opening, const uint32_t *units, size_t count)
{
    static const char *const names[] = {
        "",         "bit", "Kb",        "Mb",       "Gb",          "Tb",  "Pb",  "B",      "KB",
        "MB",       "GB",  "TB",        "PB",       "Hz",          "KHz", "MHz", "GHz",    "THz",
        "PHz",      "ns",  "us",        "ms",       "s",           "min", "h",   "Vertex", "Pixel",
        "Triangle", "mW",  "W",         "kW",       "J",           "V",   "A",   "C",      "F",
        "K",        "%",   "Primitive", "Fragment", "Instruction",
    };
    for (size_t i = 0, written = 0; i < count; i++)
        if (units[i] && units[i] < COUNT_OF(names))
            buffer_printf(text, "%s%s", written++ ? ":" : opening, names[units[i]]);
}

static void describe_counters(Reader *reader, const Perfetto__GpuCounters__Descriptor *list,
                              uint32_t scope, int32_t gpu)
{
    enum { LOOKS_FORWARD = 2 };
    Hardware *hardware = &reader->hardware;
    Buffer unit = { 0 };
    for (size_t i = 0; list && i < list->n_specs; i++, buffer_cut(&unit, 0)) {
        const Perfetto__GpuCounters__Spec *spec = list->specs[i];
        if (!spec->name || map_get(&hardware->gpu_counter_ids, spec->id, scope) != NO_ID)
            continue;
        add_units(&unit, "", spec->numerators, spec->n_numerators);
        add_units(&unit, "/", spec->denominators, spec->n_denominators);
        const GpuCounter counter = { reader_intern(reader, text_of(spec->name)),
                                     reader_intern(reader, buffer_text(&unit)), gpu,
                                     spec->direction != LOOKS_FORWARD };
        map_put(&hardware->gpu_counter_ids, spec->id, scope,
                (uint32_t)hardware->gpu_counters.count);
        column_push(&hardware->gpu_counters, counter);
        reader_put_text(reader, "description", spec->description);
        builder_system_fact(reader->builder,
                            (SystemFact){ .kind = FACT_COUNTER, .name = counter.name },
                            &reader->args);
    }
    buffer_free(&unit);
}

static void emit_values(Reader *reader, int64_t ts, const Perfetto__GpuCounters *packet,
                        uint32_t scope)
{
    for (size_t i = 0; i < packet->n_values; i++) {
        const Perfetto__GpuCounters__Value *given = packet->values[i];
        const uint32_t index = map_get(&reader->hardware.gpu_counter_ids, given->id, scope);
        reader->missing_interned += index == NO_ID;
        if (index == NO_ID || (!given->has_integer && !given->has_real))
            continue;
        const GpuCounter *counter = &reader->hardware.gpu_counters.at[index];
        const SystemEvent event = { .ts = ts,
                                    .kind = EVENT_GPU_COUNTER,
                                    .flag = counter->looks_back,
                                    .place = EVENT_PLACE(packet->has_gpu && !scope ? packet->gpu
                                                                                   : counter->gpu),
                                    .name = counter->name };
        const GpuValue value = { given->has_real ? given->real : (double)given->integer,
                                 counter->unit };
        event_add_detailed(&reader->events, event, &value, sizeof value);
    }
}

void gpu_counters_read(Reader *reader, const Payload *payload)
{
    const Perfetto__GpuCounters *packet =
        reader_unpack(reader, &perfetto__gpu_counters__descriptor, payload->bytes);
    if (!packet)
        return;
    if (!packet->has_counters_iid) {
        describe_counters(reader, packet->counters, 0, packet->gpu);
        emit_values(reader, payload->ts, packet, 0);
        return;
    }
    InternedMessage *message =
        sequence_message(payload->sequence, INTERNED_GPU_COUNTERS, packet->counters_iid);
    const Perfetto__GpuCounters__Interned *interned = unpack_interned(
        reader, payload->sequence, message, &perfetto__gpu_counters__interned__descriptor);
    if (!interned)
        return;
    if (message->meaning == NO_ID) {
        message->meaning = ++reader->hardware.gpu_descriptors;
        describe_counters(reader, interned->counters, message->meaning,
                          interned->has_gpu ? interned->gpu : packet->gpu);
    }
    emit_values(reader, payload->ts, packet, message->meaning);
}

/* ---- Stages ---- */

static void put_arguments(Reader *reader, const Sequence *sequence,
                          Perfetto__RenderStage__Argument *const *arguments, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const Perfetto__RenderStage__Argument *each = arguments[i];
        const StringId key =
            each->name ? reader_intern(reader, text_of(each->name))
                       : reader_interned(reader, sequence, INTERNED_GPU_ARGUMENT, each->name_iid);
        if (!key)
            continue;
        if (each->has_integer || each->has_natural)
            args_put_number(&reader->args, key, each->has_integer ? ARG_INT : ARG_UINT,
                            each->has_integer ? each->integer : (int64_t)each->natural);
        else if (each->has_real)
            args_put_real(&reader->args, key, each->real);
        else
            args_put_string(
                &reader->args, key,
                each->text
                    ? reader_intern(reader, text_of(each->text))
                    : reader_interned(reader, sequence, INTERNED_ANNOTATION_VALUE, each->text_iid));
    }
}

static void put_size(Reader *reader, const char *name, const Perfetto__RenderStage__Size *size)
{
    Buffer key = { 0 };
    for (int axis = 0; size && axis < 3; axis++, buffer_cut(&key, 0)) {
        buffer_printf(&key, "launch.%s.%c", name, "xyz"[axis]);
        reader_put_integer(reader, key.at, axis == 0 ? size->x : axis == 1 ? size->y : size->z);
    }
    buffer_free(&key);
}

static void put_stage_arguments(Reader *reader, const Sequence *sequence,
                                const Perfetto__RenderStage *stage)
{
    for (size_t i = 0; i < stage->n_extras; i++)
        if (text_of(stage->extras[i]->name).size)
            reader_put_text(reader, stage->extras[i]->name, stage->extras[i]->value);
    const Perfetto__RenderStage__Kernel *kernel =
        stage->has_kernel_iid
            ? unpack_interned(reader, sequence,
                              sequence_message(sequence, INTERNED_GPU_KERNEL, stage->kernel_iid),
                              &perfetto__render_stage__kernel__descriptor)
            : NULL;
    if (kernel) {
        reader_put_text(reader, "kernel_name", kernel->name);
        reader_put_text(reader, "kernel_demangled_name", kernel->demangled_name);
        reader_put_text(reader, "arch", kernel->arch);
        put_arguments(reader, sequence, kernel->arguments, kernel->n_arguments);
    }
    if (stage->launch) {
        put_size(reader, "grid_size", stage->launch->grid_size);
        put_size(reader, "workgroup_size", stage->launch->workgroup_size);
        put_arguments(reader, sequence, stage->launch->arguments, stage->launch->n_arguments);
    }
}

static void list_names(Reader *reader, IdColumn *names,
                       Perfetto__RenderStage__Specifications__Description *const *list,
                       size_t count)
{
    for (size_t i = 0; i < count; i++)
        column_put(names, i, reader_intern(reader, text_of(list[i]->name)));
}

/* By its interning id, or by its place in the list of an old driver. */
static StringId name_of(Reader *reader, const Sequence *sequence, uint64_t iid,
                        const IdColumn *names, int32_t place, const char *unknown)
{
    const StringId name = iid ? reader_interned(reader, sequence, INTERNED_RENDER_STAGE, iid)
                          : (size_t)place < names->count ? names->at[place]
                                                         : 0;
    return name ? name : reader_intern(reader, text_of(unknown));
}

void render_stage_read(Reader *reader, const Payload *payload)
{
    const Perfetto__RenderStage *stage =
        reader_unpack(reader, &perfetto__render_stage__descriptor, payload->bytes);
    if (!stage)
        return;
    Hardware *hardware = &reader->hardware;
    const Sequence *sequence = payload->sequence;
    const Perfetto__RenderStage__Specifications *lists = stage->specifications;
    if (lists) {
        list_names(reader, &hardware->queues, lists->queues, lists->n_queues);
        list_names(reader, &hardware->stages, lists->stages, lists->n_stages);
    }
    if (!stage->has_duration && !stage->has_stage_id && !stage->has_stage_iid)
        return;
    put_stage_arguments(reader, sequence, stage);
    const SystemEvent event = {
        .ts = payload->ts,
        .kind = EVENT_RENDER_STAGE,
        .place = EVENT_PLACE(stage->gpu),
        .name = stage->name ? reader_intern(reader, text_of(stage->name))
                : stage->name_iid
                    ? reader_interned(reader, sequence, INTERNED_NAME, stage->name_iid)
                    : name_of(reader, sequence, stage->stage_iid, &hardware->stages,
                              stage->stage_id, "render stage"),
        .args = builder_args(reader->builder, &reader->args),
    };
    const StageDetail detail = {
        (int64_t)MIN(stage->duration, (uint64_t)TIME_LIMIT),
        name_of(reader, sequence, stage->queue_iid, &hardware->queues, stage->queue_id,
                "GPU queue"),
    };
    event_add_detailed(&reader->events, event, &detail, sizeof detail);
}

void render_stage_play(Reader *reader, const SystemEvent *event)
{
    StageDetail detail;
    player_detail(&reader->player, &detail);
    const SliceEvent slice = {
        .ts = event->ts,
        .track = gpu_tracks_find(&reader->player.gpus, event->place, TRACK_ASYNC, detail.queue),
        .name = event->name,
        .args = event->args,
    };
    builder_slice(reader->builder, &slice, detail.dur);
}
