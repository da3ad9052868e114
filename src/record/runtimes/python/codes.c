#include "record/runtimes/python/codes.h"

#include "base/utf8.h"
#include "record/runtimes/page_copies.h"
#include "record/runtimes/python/lines.h"

enum { LARGEST_HEAD = 208, LONGEST_STRING = 4096, LARGEST_TABLE = 16 << 20, MOST_CODES = 1 << 16 };

static Cursor field_at(const char *object, size_t offset)
{
    return cursor_on((Text){ object + offset, sizeof(uint64_t) }, HOST_IS_BIG_ENDIAN);
}

static uint64_t word_at(const char *object, size_t offset)
{
    Cursor field = field_at(object, offset);
    return cursor_u64(&field);
}

static uint32_t int_at(const char *object, size_t offset)
{
    Cursor field = field_at(object, offset);
    return cursor_u32(&field);
}

static bool read_bytes(pid_t pid, uint64_t address, uint64_t size, Buffer *bytes)
{
    if (size > LARGEST_TABLE)
        return false;
    column_resize(bytes, (size_t)size + 1);
    bytes->count--;
    return remote_read(pid, address, bytes->at, bytes->count);
}

/* A byte of a file's name that was no UTF-8 is held as a surrogate. */
static void add_character(Buffer *text, uint32_t character)
{
    enum { ESCAPED_BYTES = 0xDC80, LAST_CHARACTER = 0x10FFFF };
    if (character - ESCAPED_BYTES <= INT8_MAX)
        buffer_add_char(text, (char)character);
    else if (character <= LAST_CHARACTER)
        utf8_add(text, character);
}

static bool read_string(const PythonCodes *codes, uint64_t address, Buffer *text)
{
    enum { WIDTH_SHIFT = 2, COMPACT = 1 << 5, ASCII = 1 << 6 };
    char head[STRING_STATE + sizeof(uint64_t)];
    if (!remote_read(codes->pid, address, head, sizeof head))
        return false;
    const uint64_t length = word_at(head, OBJECT_SIZE);
    const uint32_t state = int_at(head, STRING_STATE), width = state >> WIDTH_SHIFT & 7;
    if (length > LONGEST_STRING || (width != 1 && width != 2 && width != 4))
        return false;
    const uint64_t data = !(state & COMPACT)
                              ? remote_word(codes->pid, address + codes->layout->compact_data)
                          : state & ASCII ? address + codes->layout->ascii_data
                                          : address + codes->layout->compact_data;
    Buffer raw = { 0 };
    const bool is_read = read_bytes(codes->pid, data, length * width, &raw);
    for (Cursor rest = cursor_on(buffer_text(&raw), HOST_IS_BIG_ENDIAN); cursor_left(&rest);)
        add_character(text, width == 1   ? cursor_u8(&rest)
                            : width == 2 ? cursor_u16(&rest)
                                         : cursor_u32(&rest));
    buffer_free(&raw);
    return is_read;
}

static bool is_code_type(PythonCodes *codes, uint64_t type)
{
    char name[sizeof "code"];
    if (!codes->type &&
        remote_read(codes->pid, remote_word(codes->pid, type + TYPE_NAME), name, sizeof name) &&
        memcmp(name, "code", sizeof name) == 0)
        codes->type = type;
    return type && type == codes->type;
}

/* The allocator leaves the type in an object that was freed, and a pointer or 0 as its count. */
static bool is_alive(const char *object)
{
    const uint64_t count = word_at(object, 0), high = count >> 32;
    return count && (!high || high >> 16 || count % 8);
}

static bool read_fields(PythonCodes *codes, uint64_t address, CodeFields *fields)
{
    const PythonLayout *layout = codes->layout;
    char head[LARGEST_HEAD];
    const size_t size =
        layout->code_bytes ? layout->code_lines + sizeof(uint64_t) : layout->code_instructions;
    if (!remote_read(codes->pid, address, head, size) || !is_alive(head) ||
        !is_code_type(codes, word_at(head, OBJECT_TYPE)))
        return false;
    *fields = (CodeFields){ .name = word_at(head, layout->code_name),
                            .file = word_at(head, layout->code_file),
                            .lines = word_at(head, layout->code_lines),
                            .first_line = int_at(head, layout->code_first_line) };
    if (layout->code_bytes) {
        fields->start = word_at(head, layout->code_bytes) + BYTES_DATA;
        fields->size = LARGEST_TABLE;
    } else {
        fields->start = address + layout->code_instructions;
        fields->size = 2 * word_at(head, OBJECT_SIZE);
        fields->prologue = 2 * int_at(head, layout->code_first_traceable);
    }
    return true;
}

static void code_free(PythonCode *code)
{
    buffer_free(&code->name);
    buffer_free(&code->file);
    buffer_free(&code->lines);
    map_free(&code->frames);
    *code = (PythonCode){ 0 };
}

/* If the object is the same afterwards, then what it refers to was alive meanwhile. */
static bool read_code(PythonCodes *codes, uint64_t address, PythonCode *code)
{
    const CodeFields *fields = &code->fields;
    CodeFields again;
    return read_string(codes, fields->name, &code->name) &&
           read_string(codes, fields->file, &code->file) &&
           read_bytes(codes->pid, fields->lines + BYTES_DATA,
                      remote_word(codes->pid, fields->lines + OBJECT_SIZE), &code->lines) &&
           read_fields(codes, address, &again) && memcmp(fields, &again, sizeof again) == 0;
}

PythonCode *python_codes_find(PythonCodes *codes, uint64_t address, bool is_known)
{
    if (codes->list.count > MOST_CODES)
        python_codes_free(codes);
    const uint32_t index = map_get(&codes->by_address, address, 0);
    PythonCode *known = index == NO_ID ? NULL : &codes->list.at[index];
    if (known && is_known)
        return known;
    PythonCode fresh = { 0 };
    if (!read_fields(codes, address, &fresh.fields))
        return NULL;
    if (known && memcmp(&known->fields, &fresh.fields, sizeof fresh.fields) == 0)
        return known;
    if (!read_code(codes, address, &fresh)) {
        code_free(&fresh);
        return NULL;
    }
    const uint32_t slot = map_intern(&codes->by_address, address, 0, codes->list.count);
    PythonCode *code = column_reach(&codes->list, slot);
    code_free(code);
    *code = fresh;
    return code;
}

uint32_t python_codes_frame(PythonCodes *codes, PythonCode *code, uint64_t offset)
{
    uint32_t id = map_get(&code->frames, offset, 0);
    if (id != NO_ID)
        return id;
    const RuntimeFrame frame = {
        .name = buffer_text(&code->name),
        .file = buffer_text(&code->file),
        .line = python_line_at(codes->layout->minor, buffer_text(&code->lines),
                               code->fields.first_line, offset),
        .first_line = code->fields.first_line,
    };
    id = runtime_notes_frame(codes->notes, &frame);
    map_put(&code->frames, offset, 0, id);
    return id;
}

void python_codes_free(PythonCodes *codes)
{
    for (size_t i = 0; i < codes->list.count; i++)
        code_free(&codes->list.at[i]);
    column_free(&codes->list);
    map_free(&codes->by_address);
    map_free(&codes->calls);
}
