/* Reads the descriptors of tracks, threads and processes. */
#include "formats/perfetto/reader.h"

enum { COUNTER_THREAD_TIME = 1, COUNTER_THREAD_INSTRUCTIONS = 2, SIBLINGS_STAY_APART = 2 };

static const char *const UNITS[] = { NULL, "ns", "count", "bytes" };

static const char *const CHROME_PROCESSES[] = {
    NULL,
    "Browser",
    "Renderer",
    "Utility",
    "Zygote",
    "SandboxHelper",
    "Gpu",
    "PpapiPlugin",
    "PpapiBroker",
    "Service: network.mojom.NetworkService",
    "Service: tracing.mojom.TracingService",
    "Service: storage.mojom.StorageService",
    "Service: audio.mojom.AudioService",
    "Service: data_decoder.mojom.DataDecoderService",
};

static const char *const CHROME_THREADS[] = {
    NULL,
    "CrProcessMain",
    "ChromeIOThread",
    "ThreadPoolBackgroundWorker&",
    "ThreadPoolForegroundWorker&",
    "ThreadPoolSingleThreadForegroundBlocking&",
    "ThreadPoolSingleThreadBackgroundBlocking&",
    "ThreadPoolService",
    "Compositor",
    "VizCompositorThread",
    "CompositorTileWorker&",
    "ServiceWorkerThread&",
    "NetworkService",
    "Chrome_ChildIOThread",
    "Chrome_IOThread",
    "CrBrowserMain",
    "CrRendererMain",
    "CrUtilityMain",
    "CrGpuMain",
    "CacheThread_BlockFile",
    "Media",
    "AudioOutputDevice",
    "AudioInputDevice",
    "GpuMemoryThread",
    "GpuVSyncThread",
};

#define NAME_IN(names, index) ((index) < COUNT_OF(names) ? (names)[index] : NULL)

static StringId intern(Reader *reader, const char *string)
{
    return reader_intern(reader, text_of(string));
}

/* The event also marks the time from which the descriptor's ids are in use. */
static void emit_name(Reader *reader, int64_t ts, uint32_t kind, uint32_t descriptor,
                      const char *name, const char *guess)
{
    const bool is_guess = !name || !*name;
    event_add(&reader->events, (SystemEvent){ .ts = ts,
                                              .kind = EVENT_KIND(kind),
                                              .flag = is_guess,
                                              .place = EVENT_PLACE(descriptor),
                                              .name = intern(reader, is_guess ? guess : name) });
}

static void adopt_thread(Sequence *sequence, const Perfetto__ThreadDescriptor *thread)
{
    sequence->has_thread = true;
    sequence->pid = thread->pid;
    sequence->tid = thread->tid;
    if (thread->has_reference_timestamp_us)
        sequence->time_us = thread->reference_timestamp_us;
    if (thread->has_reference_thread_time_us)
        sequence->thread_time_us = thread->reference_thread_time_us;
}

static void describe_counter(Reader *reader, Descriptor *descriptor,
                             const Perfetto__TrackDescriptor__Counter *counter)
{
    descriptor->role = ROLE_COUNTER;
    descriptor->is_incremental = counter->is_incremental;
    descriptor->is_thread_time = counter->type == COUNTER_THREAD_TIME;
    descriptor->multiplier = counter->unit_multiplier ? (double)counter->unit_multiplier : 1;
    descriptor->unit =
        intern(reader, counter->unit_name ? counter->unit_name : NAME_IN(UNITS, counter->unit));
    if (!descriptor->name && descriptor->is_thread_time)
        descriptor->name = intern(reader, "thread_time");
    if (!descriptor->name && counter->type == COUNTER_THREAD_INSTRUCTIONS)
        descriptor->name = intern(reader, "thread_instruction_count");
}

static const char *process_name(const Perfetto__ProcessDescriptor *process)
{
    return process->name || !process->n_cmdline ? process->name : process->cmdline[0];
}

void track_descriptor_read(Reader *reader, const Payload *payload)
{
    const Perfetto__TrackDescriptor *track =
        reader_unpack(reader, &perfetto__track_descriptor__descriptor, payload->bytes);
    if (!track)
        return;
    Descriptors *descriptors = &reader->descriptors;
    const uint32_t parent = descriptors_by_uuid(descriptors, track->parent_uuid);
    uint32_t index = descriptors_by_uuid(descriptors, track->uuid);
    if (index == GLOBAL_DESCRIPTOR && track->thread)
        index = descriptors_by_ids(descriptors, payload->sequence->writer, track->thread->pid,
                                   track->thread->tid);
    else if (index == GLOBAL_DESCRIPTOR && track->process)
        index = descriptors_by_ids(descriptors, payload->sequence->writer, track->process->pid,
                                   NO_NUMBER);
    if (index == GLOBAL_DESCRIPTOR)
        return;

    Descriptor *descriptor = &descriptors->all.at[index];
    const char *name = track->name          ? track->name
                       : track->static_name ? track->static_name
                                            : track->atrace_name;
    descriptor->writer = payload->sequence->writer;
    if (name)
        descriptor->name = intern(reader, name);
    if (parent != GLOBAL_DESCRIPTOR && parent != index) {
        descriptor->parent = parent;
        descriptors->all.at[parent].has_children = true;
    }

    if (track->thread) {
        descriptor->role = ROLE_THREAD;
        descriptor->pid = track->thread->pid;
        descriptor->tid = track->thread->tid;
        descriptor->is_separate =
            track->disallow_merging_with_system_tracks && !descriptor->is_implicit;
        adopt_thread(payload->sequence, track->thread);
        emit_name(reader, payload->ts, EVENT_NAME_THREAD, index, track->thread->name,
                  track->chrome_thread ? NAME_IN(CHROME_THREADS, track->chrome_thread->type)
                                       : NULL);
    } else if (track->process) {
        descriptor->role = ROLE_PROCESS;
        descriptor->pid = track->process->pid;
        emit_name(reader, payload->ts, EVENT_NAME_PROCESS, index, process_name(track->process),
                  track->chrome_process ? NAME_IN(CHROME_PROCESSES, track->chrome_process->type)
                                        : NULL);
    } else if (track->counter) {
        describe_counter(reader, descriptor, track->counter);
    } else {
        descriptor->is_separate = track->sibling_merge_behavior == SIBLINGS_STAY_APART;
    }
}

void thread_descriptor_read(Reader *reader, const Payload *payload)
{
    const Perfetto__ThreadDescriptor *thread =
        reader_unpack(reader, &perfetto__thread_descriptor__descriptor, payload->bytes);
    if (!thread)
        return;
    adopt_thread(payload->sequence, thread);
    emit_name(reader, payload->ts, EVENT_NAME_THREAD,
              descriptors_by_ids(&reader->descriptors, payload->sequence->writer, thread->pid,
                                 thread->tid),
              thread->name, NULL);
}

void process_descriptor_read(Reader *reader, const Payload *payload)
{
    const Perfetto__ProcessDescriptor *process =
        reader_unpack(reader, &perfetto__process_descriptor__descriptor, payload->bytes);
    if (process)
        emit_name(reader, payload->ts, EVENT_NAME_PROCESS,
                  descriptors_by_ids(&reader->descriptors, payload->sequence->writer, process->pid,
                                     NO_NUMBER),
                  process_name(process), NULL);
}
