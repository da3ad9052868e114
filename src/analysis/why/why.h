/* Why a slice, or a stretch of one thread's time, took as long as it did: an outline whose first
 * level is the thread's states, and whose deeper levels name what each was spent on, following
 * remote calls and wakers into other threads. Where no state is known, the outline starts with the
 * slices; for a slice that used a GPU, with what that did. It needs an indexed trace. */
#pragma once

#include "analysis/place.h"
#include "analysis/profile.h"
#include "analysis/selection/scope.h"
#include "base/arena.h"
#include "base/progress.h"
#include "model/task_state.h"
#include "model/trace.h"

typedef enum {
    WHY_STATE,    /* time that a thread spent in one class of state */
    WHY_UNKNOWN,  /* time for which no state was recorded */
    WHY_SLICE,    /* the slice that the thread was in */
    WHY_CPU,      /* who held the CPU that a runnable thread later got */
    WHY_REMOTE,   /* the server's side of a remote call */
    WHY_WAKER,    /* the thread, or interrupt, that ended a wait */
    WHY_FUNCTION, /* the kernel function that blocked */
    WHY_DEVICE,   /* what a GPU did, on which stream, or what it waited for */
    WHY_REST,     /* smaller causes, together */
} WhyKind;

/* The lines of depth 0 sum to the whole duration, and the children of a line sum to that line. */
typedef struct {
    const char *text; /* "runnable", "CPU 0 ran kworker/0:1 (25)"; not yet safe for a terminal */
    int64_t dur;
    uint32_t count; /* of slices or remote calls; for other kinds, of separate stretches of time */
    uint32_t depth;
    WhyKind kind;
    StateClass state; /* of the nearest WHY_STATE line at or above this one, else STATE_GONE */
    /* The event that adds most to it, or else the thread; from a moment inside the question. */
    Place target;
} WhyLine;

typedef struct {
    const char *title;   /* "activityStart on com.shop (4211)" */
    const char *verdict; /* one sentence on where most of the time went */
    const char *advice;  /* what to record for a fuller answer, or NULL */
    const char *jank;    /* why a frame counts as janky, or NULL */
    const char *cause;   /* of a frame that its app made janky or of a GPU's work, or NULL */
    ThreadId thread;     /* NO_ID for a slice of no thread */
    int64_t ts, dur;
    int64_t by_state[STATE_CLASS_COUNT + 1]; /* the last is unrecorded time; all sum to `dur` */
    COLUMN(WhyLine) lines;                   /* each is followed by its children, longest first */
    Arena strings;
} Why;

static inline bool why_has_states(const Why *why)
{
    return why->by_state[STATE_GONE] < why->dur;
}

/* `progress` may be NULL. If it is cancelled, the answer is incomplete. A frame that was janky for
 * its late start is explained from when it should have begun; `scope` has the frames beside which
 * its cause is named. */
Why why_slice(const Profile *profile, const Scope *scope, SliceId slice, const Progress *progress);
Why why_range(const Trace *trace, ThreadId thread, int64_t from, int64_t to,
              const Progress *progress);
Why why_device(const Trace *trace, TrackId device, Interval time, const Progress *progress);
void why_free(Why *why);

/* Whether a slice, which may be NO_ID, is one side of a remote call. */
static inline bool slice_is_remote_call(const Trace *trace, SliceId slice)
{
    return trace_slice_role(trace, slice) == SLICE_REMOTE_CALL;
}
