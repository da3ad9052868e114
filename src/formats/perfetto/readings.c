/* A counter may have run for long before its first sample, as when a ring buffer has wrapped. So
 * a first total that is far above any later step gives way to the step after it. */
#include "formats/perfetto/readings.h"

#include "base/alloc.h"

enum { PLAUSIBLE_FACTOR = 2 };

uint32_t readings_counter(Readings *readings, CounterKey key)
{
    const uint64_t run = (uint64_t)key.sequence << 32 | key.losses;
    const uint32_t which = key.cpu << 8 | key.event;
    uint32_t id = map_get(&readings->ids, run, which);
    if (id == NO_ID) {
        id = builder_next_id(readings->counters.count, "counters");
        column_push(&readings->counters, (Counter){ .is_timebase = !key.event });
        map_put(&readings->ids, run, which, id);
    }
    return id;
}

/* A follower that stood still has nothing to show, but the timebase's sample was taken. */
static void add_sample(Builder *builder, Sample sample, int64_t weight, bool is_timebase)
{
    sample.weight = MAX(weight, is_timebase);
    if (sample.weight)
        builder_sample(builder, &sample);
}

void readings_add(Readings *readings, Builder *builder, uint32_t id, const Sample *sample)
{
    Counter *counter = &readings->counters.at[id];
    const int64_t total = MAX(time_clamp(sample->weight), 0), step = total - counter->total;
    counter->total = total;
    int64_t *largest = column_reach(&readings->largest_steps, sample->metric);
    if (!counter->first || step < 0) {
        column_push(&readings->firsts, (FirstReading){ *sample, NO_NUMBER, counter->is_timebase });
        counter->first = builder_next_id(readings->firsts.count, "samples");
        return;
    }
    FirstReading *first = &readings->firsts.at[counter->first - 1];
    if (first->next_step == NO_NUMBER)
        first->next_step = step;
    *largest = MAX(*largest, step);
    add_sample(builder, *sample, step, counter->is_timebase);
}

static int64_t first_weight(const Readings *readings, const FirstReading *first)
{
    const int64_t largest = readings->largest_steps.at[first->sample.metric];
    if (first->sample.weight / PLAUSIBLE_FACTOR <= largest)
        return first->sample.weight;
    return first->next_step != NO_NUMBER ? first->next_step
           : largest                     ? largest
                                         : first->sample.weight;
}

void readings_finish(Readings *readings, Builder *builder)
{
    for (size_t i = 0; i < readings->firsts.count; i++) {
        const FirstReading *first = &readings->firsts.at[i];
        add_sample(builder, first->sample, first_weight(readings, first), first->is_timebase);
    }
    map_free(&readings->ids);
    column_free(&readings->counters);
    column_free(&readings->firsts);
    column_free(&readings->largest_steps);
}
