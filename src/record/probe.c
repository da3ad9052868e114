/* Calls the hooks of all probes. */
#include "record/probe.h"

#include "base/alloc.h"

bool probes_open(Probes *probes, const ProbeSetup *setup, Error *error)
{
#define LIST_PROBE(name) &name##_probe,
    static const Probe *const all[] = { PROBES(LIST_PROBE) };
#undef LIST_PROBE
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        void *state = NULL;
        const bool opened = !all[i]->open || all[i]->open(&state, setup, error);
        if (state)
            column_push(probes, (OpenProbe){ all[i], state });
        if (!opened)
            return false;
    }
    return true;
}

bool probes_add_events(const Probes *probes, EventSet *set, Error *error)
{
    for (size_t i = 0; i < probes->count; i++) {
        const OpenProbe *each = &probes->at[i];
        if (each->probe->add_events && !each->probe->add_events(each->state, set, error))
            return false;
    }
    return true;
}

void probes_start(const Probes *probes, const EventSet *set, Buffer *out)
{
    for (size_t i = 0; i < probes->count; i++)
        if (probes->at[i].probe->start)
            probes->at[i].probe->start(probes->at[i].state, set, out);
}

void probes_poll(const Probes *probes, bool is_last, Buffer *out)
{
    for (size_t i = 0; i < probes->count; i++)
        if (probes->at[i].probe->poll)
            probes->at[i].probe->poll(probes->at[i].state, is_last, out);
}

void probes_see(const Probes *probes, const Sighting *seen, Buffer *out)
{
    for (size_t i = 0; i < probes->count; i++)
        if (probes->at[i].probe->see)
            probes->at[i].probe->see(probes->at[i].state, seen, out);
}

bool probes_follow(const Probes *probes, const Sighting *seen, Maps *maps, Buffer *out)
{
    bool is_taken = false;
    for (size_t i = 0; i < probes->count; i++)
        if (probes->at[i].probe->follow)
            is_taken |= probes->at[i].probe->follow(probes->at[i].state, seen, maps, out);
    return is_taken;
}

void probes_review(const Probes *probes, const Sighting *seen, Text written, Maps *maps,
                   Buffer *out)
{
    Cursor bytes = cursor_on(written, HOST_IS_BIG_ENDIAN);
    for (PerfRecord record; perf_record_take(&bytes, &record);)
        for (size_t i = 0; i < probes->count; i++)
            if (probes->at[i].probe->review &&
                (record.type == RECORD_SAMPLE || perf_record_is_note(&record)))
                probes->at[i].probe->review(probes->at[i].state, seen, &record, maps, out);
}

void probes_finish(const Probes *probes, Buffer *out)
{
    for (size_t i = 0; i < probes->count; i++)
        if (probes->at[i].probe->finish)
            probes->at[i].probe->finish(probes->at[i].state, out);
}

void probes_close(Probes *probes)
{
    for (size_t i = 0; i < probes->count; i++)
        if (probes->at[i].probe->close)
            probes->at[i].probe->close(probes->at[i].state);
    column_free(probes);
}

int64_t record_time(const PerfEvents *events, const PerfRecord *record)
{
    enum { WORDS_BEFORE_TIME = 3 /* of RECORDED_FIELDS */ };
    Cursor body = record->body;
    const bool is_note = perf_record_is_note(record);
    if (record->type != RECORD_SAMPLE && !is_note)
        return perf_events_origin(events, &body).time;
    cursor_skip(&body, (is_note ? 1 : WORDS_BEFORE_TIME) * sizeof(uint64_t));
    return (int64_t)cursor_u64(&body);
}

bool sighting_is_note(const Sighting *seen, NoteKind kind, NoteHead *head, Cursor *body)
{
    Cursor chain;
    return perf_record_is_note(&seen->record) &&
           note_parse(seen->record.body, head, &chain, body) && head->kind == kind;
}

bool sighting_read(Sighting *seen, const PerfEvents *events, PerfSample *sample)
{
    const PerfRecord *record = &seen->record;
    seen->time = record_time(events, record);
    if (record->type != RECORD_SAMPLE)
        return true;
    seen->event = perf_events_of_sample(events, &record->body);
    seen->sample = sample;
    return seen->event && perf_sample_parse(sample, seen->event, &record->body);
}
