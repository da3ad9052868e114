/* The two kinds of line that `perf script` prints. The user chooses the columns, so most are
 * optional:
 *
 *     COMM [PID/]TID [[CPU]] [SECONDS:] [PERIOD] EVENT: [anything]
 *             ADDRESS SYMBOL[+0xOFFSET] (OBJECT)
 */
#pragma once

#include "base/text.h"

typedef struct {
    Text comm, event, rest;
    int64_t pid, tid, cpu, ts, period; /* NO_NUMBER if absent */
} ScriptHeader;

typedef struct {
    uint64_t address;
    Text symbol, object; /* empty if unknown */
} ScriptFrame;

bool script_parse_header(Text line, ScriptHeader *header);
bool script_parse_frame(Text line, ScriptFrame *frame);
