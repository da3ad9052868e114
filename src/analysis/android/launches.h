/* The starts of apps, and their phases. */
#pragma once

#include "analysis/lead.h"

/* Each lasts until the next that occurs, so that they add up to the launch. */
typedef enum {
    PHASE_SYSTEM, /* before the app's first step */
    PHASE_PROCESS,
    PHASE_BIND,
    PHASE_START,
    PHASE_RESUME,
    PHASE_FIRST_FRAME,
    PHASE_COUNT,
} LaunchPhase;

typedef struct {
    int64_t id; /* the system's, or else counted from 1 */
    int64_t ts, dur;
    int64_t phases[PHASE_COUNT]; /* durations; NO_NUMBER for those that are not in the trace */
    int64_t fully_drawn;         /* from `ts` until the app said so; or NO_NUMBER */
    SliceId slice;
    StringId package;
    ThreadId thread; /* the app's main one, or NO_ID */
    LaunchKind kind;
    bool has_resumed; /* the thread was seen to resume an activity, not only chosen by name */
} AppLaunch;

typedef COLUMN(AppLaunch) AppLaunches;

/* Those that ended, in time order. The trace must be indexed. */
AppLaunches launches_find(const Trace *trace);

/* The main thread of the app whose launch the system timed with this slice, or NO_ID. */
ThreadId slice_launched_thread(const Trace *trace, SliceId slice);

/* "cold", "warm", "hot" or "". */
const char *launch_kind_name(LaunchKind kind);

/* Whether the scope has some of it, on the app's main thread if that is known. */
bool launch_is_selected(const Scope *scope, const AppLaunch *launch);

/* To the app, during its start. */
Lead launch_lead(const Trace *trace, const AppLaunch *launch);
