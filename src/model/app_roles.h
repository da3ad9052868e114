/* The slices with which a phone's system marks the life of an app: its starts, frames and waits for
 * locks. Their names hold numbers, so that a Meaning for each would be as long as this list. */
#pragma once

#include "model/ids.h"

typedef enum {
    /* The number of these is the frame's token. */
    APP_EXPECTED_FRAME,
    APP_ACTUAL_FRAME, /* `detail` is a FrameOutcome */
    APP_UI_FRAME,     /* the UI thread prepares a frame, or finds that none is needed */
    APP_WHOLE_FRAME,  /* the same, in a system where that thread may also draw it */
    APP_RENDER_FRAME,

    /* The system times a start. The number is its id, `subject` the package, `detail` a LaunchKind.
     */
    APP_LAUNCH,
    /* The steps of a start, in their order. */
    APP_PROCESS_START,
    APP_BIND,
    APP_ACTIVITY_START,
    APP_ACTIVITY_RESUME,
    APP_FULLY_DRAWN,

    APP_MONITOR_WAIT, /* for a lock of the program; `subject` is a row of AppMarks.monitors */
    APP_LOCK_WAIT,    /* for any lock, perhaps inside that; the number is the owner's tid */
    APP_SERVED_CALL,  /* names the method that the remote call around it asked for */
} AppRole;

/* From the least to the most serious. Those from FRAME_OTHER_JANK on are janky. */
typedef enum {
    FRAME_ON_TIME,
    FRAME_QUEUED, /* smooth, but shown late behind earlier frames */
    FRAME_OTHER_JANK,
    FRAME_DROPPED,
    FRAME_COMPOSITOR_LATE,
    FRAME_APP_LATE,
} FrameOutcome;

typedef enum {
    LAUNCH_UNKNOWN,
    LAUNCH_HOT,
    LAUNCH_WARM,
    LAUNCH_COLD,
    LAUNCH_WITHIN_APP, /* from one screen of an app to another */
} LaunchKind;

typedef struct {
    int64_t number; /* or NO_NUMBER */
    SliceId slice;
    uint32_t subject;
    uint32_t role; /* AppRole */
    uint32_t detail;
} AppSlice;

/* Each is 0 if unknown. */
typedef struct {
    StringId method;       /* "void a.B.run(int)" */
    StringId short_method; /* "a.B.run" */
    StringId source;       /* "B.java:12" */
} LockSite;

/* What the name of an APP_MONITOR_WAIT says. */
typedef struct {
    int64_t owner_number; /* a tid, or in some systems the runtime's own number for the thread */
    int64_t waiters;      /* that came before */
    StringId owner;       /* the name of the thread */
    LockSite holding, waiting;
    uint32_t unused; /* so that no byte of a cache file is undefined */
} Monitor;

typedef struct {
    COLUMN(AppSlice) slices; /* by slice */
    COLUMN(Monitor) monitors;
    IntColumn vsyncs; /* when the display asked apps for a frame; empty if frames have deadlines */
} AppMarks;

#define APP_COLUMNS(X) X(apps.slices) X(apps.monitors) X(apps.vsyncs)
