/* The lines that `perf script` prints. The user chooses the columns, so any may be absent:
 *
 *     COMM PID/TID [CPU] MISC DATE TIME SECONDS: PERIOD EVENT: details
 *             ADDRESS SYMBOL+0xOFFSET (OBJECT)
 *
 * Without a call chain, the one frame stands among the details. Where only numbers are left, the
 * widths to which perf pads them tell them apart. */
#pragma once

#include "base/text.h"

typedef struct {
    Text comm, event;
    Text record;                       /* from "PERF_RECORD_" on, in a line that is no sample */
    Text frame;                        /* or empty */
    int64_t pid, tid, cpu, ts, period; /* NO_NUMBER if absent */
    bool tid_is_padded;                /* so it is not the end of the command */
} ScriptHeader;

typedef struct {
    uint64_t address;
    Text symbol, object; /* empty if unknown */
} ScriptFrame;

/* Any line can be read as a header, since a command may hold anything. Returns whether this one has
 * columns enough to prove it. Without `may_have_tid`, a last number is part of the command. */
bool script_parse_header(Text line, bool may_have_tid, ScriptHeader *header);

/* script_frame.c */

/* A word, and its width together with the blanks before it. */
typedef struct {
    Text text;
    size_t width;
} ScriptWord;

ScriptWord script_word(Text *rest);

/* Whether it is padded as an address is, after another column. */
bool script_is_address(ScriptWord word);

bool script_parse_frame(Text line, ScriptFrame *frame);

/* The frame among a header's details, or nothing. */
Text script_find_frame(Text details);

/* The trailer is the columns that follow a frame: registers, branches, instruction and pages. */
bool script_begins_trailer(Text word);
Text script_without_trailer(Text text);
