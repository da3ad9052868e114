/* What each phase of event does. */
#include "formats/chrome/importer.h"

#include "base/alloc.h"
#include "formats/chrome/roles.h"
#include "formats/chrome/thread_states.h"

enum { NANOSECONDS_PER_MICROSECOND = 1000, THOUSAND = 1000 };

enum { USUAL_REFERENCES = 2 }; /* a host and a file */

/* An event on its way to the builder, with its times in nanoseconds. */
typedef struct {
    ChromeEvent *event;
    StringId host;
    ArgsId args;
} Arrival;

Importer importer_start(const Input *input, bool dftracer)
{
    return (Importer){
        .builder = input->builder,
        .sieve = input->sieve,
        .owners = { .builder = input->builder,
                    .default_host = input->host,
                    .dftracer = dftracer,
                    .era = 1 },
    };
}

static StringId host_of(const Importer *importer, const ChromeEvent *event)
{
    return event->flags & EVENT_HASHED_HOST ? importer_host_slowly(importer, event) : event->host;
}

static Owner *owner_of(Importer *importer, const Arrival *arrival)
{
    return owners_thread(&importer->owners, arrival->event, arrival->host);
}

static inline TrackId thread_track(Importer *importer, const Arrival *arrival)
{
    return owners_track(&importer->owners, owner_of(importer, arrival));
}

static ProcessId process_of(Importer *importer, const Arrival *arrival)
{
    return owners_process(&importer->owners, arrival->event, arrival->host);
}

static bool scale(int64_t *time, int64_t unit, bool whole)
{
    if (whole || unit >= THOUSAND)
        return !__builtin_mul_overflow(*time, whole ? unit : unit / THOUSAND, time);
    *time /= THOUSAND;
    return true;
}

static int64_t unit_of(Importer *importer, const Arrival *arrival)
{
    const IntColumn *units = &importer->dftracer.units;
    const ProcessId process = process_of(importer, arrival);
    return process < units->count && units->at[process] ? units->at[process]
                                                        : NANOSECONDS_PER_MICROSECOND;
}

/* Turns the event's times into nanoseconds. False if the model cannot hold them. */
static bool convert_times(Importer *importer, const Arrival *arrival)
{
    ChromeEvent *event = arrival->event;
    if (importer->dftracer.units.count || event->flags & EVENT_WHOLE_TS) {
        const int64_t unit = unit_of(importer, arrival);
        if (!scale(&event->ts, unit, event->flags & EVENT_WHOLE_TS) ||
            !scale(&event->dur, unit, false))
            return false;
    }
    return event->ts == time_clamp(event->ts) && event->dur <= TIME_LIMIT - event->ts;
}

static inline void note_name(Importer *importer, StringId name)
{
    if (name < importer->seen_names.count && importer->seen_names.at[name])
        return;
    column_put(&importer->seen_names, name, 1);
    importer_find_source(importer, name);
}

static uint64_t mix(uint64_t hash, uint32_t more)
{
    return (hash ^ hash >> 32 ^ more) * 0x9E3779B97F4A7C15u;
}

static uint8_t carried_hop(const ChromeEvent *event)
{
    return (event->flags & EVENT_FLOW_IN ? HOP_ARRIVES : 0) |
           (event->flags & EVENT_FLOW_OUT ? HOP_LEAVES : 0);
}

/* A flow that a slice carries itself, as opposed to one made of flow events. */
static void add_bound_flow(Importer *importer, const ChromeEvent *event, uint32_t place,
                           FlowBinding binding)
{
    const uint8_t hop = carried_hop(event);
    if (hop)
        *pairing_add(&importer->pairing, event->ts) = (Mark){ .kind = MARK_FLOW,
                                                              .cookie = event->flow_id,
                                                              .place = place,
                                                              .binding = (uint8_t)binding,
                                                              .hop = hop };
}

static inline __attribute__((always_inline)) void
add_slice(Importer *importer, const Arrival *arrival, TrackId track, int64_t dur)
{
    const ChromeEvent *event = arrival->event;
    const SliceEvent start = { event->ts, track, event->name, event->category, arrival->args };
    const SliceId slice = builder_slice(importer->builder, &start, dur);
    note_name(importer, event->name);
    if (event->flags & EVENT_HAS_THREAD_TS)
        builder_thread_time(importer->builder, slice, event->thread_ts,
                            event->flags & EVENT_HAS_THREAD_DUR ? event->thread_dur
                            : dur == 0                          ? 0
                                                                : UNFINISHED);
    if (event->flags & (EVENT_FLOW_IN | EVENT_FLOW_OUT))
        add_bound_flow(importer, event, slice, FLOW_AT_SLICE);
}

/* Chrome leaves out the duration of what had not ended. */
static int64_t duration_of(Importer *importer, const ChromeEvent *event)
{
    if (event->flags & EVENT_HAS_DUR)
        return event->dur;
    if (event->flags & EVENT_HAS_THREAD_DUR && event->thread_dur >= 0)
        return event->thread_dur;
    importer->endless++;
    return UNFINISHED;
}

static void take_instant(Importer *importer, const Arrival *arrival)
{
    Builder *builder = importer->builder;
    const uint32_t flags = arrival->event->flags;
    TrackId track;
    if (flags & EVENT_GLOBAL_SCOPE)
        track = builder_process_track(builder, NO_ID, TRACK_ASYNC,
                                      builder_string(builder, TEXT("Global events")));
    else if (flags & EVENT_PROCESS_SCOPE)
        track = builder_process_track(builder, process_of(importer, arrival), TRACK_ASYNC,
                                      builder_string(builder, TEXT("Process events")));
    else
        track = thread_track(importer, arrival);
    add_slice(importer, arrival, track, 0);
}

/* What took no time and was written just before a begin of the same time is not inside that. */
static void keep_forerunners_out(Importer *importer, TrackId track, int64_t ts)
{
    const Slices *slices = &importer->builder->trace->slices;
    const Pairing *pairing = &importer->pairing;
    if (pairing->ts.count && *column_last(&pairing->ts) == ts &&
        column_last(&pairing->marks)->kind == MARK_BEGIN)
        return;
    size_t first = slices->ts.count;
    for (; first > importer->slices_before_begin && slices->ts.at[first - 1] == ts &&
           slices->track.at[first - 1] == track;
         first--)
        if (slices->dur.at[first - 1])
            return;
    for (; first < slices->ts.count; first++)
        builder_slice_comes_first(importer->builder, (SliceId)first);
}

/* Which of the two comes cannot be predicted, so only what is rare asks. */
static void take_begin_or_end(Importer *importer, const Arrival *arrival)
{
    const ChromeEvent *event = arrival->event;
    const bool begins = event->phase == PHASE_BEGIN;
    const StringId if_begins = -(StringId)begins;
    const TrackId track = thread_track(importer, arrival);
    const size_t slices = importer->builder->trace->slices.ts.count;
    if (importer->slices_before_begin < slices && begins) {
        keep_forerunners_out(importer, track, event->ts);
        importer->slices_before_begin = slices;
    }
    *pairing_add(&importer->pairing, event->ts) = (Mark){
        .kind = begins ? MARK_BEGIN : MARK_END,
        .thread_ts = event->flags & EVENT_HAS_THREAD_TS ? event->thread_ts : NO_NUMBER,
        .place = track,
        .name = event->name,
        .category = event->category & if_begins,
        .args = arrival->args,
    };
    note_name(importer, event->name & if_begins);
    if (event->flags & (EVENT_FLOW_IN | EVENT_FLOW_OUT) & if_begins)
        add_bound_flow(importer, event, track, FLOW_ENCLOSING);
}

static void add_async(Importer *importer, const Arrival *arrival, MarkKind kind, uint64_t cookie)
{
    const ChromeEvent *event = arrival->event;
    const IdScope scope = event->flags & EVENT_GLOBAL_ID  ? ID_GLOBAL
                          : event->flags & EVENT_LOCAL_ID ? ID_LOCAL
                                                          : ID_PLAIN;
    Pairing *pairing = &importer->pairing;
    if (carried_hop(event))
        column_put(&pairing->carried_flows, pairing->ts.count, event->flow_id);
    *pairing_add(pairing, event->ts) = (Mark){ .kind = (uint8_t)kind,
                                               .hop = carried_hop(event),
                                               .cookie = cookie,
                                               .place = process_of(importer, arrival),
                                               .name = event->name,
                                               .category = event->category,
                                               .args = arrival->args,
                                               .scope = (uint8_t)scope };
}

/* An operation is its category and id. */
static void take_async(Importer *importer, const Arrival *arrival, MarkKind kind)
{
    add_async(importer, arrival, kind, mix(arrival->event->id, arrival->event->category));
}

/* One of the older kind is also its name, which only its begin must give. */
static void take_old_async(Importer *importer, const Arrival *arrival, MarkKind kind)
{
    ChromeEvent *event = arrival->event;
    const uint64_t id = mix(event->id, event->category);
    if (kind == MARK_ASYNC_BEGIN)
        map_put(&importer->async_names, id, 0, event->name);
    else if (!event->name && map_get(&importer->async_names, id, 0) != NO_ID)
        event->name = map_get(&importer->async_names, id, 0);
    add_async(importer, arrival, kind, mix(id, event->name));
}

static void take_flow(Importer *importer, const Arrival *arrival, unsigned hop)
{
    const ChromeEvent *event = arrival->event;
    const ProcessId scope = event->flags & EVENT_LOCAL_ID ? process_of(importer, arrival) : NO_ID;
    const bool to_next = event->phase == PHASE_FLOW_END && !(event->flags & EVENT_BINDS_ENCLOSING);
    *pairing_add(&importer->pairing, event->ts) =
        (Mark){ .kind = MARK_FLOW,
                .cookie = mix(mix(mix(event->id, event->category), event->name), scope),
                .place = thread_track(importer, arrival),
                .binding = to_next ? FLOW_NEXT : FLOW_ENCLOSING,
                .hop = (uint8_t)hop };
}

static void take_counter(Importer *importer, const Arrival *arrival)
{
    const ChromeEvent *event = arrival->event;
    const TrackId track = builder_process_track(importer->builder, process_of(importer, arrival),
                                                TRACK_COUNTER, event->name);
    builder_counter(importer->builder, track, event->ts, event->value);
}

static void take_aggregate(Importer *importer, const Arrival *arrival)
{
    const ChromeEvent *event = arrival->event;
    const CallSum sum = { event->ts,          event->calls,
                          MAX(event->dur, 0), owner_of(importer, arrival)->thread,
                          event->name,        event->category,
                          arrival->args };
    column_push(&importer->builder->trace->call_sums, sum);
}

static void take_event(Importer *importer, const Arrival *arrival)
{
    const ChromeEvent *event = arrival->event;
    switch (event->phase) {
    case PHASE_INSTANT: take_instant(importer, arrival); break;
    case PHASE_BEGIN:
    case PHASE_END: take_begin_or_end(importer, arrival); break;
    case PHASE_ASYNC_BEGIN: take_async(importer, arrival, MARK_ASYNC_BEGIN); break;
    case PHASE_ASYNC_END: take_async(importer, arrival, MARK_ASYNC_END); break;
    case PHASE_ASYNC_INSTANT: take_async(importer, arrival, MARK_ASYNC_INSTANT); break;
    case PHASE_OLD_BEGIN: take_old_async(importer, arrival, MARK_ASYNC_BEGIN); break;
    case PHASE_OLD_END: take_old_async(importer, arrival, MARK_ASYNC_END); break;
    case PHASE_OLD_STEP:
        if (thread_states_match(importer->builder, event))
            thread_states_add(importer->builder, event, owner_of(importer, arrival)->thread,
                              arrival->args);
        else
            take_old_async(importer, arrival, MARK_ASYNC_INSTANT);
        break;
    case PHASE_FLOW_START: take_flow(importer, arrival, HOP_LEAVES); break;
    case PHASE_FLOW_STEP: take_flow(importer, arrival, HOP_ARRIVES | HOP_LEAVES); break;
    case PHASE_FLOW_END: take_flow(importer, arrival, HOP_ARRIVES); break;
    case PHASE_COUNTER: take_counter(importer, arrival); break;
    case PHASE_AGGREGATE: take_aggregate(importer, arrival); break;
    default:
        importer->unsupported += !samples_add_event(
            &importer->samples, event, owner_of(importer, arrival)->thread, importer->builder);
    }
}

static void resolve_hashes(Importer *importer, const Arrival *arrival,
                           const HashReference *references)
{
    const ChromeEvent *event = arrival->event;
    uint8_t *stored = importer->builder->trace->args.at + (size_t)arrival->args * ARGS_ALIGNMENT;
    dftracer_resolve(&importer->dftracer, importer->builder, references, event->references,
                     stored - event->args_offset);
    if (event->references > USUAL_REFERENCES)
        dftracer_note_command(&importer->dftracer, importer->builder, process_of(importer, arrival),
                              references, event->references);
}

/* Only events that stand alone can be dropped at once: no other event's meaning depends on them. */
static bool is_cut_away(Importer *importer, const Arrival *arrival)
{
    enum { LINKS = EVENT_FLOW_IN | EVENT_FLOW_OUT | EVENT_GLOBAL_SCOPE | EVENT_PROCESS_SCOPE };
    const ChromeEvent *event = arrival->event;
    if (event->flags & LINKS || event->references > USUAL_REFERENCES ||
        (event->phase != PHASE_INSTANT &&
         (event->phase != PHASE_COMPLETE || !(event->flags & EVENT_HAS_DUR))))
        return false;
    Owner *owner = owner_of(importer, arrival);
    owners_track(&importer->owners, owner);
    return !sieve_passes(importer->sieve, importer->builder->trace, owner->thread, event->ts,
                         event->phase == PHASE_INSTANT ? 0 : event->dur);
}

static ArgsId store_own_args(Builder *builder, const Batch *batch, const ChromeEvent *event)
{
    uint8_t *start = batch->args.at + event->args_offset;
    const size_t size =
        args_extent((Text){ (char *)start, batch->args.count - event->args_offset }).size;
    const ByteColumn ended = { .at = start, .count = (size / ARGS_ALIGNMENT + 1) * ARGS_ALIGNMENT };
    return builder_args_block(builder, &ended);
}

/* How far the import of a batch has come. */
typedef struct {
    const Batch *batch;
    ArgsId block; /* of all its arguments, unless there is a sieve */
    size_t row, reference;
} Intake;

static void take_in_full(Importer *importer, Intake *intake, ChromeEvent *event)
{
    const Batch *batch = intake->batch;
    const size_t reference = intake->reference;
    intake->reference += event->references;
    if (event->phase == PHASE_METADATA) {
        importer_take_metadata(importer, event);
        return;
    }
    Arrival arrival = { event, host_of(importer, event), 0 };
    if (!convert_times(importer, &arrival)) {
        importer->out_of_range++;
        return;
    }
    importer->events++;
    if (importer->sieve && is_cut_away(importer, &arrival))
        return;
    if (event->flags & EVENT_HAS_ARGS)
        arrival.args = importer->sieve ? store_own_args(importer->builder, batch, event)
                                       : intake->block + event->args_offset / ARGS_ALIGNMENT;
    if (event->references)
        resolve_hashes(importer, &arrival, &batch->references.at[reference]);
    if (event->phase == PHASE_COMPLETE)
        add_slice(importer, &arrival, thread_track(importer, &arrival),
                  duration_of(importer, event));
    else
        take_event(importer, &arrival);
}

/* Finds the track of an origin. False if its rows need more than that. */
static bool settle_origin(Importer *importer, Origin *origin)
{
    if (importer->sieve || origin->references > USUAL_REFERENCES)
        return false;
    ChromeEvent event = {
        .pid = origin->pid, .tid = origin->tid, .host = origin->host, .flags = origin->flags
    };
    const Arrival arrival = { &event, host_of(importer, &event), 0 };
    if (importer->dftracer.units.count &&
        unit_of(importer, &arrival) != NANOSECONDS_PER_MICROSECOND)
        return false;
    origin->track = thread_track(importer, &arrival);
    origin->era = importer->owners.era;
    return true;
}

/* Takes the rows before `end` at once, as far as their origins allow it. */
static void take_plain_rows(Importer *importer, Intake *intake, size_t end)
{
    const Batch *batch = intake->batch;
    SliceRow *const first = batch->rows.at + intake->row, *const stop = batch->rows.at + end;
    const ArgsId before_block = intake->block - 1;
    size_t references = 0;
    SliceRow *row = first;
    for (; row < stop; row++) {
        Origin *origin = &batch->origins.at[row->track];
        if (origin->era != importer->owners.era && !settle_origin(importer, origin))
            break;
        row->track = origin->track;
        row->args += before_block & -(ArgsId)(row->args != 0);
        references += origin->references;
        note_name(importer, row->name);
    }
    Builder *builder = importer->builder;
    if (references)
        dftracer_resolve(&importer->dftracer, builder, &batch->references.at[intake->reference],
                         references,
                         builder->trace->args.at + (size_t)intake->block * ARGS_ALIGNMENT);
    const size_t count = (size_t)(row - first);
    builder_slice_rows(builder, first, count);
    importer->events += count;
    intake->row += count;
    intake->reference += references;
}

static inline void take_rows(Importer *importer, Intake *intake, size_t end)
{
    while (intake->row < end) {
        take_plain_rows(importer, intake, end);
        if (intake->row < end) {
            ChromeEvent event =
                chrome_batch_row_event(intake->batch, &intake->batch->rows.at[intake->row++]);
            take_in_full(importer, intake, &event);
        }
    }
}

void importer_take(Importer *importer, const Batch *batch)
{
    Intake intake = { .batch = batch };
    if (batch->args.count && !importer->sieve)
        intake.block = builder_args_block(importer->builder, &batch->args);
    for (size_t i = 0; i < batch->events.count; i++) {
        take_rows(importer, &intake, batch->events.at[i].rows_before);
        take_in_full(importer, &intake, &batch->events.at[i]);
    }
    take_rows(importer, &intake, batch->rows.count);
    importer->unsupported += batch->unsupported;
}

void importer_finish(Importer *importer, unsigned jobs)
{
    Builder *builder = importer->builder;
    importer_name_tasks(importer);
    pairing_finish(&importer->pairing, builder, jobs);
    roles_assign(builder);
    importer->events += samples_finish(&importer->samples, builder);
    builder_warn(builder, WARNING_ERROR, importer->out_of_range,
                 "events more than 146 years from time 0 were skipped; ts must be in microseconds");
    builder_warn(
        builder, WARNING_NOTE, importer->unsupported,
        "events of kinds that are not shown (objects, memory dumps, clock marks) were skipped");
    builder_warn(builder, WARNING_NOTE, importer->endless,
                 "complete events without a duration are shown as unfinished");
    owners_free(&importer->owners);
    dftracer_free(&importer->dftracer);
    map_free(&importer->async_names);
    column_free(&importer->seen_names);
    buffer_free(&importer->scratch);
}
