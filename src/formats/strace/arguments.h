/* The arguments of a call as strace prints them, turned back into what the kernel saw. Only those
 * that bear on files and processes are read. */
#pragma once

#include "formats/common/system_calls.h"
#include "model/builder.h"

typedef struct {
    int32_t numbers[SYSTEM_CALL_ARGUMENTS]; /* of a call that makes a pair, the last two are that */
    StringId path;         /* or the name that a thread gives itself, or what getcwd says */
    StringId file, source; /* as -y names its descriptor or directory, and its source */
    StringId command;      /* of an exec */
    bool has_pair, makes_thread;
} StraceArguments;

enum { PAIR_POSITION = SYSTEM_CALL_ARGUMENTS - 2 };

/* Start with the builder; free `text`. */
typedef struct {
    Builder *builder;
    Buffer text;
} ArgumentParser;

/* `text` may be cut off anywhere. */
StraceArguments strace_arguments_parse(ArgumentParser *parser, const SystemCall *kind, Text text);

/* The name in what -y or -yy puts behind a descriptor, such as "</dev/null<char 1:3>>"; or 0. */
StringId strace_descriptor_name(ArgumentParser *parser, Text annotation);
