#include "record/runtimes/java/methods.h"

#include "base/alloc.h"
#include "formats/common/java_names.h"
#include "record/runtimes/page_copies.h"

enum {
    WORD = 8,
    HAS_LINES = 1 << 0,
    TRUSTED_TIME = 500 * 1000 * 1000, /* a class may be unloaded, and another take its place */
};

/* Since version 20, no byte of it is zero. */
uint32_t jvm_take_number(const JvmLayout *layout, Cursor *bytes)
{
    enum { LONGEST = 5, BITS = 6, GOES_ON = 192 };
    uint32_t value = 0;
    for (unsigned i = 0; i < LONGEST; i++) {
        const uint32_t byte = cursor_u8(bytes);
        value += (byte - (layout->version >= 20)) << BITS * i;
        if (byte < GOES_ON)
            break;
    }
    return value;
}

static uint32_t take_signed(const JvmLayout *layout, Cursor *bytes)
{
    const uint32_t folded = jvm_take_number(layout, bytes);
    return folded >> 1 ^ -(folded & 1);
}

/* Each entry is a step in the bytecode and one in the lines, in no certain order. */
static uint32_t line_at(const JvmLayout *layout, Text table, uint32_t index)
{
    enum { LONG_STEP = 0xFF };
    Cursor bytes = cursor_on(table, false);
    uint32_t at = 0, line = 0, best_at = 0, best_line = 0;
    for (uint8_t step; (step = cursor_u8(&bytes));) {
        at += step == LONG_STEP ? take_signed(layout, &bytes) : step >> 3u;
        line += step == LONG_STEP ? take_signed(layout, &bytes) : step & 7u;
        if (at <= index && at >= best_at)
            best_at = at, best_line = line;
    }
    return best_line;
}

static Text copy_symbol(const JvmLayout *layout, uint64_t symbol, Buffer *copy)
{
    return jvm_copy(layout, symbol + layout->of[JVM_SYMBOL_TEXT],
                    jvm_fetch(layout, symbol, JVM_SYMBOL_LENGTH, 2), copy);
}

static Text copy_constant(const JvmLayout *layout, uint64_t pool, uint64_t index, Buffer *copy)
{
    const uint64_t slot = pool + layout->of[JVM_POOL_HEADER] + index * WORD;
    return copy_symbol(layout, index ? remote_word(layout->pid, slot) & ~UINT64_C(1) : 0, copy);
}

static bool read_names(const JvmLayout *layout, JvmMethod *method)
{
    const uint64_t pool = method->pool, holder = jvm_fetch(layout, pool, JVM_POOL_CLASS, WORD);
    const uint64_t file_index =
        jvm_fetch(layout, pool, JVM_POOL_FILE, 2) | jvm_fetch(layout, holder, JVM_CLASS_FILE, 2);
    Buffer owner = { 0 }, own = { 0 }, file = { 0 };
    copy_constant(layout, pool, file_index, &file);
    copy_symbol(layout, jvm_fetch(layout, holder, JVM_CLASS_NAME, WORD), &owner);
    const bool has_names =
        copy_constant(layout, pool, method->name_index, &own).size && owner.count;
    java_add_method_name(&method->name, buffer_text(&owner), buffer_text(&own));
    if (file.count)
        java_add_source_path(&method->file, buffer_text(&owner), buffer_text(&file));
    buffer_free(&owner);
    buffer_free(&own);
    buffer_free(&file);
    return has_names;
}

static void method_free(JvmMethod *method)
{
    buffer_free(&method->name);
    buffer_free(&method->file);
    buffer_free(&method->code);
    buffer_free(&method->lines);
    map_free(&method->frames);
}

static bool is_same(const JvmMethod *a, const JvmMethod *b)
{
    return a->bytecode == b->bytecode && a->bytecode_size == b->bytecode_size &&
           a->pool == b->pool && a->name_index == b->name_index;
}

/* What was known still holds once the JVM has ended. */
JvmMethod *jvm_method_at(JvmMethods *methods, uint64_t address, int64_t now)
{
    const JvmLayout *layout = methods->layout;
    const uint32_t index = map_get(&methods->by_address, address, 0);
    JvmMethod *known = index == NO_ID ? NULL : &methods->list.at[index];
    if (!address || address % WORD || (known && now - known->checked_at < TRUSTED_TIME))
        return known;
    const uint64_t body = jvm_fetch(layout, address, JVM_METHOD_BODY, WORD);
    const Text header = jvm_copy(layout, body, layout->of[JVM_BODY_HEADER], &methods->header);
    JvmMethod method = {
        .pool = jvm_field(layout, header, JVM_BODY_POOL, WORD),
        .name_index = jvm_field(layout, header, JVM_BODY_NAME, 2),
        .bytecode = body + header.size,
        .bytecode_size = jvm_field(layout, header, JVM_BODY_CODE_SIZE, 2),
        .checked_at = now,
    };
    if (known)
        known->checked_at = now;
    if (!header.size || (known && is_same(known, &method)))
        return known;
    const uint64_t lines = method.bytecode + method.bytecode_size;
    const uint64_t end = body + WORD * jvm_field(layout, header, JVM_BODY_WORDS, 4);
    if (!read_names(layout, &method)) {
        method_free(&method);
        return NULL;
    }
    jvm_copy(layout, method.bytecode, method.bytecode_size, &method.code);
    if (jvm_field(layout, header, JVM_BODY_FLAGS, 2) & HAS_LINES)
        jvm_copy(layout, lines, end - lines, &method.lines);
    const uint32_t slot = map_intern(&methods->by_address, address, 0, methods->list.count);
    JvmMethod *stored = column_reach(&methods->list, slot);
    method_free(stored);
    *stored = method;
    return stored;
}

uint32_t jvm_method_frame(JvmMethods *methods, JvmMethod *method, uint32_t index)
{
    uint32_t id = map_get(&method->frames, index, 0);
    if (id == NO_ID) {
        const Text lines = index == JVM_NO_BYTECODE ? TEXT("") : buffer_text(&method->lines);
        const RuntimeFrame frame = { .name = buffer_text(&method->name),
                                     .file = buffer_text(&method->file),
                                     .line = line_at(methods->layout, lines, index) };
        id = runtime_notes_frame(methods->notes, &frame);
        map_put(&method->frames, index, 0, id);
    }
    return id;
}

void jvm_methods_free(JvmMethods *methods)
{
    for (size_t i = 0; i < methods->list.count; i++)
        method_free(&methods->list.at[i]);
    column_free(&methods->list);
    map_free(&methods->by_address);
    buffer_free(&methods->header);
}
