/* How the share file identifies itself, and the words in which it stores our enumerations. Every
 * later release must read these: add words, but never change one. doc/export.md has the schema. */
#pragma once

#include "model/trace.h"

enum {
    SHARE_APPLICATION_ID = 0x74726370, /* "trcp" */
    SHARE_VERSION = 2,
};

typedef struct {
    const char *word;
    uint32_t value;
} ShareWord;

/* Each list ends with a NULL word, whose value stands in for words that it lacks. */
extern const ShareWord share_architectures[], share_units[], share_severities[],
    share_track_kinds[], share_sample_states[], share_arg_types[], share_languages[],
    share_frame_marks[];

/* NULL if the list lacks the value. */
const char *share_word(const ShareWord *words, uint32_t value);
uint32_t share_value(const ShareWord *words, Text word);
