/* The timeline's search. Its matches form a ring: processes, then other rows, then slices in the
 * order of time. */
#include "ui/panes/timeline.h"

#include "base/alloc.h"
#include "base/sort.h"

typedef struct {
    const Timeline *timeline;
    size_t rows, size; /* the ring has each row twice, as a heading and as another, then slices */
    bool *names;       /* by StringId */
    bool any_name;
} Ring;

static void match_names(Ring *ring, const Browser *browser)
{
    const Trace *trace = browser->profile->trace;
    ring->names = ALLOC(bool, trace_string_count(trace));
    for (StringId name = 0; name < trace->name_locations.count; name++) {
        ring->names[name] =
            trace->name_locations.at[name] && browser_matches(browser, trace_text(trace, name));
        ring->any_name |= ring->names[name];
    }
}

static bool matches(const Ring *ring, size_t place)
{
    const Timeline *self = ring->timeline;
    if (place >= 2 * ring->rows)
        return ring->names[self->list.trace->slices.name.at[place - 2 * ring->rows]];
    const uint32_t row = (uint32_t)(place % ring->rows);
    return (self->list.rows.at[row].kind == ROW_HEADING) == (place < ring->rows) &&
           timeline_row_matches(self, row, buffer_string(&self->browser->search));
}

/* The first match among `count` places, from the one after `place` on; or SIZE_MAX. */
static size_t find(const Ring *ring, size_t place, size_t count, bool forward)
{
    while (count--) {
        if (forward)
            place = place + 1 == ring->size ? 0 : place + 1;
        else
            place = (place ? place : ring->size) - 1;
        if (matches(ring, place))
            return place;
    }
    return SIZE_MAX;
}

static size_t next_match(const Ring *ring, bool forward)
{
    const Timeline *self = ring->timeline;
    const Trace *trace = self->list.trace;
    const uint32_t row = self->shown.at[self->at];
    const size_t slices = 2 * ring->rows;
    size_t here = row + (self->list.rows.at[row].kind == ROW_HEADING ? 0 : ring->rows);
    if (self->event.kind == EVENT_SLICE && ring->any_name && matches(ring, slices + self->event.id))
        here = slices + self->event.id;
    if (matches(ring, here))
        return find(ring, here, ring->size, forward);

    /* A new search prefers a row, and else starts with the slices in the window. */
    const size_t first_row = find(ring, ring->size - 1, slices, true);
    if (first_row != SIZE_MAX || !ring->any_name)
        return first_row;
    const size_t seen =
        sort_lower_bound(trace->slices.ts.at, 0, trace->slices.ts.count, self->time.window.start);
    return find(ring, slices + seen - 1, ring->size, forward);
}

bool timeline_search(Timeline *self, bool forward)
{
    Ring ring = { .timeline = self, .rows = self->list.rows.count };
    match_names(&ring, self->browser);
    ring.size = 2 * ring.rows + (ring.any_name ? self->list.trace->slices.ts.count : 0);
    const size_t place = next_match(&ring, forward);
    free(ring.names);

    if (place == SIZE_MAX)
        return false;
    if (place >= 2 * ring.rows) {
        timeline_go_to(self,
                       (Event){ .kind = EVENT_SLICE, .id = (SliceId)(place - 2 * ring.rows) });
        return true;
    }
    if (place < ring.rows)
        timeline_set_flag(self, (uint32_t)place, ROW_FOLDED, false);
    timeline_go_to_row(self, (uint32_t)(place % ring.rows));
    if (place < ring.rows)
        self->y = 0;
    return true;
}
