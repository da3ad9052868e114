/* Puts marks in time order. Those of one instant keep the order of the file, unless their thread or
 * operation goes back in time: then the file's order tells only which end goes with which begin. */
#include "base/alloc.h"
#include "base/sort.h"
#include "formats/chrome/pairing.h"

/* At one instant, first what began earlier ends. The begins come last, the longest first. */
#define RANK_OF_END INT64_MIN
#define RANK_UNPAIRED (INT64_MIN + 1)

/* The begins and ends of one thread or async operation. */
typedef struct {
    int64_t latest;
    uint32_t open; /* the row of the innermost begin that awaits its end */
    bool goes_back;
} Strand;

typedef struct {
    const Pairing *pairing;
    COLUMN(Strand) strands; /* by track, and then those of operations */
    Map operations;
} Strands;

static const Strand new_strand = { .latest = INT64_MIN, .open = NO_ID };

/* NULL for a mark that neither begins nor ends a slice. */
static inline Strand *strand_of(Strands *self, const Mark *mark)
{
    if (mark->kind == MARK_BEGIN || mark->kind == MARK_END)
        return &self->strands.at[mark->place];
    if (mark->kind != MARK_ASYNC_BEGIN && mark->kind != MARK_ASYNC_END)
        return NULL;
    const uint32_t index =
        map_intern(&self->operations, mark->cookie, mark->place, self->strands.count);
    if (index == self->strands.count)
        column_push(&self->strands, new_strand);
    return &self->strands.at[index];
}

static bool any_goes_back(Strands *self)
{
    const Pairing *pairing = self->pairing;
    bool any = false;
    for (size_t row = 0; row < pairing->ts.count; row++) {
        Strand *strand = strand_of(self, &pairing->marks.at[row]);
        if (!strand)
            continue;
        if (pairing->ts.at[row] < strand->latest)
            any = strand->goes_back = true;
        strand->latest = pairing->ts.at[row];
    }
    return any;
}

static bool could_end(const Pairing *pairing, const Strand *strand, uint32_t row)
{
    const StringId name = pairing->marks.at[row].name;
    return strand->open != NO_ID && pairing->ts.at[row] >= strand->latest &&
           (!name || name == pairing->marks.at[strand->open].name);
}

/* Pairs begins with ends in the order of the file, wherever their times allow it. */
static IntColumn rank_marks(Strands *self)
{
    const Pairing *pairing = self->pairing;
    IntColumn ranks = { 0 };
    uint32_t *outer = ALLOC(uint32_t, pairing->ts.count);
    for (uint32_t row = 0; row < pairing->ts.count; row++) {
        const Mark *mark = &pairing->marks.at[row];
        const int64_t ts = pairing->ts.at[row];
        Strand *strand = strand_of(self, mark);
        column_push(&ranks, RANK_UNPAIRED);
        if (!strand || !strand->goes_back)
            continue;
        if (mark->kind == MARK_BEGIN || mark->kind == MARK_ASYNC_BEGIN) {
            outer[row] = strand->open;
            strand->open = row;
            strand->latest = ts;
        } else if (could_end(pairing, strand, row)) {
            ranks.at[strand->open] = -ts;
            ranks.at[row] = pairing->ts.at[strand->open] < ts ? RANK_OF_END : -ts;
            strand->open = outer[strand->open];
            strand->latest = ts;
        }
    }
    free(outer);
    return ranks;
}

static IdColumn sort_with_ranks(const IntColumn *ts, IntColumn *ranks, unsigned jobs)
{
    IdColumn rows = sort_order(ranks->at, ranks->count, jobs);
    IntColumn *times = ranks;
    for (size_t i = 0; i < rows.count; i++)
        times->at[i] = ts->at[rows.at[i]];
    sort_by_keys(&rows.raw, sizeof *rows.at, times->at, jobs);
    return rows;
}

IdColumn pairing_order(const Pairing *pairing, size_t tracks, unsigned jobs)
{
    const IntColumn *ts = &pairing->ts;
    if (sort_is_ascending(ts->at, ts->count))
        return (IdColumn){ 0 };
    Strands self = { .pairing = pairing };
    for (size_t track = 0; track < tracks; track++)
        column_push(&self.strands, new_strand);
    IntColumn ranks = any_goes_back(&self) ? rank_marks(&self) : (IntColumn){ 0 };
    column_free(&self.strands);
    map_free(&self.operations);
    const IdColumn order =
        ranks.count ? sort_with_ranks(ts, &ranks, jobs) : sort_order(ts->at, ts->count, jobs);
    column_free(&ranks);
    return order;
}
