#include "record/runtimes/java/layout.h"

#include <errno.h>

#include "base/alloc.h"
#include "record/peek.h"
#include "record/runtimes/page_copies.h"
#include "symbols/exports.h"

enum {
    FIELDS,
    FIELD_STRIDE,
    FIELD_TYPE,
    FIELD_NAME,
    FIELD_IS_STATIC,
    FIELD_OFFSET,
    FIELD_ADDRESS,
    TYPES,
    TYPE_STRIDE,
    TYPE_NAME,
    TYPE_SIZE,
};

static const char *const EXPORTS[JVM_EXPORTS] = {
    [FIELDS] = "gHotSpotVMStructs",
    [FIELD_STRIDE] = "gHotSpotVMStructEntryArrayStride",
    [FIELD_TYPE] = "gHotSpotVMStructEntryTypeNameOffset",
    [FIELD_NAME] = "gHotSpotVMStructEntryFieldNameOffset",
    [FIELD_IS_STATIC] = "gHotSpotVMStructEntryIsStaticOffset",
    [FIELD_OFFSET] = "gHotSpotVMStructEntryOffsetOffset",
    [FIELD_ADDRESS] = "gHotSpotVMStructEntryAddressOffset",
    [TYPES] = "gHotSpotVMTypes",
    [TYPE_STRIDE] = "gHotSpotVMTypeEntryArrayStride",
    [TYPE_NAME] = "gHotSpotVMTypeEntryTypeNameOffset",
    [TYPE_SIZE] = "gHotSpotVMTypeEntrySizeOffset",
};

enum { OLDEST_VERSION = 11, MOST_ENTRIES = 1 << 14, LONGEST_NAME = 96, LARGEST_COPY = 16 << 20 };

JvmImage jvm_image_read(const char *path)
{
    JvmImage image = { 0 };
    ElfFile *file;
    Error ignored;
    if (elf_file_open(path, &file, &ignored) != ELF_OPENED)
        return image;
    const char *const entry_name = "JNI_CreateJavaVM";
    Export entry, found[JVM_EXPORTS];
    exports_find(file, &entry_name, 1, &entry);
    exports_find(file, EXPORTS, JVM_EXPORTS, found);
    for (size_t i = 0; i < file->segments.count; i++) {
        const Segment *segment = &file->segments.at[i];
        if (entry.address - segment->address < segment->size)
            image.entry_offset = entry.address - segment->address + segment->offset;
    }
    image.has_tables = entry.address && elf_file_arch(file) == ARCH_X86_64;
    for (size_t i = 0; i < JVM_EXPORTS; i++) {
        image.has_tables &= found[i].address != 0;
        image.exports[i] = found[i].address - entry.address;
    }
    elf_file_close(file);
    return image;
}

/* ---- Memory ---- */

static uint64_t number_at(Text bytes, uint64_t offset, size_t size)
{
    uint64_t value = 0;
    if (offset < bytes.size && size <= bytes.size - offset)
        memcpy(&value, bytes.at + offset, size);
    return value;
}

uint64_t jvm_field(const JvmLayout *layout, Text object, JvmFact field, size_t size)
{
    return layout->has[field] ? number_at(object, layout->of[field], size) : 0;
}

uint64_t jvm_fetch(const JvmLayout *layout, uint64_t object, JvmFact field, size_t size)
{
    uint64_t value = 0;
    return layout->has[field] && remote_read(layout->pid, object + layout->of[field], &value, size)
               ? value
               : 0;
}

Text jvm_copy(const JvmLayout *layout, uint64_t address, uint64_t size, Buffer *copy)
{
    buffer_cut(copy, 0);
    if (size && size <= LARGEST_COPY)
        peek_memory(layout->pid, address, (size_t)size, copy);
    if (copy->count != size)
        buffer_cut(copy, 0);
    return buffer_text(copy);
}

Text jvm_copy_string(const JvmLayout *layout, uint64_t address, Buffer *copy)
{
    buffer_cut(copy, 0);
    peek_memory(layout->pid, address, LONGEST_NAME, copy);
    return text_head(buffer_text(copy), text_find_char(buffer_text(copy), '\0'));
}

/* ---- The tables ---- */

static void learn(JvmLayout *layout, Text name, uint64_t value)
{
#define SPELLINGS(name, spellings) spellings,
    static const char *const spellings[] = { JVM_FACTS(SPELLINGS) };
    for (JvmFact fact = 0; fact < JVM_FACT_COUNT; fact++) {
        if (!layout->has[fact] && text_is_among(name, spellings[fact])) {
            layout->of[fact] = value;
            layout->has[fact] = true;
        }
    }
}

/* Each table ends with an entry that has no type. False if that was not reached. */
static bool read_table(JvmLayout *layout, const uint64_t *exported, bool of_fields)
{
    const uint64_t table = exported[of_fields ? FIELDS : TYPES];
    const uint64_t stride = exported[of_fields ? FIELD_STRIDE : TYPE_STRIDE];
    Buffer bytes = { 0 }, part = { 0 }, name = { 0 };
    for (size_t i = 0; i < MOST_ENTRIES; i++) {
        const Text entry = jvm_copy(layout, table + i * stride, stride, &bytes);
        const uint64_t type = number_at(entry, exported[of_fields ? FIELD_TYPE : TYPE_NAME], 8);
        if (!type)
            break;
        buffer_cut(&name, 0);
        buffer_add(&name, jvm_copy_string(layout, type, &part));
        unsigned value = TYPE_SIZE;
        if (of_fields) {
            const uint64_t field = number_at(entry, exported[FIELD_NAME], 8);
            buffer_add(&name, TEXT("::"));
            buffer_add(&name, jvm_copy_string(layout, field, &part));
            value = number_at(entry, exported[FIELD_IS_STATIC], 4) ? FIELD_ADDRESS : FIELD_OFFSET;
        }
        learn(layout, buffer_text(&name), number_at(entry, exported[value], 8));
    }
    const bool is_whole = bytes.count;
    buffer_free(&bytes);
    buffer_free(&part);
    buffer_free(&name);
    return is_whole;
}

static bool is_known(const JvmLayout *layout)
{
    for (JvmFact fact = 0; fact < JVM_POOL_FILE; fact++)
        if (!layout->has[fact])
            return false;
    const bool *has = layout->has;
    const bool has_scopes = has[JVM_COMPILED_IMMUTABLE]
                                ? has[JVM_COMPILED_SCOPES] && has[JVM_COMPILED_IMMUTABLE_SIZE]
                                : has[JVM_COMPILED_SCOPES_ADDRESS];
    return has_scopes && (has[JVM_COMPILED_METADATA] || has[JVM_BLOB_MUTABLE_SIZE]) &&
           (has[JVM_BLOB_CODE] || has[JVM_BLOB_CODE_ADDRESS]);
}

JvmVerdict jvm_layout_read(JvmLayout *layout, pid_t pid, const JvmImage *image, uint64_t entry)
{
    uint64_t exported[JVM_EXPORTS];
    for (size_t i = 0; i < JVM_EXPORTS; i++)
        if (!remote_read(pid, entry + image->exports[i], &exported[i], sizeof *exported))
            return errno == EPERM ? JVM_DENIED : JVM_NOT_YET;
    *layout = (JvmLayout){ .pid = pid };
    if (!read_table(layout, exported, true) || !read_table(layout, exported, false))
        return JVM_NOT_YET;
    layout->version = (unsigned)jvm_fetch(layout, 0, JVM_VERSION, 4);
    if (!remote_word(pid, entry))
        return JVM_NOT_YET; /* it ended meanwhile */
    return is_known(layout) && layout->version >= OLDEST_VERSION ? JVM_READ : JVM_UNKNOWN;
}
