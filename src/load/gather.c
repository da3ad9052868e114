#include "load/gather.h"

#include "base/alloc.h"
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

static void absorb(Gathering *gathering, Part *part, bool is_last)
{
    if (gathering->cut) {
        part_include_times(part, &gathering->bounds);
        const Cut cut = resolve_cut(gathering, is_last);
        builder_absorb(builder_of(gathering), part, &cut);
    } else {
        builder_absorb(builder_of(gathering), part, NULL);
    }
    part_free(part);
}

void gather_part(Gathering *gathering, Part *part)
{
    absorb(gathering, part, false);
}

/* An input that was read, or why it was not. */
typedef struct {
    const InputPath *input;
    Builder *builder;
    Sieve sieve;
    Error error;
} Reading;

typedef struct {
    Gathering *gathering;
    LoadOptions options;
    const InputPath *next, *end;
    uint64_t limit;
    bool failed;
} Batch;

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

static bool add_reading(void *context, void *piece)
{
    Batch *batch = context;
    Gathering *gathering = batch->gathering;
    Reading *reading = piece;
    undo_sieve_if_shifted(batch, reading);
    if (reading->input->is_copy) {
        builder_warn(builder_of(gathering), WARNING_NOTE, 1,
                     "repeats, backups and copies of other inputs were skipped (first: %s)",
                     reading->input->path);
    } else if (!reading->builder) {
        gathering->last_refusal = reading->error;
        batch->failed = reading->input->named;
        const bool is_stray = !batch->failed && input_is_stray(reading->input);
        builder_warn_text(builder_of(gathering), is_stray ? WARNING_LOSS : WARNING_ERROR, 1,
                          text_of(reading->error.message));
    } else if (gathering->builder || gathering->cut) {
        gathering->latest_early = MAX(gathering->latest_early, reading->sieve.latest_early);
        gather_part(gathering, part_from_builder(reading->builder));
    } else {
        gathering->builder = reading->builder;
    }
    reading->builder = NULL;
    return !batch->failed;
}

static void drop_reading(void *piece)
{
    builder_free(((Reading *)piece)->builder);
}

/* A copy is not read, and must take no core from the file before it. */
static bool is_small(const InputPath *input)
{
    return input->stamp && input->size <= SMALL_FILE && !input->is_copy;
}

bool gather_inputs(Gathering *gathering, const InputPath *inputs, size_t count, uint64_t limit,
                   Error *error)
{
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && is_small(&inputs[first]) && is_small(&inputs[end]);)
            end++;
        const unsigned jobs = gathering->options->jobs;
        const unsigned side_by_side = (unsigned)MIN(jobs, end - first);
        Batch batch = {
            gathering, *gathering->options, inputs + first, inputs + end, limit, false
        };
        batch.options.jobs = jobs / side_by_side;
        const Pipeline pipeline = { &batch,     sizeof(Reading), take_input,
                                    read_taken, add_reading,     drop_reading };
        pipeline_run(&pipeline, side_by_side);
        if (batch.failed)
            return fail(error, "%s", gathering->last_refusal.message);
    }
    return true;
}

Builder *gather_end(Gathering *gathering, Error *error)
{
    Builder *builder = builder_of(gathering);
    gathering->builder = NULL;
    if (!builder->trace->inputs.count) {
        builder_free(builder);
        fail(error, "no file in the directory is a trace, profile or experiment (%s)",
             gathering->last_refusal.message);
        return NULL;
    }
    if (gathering->cut && gathering->cut->from > 0) {
        absorb(gathering, part_from_builder(builder), true);
        builder = gathering->builder;
        gathering->builder = NULL;
    }
    builder_warn(builder, WARNING_NOTE, gathering->cut != NULL,
                 "--cut left out the events outside --time, --pid and --tid");
    return builder;
}
