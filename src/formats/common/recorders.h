/* The recorders whose settings are known, and so can be advised on. */
#pragma once

#include "model/builder.h"

typedef enum {
    RECORDER_TRACEPANE,
    RECORDER_PERF,
    RECORDER_PERF_SCRIPT, /* perf, through text that keeps only its samples */
    RECORDER_SIMPLEPERF,
    RECORDER_FTRACE,
    RECORDER_TRACED, /* Perfetto's system service, as opposed to a program that traces itself */
    RECORDER_TRACED_PERF,
} Recorder;

/* States in the trace's facts what this recorder could have given, and how. */
void recorder_state_remedies(Builder *builder, Recorder recorder);
