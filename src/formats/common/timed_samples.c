/* Weighing samples by the time between them. */
#include "formats/common/timed_samples.h"

#include "base/sort.h"

void timed_samples_emit(TimedSamples *samples, int64_t end, ThreadId thread, Builder *builder)
{
    IdColumn order = sort_order(samples->ts.at, samples->ts.count, 1);
    Sample sample = { .thread = thread, .cpu = NO_CPU };
    if (order.count)
        sample.metric = builder_metric(builder, TEXT("cpu"), UNIT_NANOSECONDS);
    for (size_t i = 0; i < order.count; i++) {
        sample.ts = samples->ts.at[order.at[i]];
        sample.stack = samples->stack.at[order.at[i]];
        if (i + 1 < order.count)
            sample.weight = samples->ts.at[order.at[i + 1]] - sample.ts;
        else if (end >= sample.ts)
            sample.weight = time_clamp(end) - sample.ts;
        builder_sample(builder, &sample);
    }
    column_free(&order);
    column_free(&samples->ts);
    column_free(&samples->stack);
}
