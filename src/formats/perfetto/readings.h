/* traced_perf gives each sample a CPU's running total. This makes weights of the differences. */
#pragma once

#include "model/builder.h"

/* After a loss the total has run on unseen, so it counts as another counter's. */
typedef struct {
    uint32_t sequence, losses;
    uint32_t cpu;   /* below 1 << 24 */
    uint32_t event; /* 0 for the timebase; below 256 */
} CounterKey;

typedef struct {
    int64_t total;
    uint32_t first; /* in Readings.firsts, plus one; 0 until it has a sample */
    bool is_timebase;
} Counter;

/* A sample that no reading came before. */
typedef struct {
    Sample sample;
    int64_t next_step; /* or NO_NUMBER */
    bool is_timebase;
} FirstReading;

typedef struct {
    Map ids;
    COLUMN(Counter) counters;
    COLUMN(FirstReading) firsts;
    IntColumn largest_steps; /* by metric */
} Readings;

uint32_t readings_counter(Readings *readings, CounterKey key);

/* Takes a counter's samples in time order, each with the total as its weight. */
void readings_add(Readings *readings, Builder *builder, uint32_t counter, const Sample *sample);

/* Adds the first samples, and frees what `readings` holds. */
void readings_finish(Readings *readings, Builder *builder);
