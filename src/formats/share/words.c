/* The vocabulary of the share file. */
#include "formats/share/words.h"

#include "model/args.h"

const ShareWord share_architectures[] = {
    { "x86_64", ARCH_X86_64 }, { "x86", ARCH_X86 },    { "arm64", ARCH_ARM64 },
    { "arm", ARCH_ARM },       { NULL, ARCH_UNKNOWN },
};

const ShareWord share_units[] = {
    { "count", UNIT_COUNT }, { "nanoseconds", UNIT_NANOSECONDS },
    { "bytes", UNIT_BYTES }, { "billionths", UNIT_BILLIONTHS },
    { NULL, UNIT_COUNT },
};

const ShareWord share_severities[] = {
    { "info", WARNING_NOTE },
    { "data_loss", WARNING_LOSS },
    { "error", WARNING_ERROR },
    { NULL, WARNING_NOTE },
};

const ShareWord share_track_kinds[] = {
    { "calls", TRACK_CALLS },
    { "async", TRACK_ASYNC },
    { "expected_frames", TRACK_EXPECTED_FRAMES },
    { "actual_frames", TRACK_ACTUAL_FRAMES },
    { "paint", TRACK_PAINT },
    { "counter", TRACK_COUNTER },
    /* These are told anew from the slices whenever a file is read. */
    { "async", TRACK_DEVICE },
    { "calls", TRACK_STREAM },
    { NULL, TRACK_ASYNC },
};

const ShareWord share_sample_states[] = {
    { "user", SAMPLE_USER },
    { "kernel", SAMPLE_KERNEL },
    { "trap", SAMPLE_TRAP },
    { "text_fault", SAMPLE_TEXT_FAULT },
    { "data_fault", SAMPLE_DATA_FAULT },
    { "kernel_fault", SAMPLE_KERNEL_FAULT },
    { "lock", SAMPLE_LOCK },
    { "sleep", SAMPLE_SLEEP },
    { "cpu_wait", SAMPLE_CPU_WAIT },
    { "stopped", SAMPLE_STOPPED },
    { "wait", SAMPLE_WAIT },
    { "timed", SAMPLE_TIMED },
    { "hypervisor", SAMPLE_HYPERVISOR },
    { "guest_kernel", SAMPLE_GUEST_KERNEL },
    { "guest_user", SAMPLE_GUEST_USER },
    { NULL, SAMPLE_USER },
};

const ShareWord share_arg_types[] = {
    { "int", ARG_INT },   { "uint", ARG_UINT }, { "pointer", ARG_POINTER },
    { "bool", ARG_BOOL }, { "real", ARG_REAL }, { "string", ARG_STRING },
    { NULL, ARG_NULL },
};

/* These are among the marks of a frame. */
const ShareWord share_languages[] = {
    { "script", LANGUAGE_JAVASCRIPT },
    { NULL, LANGUAGE_UNKNOWN },
};

const ShareWord share_frame_marks[] = {
    { "kernel", LOCATION_KERNEL },
    { "script_label", LOCATION_SCRIPT_LABEL },
    { "hidden", LOCATION_HIDDEN },
    { "note", LOCATION_MARK },
    { NULL, 0 },
};

const char *share_word(const ShareWord *words, uint32_t value)
{
    while (words->word && words->value != value)
        words++;
    return words->word;
}

uint32_t share_value(const ShareWord *words, Text word)
{
    while (words->word && !text_is(word, words->word))
        words++;
    return words->value;
}
