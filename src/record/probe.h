/* A probe adds something to a recording that sampling does not give: mostly notes (record/note.h).
 * Each is a file in `probes/`, and serves `record` and `top` alike. */
#pragma once

#include "formats/perf/notes.h"
#include "formats/perf/sample.h"
#include "record/child.h"
#include "record/event_set.h"
#include "record/maps.h"

typedef struct {
    const RecordSettings *settings;
    const char *const *command; /* NULL when attaching */
    Environment *environment;   /* what the command gets besides ours */
    Binaries *binaries;
    Words *options; /* what goes ahead of the command's own arguments */
} ProbeSetup;

/* A record of the kernel's, or a note of any probe. */
typedef struct {
    PerfRecord record;
    int64_t time;
    const PerfEvent *event;   /* of a sample, as the kernel writes it; else NULL */
    const PerfSample *sample; /* likewise */
} Sighting;

/* The hooks come in this order, and any may be NULL. What one appends to `out` is whole records. */
typedef struct {
    /* Before the command is forked. A probe that leaves `*state` NULL is not called again. */
    bool (*open)(void **state, const ProbeSetup *setup, Error *error);

    /* May be called again, for another set that replaces the first. */
    bool (*add_events)(void *state, EventSet *set, Error *error);

    /* These three run on the thread that empties the kernel's buffers, and must be quick. Their
     * records are put in time order with the kernel's, and then pass through `follow`. */
    void (*start)(void *state, const EventSet *set, Buffer *out); /* sampling has just begun */
    void (*poll)(void *state, bool is_last, Buffer *out);         /* ahead of each round */
    void (*see)(void *state, const Sighting *seen, Buffer *out);  /* the kernel's, in any order */

    /* On the thread that unwinds, at the same time as those. It gets all records in time order,
     * with `maps` as they were then, and returns true to keep one from the file. Later probes still
     * see it. Its own records go straight to the file. */
    bool (*follow)(void *state, const Sighting *seen, Maps *maps, Buffer *out);

    /* After all have followed a record: each sample or note that went to the file for it. `seen` is
     * still the record that came. */
    void (*review)(void *state, const Sighting *seen, const PerfRecord *written, Maps *maps,
                   Buffer *out);

    /* After the last `follow`. A recorder that is killed never comes to it. */
    void (*finish)(void *state, Buffer *out);
    void (*close)(void *state);
} Probe;

#define PROBES(X) \
    X(node)       \
    X(java)       \
    X(processes) X(waits) X(stacks) X(locks) X(wakers) X(system_calls) X(heap) X(python) X(copies)

#define DECLARE_PROBE(name) extern const Probe name##_probe;
PROBES(DECLARE_PROBE)
#undef DECLARE_PROBE

typedef struct {
    const Probe *probe;
    void *state;
} OpenProbe;

/* Those that take part in one recording. Each function calls one hook of them all. */
typedef COLUMN(OpenProbe) Probes;

/* Close them either way. */
bool probes_open(Probes *probes, const ProbeSetup *setup, Error *error);
bool probes_add_events(const Probes *probes, EventSet *set, Error *error);
void probes_start(const Probes *probes, const EventSet *set, Buffer *out);
void probes_poll(const Probes *probes, bool is_last, Buffer *out);
void probes_see(const Probes *probes, const Sighting *seen, Buffer *out);
bool probes_follow(const Probes *probes, const Sighting *seen, Maps *maps, Buffer *out);
void probes_review(const Probes *probes, const Sighting *seen, Text written, Maps *maps,
                   Buffer *out);
void probes_finish(const Probes *probes, Buffer *out);
void probes_close(Probes *probes);

/* Fills all of `seen` from its record; `sample` is the room for one. False for a sample that is
 * malformed or of no event. */
bool sighting_read(Sighting *seen, const PerfEvents *events, PerfSample *sample);

/* Whether it is a note of that kind; if so, fills in the rest. */
bool sighting_is_note(const Sighting *seen, NoteKind kind, NoteHead *head, Cursor *body);

static inline bool sighting_is_switch_out(const Sighting *seen)
{
    return seen->record.type == RECORD_SWITCH && seen->record.misc & MISC_SWITCH_OUT;
}

/* The time of any record. */
int64_t record_time(const PerfEvents *events, const PerfRecord *record);
