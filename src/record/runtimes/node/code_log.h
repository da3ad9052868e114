/* The code that one process has at each address, as V8's jitdump or perf map tells it. */
#pragma once

#include "record/runtimes/node/log_tail.h"
#include "record/runtimes/node/scripts.h"

enum { JITDUMP_HEADER_SIZE = 40 };

typedef enum {
    CODE_OF_SCRIPT,
    CODE_OF_ENGINE, /* a builtin or a regular expression */
    CODE_GLUE,      /* it interprets, or does a step of a line */
} CodeKind;

/* From `offset` on, the code was made of that place in a script. */
typedef struct {
    uint32_t offset;
    ScriptId script; /* or NO_ID */
    SourcePlace place;
} CodePosition;

typedef struct {
    uint64_t start, end;
    CodeKind kind;
    bool may_inline, is_interpreted;
    ScriptFunction function;
    COLUMN(CodePosition) bytecode; /* see bytecode.h */
    unsigned tries;                /* to read those */
    size_t count;
    CodePosition positions[];
} Code;

/* A mapping of Node's own file. V8 maps its builtins again near the code that it makes, and logs
 * them at only one of their addresses. */
typedef struct {
    uint64_t start, size, offset;
} EngineCopy;

/* Start with the first three fields. */
typedef struct {
    LogTail tail;
    Scripts *scripts;
    bool is_map; /* it has neither times nor lines */

    COLUMN(EngineCopy) copies;
    uint32_t bytecode_header; /* its size, or 0 */

    bool has_header, is_spoilt;
    Buffer bytes;
    size_t used;     /* of those */
    Buffer lines;    /* the record of them that precedes the next code */
    int64_t read_at; /* all that was written by then has been read */
    COLUMN(Code *) by_address;
} CodeLog;

/* Whether it is named like the jitdump of some runtime, and whether that is V8. */
bool code_log_is_named(Text path);
bool code_log_is_of_v8(Text header);

/* Brings it to the state of that time, which must not go back. */
void code_log_advance(CodeLog *log, int64_t time);

/* NULL if there is none. */
Code *code_log_find(const CodeLog *log, uint64_t address);
const CodePosition *code_position(const Code *code, uint64_t address);

void code_log_close(CodeLog *log);
