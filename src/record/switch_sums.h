/* Keeps the file small however often threads switch. Past an allowance, a busy thread's waits are
 * summed for some milliseconds at a time, by class of length, with one stack for each class. A wait
 * that outlasts such a window, and any of a quiet thread, stays as it is. */
#pragma once

#include "record/allowance.h"
#include "record/probe.h"

/* A record may be written this much later than its time. */
enum { SWITCH_SUMS_LONGEST_WINDOW = 1000 * 1000 * 1000 };

typedef struct SummedThread SummedThread;

typedef struct {
    Allowance allowance;
    int64_t window_end;
    bool is_summing;
    COLUMN(SummedThread) threads; /* those that switched in this window or the one before */
    Map by_tid;
} SwitchSums;

SwitchSums switch_sums_new(void);
void switch_sums_free(SwitchSums *sums);

/* Takes all records in time order. Returns true if it has kept this one back or summed it. */
bool switch_sums_follow(SwitchSums *sums, const Sighting *seen, Buffer *out);

/* Where to append the sample with which a wait begins, and its notes: NULL for the file. */
Buffer *switch_sums_stop(SwitchSums *sums, const Sighting *seen);

/* Appends all that is kept back. */
void switch_sums_flush(SwitchSums *sums, Buffer *out);
