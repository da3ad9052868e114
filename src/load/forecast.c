#include "load/forecast.h"

#include "base/alloc.h"
#include "load/read.h"

#define SMALLEST_SUSPECT (UINT64_C(4) << 30)

/* The rest of a trace can be sparser than its start. */
#define BENEFIT_OF_DOUBT 1.5

enum { PROBES = 8, PROBE_SIZE = 4 << 20 };

typedef struct {
    uint64_t bytes;
    uint64_t events, args_bytes;
} Probe;

static void probe_input(const InputPath *input, const LoadOptions *options, Probe *probe)
{
    if (!input->stamp || input->directory_format)
        return;
    Error ignored;
    probe->bytes += MIN(input->size, PROBE_SIZE);
    Builder *builder = read_input(input, PROBE_SIZE, NULL, options, &ignored);
    if (!builder)
        return;
    const Trace *trace = builder->trace;
    probe->events += MAX(MAX(trace->slices.ts.count, trace->samples.ts.count),
                         MAX(trace->states.ts.count, trace->counters.ts.count));
    probe->args_bytes += trace->args.count;
    builder_free(builder);
}

bool forecast_fits(const InputList *inputs, const LoadOptions *options, Error *error)
{
    const uint64_t whole = inputs_size(inputs->at, inputs->count);
    if (whole < SMALLEST_SUSPECT || options->cut.active)
        return true;
    LoadOptions quiet = *options;
    quiet.progress = NULL;
    Probe probe = { 0 };
    const size_t probes = MIN(inputs->count, PROBES);
    for (size_t i = 0; i < probes; i++)
        probe_input(&inputs->at[i * inputs->count / probes], &quiet, &probe);

    const double scale = (double)whole / (double)MAX(probe.bytes, 1);
    const double events = (double)probe.events * scale, args = (double)probe.args_bytes * scale;
    if (events > BENEFIT_OF_DOUBT * NO_ID)
        return fail(
            error,
            "%s: this seems to hold %.1f billion events, and 32-bit ids number 4.3; " CUT_ADVICE,
            inputs->at[0].path, events / 1e9);
    if (args > BENEFIT_OF_DOUBT * NO_ID * ARGS_ALIGNMENT)
        return fail(
            error,
            "%s: this seems to hold %.0f GiB of arguments, and 32-bit ids reach 16; " CUT_ADVICE,
            inputs->at[0].path, args / (1 << 30));
    return true;
}
