/* Files that people may well bring and no reader takes, with what to do about each. */
#include "base/alloc.h"
#include "base/archive/mount.h"
#include "base/wire.h"
#include "formats/format.h"

#define OLD_PPROF "this is pprof's older format; convert it with `pprof -proto PROGRAM FILE`"
#define UNMARKED_UTF16(name)                                                            \
    "this looks like UTF-16 without a byte order mark; pipe it through `iconv -f " name \
    " -t UTF-8` to `tracepane -`"

/* clang-format off */
#define MAGIC(offset, bytes, advice) { offset, { bytes, sizeof(bytes) - 1 }, advice }
/* clang-format on */

static const struct {
    size_t offset;
    Text magic;
    const char *advice;
} KINDS[] = {
    MAGIC(0, "\177ELF", "this is a program, not a profile; record one with `tracepane record`"),
    MAGIC(4, "1AY&SY", "this is compressed with bzip2; pipe it through `bzcat` to `tracepane -`"),
    MAGIC(0, "heap profile:", OLD_PPROF),
    MAGIC(0, "goroutine profile:", OLD_PPROF),
    MAGIC(0, "--- contention", OLD_PPROF),
    MAGIC(0, "--- heapz", OLD_PPROF),
    MAGIC(0, "\0\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0", OLD_PPROF),
    MAGIC(
        0, "NVIDIA Tegra Profiler Report",
        "this is Nsight Systems' closed format; convert it with `nsys export --type sqlite FILE`"),
    MAGIC(0, "version https://git-lfs", "this is only a Git LFS pointer; run `git lfs pull`"),
};

/* Such text would pass for one long line. JSON has no lines to lose. */
static bool has_only_carriage_returns(Text head)
{
    head = text_trim(head);
    bool has_any = false;
    for (size_t i = 0; i < head.size; i++) {
        if ((uint8_t)head.at[i] < ' ' && head.at[i] != '\r' && head.at[i] != '\t')
            return false;
        has_any |= head.at[i] == '\r';
    }
    return has_any && head.at[0] != '{' && head.at[0] != '[';
}

/* Printable ASCII with a zero in every other byte. */
static bool is_unmarked_utf16(Text head, bool big_endian)
{
    head = text_head(head, 16);
    for (size_t i = 0; i < head.size; i++) {
        const char byte = head.at[i];
        const bool printable = (byte >= ' ' && byte <= '~') || (byte >= '\t' && byte <= '\r');
        if (i % 2 == big_endian ? !printable : byte)
            return false;
    }
    return head.size >= 8;
}

/* Enters the first field of a message, which must have that number, even if it is cut off. */
static bool enter_field(Cursor *message, uint8_t number)
{
    return cursor_u8(message) == (number << 3 | WIRE_BYTES) && cursor_varint(message);
}

/* An XSpace is a list of planes, each with perhaps an id and then a name such as "/host:CPU". */
static bool is_xspace(Text head)
{
    enum { PLANE_ID = 1, PLANE_NAME = 2 };
    Cursor plane = wire_message(head);
    WireField field;
    if (!enter_field(&plane, 1) || !wire_next(&plane, &field) ||
        (field.number == PLANE_ID && field.type == WIRE_VARINT && !wire_next(&plane, &field)))
        return false;
    return field.number == PLANE_NAME &&
           (text_starts(field.bytes, "/host:") || text_starts(field.bytes, "/device:") ||
            text_is(field.bytes, "Task Environment"));
}

/* OpenTelemetry's traces, metrics, logs and profiles all open with a resource's attributes. */
static bool is_open_telemetry(Text head)
{
    enum { LEVELS_TO_ATTRIBUTE = 3 };
    Cursor message = wire_message(head);
    for (int level = 0; level < LEVELS_TO_ATTRIBUTE; level++)
        if (!enter_field(&message, 1))
            return false;
    WireField key;
    return wire_next(&message, &key) && key.number == 1 &&
           (text_starts(key.bytes, "service.") || text_starts(key.bytes, "telemetry.") ||
            text_starts(key.bytes, "host.") || text_starts(key.bytes, "process."));
}

const char *format_advice(Text head)
{
    for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
        const Text magic = KINDS[i].magic;
        if (text_equal(text_head(text_from(head, KINDS[i].offset), magic.size), magic))
            return KINDS[i].advice;
    }
    if (archive_begins(head))
        return "an archive beside traces may repeat them, so it is opened only if you name it";
    if (is_xspace(head))
        return "this is an XPlane profile of JAX or TensorFlow, which tracepane does not read; "
               "open the .trace.json.gz that was written beside it";
    if (is_open_telemetry(head))
        return "this is OpenTelemetry's OTLP, which tracepane does not read";
    if (is_unmarked_utf16(head, false))
        return UNMARKED_UTF16("UTF-16LE");
    if (is_unmarked_utf16(head, true))
        return UNMARKED_UTF16("UTF-16BE");
    if (has_only_carriage_returns(head))
        return "its lines end in CR alone; pipe it through `tr '\\r' '\\n'` to `tracepane -`";
    return NULL;
}
