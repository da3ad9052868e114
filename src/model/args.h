/* The arguments of an event: a flat list of typed values under whole-path keys ("args.a[0].b"),
 * packed into bytes and decoded on demand.
 *
 * Each is a varint of key << 3 | type, then its value; a zero byte ends the list. A list starts at
 * byte ArgsId * ARGS_ALIGNMENT of Trace.args. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "model/trace.h"

enum { ARGS_ALIGNMENT = 4 };

/* The keys for a place in the source, where a format has none of its own. */
#define ARG_SOURCE_FILE "source.file_name"
#define ARG_SOURCE_LINE "source.line_number"

typedef enum {
    ARG_NULL,
    ARG_INT,
    ARG_UINT,
    ARG_POINTER,
    ARG_BOOL,
    ARG_REAL,
    ARG_STRING, /* an interned string, in four bytes */
    ARG_TEXT,   /* a string stored in place, for values that rarely repeat */
} ArgType;

enum { ARG_TYPE_BITS = 3 };

static inline uint64_t args_tag(StringId key, ArgType type)
{
    return (uint64_t)key << ARG_TYPE_BITS | type;
}

/* A decoded argument. Its type is never ARG_TEXT: both kinds of string come as ARG_STRING. */
typedef struct {
    StringId key;
    ArgType type;
    int64_t integer; /* also the bits of a uint, pointer or bool; an interned string's id, else 0 */
    double real;
    Text text;
} Arg;

typedef struct {
    const Trace *trace;
    Cursor bytes;
} ArgReader;

ArgReader args_open(const Trace *trace, ArgsId args);
bool args_next(ArgReader *reader, Arg *arg);

/* The same while the trace is being built: an ARG_STRING has only its id, and ARG_TEXT may come. */
bool args_next_packed(ArgReader *reader, Arg *arg);

/* The last argument with that key. */
bool args_find(const Trace *trace, ArgsId args, StringId key, Arg *arg);

/* A number, or a string that holds one. */
bool arg_to_int(const Arg *arg, int64_t *value);

/* Appends the value as text. */
void arg_describe(const Arg *arg, Buffer *buffer);

/* Packing, on any thread, into bytes that builder_args then stores. `key` must not be 0. */
void args_put_null(ByteColumn *packed, StringId key);
void args_put_number(ByteColumn *packed, StringId key, ArgType type, int64_t value);
void args_put_real(ByteColumn *packed, StringId key, double value);
void args_put_text(ByteColumn *packed, StringId key, Text value);

/* The value takes the last four bytes, in host order, so that it can be filled in later. */
void args_put_string(ByteColumn *packed, StringId key, StringId value);

/* Ends a list and pads it, so that many lists can be stored at once by builder_args_block. */
void args_end(ByteColumn *packed);

/* Packs a list of another trace again, with each string id replaced by its entry in `strings`. */
void args_translate(const Trace *trace, ArgsId args, const StringId *strings, ByteColumn *packed);

/* Replaces each interned string that has an entry other than 0, and removes the argument if that is
 * NO_ID. */
void args_replace_strings(Trace *trace, ArgsId args, const StringId *replacements);

/* The bytes of the list that begins `packed`, without its end. */
Text args_extent(Text packed);
