/* Samples inside a trace: V8 profiles in `P` events, and samples that name an entry of the file's
 * `stackFrames`. Either can be used only once the file has ended. A zeroed value is empty. */
#pragma once

#include "formats/chrome/batch.h"
#include "formats/v8/profile.h"

typedef struct {
    V8Profile profile;
    ThreadId thread;
} EmbeddedProfile;

typedef struct {
    int64_t ts;
    double weight;
    ThreadId thread;
    uint32_t frame;
} FrameSample;

typedef struct {
    COLUMN(EmbeddedProfile) profiles;
    Map profiles_by_id; /* (id, process) */
    COLUMN(FrameSample) samples;
    Map frames_by_id;
    IdColumn parents, locations; /* by frame */
} EmbeddedSamples;

/* Takes a `P` event. False if it is of no known kind. */
bool samples_add_event(EmbeddedSamples *samples, const ChromeEvent *event, ThreadId thread,
                       Builder *builder);

/* `frame` is the text_hash of the frame's key. */
void samples_add(EmbeddedSamples *samples, int64_t ts, double weight, ThreadId thread,
                 uint64_t frame);

/* Reads the value of `stackFrames`. */
void samples_read_frames(EmbeddedSamples *samples, Json *json, Builder *builder);

/* Gives all samples to the builder, returns how many there were, and frees the rest. */
size_t samples_finish(EmbeddedSamples *samples, Builder *builder);
