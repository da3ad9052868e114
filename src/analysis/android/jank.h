/* Why frames were janky: at which stage they lost their time, and on what. */
#pragma once

#include "analysis/android/spending.h"
#include "analysis/lead.h"

typedef enum {
    STAGE_LATE_START,
    STAGE_UI,
    STAGE_QUEUE, /* the render thread was still busy with the frame before */
    STAGE_RENDER,
    STAGE_GPU,    /* after the render thread had finished */
    STAGE_APP,    /* the trace does not tell where in it */
    STAGE_SYSTEM, /* the app was in time; the frame's own jank says more */
} JankStage;

/* The janky frames of one process that have the same stage, and mostly spent it in the same way. */
typedef struct {
    ProcessId process;
    JankStage stage;
    Spent spent;     /* what best explains that stage of them all; its time is 0 if unknown */
    StringId within; /* of one frame: the slice around `spent` that names its group; or 0 */
    int64_t stage_time;
    Text jank; /* of STAGE_SYSTEM */
    int64_t count;
    int64_t time; /* from when they should have begun to their ends */
    const AppFrame *worst;
} JankCause;

typedef struct {
    COLUMN(JankCause) causes; /* the most costly first */
    IdColumn frames;          /* the rows of all selected frames */
} Janks;

Janks janks_find(const Profile *profile, const Scope *scope, const Progress *progress);
void janks_free(Janks *janks);

/* A frame goes with the threads that drew it, and with its process. */
bool frame_is_selected(const Scope *scope, const AppFrame *frame);

/* That of one janky frame. It names what its group among `janks` is blamed on, if that is true of
 * this frame too. */
JankCause jank_cause_of(const Profile *profile, const Janks *janks, const AppFrame *frame);

/* The same among the frames of a selection, which are all examined. */
JankCause jank_cause_in(const Profile *profile, const Scope *scope, const AppFrame *frame);

/* The thread on which a frame should have begun, or NO_ID. */
ThreadId frame_ui_thread(const Trace *trace, const AppFrame *frame);

/* Whether `spent` is so much of the stage that it can be called the cause. */
static inline bool jank_is_explained(const JankCause *cause)
{
    return spent_is_telling(&cause->spent) && cause->spent.time >= cause->stage_time / 3;
}

/* One word, for programs. */
const char *jank_stage_name(JankStage stage);

/* Appends a phrase such as "inflate on the UI thread"; see spent_describe. */
void jank_describe(const Trace *trace, const JankCause *cause, size_t width, Buffer *words);

/* To the frame on the timeline, with its process. */
Lead frame_lead(const Trace *trace, const AppFrame *frame);
