/* builder_absorb: the tables that events refer to. Whatever a reader would have found already there
 * (a named host, its processes, their threads and tracks) is joined, and the rest is added. */
#include "model/absorb.h"

#include "base/alloc.h"

static StringId string(const Absorber *absorber, StringId id)
{
    return absorber->part->strings.at[id];
}

/* What a later input says replaces what an earlier one did, if it says anything. */
#define UPDATE(field, value, unknown) ((field) = (value) == (unknown) ? (field) : (value))

static void absorb_recording(Absorber *absorber)
{
    Builder *into = absorber->into;
    const Trace *from = absorber->from;
    for (size_t i = 0; i < from->settings.count; i++) {
        const Setting *old = &from->settings.at[i];
        const Setting setting = { (uint32_t)into->trace->inputs.count + old->input,
                                  string(absorber, old->key), string(absorber, old->value) };
        column_push(&into->trace->settings, setting);
    }
    for (size_t i = 0; i < from->inputs.count; i++) {
        const InputFile *input = &from->inputs.at[i];
        builder_input(into, trace_string(from, input->path), trace_string(from, input->format),
                      input->size);
        column_last(&into->trace->inputs)->indirect = input->indirect;
        column_last(&into->trace->inputs)->metrics = string(absorber, input->metrics);
    }
    for (size_t i = 0; i < from->warnings.count; i++) {
        const Warning *warning = &from->warnings.at[i];
        builder_add_warning(into, absorber->from_state->warning_kinds.at[i], warning->severity,
                            warning->count, trace_text(from, warning->message));
    }
}

static void absorb_hashed_names(Absorber *absorber)
{
    for (size_t i = 0; i < absorber->from->hashed_names.count; i++) {
        HashedName name = absorber->from->hashed_names.at[i];
        name.hash = string(absorber, name.hash);
        name.text = string(absorber, name.text);
        column_push(&absorber->into->trace->hashed_names, name);
    }
}

static void absorb_hosts(Absorber *absorber)
{
    const IdColumn *names = &absorber->from->hosts, *shared = &absorber->from_state->shared_hosts;
    column_push(&absorber->hosts, 0);
    for (size_t id = 1, next_shared = 0; id < names->count; id++) {
        const StringId name = string(absorber, names->at[id]);
        const bool is_shared = next_shared < shared->count && shared->at[next_shared] == id;
        next_shared += is_shared;
        column_push(&absorber->hosts, is_shared ? builder_host(absorber->into, name)
                                                : builder_new_host(absorber->into, name));
    }
}

/* Only a part's first use of a pid or tid can be an earlier part's: later ones are reuses. */
static void absorb_processes(Absorber *absorber)
{
    Builder *into = absorber->into;
    const Trace *from = absorber->from;
    const size_t earlier = into->trace->processes.count;
    Map seen = { 0 };
    column_push(&absorber->processes, IDLE_PROCESS);
    for (size_t i = 1; i < from->processes.count; i++) {
        const Process *old = &from->processes.at[i];
        const HostId host = absorber->hosts.at[old->host];
        const ProcessId found = builder_find_process(into, host, old->pid);
        const bool joins =
            found < earlier && old->pid != NO_NUMBER && map_get(&seen, found, 0) == NO_ID;
        if (joins)
            map_put(&seen, found, 0, 0);
        column_push(&absorber->processes,
                    joins ? found : builder_new_process(into, host, old->pid));
    }
    map_free(&seen);

    for (size_t i = 0; i < from->processes.count; i++) {
        const Process *old = &from->processes.at[i];
        Process *process = &into->trace->processes.at[absorber->processes.at[i]];
        UPDATE(process->uid, old->uid, NO_NUMBER);
        UPDATE(process->start, absorbed_time(absorber, old->start), NO_NUMBER);
        UPDATE(process->end, absorbed_time(absorber, old->end), NO_NUMBER);
        UPDATE(process->name, string(absorber, old->name), 0);
        UPDATE(process->command, string(absorber, old->command), 0);
        UPDATE(process->parent, absorbed(&absorber->processes, old->parent), NO_ID);
        UPDATE(process->rank, old->rank, -1);
        UPDATE(process->sort_index, old->sort_index, 0);
    }
}

static void absorb_threads(Absorber *absorber)
{
    Builder *into = absorber->into;
    const Trace *from = absorber->from;
    const size_t earlier = into->trace->threads.count;
    Map seen = { 0 };
    for (size_t i = 0; i < from->threads.count; i++) {
        const Thread *old = &from->threads.at[i];
        const ProcessId process = absorbed(&absorber->processes, old->process);
        ThreadId id = i ? map_get(&into->state->threads, (uint64_t)old->tid, process) : IDLE_THREAD;
        if (i && (id >= earlier || process == NO_ID || map_get(&seen, id, 0) != NO_ID))
            id = builder_new_thread(into, process, old->tid);
        else
            map_put(&seen, id, 0, 0);
        column_push(&absorber->threads, id);

        /* Some readers name a thread by its number when they know nothing better. */
        Thread *thread = &into->trace->threads.at[id];
        int64_t number;
        if (!thread->name || !text_to_int(trace_text(from, old->name), &number))
            UPDATE(thread->name, string(absorber, old->name), 0);
        UPDATE(thread->start, absorbed_time(absorber, old->start), NO_NUMBER);
        UPDATE(thread->end, absorbed_time(absorber, old->end), NO_NUMBER);
        UPDATE(thread->sort_index, old->sort_index, 0);
    }
    map_free(&seen);
}

static TrackId find_track(Absorber *absorber, TrackId id)
{
    const Track *old = &absorber->from->tracks.at[id];
    const StringId name = string(absorber, old->name);
    if (old->thread != NO_ID && absorber->from->threads.at[old->thread].track == id)
        return builder_thread_track(absorber->into, absorber->threads.at[old->thread]);
    if (absorber->from_state->tracks.at[id].by_name)
        return builder_process_track(absorber->into, absorbed(&absorber->processes, old->process),
                                     old->kind, name);
    return builder_new_track(absorber->into, old->kind, name);
}

static void absorb_tracks(Absorber *absorber)
{
    Builder *into = absorber->into;
    const size_t earlier = into->trace->tracks.count;
    for (TrackId id = 0; id < absorber->from->tracks.count; id++)
        column_push(&absorber->tracks, find_track(absorber, id));

    for (TrackId i = 0; i < absorber->tracks.count; i++) {
        const Track *old = &absorber->from->tracks.at[i];
        const TrackId id = absorber->tracks.at[i];
        Track *track = &into->trace->tracks.at[id];
        track->kind = old->kind;
        track->first = absorber->tracks.at[old->first];
        UPDATE(track->name, string(absorber, old->name), 0);
        UPDATE(track->unit, string(absorber, old->unit), 0);
        UPDATE(track->parent, absorbed(&absorber->tracks, old->parent), NO_ID);
        UPDATE(track->thread, absorbed(&absorber->threads, old->thread), NO_ID);
        UPDATE(track->process, absorbed(&absorber->processes, old->process), NO_ID);
        UPDATE(track->cpu, old->cpu, NO_CPU);

        const TrackState *old_state = &absorber->from_state->tracks.at[i];
        into->state->tracks.at[id].by_time |= old_state->by_time || id < earlier;
        into->state->tracks.at[id].children_first |= old_state->children_first;
    }
}

static void absorb_code(Absorber *absorber)
{
    Builder *into = absorber->into;
    const Trace *from = absorber->from;
    for (size_t i = 0; i < from->objects.count; i++) {
        Object object = from->objects.at[i];
        StringId *strings[] = { &object.path, &object.name, &object.build_id, &object.copy,
                                &object.anchor };
        for (size_t field = 0; field < COUNT_OF(strings); field++)
            *strings[field] = string(absorber, *strings[field]);
        column_push(&absorber->objects, builder_object(into, object));
    }
    for (size_t i = 0; i < from->locations.count; i++) {
        Location location = from->locations.at[i];
        location.object = absorber->objects.at[location.object];
        location.name = string(absorber, location.name);
        location.file = string(absorber, location.file);
        location.category = string(absorber, location.category);
        column_push(&absorber->locations, builder_location(into, &location));
    }
    column_push(&absorber->stacks, EMPTY_STACK);
    for (size_t i = 1; i < from->stacks.parent.count; i++) {
        const StackId stack = builder_stack(into, absorber->stacks.at[from->stacks.parent.at[i]],
                                            absorber->locations.at[from->stacks.location.at[i]]);
        column_push(&absorber->stacks, stack);
    }
}

static void absorb_sources(Absorber *absorber)
{
    const Trace *from = absorber->from;
    for (size_t i = 0; i < from->sources.count; i++) {
        const EmbeddedSource source = { string(absorber, from->sources.at[i].path),
                                        string(absorber, from->sources.at[i].text) };
        column_push(&absorber->into->trace->sources, source);
    }
    const IdColumn *named = &absorber->from_state->source_locations;
    for (size_t i = 0; i < named->count; i++) {
        const Location *source = &from->locations.at[named->at[i]];
        builder_name_source(absorber->into, string(absorber, source->name),
                            string(absorber, source->file), source->line);
    }
}

static void absorb_metrics_and_facts(Absorber *absorber)
{
    Builder *into = absorber->into;
    const Trace *from = absorber->from;
    for (size_t i = 0; i < from->metrics.count; i++) {
        const Metric *old = &from->metrics.at[i];
        const MetricId id = builder_metric(into, trace_text(from, old->name), old->unit);
        Metric *metric = &into->trace->metrics.at[id];
        metric->flags |= old->flags;
        UPDATE(metric->interval, old->interval, 0);
        column_push(&absorber->metrics, id);
    }

    TraceFacts *facts = &into->trace->facts;
    if (facts->default_metric == NO_ID)
        facts->default_metric = absorbed(&absorber->metrics, from->facts.default_metric);
    facts->recorded_at = MAX(facts->recorded_at, from->facts.recorded_at);
    facts->has_lag |= from->facts.has_lag;
    facts->has_no_clock |= from->facts.has_no_clock;
    facts->omits_kernel_events |= from->facts.omits_kernel_events;
    facts->is_shared |= from->facts.is_shared;
    UPDATE(facts->saved_view, string(absorber, from->facts.saved_view), 0);
    UPDATE(facts->saved_bookmarks, string(absorber, from->facts.saved_bookmarks), 0);
    for (Lack lack = 0; lack < LACK_COUNT; lack++)
        UPDATE(facts->remedies[lack], string(absorber, from->facts.remedies[lack]), 0);
    UPDATE(facts->arch, from->facts.arch, ARCH_UNKNOWN);
}

void builder_absorb(Builder *builder, Part *part, const Cut *cut, unsigned jobs)
{
    Absorber absorber = {
        builder, part, part->builder.trace, part->builder.state, cut, .jobs = jobs
    };
    absorber.shift = part_join_clock(part, &builder->trace->facts);
    part_join_strings(part, builder->strings);
    absorb_recording(&absorber);
    absorb_hashed_names(&absorber);
    absorb_hosts(&absorber);
    absorb_processes(&absorber);
    absorb_threads(&absorber);
    absorb_tracks(&absorber);
    absorb_code(&absorber);
    absorb_sources(&absorber);
    absorb_metrics_and_facts(&absorber);
    absorb_events(&absorber);
    if (cut || part->builder.trace->facts.has_time)
        part_include_times(part, &builder->trace->facts);

    IdColumn *ids[] = { &absorber.hosts,  &absorber.processes, &absorber.threads,
                        &absorber.tracks, &absorber.objects,   &absorber.locations,
                        &absorber.stacks, &absorber.metrics,   &absorber.slices,
                        &absorber.rows };
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        column_free(ids[i]);
    column_free(&absorber.thread_kept);
    column_free(&absorber.track_kept);
}
