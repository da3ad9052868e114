#include "model/args.h"

#include <inttypes.h>

#include "base/numbers.h"
#include "base/varint.h"

/* Leaves an interned string unresolved. */
static bool take_arg(Cursor *bytes, Arg *arg)
{
    const uint64_t tag = cursor_varint(bytes);
    *arg =
        (Arg){ .key = (StringId)(tag >> ARG_TYPE_BITS), .type = tag & ((1 << ARG_TYPE_BITS) - 1) };
    switch (arg->type) {
    case ARG_NULL: break;
    case ARG_REAL: cursor_copy(bytes, &arg->real, sizeof arg->real); break;
    case ARG_STRING: arg->integer = cursor_u32(bytes); break;
    case ARG_TEXT: arg->text = cursor_bytes(bytes, cursor_varint(bytes)); break;
    default: arg->integer = unzigzag(cursor_varint(bytes)); break;
    }
    return tag && !bytes->failed;
}

static void resolve_string(const Trace *trace, Arg *arg)
{
    if (arg->type == ARG_STRING)
        arg->text = trace_text(trace, (StringId)arg->integer);
    else if (arg->type == ARG_TEXT)
        arg->type = ARG_STRING;
}

ArgReader args_open(const Trace *trace, ArgsId args)
{
    const Text all = { (const char *)trace->args.at, trace->args.count };
    const Text list = text_from(all, (size_t)args * ARGS_ALIGNMENT);
    return (ArgReader){ trace, cursor_on(list, HOST_IS_BIG_ENDIAN) };
}

bool args_next_packed(ArgReader *reader, Arg *arg)
{
    if (take_arg(&reader->bytes, arg))
        return true;
    cursor_fail(&reader->bytes);
    return false;
}

bool args_next(ArgReader *reader, Arg *arg)
{
    if (!args_next_packed(reader, arg))
        return false;
    resolve_string(reader->trace, arg);
    return true;
}

bool args_find(const Trace *trace, ArgsId args, StringId key, Arg *arg)
{
    bool found = false;
    ArgReader reader = args_open(trace, args);
    for (Arg next; take_arg(&reader.bytes, &next);) {
        if (next.key == key) {
            *arg = next;
            found = true;
        }
    }
    if (found)
        resolve_string(trace, arg);
    return found;
}

bool arg_to_int(const Arg *arg, int64_t *value)
{
    if (arg->type == ARG_STRING)
        return text_to_fixed(arg->text, 0, value);
    *value = arg->type == ARG_REAL ? round_to_int(arg->real) : arg->integer;
    return arg->type != ARG_NULL;
}

void arg_describe(const Arg *arg, Buffer *buffer)
{
    switch (arg->type) {
    case ARG_NULL: buffer_add(buffer, TEXT("null")); break;
    case ARG_INT: buffer_printf(buffer, "%" PRId64, arg->integer); break;
    case ARG_UINT: buffer_printf(buffer, "%" PRIu64, (uint64_t)arg->integer); break;
    case ARG_POINTER: buffer_printf(buffer, "0x%" PRIx64, (uint64_t)arg->integer); break;
    case ARG_BOOL: buffer_add(buffer, arg->integer ? TEXT("true") : TEXT("false")); break;
    case ARG_REAL: buffer_printf(buffer, "%.15g", arg->real); break;
    default: buffer_add(buffer, arg->text); break;
    }
}

/* Writes the tag, and returns where a varint and `size` more bytes may follow it. */
static inline uint8_t *begin_arg(ByteColumn *packed, StringId key, ArgType type, size_t size)
{
    column_reserve(packed, packed->count + LONGEST_VARINT + LONGEST_VARINT + size);
    return put_varint(packed->at + packed->count, args_tag(key, type));
}

static inline void end_arg(ByteColumn *packed, uint8_t *at, const void *bytes, size_t size)
{
    if (size)
        memcpy(at, bytes, size);
    packed->count = (size_t)(at - packed->at) + size;
}

void args_put_null(ByteColumn *packed, StringId key)
{
    end_arg(packed, begin_arg(packed, key, ARG_NULL, 0), NULL, 0);
}

void args_put_number(ByteColumn *packed, StringId key, ArgType type, int64_t value)
{
    end_arg(packed, put_varint(begin_arg(packed, key, type, 0), zigzag(value)), NULL, 0);
}

void args_put_real(ByteColumn *packed, StringId key, double value)
{
    end_arg(packed, begin_arg(packed, key, ARG_REAL, sizeof value), &value, sizeof value);
}

void args_put_text(ByteColumn *packed, StringId key, Text value)
{
    uint8_t *at = put_varint(begin_arg(packed, key, ARG_TEXT, value.size), value.size);
    end_arg(packed, at, value.at, value.size);
}

void args_put_string(ByteColumn *packed, StringId key, StringId value)
{
    end_arg(packed, begin_arg(packed, key, ARG_STRING, sizeof value), &value, sizeof value);
}

void args_end(ByteColumn *packed)
{
    column_reserve(packed, packed->count + ARGS_ALIGNMENT);
    memset(packed->at + packed->count, 0, ARGS_ALIGNMENT);
    packed->count += ARGS_ALIGNMENT - packed->count % ARGS_ALIGNMENT;
}

static inline void skip_value(Cursor *bytes, ArgType type)
{
    if (type == ARG_STRING)
        cursor_bytes(bytes, sizeof(StringId));
    else if (type == ARG_TEXT)
        cursor_bytes(bytes, cursor_varint(bytes));
    else if (type == ARG_REAL)
        cursor_bytes(bytes, sizeof(double));
    else if (type != ARG_NULL)
        cursor_varint(bytes);
}

void args_translate(const Trace *trace, ArgsId args, const StringId *strings, ByteColumn *packed)
{
    enum { USUAL_SIZE = 16 }; /* copying so much is one move, and an exact size is a call */
    Cursor bytes = args_open(trace, args).bytes;
    for (uint64_t tag; (tag = cursor_varint(&bytes));) {
        const ArgType type = tag & ((1 << ARG_TYPE_BITS) - 1);
        const uint8_t *value = bytes.at;
        const size_t left = cursor_left(&bytes);
        skip_value(&bytes, type);
        const size_t size = left - cursor_left(&bytes);
        uint8_t *at = begin_arg(packed, strings[tag >> ARG_TYPE_BITS], type, size + USUAL_SIZE);
        if (type == ARG_STRING) {
            StringId string;
            memcpy(&string, value, sizeof string);
            memcpy(at, &strings[string], sizeof string);
        } else if (size <= USUAL_SIZE && left >= USUAL_SIZE) {
            memcpy(at, value, USUAL_SIZE);
        } else {
            memcpy(at, value, size);
        }
        packed->count = (size_t)(at - packed->at) + size;
    }
}

void args_replace_strings(Trace *trace, ArgsId args, const StringId *replacements)
{
    ArgReader reader = args_open(trace, args);
    uint8_t *kept = trace->args.at + (size_t)args * ARGS_ALIGNMENT;
    size_t left = cursor_left(&reader.bytes);
    for (Arg arg; take_arg(&reader.bytes, &arg); left = cursor_left(&reader.bytes)) {
        const StringId string = arg.type == ARG_STRING ? replacements[arg.integer] : 0;
        const size_t size = left - cursor_left(&reader.bytes);
        if (string == NO_ID)
            continue;
        memmove(kept, trace->args.at + trace->args.count - left, size);
        kept += size;
        if (string)
            memcpy(kept - sizeof string, &string, sizeof string);
    }
    *kept = 0;
}

Text args_extent(Text packed)
{
    Cursor bytes = cursor_on(packed, HOST_IS_BIG_ENDIAN);
    size_t size = 0;
    for (Arg arg; take_arg(&bytes, &arg);)
        size = packed.size - cursor_left(&bytes);
    return text_head(packed, size);
}
