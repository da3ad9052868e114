/* Which events are I/O calls, and what each of them did. */
#pragma once

#include "model/args.h"

/* The argument that holds the path of a call's file. */
#define IO_FILE_KEY "args.fname"

/* By the name of the C function, with or without `__` before it and `64` after it. */
IoClass io_class_of(Text function);
const char *io_class_name(IoClass kind);

IoSizing io_sizing_of(Text function);

/* The ids that the strings which describe I/O have in one trace; NO_ID for those that it lacks. */
typedef struct {
    const Trace *trace;
    StringId posix, stdio;
    StringId file, numbers[IO_NUMBERS], sums[IO_NUMBERS];
} IoWords;

IoWords io_words(const Trace *trace);

static inline bool io_is_category(const IoWords *words, StringId category)
{
    return category == words->posix || category == words->stdio;
}

typedef struct {
    Text file;                   /* empty if unknown */
    StringId file_id;            /* 0 if the path is not interned */
    int64_t numbers[IO_NUMBERS]; /* 0 if unknown; of summed calls, the sum */
    bool has[IO_NUMBERS];
    bool item_size_is_sum;
} IoArgs;

IoArgs io_args(const IoWords *words, ArgsId args);

enum { IO_UNKNOWN_SIZE = -1 };

/* What `calls` reads or writes with these arguments moved together; or IO_UNKNOWN_SIZE. */
int64_t io_bytes(const IoArgs *args, IoSizing sizing, int64_t calls);
