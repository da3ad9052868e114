#include "load/gather.h"

#include <stdatomic.h>

#include "base/alloc.h"
#include "base/archive/mount.h"
#include "base/workers.h"
#include "load/read.h"

/* Files up to this size are read side by side, one a core. Larger ones take all cores in turn,
 * which keeps few parts in memory. */
enum { SMALL_FILE = 16 << 20 };

Gathering gather_start(const LoadOptions *options, const InputList *inputs, int64_t origin)
{
    const LoadCut *cut = &options->cut;
    Sieve sieve = { { cut->from, cut->to, cut->pids, cut->tids }, origin, true, -TIME_LIMIT };
    for (size_t i = 0; i < inputs->count; i++)
        sieve.drops_early &= inputs->at[i].stamp != 0;
    return (Gathering){ .options = options,
                        .cut = cut->active ? cut : NULL,
                        .sieve = sieve,
                        .latest_early = sieve.latest_early };
}

bool gather_cut_too_much(const Gathering *gathering)
{
    return gathering->cut && gathering->latest_early > -TIME_LIMIT &&
           gathering->latest_early - gathering->bounds.start >= gathering->cut->from;
}

static Builder *builder_of(Gathering *gathering)
{
    if (!gathering->builder)
        gathering->builder = builder_new();
    return gathering->builder;
}

/* The trace's start can still move back until the last input is read. So until then, only what lies
 * past the end of the range is certain to be outside it. */
static Cut resolve_cut(const Gathering *gathering, bool start_is_final)
{
    const LoadCut *cut = gathering->cut;
    const int64_t origin = gathering->bounds.start;
    return (Cut){ .start =
                      start_is_final ? time_clamp(origin + time_clamp(cut->from)) : -TIME_LIMIT,
                  .end = origin + time_clamp(cut->to),
                  .pids = cut->pids,
                  .tids = cut->tids };
}

static void absorb(Gathering *gathering, Part *part, bool is_last, unsigned jobs)
{
    if (gathering->cut) {
        part_include_times(part, &gathering->bounds);
        const Cut cut = resolve_cut(gathering, is_last);
        builder_absorb(builder_of(gathering), part, &cut, jobs);
    } else {
        builder_absorb(builder_of(gathering), part, NULL, jobs);
    }
    part_free(part);
}

bool gather_part(Gathering *gathering, Part *part)
{
    const bool fits = part_fits_clock(part, &builder_of(gathering)->trace->facts);
    if (fits)
        absorb(gathering, part, false, gathering->options->jobs);
    else
        part_free(part);
    return fits;
}

/* An input that was read, or why it was not. */
typedef struct {
    const InputPath *input;
    Builder *builder;
    Part *part; /* in place of the builder, if it could be translated at once */
    Sieve sieve;
    Error error;
} Reading;

/* What the files that were not named have come to. */
typedef struct {
    bool has_trace;
    COLUMN(Reading) archives;
} Found;

typedef struct {
    Gathering *gathering;
    Found *found;
    LoadOptions options;
    const InputPath *next, *end;
    uint64_t limit;
    bool failed;
    StringPool *_Atomic strings; /* of the gathering's builder, once it has one and takes all */
} Batch;

static void offer_strings(Batch *batch)
{
    const Gathering *gathering = batch->gathering;
    batch->strings = gathering->builder && !gathering->cut ? gathering->builder->strings : NULL;
}

static bool take_input(void *context, void *piece)
{
    Batch *batch = context;
    if (batch->next == batch->end || progress_cancelled(batch->options.progress))
        return false;
    ((Reading *)piece)->input = batch->next++;
    return true;
}

static void read_taken(void *context, void *piece, unsigned worker)
{
    (void)worker;
    const Batch *batch = context;
    Reading *reading = piece;
    reading->sieve = batch->gathering->sieve;
    Sieve *sieve = batch->gathering->cut ? &reading->sieve : NULL;
    reading->builder = reading->input->is_copy ? NULL
                                               : read_input(reading->input, batch->limit, sieve,
                                                            &batch->options, &reading->error);
    StringPool *strings = batch->strings;
    if (reading->builder && strings) {
        reading->part = part_from_builder(reading->builder);
        reading->builder = NULL;
        part_translate(reading->part, strings, batch->options.jobs);
    }
}

/* A sieve judges by the input's own times, so it was wrong if they move to another's clock. */
static void undo_sieve_if_shifted(const Batch *batch, Reading *reading)
{
    const Gathering *gathering = batch->gathering;
    if (!gathering->cut || !reading->builder || !reading->input->stamp ||
        !time_base_shift(&gathering->bounds, &reading->builder->trace->facts))
        return;
    builder_free(reading->builder);
    reading->sieve = gathering->sieve;
    reading->builder =
        read_input(reading->input, batch->limit, NULL, &batch->options, &reading->error);
}

static void note_refusal(Gathering *gathering, const Error *error, bool is_stray)
{
    if (!is_stray || !gathering->has_fault)
        gathering->last_refusal = *error;
    gathering->has_fault |= !is_stray;
    builder_warn_text(builder_of(gathering), is_stray ? WARNING_LOSS : WARNING_ERROR, 1,
                      text_of(error->message));
}

/* Its members are listed only now, so that finding it in the cache unpacks nothing. */
static bool gather_archive(Gathering *gathering, const char *path)
{
    InputList members = { 0 };
    Error damage = { 0 }, error;
    gathering->has_archive = true;
    const bool is_listed = mount_open(path, gathering->options->progress, &damage, &error) &&
                           input_list_members(&members, path, &error);
    const bool is_read =
        is_listed && gather_inputs(gathering, members.at, members.count, UINT64_MAX, &error);
    input_list_free(&members);
    const bool is_modest = mount_close(path, &error);
    if (!is_listed || !is_modest) {
        fail(&error, "%s: %s", path,
             damage.message[0] && is_modest ? damage.message : error.message);
    } else if (damage.message[0]) {
        fail(&damage, "%s: %s; all that it still holds was read", path, damage.message);
        note_refusal(gathering, &damage, false);
    }
    if (!is_read || !is_modest)
        note_refusal(gathering, &error, false);
    return is_read && is_modest;
}

/* An archive that lies beside traces is likely to be where they came from. */
static void gather_found_archives(Gathering *gathering, const Found *found)
{
    for (size_t i = 0; i < found->archives.count; i++) {
        const Reading *reading = &found->archives.at[i];
        if (found->has_trace)
            note_refusal(gathering, &reading->error, true);
        else if (!progress_cancelled(gathering->options->progress))
            gather_archive(gathering, reading->input->path);
    }
}

static void add_unread(Batch *batch, const Reading *reading)
{
    const InputPath *input = reading->input;
    if (batch->limit != UINT64_MAX || !input_is_archive(input)) {
        batch->failed = input->named;
        note_refusal(batch->gathering, &reading->error, !input->named && input_is_stray(input));
    } else if (input->named) {
        batch->failed = !gather_archive(batch->gathering, input_name(input));
    } else {
        column_push(&batch->found->archives, *reading);
    }
}

static bool add_reading(void *context, void *piece)
{
    Batch *batch = context;
    Gathering *gathering = batch->gathering;
    Reading *reading = piece;
    undo_sieve_if_shifted(batch, reading);
    const Trace *read = reading->part      ? part_trace(reading->part)
                        : reading->builder ? reading->builder->trace
                                           : NULL;
    batch->found->has_trace |= read && !reading->input->named;
    gathering->lacks_time_base |= read && !read->facts.has_time_base;
    if (reading->input->is_copy) {
        builder_warn(builder_of(gathering), WARNING_NOTE, 1,
                     "repeats, backups and copies of other inputs were skipped (first: %s)",
                     reading->input->path);
    } else if (reading->part) {
        absorb(gathering, reading->part, false, batch->options.jobs);
    } else if (!reading->builder) {
        add_unread(batch, reading);
    } else if (gathering->builder || gathering->cut) {
        gathering->latest_early = MAX(gathering->latest_early, reading->sieve.latest_early);
        absorb(gathering, part_from_builder(reading->builder), false, batch->options.jobs);
    } else {
        gathering->builder = reading->builder;
    }
    reading->builder = NULL;
    reading->part = NULL;
    offer_strings(batch);
    return !batch->failed;
}

static void drop_reading(void *piece)
{
    builder_free(((Reading *)piece)->builder);
    part_free(((Reading *)piece)->part);
}

/* A copy is not read, and must take no core from the file before it. */
static bool is_small(const InputPath *input)
{
    return input->stamp && input->size <= SMALL_FILE && !input->is_copy;
}

bool gather_inputs(Gathering *gathering, const InputPath *inputs, size_t count, uint64_t limit,
                   Error *error)
{
    Found found = { 0 };
    bool failed = false;
    for (size_t first = 0, end; first < count && !failed; first = end) {
        for (end = first + 1; end < count && is_small(&inputs[first]) && is_small(&inputs[end]);)
            end++;
        const unsigned jobs = gathering->options->jobs;
        const unsigned side_by_side = (unsigned)MIN(jobs, end - first);
        Batch batch = { gathering, &found, *gathering->options, inputs + first, inputs + end, limit,
                        false,     NULL };
        offer_strings(&batch);
        batch.options.jobs = jobs / side_by_side;
        const Pipeline pipeline = { &batch,     sizeof(Reading), take_input,
                                    read_taken, add_reading,     drop_reading };
        pipeline_run(&pipeline, side_by_side);
        failed = batch.failed;
    }
    if (!failed)
        gather_found_archives(gathering, &found);
    column_free(&found.archives);
    return !failed || fail(error, "%s", gathering->last_refusal.message);
}

Builder *gather_end(Gathering *gathering, Error *error)
{
    Builder *builder = builder_of(gathering);
    gathering->builder = NULL;
    if (!builder->trace->inputs.count) {
        builder_free(builder);
        fail(error, "no file in the %s is a trace, profile or experiment (%s)",
             gathering->has_archive ? "archive" : "directory", gathering->last_refusal.message);
        return NULL;
    }
    if (gathering->cut && gathering->cut->from > 0) {
        absorb(gathering, part_from_builder(builder), true, gathering->options->jobs);
        builder = gathering->builder;
        gathering->builder = NULL;
    }
    builder_warn(builder, WARNING_NOTE, gathering->cut != NULL,
                 "--cut left out the events outside --time, --pid and --tid");
    return builder;
}
