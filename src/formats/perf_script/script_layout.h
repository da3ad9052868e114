/* What the first lines of `perf script` text tell about all of it, and the kinds of line that are
 * neither a header nor a frame. */
#pragma once

#include "formats/format.h"
#include "formats/perf_script/script_line.h"

enum { SCRIPT_HEAD_SIZE = 256 << 10 };

typedef struct {
    bool is_bare; /* its headers have too few columns to prove themselves */
    bool may_have_tid;
} ScriptLayout;

Match script_detect(Text head);
ScriptLayout script_layout(Text head);

/* Whether its first line is indented and padded as perf prints a frame of a call chain. */
bool script_is_chain_line(Text raw);

/* `header` is what the line reads as: a command may begin with '#' too. */
bool script_is_comment(Text raw, const ScriptHeader *header);

/* A line of `-F brstackinsn`, without its indent. It looks like a frame. */
bool script_is_instruction(Text line);

/* Source code, instructions or the output of BPF, which perf prints below a sample. */
bool script_is_listing(Text raw);
