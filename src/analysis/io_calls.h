/* Which events are I/O calls, and what each of them did. */
#pragma once

#include "model/args.h"

/* The argument that holds the path of a call's file. */
#define IO_FILE_KEY "args.fname"

typedef enum { IO_READ, IO_WRITE, IO_SYNC, IO_METADATA, IO_OTHER } IoClass;

/* By the name of the C function, with or without `__` before it and `64` after it. */
IoClass io_class_of(Text function);
const char *io_class_name(IoClass kind);

/* The ids that the strings which describe I/O have in one trace; NO_ID for those that it lacks. */
typedef struct {
    const Trace *trace;
    StringId posix, stdio;
    StringId file, result, result_sum, item_size;
} IoWords;

IoWords io_words(const Trace *trace);

static inline bool io_is_category(const IoWords *words, StringId category)
{
    return category == words->posix || category == words->stdio;
}

typedef struct {
    Text file;        /* empty if unknown */
    StringId file_id; /* 0 if the path is not interned */
    int64_t result;   /* 0 if unknown; of summed calls, the sum */
    int64_t item_size;
} IoArgs;

IoArgs io_args(const IoWords *words, ArgsId args);

/* Whether the function's result counts items of IoArgs.item_size bytes, as fread's does. */
bool io_counts_items(Text function);
