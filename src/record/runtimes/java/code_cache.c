#include "record/runtimes/java/code_cache.h"

#include "base/alloc.h"
#include "base/sort.h"
#include "record/runtimes/page_copies.h"

enum {
    WORD = 8,
    MOST_HEAPS = 16,
    LARGEST_BLOB = 16 << 20,
    TRUSTED_TIME = 100 * 1000 * 1000, /* code is freed, and other code takes its place */
};

static JvmHeap read_heap(const JvmLayout *layout, uint64_t heap)
{
    const uint64_t memory = heap + layout->of[JVM_HEAP_MEMORY];
    return (JvmHeap){
        .range = { jvm_fetch(layout, memory, JVM_SPACE_START, WORD),
                   jvm_fetch(layout, memory, JVM_SPACE_END, WORD) },
        .segments = jvm_fetch(layout, heap + layout->of[JVM_HEAP_SEGMENTS], JVM_SPACE_START, WORD),
        .shift = (unsigned)MIN(MAX(jvm_fetch(layout, heap, JVM_HEAP_SHIFT, 4), 4), 16),
    };
}

bool jvm_code_open(JvmCode *code)
{
    const JvmLayout *layout = code->layout;
    const uint64_t queue = jvm_fetch(layout, 0, JVM_INTERPRETER, WORD);
    const uint64_t start = jvm_fetch(layout, queue, JVM_QUEUE_START, WORD);
    code->interpreter = (CodeRange){ start, start + jvm_fetch(layout, queue, JVM_QUEUE_SIZE, 4) };
    code->call_stub_return = jvm_fetch(layout, 0, JVM_CALL_STUB_RETURN, WORD);
    const uint64_t array = jvm_fetch(layout, 0, JVM_CODE_HEAPS, WORD);
    const uint64_t heaps = jvm_fetch(layout, array, JVM_ARRAY_ITEMS, WORD);
    const uint64_t count = jvm_fetch(layout, array, JVM_ARRAY_LENGTH, 4);
    code->heaps.count = 0;
    for (size_t i = 0; i < MIN(count, MOST_HEAPS); i++)
        column_push(&code->heaps, read_heap(layout, remote_word(layout->pid, heaps + i * WORD)));
    return start && code->call_stub_return && count;
}

static void blob_clear(JvmBlob *blob)
{
    Buffer *const copies[] = { &blob->name, &blob->instructions, &blob->sites, &blob->scopes,
                               &blob->metadata };
    for (size_t i = 0; i < COUNT_OF(copies); i++)
        buffer_free(copies[i]);
    *blob = (JvmBlob){ 0 };
}

void jvm_code_free(JvmCode *code)
{
    for (size_t i = 0; i < code->blobs.count; i++) {
        blob_clear(code->blobs.at[i]);
        free(code->blobs.at[i]);
    }
    column_free(&code->blobs);
    column_free(&code->heaps);
    map_free(&code->by_address);
    map_free(&code->by_segment);
    buffer_free(&code->scratch);
}

static const JvmHeap *heap_of(const JvmCode *code, uint64_t pc)
{
    for (size_t i = 0; i < code->heaps.count; i++)
        if (code_range_holds(code->heaps.at[i].range, pc))
            return &code->heaps.at[i];
    return NULL;
}

bool jvm_code_holds(const JvmCode *code, uint64_t pc)
{
    return heap_of(code, pc) != NULL;
}

/* ---- Reading a blob ---- */

/* 0 if the segment is free. */
static uint64_t find_start(const JvmLayout *layout, const JvmHeap *heap, uint64_t pc)
{
    enum { FREE = 0xFF };
    uint64_t segment = (pc - heap->range.start) >> heap->shift;
    for (uint8_t back = 1; back; segment -= back)
        if (!remote_read(layout->pid, heap->segments + segment, &back, 1) || back == FREE ||
            back > segment)
            return 0;
    return heap->range.start + (segment << heap->shift) + layout->of[JVM_BLOCK_HEADER];
}

static void copy_range(const JvmLayout *layout, uint64_t start, uint64_t end, Buffer *copy)
{
    jvm_copy(layout, start, end - start, copy);
}

/* Up to version 22 the tables follow the code. Then they moved out, and in 25 the metadata too. */
static void read_tables(const JvmLayout *layout, Text header, JvmBlob *blob)
{
    const uint64_t apart = jvm_field(layout, header, JVM_COMPILED_IMMUTABLE, WORD);
    const uint64_t sites = jvm_field(layout, header, JVM_COMPILED_SITES, 4), base = blob->address;
    if (!layout->has[JVM_COMPILED_IMMUTABLE]) {
        const uint64_t scopes = jvm_field(layout, header, JVM_COMPILED_SCOPES_ADDRESS, WORD);
        copy_range(layout, base + jvm_field(layout, header, JVM_COMPILED_METADATA, 4), scopes,
                   &blob->metadata);
        copy_range(layout, scopes, base + sites, &blob->scopes);
        copy_range(layout, base + sites,
                   base + jvm_field(layout, header, JVM_COMPILED_DEPENDENCIES, 4), &blob->sites);
        return;
    }
    const uint64_t scopes = apart + jvm_field(layout, header, JVM_COMPILED_SCOPES, 4);
    copy_range(layout, apart + sites, scopes, &blob->sites);
    copy_range(layout, scopes, apart + jvm_field(layout, header, JVM_COMPILED_IMMUTABLE_SIZE, 4),
               &blob->scopes);
    const uint64_t changing = jvm_field(layout, header, JVM_BLOB_MUTABLE, WORD);
    if (changing)
        copy_range(layout, changing + jvm_field(layout, header, JVM_BLOB_RELOCATIONS_SIZE, 4),
                   changing + jvm_field(layout, header, JVM_BLOB_MUTABLE_SIZE, 4), &blob->metadata);
    else
        copy_range(layout, blob->code.end + jvm_field(layout, header, JVM_COMPILED_METADATA, 2),
                   base + jvm_field(layout, header, JVM_BLOB_SIZE, 4), &blob->metadata);
}

/* Each compilation has a number of its own. */
static uint64_t identity_of(const JvmLayout *layout, Text header, bool is_method)
{
    return jvm_field(layout, header, JVM_BLOB_SIZE, 4) << 32 ^
           jvm_field(layout, header, JVM_BLOB_NAME, WORD) ^
           (is_method ? jvm_field(layout, header, JVM_COMPILED_ID, 4) : 0);
}

static Text copy_header(JvmCode *code, uint64_t address)
{
    return jvm_copy(code->layout, address, code->layout->of[JVM_COMPILED_HEADER], &code->scratch);
}

static void read_blob(JvmCode *code, uint64_t address, JvmBlob *blob)
{
    const JvmLayout *layout = code->layout;
    const Text header = copy_header(code, address);
    const uint64_t start = layout->has[JVM_BLOB_CODE_ADDRESS]
                               ? jvm_field(layout, header, JVM_BLOB_CODE_ADDRESS, WORD)
                               : address + jvm_field(layout, header, JVM_BLOB_CODE, 4);
    const uint64_t end = address + jvm_field(layout, header, JVM_BLOB_DATA, 4);
    if (start <= address || end - start > LARGEST_BLOB)
        return;
    const int16_t framed = (int16_t)jvm_field(layout, header, JVM_BLOB_FRAME_COMPLETE, 2);
    const int32_t words = (int32_t)jvm_field(layout, header, JVM_BLOB_FRAME_SIZE, 4);
    *blob = (JvmBlob){ .address = address,
                       .code = { start, end },
                       .frame_size = (uint64_t)MAX(words, 0) * WORD,
                       .framed = start + (uint64_t)MAX(framed, 0) };
    const Text name =
        jvm_copy_string(layout, jvm_field(layout, header, JVM_BLOB_NAME, WORD), &blob->name);
    buffer_cut(&blob->name, name.size);
    if (text_ends(name, "nmethod")) {
        blob->method = jvm_field(layout, header, JVM_COMPILED_METHOD, WORD);
        blob->stubs = address + jvm_field(layout, header, JVM_COMPILED_STUBS, 4);
        blob->original_pc = jvm_field(layout, header, JVM_COMPILED_ORIGINAL_PC, 4);
        copy_range(layout, start, end, &blob->instructions);
        read_tables(layout, header, blob);
    }
    blob->identity = identity_of(layout, header, blob->method);
}

/* What was known still holds once the JVM has ended. */
static bool is_current(JvmCode *code, JvmBlob *blob, int64_t now)
{
    if (now - blob->checked_at < TRUSTED_TIME)
        return true;
    const Text header = copy_header(code, blob->address);
    const JvmHeap *heap = heap_of(code, blob->address);
    blob->checked_at = now;
    if (header.size && (identity_of(code->layout, header, blob->method) != blob->identity ||
                        find_start(code->layout, heap, blob->address) != blob->address))
        blob_clear(blob);
    return blob->address;
}

const JvmBlob *jvm_blob_at(JvmCode *code, uint64_t pc, int64_t now)
{
    const JvmHeap *heap = heap_of(code, pc);
    if (!heap)
        return NULL;
    uint32_t index = map_get(&code->by_segment, pc >> heap->shift, 0);
    JvmBlob *blob = index == NO_ID ? NULL : code->blobs.at[index];
    if (blob && code_range_holds(blob->code, pc) && is_current(code, blob, now))
        return blob;
    const uint64_t address = find_start(code->layout, heap, pc);
    if (!code_range_holds(heap->range, address))
        return NULL;
    index = map_intern(&code->by_address, address, 0, code->blobs.count);
    if (index == code->blobs.count)
        column_push(&code->blobs, ALLOC(JvmBlob, 1));
    blob = code->blobs.at[index];
    blob_clear(blob);
    read_blob(code, address, blob);
    blob->checked_at = now;
    for (uint64_t at = blob->code.start >> heap->shift; at << heap->shift < blob->code.end; at++)
        map_put(&code->by_segment, at, 0, index);
    return code_range_holds(blob->code, pc) ? blob : NULL;
}

/* ---- Inlined methods ---- */

/* A caller is described before what it calls, so no chain of them is endless. */
static JvmScope read_scope(const JvmLayout *layout, const JvmBlob *blob, uint32_t offset)
{
    Cursor bytes = cursor_on(text_from(buffer_text(&blob->scopes), offset), false);
    const uint32_t caller = jvm_take_number(layout, &bytes);
    Cursor methods = cursor_on(buffer_text(&blob->metadata), false);
    cursor_skip(&methods, (uint64_t)(jvm_take_number(layout, &bytes) - 1) * WORD);
    const uint64_t method = cursor_u64(&methods);
    const uint32_t index = jvm_take_number(layout, &bytes); /* from 1; 0 is the method's entry */
    if (!offset || bytes.failed || !method || caller >= offset)
        return (JvmScope){ blob->method, JVM_NO_BYTECODE, 0 };
    return (JvmScope){ method, MAX(index, 1) - 1, caller };
}

static int32_t site_field(const JvmLayout *layout, const JvmBlob *blob, size_t site, JvmFact field)
{
    const Text bytes = text_from(buffer_text(&blob->sites), site * layout->of[JVM_SITE_SIZE]);
    return (int32_t)jvm_field(layout, bytes, field, 4);
}

static JvmScope scope_of_site(const JvmLayout *layout, const JvmBlob *blob, size_t site)
{
    return read_scope(layout, blob, (uint32_t)site_field(layout, blob, site, JVM_SITE_SCOPE));
}

static bool is_inside(const JvmCode *code, const JvmBlob *blob, JvmScope scope, uint64_t method)
{
    while (scope.method != method)
        if (!jvm_scope_leave(code, blob, &scope))
            return false;
    return true;
}

/* Whether more lies between `pc` and the call that returns to the site than prepares a call. */
static bool is_far_from_call(const JvmLayout *layout, const JvmBlob *blob, size_t site, uint64_t pc)
{
    enum { CALL = 0xE8, CALL_SIZE = 5, LONGEST_PREPARATION = 24 };
    const uint64_t call = (uint64_t)site_field(layout, blob, site, JVM_SITE_PC) - CALL_SIZE;
    return call < blob->instructions.count && (uint8_t)blob->instructions.at[call] == CALL &&
           call > pc - blob->code.start + LONGEST_PREPARATION;
}

/* A call may be rare, so a method that was inlined only for it must not get the time of the loop
 * before it. That goes to the innermost method which the site before is in too. */
JvmScope jvm_blob_scope(const JvmCode *code, const JvmBlob *blob, uint64_t pc)
{
    const JvmLayout *layout = code->layout;
    const size_t count = blob->sites.count / MAX(layout->of[JVM_SITE_SIZE], 1);
    size_t site = 0;
    BISECT(site, count,
           site_field(layout, blob, site, JVM_SITE_PC) < (int64_t)(pc - blob->code.start));
    while (site < count && !site_field(layout, blob, site, JVM_SITE_SCOPE))
        site++;
    JvmScope scope = scope_of_site(layout, blob, site);
    if (site && is_far_from_call(layout, blob, site, pc)) {
        const JvmScope before = scope_of_site(layout, blob, site - 1);
        while (!is_inside(code, blob, before, scope.method) && jvm_scope_leave(code, blob, &scope))
            continue;
    }
    return scope;
}

bool jvm_scope_leave(const JvmCode *code, const JvmBlob *blob, JvmScope *scope)
{
    if (!scope->caller)
        return false;
    *scope = read_scope(code->layout, blob, scope->caller);
    return true;
}
