/* What an I/O call did. */
#pragma once

#include "analysis/selection/selection.h"
#include "model/args.h"

const char *io_class_name(IoClass kind);

typedef struct {
    Text file;                   /* empty if unknown */
    StringId file_id;            /* 0 if the path is not interned */
    int64_t numbers[IO_NUMBERS]; /* 0 if unknown; of summed calls, the sum */
    bool has[IO_NUMBERS];
    bool item_size_is_sum;
} IoArgs;

IoArgs io_args(const Trace *trace, ArgsId args);

enum { IO_UNKNOWN_SIZE = -1 };

/* What `calls` reads or writes with these arguments moved together; or IO_UNKNOWN_SIZE. */
int64_t io_bytes(const IoArgs *args, IoSizing sizing, int64_t calls);

/* Whether a call that moved so many bytes may have been on a pipe, a socket or a terminal. */
bool io_is_stream(Text file, int64_t bytes);

/* Narrows a selection to the calls on a file. */
void io_select_file(Selection *selection, const Trace *trace, Text file);
