/* Markers become slices; those of the painting pipeline go on a track of their own. */
#include <math.h>

#include "base/alloc.h"
#include "base/sort.h"
#include "formats/gecko/reader.h"

typedef enum { PHASE_INSTANT, PHASE_INTERVAL, PHASE_START, PHASE_END } Phase;

typedef enum {
    STAGE_NONE,
    STAGE_REFRESH,
    STAGE_DISPLAY_LIST,
    STAGE_IN_REFRESH,
    STAGE_COMPOSITOR,
} Stage;

typedef struct {
    SliceEvent event;
    int64_t end;    /* NO_NUMBER while it is open */
    uint32_t outer; /* the open marker of the same name before it */
} Marker;

typedef struct {
    GeckoReader *reader;
    GeckoThread *thread;
    COLUMN(Marker) markers;
    Map open; /* by name */
} MarkerReader;

/* Before markers had phases, their data said what they were. */
static Phase old_phase(Text data, double *start, double *end)
{
    enum { INTERVAL, START, END, VSYNC, KEYS };
    static const char *const keys[] = { "interval", "startTime", "endTime", "vsync" };
    Text values[KEYS];
    document_members(data, keys, KEYS, values);
    *end = *start;
    if (document_is(values[INTERVAL], "start"))
        return PHASE_START;
    if (document_is(values[INTERVAL], "end"))
        return PHASE_END;
    if (!isnan(document_real(values[START])) && !isnan(document_real(values[END]))) {
        *start = document_real(values[START]);
        *end = document_real(values[END]);
        return PHASE_INTERVAL;
    }
    if (document_real(values[VSYNC]) > 0)
        *start = document_real(values[VSYNC]);
    return PHASE_INSTANT;
}

static void add_marker(MarkerReader *markers, Marker marker, Phase phase)
{
    const GeckoThread *thread = markers->thread;
    const StringId name = marker.event.name;
    if (phase == PHASE_END) {
        const uint32_t begun = map_remove(&markers->open, name, 0);
        if (begun != NO_ID) {
            Marker *open = &markers->markers.at[begun];
            open->end = marker.end;
            open->event.args = open->event.args ? open->event.args : marker.event.args;
            if (open->outer != NO_ID)
                map_put(&markers->open, name, 0, open->outer);
            return;
        }
        marker.event.ts = thread->timed ? MIN(thread->first, marker.end) : marker.end;
    } else if (phase == PHASE_START) {
        marker.end = NO_NUMBER;
        marker.outer = map_get(&markers->open, name, 0);
        map_put(&markers->open, name, 0, (uint32_t)markers->markers.count);
    } else if (phase != PHASE_INTERVAL) {
        marker.end = marker.event.ts;
    }
    column_push(&markers->markers, marker);
}

/* An index, perhaps in quotes; or, from before there were string tables, the name itself. */
static StringId read_name(GeckoReader *reader, const IdColumn *strings, Text cell)
{
    const bool is_index = strings->count && document_int(cell, -1) >= 0;
    return document_type(cell) == JSON_STRING && !is_index ? document_string(reader->builder, cell)
                                                           : gecko_lookup(reader, strings, cell, 0);
}

static void read_table(MarkerReader *markers, Text json, const IdColumn *strings)
{
    enum { NAME, TIME, START, END, PHASE, CATEGORY, DATA };
    static const char *const names[] = { "name",  "time",     "startTime", "endTime",
                                         "phase", "category", "data",      NULL };
    GeckoReader *reader = markers->reader;
    GeckoTable table = gecko_table_read(json, names);
    for (size_t row = 0; row < table.rows; row++) {
        const Text name = gecko_cell(&table, NAME, row), data = gecko_cell(&table, DATA, row);
        const bool has_phase = gecko_has_column(&table, PHASE);
        double start = gecko_real(reader, gecko_cell(&table, has_phase ? START : TIME, row));
        double end = gecko_real(reader, gecko_cell(&table, END, row));
        const Phase phase = has_phase
                                ? (Phase)(gecko_int(reader, gecko_cell(&table, PHASE, row), 0) & 3)
                                : old_phase(data, &start, &end);
        if (isnan(phase == PHASE_END ? end : start) || (phase == PHASE_INTERVAL && isnan(end))) {
            builder_warn(reader->builder, WARNING_NOTE, 1, "markers without a time were skipped");
            continue;
        }
        const Marker marker = {
            .event = { .ts = gecko_nanoseconds(reader, start),
                       .name = read_name(reader, strings, name),
                       .category = gecko_lookup(reader, &reader->categories,
                                                gecko_cell(&table, CATEGORY, row), 0),
                       .args = gecko_marker_args(reader, data, strings) },
            .end = gecko_nanoseconds(reader, end),
        };
        add_marker(markers, marker, phase);
    }
    gecko_table_free(&table);
}

static Stage stage_of(const MarkerReader *markers, const Marker *marker)
{
    static const struct {
        const char *name;
        Stage stage;
    } stages[] = {
        { "RD", STAGE_REFRESH },
        { "RefreshDriverTick", STAGE_REFRESH },
        { "DisplayList", STAGE_DISPLAY_LIST },
        { "Scripts", STAGE_IN_REFRESH },
        { "Styles", STAGE_IN_REFRESH },
        { "Reflow", STAGE_IN_REFRESH },
        { "Rasterize", STAGE_IN_REFRESH },
        { "Composite", STAGE_COMPOSITOR },
        { "LayerTransaction", STAGE_COMPOSITOR },
        { "VsyncTimestamp", STAGE_COMPOSITOR },
    };
    Text name = builder_text(markers->reader->builder, marker->event.name);
    name = text_head(name, text_find(name, " (")); /* as in "Reflow (sync)" */
    for (size_t i = 0; i < COUNT_OF(stages); i++)
        if (text_is(name, stages[i].name))
            return stages[i].stage;
    return STAGE_NONE;
}

/* Sets `paints` for each marker, in time order, that is part of painting a frame. A refresh that
 * builds no display list paints nothing. */
static void find_painting(const MarkerReader *markers, bool *paints)
{
    const Marker *all = markers->markers.at;
    const size_t count = markers->markers.count;
    int64_t next_list = INT64_MAX, painting_until = INT64_MIN;
    for (size_t i = count; i--;) {
        const Stage stage = stage_of(markers, &all[i]);
        next_list = stage == STAGE_DISPLAY_LIST ? all[i].event.ts : next_list;
        paints[i] = stage == STAGE_REFRESH && next_list <= all[i].end;
    }
    for (size_t i = 0; i < count; i++) {
        const Stage stage = stage_of(markers, &all[i]);
        if (paints[i])
            painting_until = all[i].end;
        else if (stage != STAGE_NONE && stage != STAGE_REFRESH)
            paints[i] = stage == STAGE_COMPOSITOR || all[i].end <= painting_until;
    }
}

/* The buffer is a ring, so what is still open runs to the end of the thread's samples. */
static void close_and_sort(MarkerReader *markers)
{
    IntColumn starts = { 0 };
    for (size_t i = 0; i < markers->markers.count; i++) {
        Marker *marker = &markers->markers.at[i];
        if (marker->end == NO_NUMBER && markers->thread->timed)
            marker->end = markers->thread->last;
        marker->end = MAX(marker->end, marker->event.ts);
        column_push(&starts, marker->event.ts);
    }
    IdColumn order = sort_order(starts.at, starts.count, 1);
    sort_apply(&markers->markers, &order);
    column_free(&order);
    column_free(&starts);
}

static void add_slices(MarkerReader *markers)
{
    Builder *builder = markers->reader->builder;
    bool *paints = ALLOC(bool, markers->markers.count);
    find_painting(markers, paints);
    TrackId frames = NO_ID;
    for (size_t i = 0; i < markers->markers.count; i++) {
        Marker *marker = &markers->markers.at[i];
        if (paints[i] && frames == NO_ID) {
            frames =
                builder_new_track(builder, TRACK_PAINT, builder_string(builder, TEXT("Frames")));
            builder->trace->tracks.at[frames].thread = markers->thread->id;
        }
        marker->event.track =
            paints[i] ? frames : gecko_marker_track(markers->reader, markers->thread);
        builder_slice(builder, &marker->event, marker->end - marker->event.ts);
    }
    free(paints);
}

void gecko_read_markers(GeckoReader *reader, GeckoThread *thread, Text json,
                        const IdColumn *strings)
{
    MarkerReader markers = { .reader = reader, .thread = thread };
    read_table(&markers, json, strings);
    close_and_sort(&markers);
    add_slices(&markers);
    column_free(&markers.markers);
    map_free(&markers.open);
}
