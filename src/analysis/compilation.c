#include "analysis/compilation.h"

#include "base/alloc.h"
#include "base/map.h"
#include "base/numbers.h"
#include "base/sort.h"
#include "base/workers.h"
#include "model/args.h"

enum { CHUNK = 1 << 12 };

/* A slice of a header or a template. */
typedef struct {
    SliceId slice;
    TrackId track;
    Interval time;
    int64_t length; /* as far as it is selected */
    Text name;
    bool has_arguments;
    uint64_t hash;
} Span;

/* In the order of tracks, and then of time. */
typedef struct {
    const SliceChoice *choice;
    IdColumn slices;
    Span *at;
} Spans;

static bool is_within(const Span *span, const Span *outer)
{
    return outer && outer->track == span->track && span->time.start < outer->time.end;
}

/* "std::vector<int>::resize" is of std::vector. */
static Text template_of(Text name)
{
    size_t end = text_find_char(name, '<');
    if (end == TEXT_NOT_FOUND || !end)
        return name;
    if (text_ends(text_head(name, end), "operator")) {
        const Text rest = text_from(name, end);
        end += text_starts(rest, "<<<") || text_starts(rest, "<=") || text_is(rest, "<<") ? 2 : 1;
    }
    return text_head(name, end);
}

Text slice_subject(const Trace *trace, SliceId slice)
{
    Arg arg;
    const bool found =
        args_find(trace, trace->slices.args.at[slice], trace->facts.keys.subject, &arg);
    return found && arg.type == ARG_STRING ? arg.text : TEXT("");
}

static void describe_chunk(void *context, size_t chunk, unsigned worker)
{
    (void)worker;
    const Spans *spans = context;
    const Trace *trace = spans->choice->trace;
    for (size_t i = chunk * CHUNK; i < MIN((chunk + 1) * CHUNK, spans->slices.count); i++) {
        const SliceId slice = spans->slices.at[i];
        const Text subject = slice_subject(trace, slice);
        const Text name =
            trace_slice_role(trace, slice) == SLICE_HEADER ? subject : template_of(subject);
        spans->at[i] =
            (Span){ .slice = slice,
                    .track = trace->slices.track.at[slice],
                    .time = { trace->slices.ts.at[slice], trace_slice_end(trace, slice) },
                    .length = slice_choice_length(spans->choice, slice),
                    .name = name,
                    .has_arguments = name.size < subject.size,
                    .hash = text_hash(name) };
    }
}

static void describe(Spans *spans, unsigned jobs)
{
    const size_t count = spans->slices.count;
    int64_t *tracks = ALLOC(int64_t, count);
    for (size_t i = 0; i < count; i++)
        tracks[i] = spans->choice->trace->slices.track.at[spans->slices.at[i]];
    IdColumn order = sort_order(tracks, count, jobs);
    sort_apply(&spans->slices, &order);
    column_free(&order);
    free(tracks);
    spans->at = ALLOC(Span, count);
    workers_run(jobs, (count + CHUNK - 1) / CHUNK, describe_chunk, spans);
}

typedef struct {
    Culprit culprit;
    const Span *outer, *longest;
} Account;

static void charge(Account *account, const Span *span, const Trace *trace)
{
    Culprit *culprit = &account->culprit;
    culprit->has_arguments |= span->has_arguments;
    if (is_within(span, account->outer)) {
        const int levels =
            trace->slices.depth.at[span->slice] - trace->slices.depth.at[account->outer->slice];
        culprit->nesting = MAX(culprit->nesting, (uint32_t)MAX(levels, 0));
        return;
    }
    culprit->compilations += !account->outer || account->outer->track != span->track;
    culprit->time = saturating_add(culprit->time, span->length);
    account->outer = span;
    if (!account->longest || span->length > account->longest->length)
        account->longest = span;
}

/* Leaves out what lies within `without`, which may be empty. Time in that is taken from whatever
 * encloses it, too. */
static Culprit costliest(const Spans *spans, Text without)
{
    COLUMN(Account) accounts = { 0 };
    Map rows = { 0 };
    IdColumn open = { 0 }; /* the accounts whose outer spans enclose the present one */
    const uint64_t left_out = text_hash(without);
    const Span *skipped = NULL;
    for (const Span *span = spans->at; span < spans->at + spans->slices.count; span++) {
        if (!span->name.size || is_within(span, skipped))
            continue;
        while (open.count && !is_within(span, accounts.at[*column_last(&open)].outer))
            open.count--;
        if (span->hash == left_out) {
            skipped = span;
            for (size_t i = 0; i < open.count; i++)
                accounts.at[open.at[i]].culprit.time -= span->length;
            continue;
        }
        uint32_t row = map_get(&rows, span->hash, 0);
        if (row == NO_ID) {
            map_put(&rows, span->hash, 0, row = (uint32_t)accounts.count);
            column_push(&accounts, (Account){ .culprit.name = span->name });
        }
        charge(&accounts.at[row], span, spans->choice->trace);
        if (accounts.at[row].outer == span)
            column_push(&open, row);
    }
    Culprit best = { 0 };
    for (size_t i = 0; i < accounts.count; i++) {
        if (accounts.at[i].culprit.time > best.time) {
            best = accounts.at[i].culprit;
            best.longest = accounts.at[i].longest->slice;
        }
    }
    column_free(&accounts);
    column_free(&open);
    map_free(&rows);
    return best;
}

/* Frees the spans. */
static CompileCost cost_of(Spans *spans, unsigned jobs)
{
    CompileCost cost = { 0 };
    describe(spans, jobs);
    const Span *outer = NULL;
    for (const Span *span = spans->at; span < spans->at + spans->slices.count; span++) {
        if (!is_within(span, outer)) {
            cost.time = saturating_add(cost.time, span->length);
            outer = span;
        }
    }
    cost.first = costliest(spans, TEXT(""));
    cost.second = costliest(spans, cost.first.name);
    column_free(&spans->slices);
    free(spans->at);
    return cost;
}

typedef struct {
    int64_t time, covered;
    bool compiles;
} Run;

/* A compilation is a process, and lasts for as long as any of its slices. */
static void extend_run(Run *run, const SliceChoice *choice, SliceId slice)
{
    const int64_t start = MAX(choice->trace->slices.ts.at[slice], run->covered);
    const int64_t end = trace_slice_end(choice->trace, slice);
    if (end > start) {
        run->time += intervals_overlap(slice_choice_intervals(choice, slice), start, end);
        run->covered = end;
    }
}

Compilations compilations_of(const SliceChoice *choice, unsigned jobs)
{
    const Trace *trace = choice->trace;
    const size_t last = trace->processes.count; /* for slices without a process */
    Run *runs = ALLOC(Run, last + 1);
    for (size_t i = 0; i <= last; i++)
        runs[i].covered = -TIME_LIMIT;
    Spans headers = { .choice = choice }, templates = { .choice = choice };
    for (SliceId slice = 0; slice < choice->end; slice++) {
        const SliceRole role = trace_slice_role(trace, slice);
        if (role == SLICE_SUM || !slice_choice_has(choice, slice))
            continue;
        const size_t process = trace_track_process(trace, trace->slices.track.at[slice]);
        Run *run = &runs[MIN(process, last)];
        extend_run(run, choice, slice);
        if (role == SLICE_HEADER || role == SLICE_INSTANTIATION) {
            Spans *spans = role == SLICE_HEADER ? &headers : &templates;
            column_push(&spans->slices, slice);
            run->compiles = true;
        }
    }
    Compilations all = { .headers = cost_of(&headers, jobs),
                         .templates = cost_of(&templates, jobs) };
    for (size_t i = 0; i <= last; i++) {
        all.time = saturating_add(all.time, runs[i].compiles ? runs[i].time : 0);
        all.count += runs[i].compiles;
    }
    free(runs);
    return all;
}
