/* Replays a system trace's events, in time order, into a builder: scheduling, tasks, atrace and
 * Binder. Perfetto's and ftrace's readers differ only in how they decode. */
#pragma once

#include "base/progress.h"
#include "formats/ftrace/binder.h"
#include "formats/ftrace/gpu_tracks.h"
#include "formats/ftrace/kernel_calls.h"
#include "formats/ftrace/kernel_slices.h"
#include "formats/ftrace/sched_steps.h"
#include "formats/ftrace/task_counters.h"
#include "formats/ftrace/task_table.h"
#include "model/brackets.h"

/* What decoding kernel events passed over, and saw. Decoders count apart, and add up in order. */
typedef struct {
    uint64_t malformed;
    uint64_t unknown;
    uint64_t free_text; /* written to the trace, but no atrace marker */
    uint64_t wakings;
} KernelTally;

typedef struct {
    ThreadId running;    /* plus one; 0 until the first switch */
    TrackId counters[2]; /* frequency and idle state, plus one */
} PlayerCpu;

/* When a thread first and last began an atrace slice. */
typedef struct {
    int64_t first, latest;
} PlayerStack;

typedef struct {
    Builder *builder;
    StringCache *strings;
    const Progress *progress;
    TaskTable tasks;
    SchedSteps sched;
    Binder binder;
    KernelCalls calls;
    KernelSlices slices;
    TaskCounters counters;
    GpuTracks gpus;

    /* The reader sets these before the replay. */
    KernelTally tally;
    KernelEra era;
    int64_t started;  /* kernel events before this are left over from an earlier recording */
    int64_t complete; /* before this, only some CPUs were recorded */
    /* Plays the first event, which is of a private kind, and any others that it likes to. Returns
     * how many it played. */
    size_t (*play_private)(void *context, const SystemEvent *events, size_t count);
    void *context;

    COLUMN(PlayerCpu) cpus;
    COLUMN(PlayerStack) stacks; /* by thread */
    Brackets marks;             /* that the builder has yet to see */
    uint64_t cropped;
    char detail[MAX_DETAIL]; /* of the event being played */
} Player;

void player_init(Player *player, Builder *builder, HostId host, const Progress *progress);
void player_count(Player *player, const KernelTally *tally);

/* Empties the queue, reports what was skipped, and frees what the player holds. */
void player_run(Player *player, EventQueue *queue, unsigned jobs);

/* The thread that an event means by its tid and, if that is positive, its pid. */
ThreadId player_thread(Player *player, const SystemEvent *event);

/* Copies the detail of the event being played into `*target`. */
#define player_detail(player, target) memcpy((target), (player)->detail, sizeof *(target))
