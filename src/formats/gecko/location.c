/* Libraries, and the strings that stand for frames in raw and saved profiles. */
#include <ctype.h>

#include "base/alloc.h"
#include "formats/gecko/reader.h"

static uint64_t address_value(Text cell)
{
    const Text value = document_unquoted(cell);
    uint64_t address = 0;
    if (text_starts(value, "0x") && text_to_hex(value, &address))
        return address;
    for (size_t i = 0; i < value.size && isdigit((unsigned char)value.at[i]); i++)
        address = address * 10 + (uint64_t)(value.at[i] - '0');
    return address;
}

static StringId lower_case(Builder *builder, StringId id)
{
    Buffer lower = { 0 };
    buffer_add(&lower, builder_text(builder, id));
    for (size_t i = 0; i < lower.count; i++)
        if (lower.at[i] >= 'A' && lower.at[i] <= 'Z')
            lower.at[i] = (char)(lower.at[i] - 'A' + 'a');
    id = builder_string(builder, buffer_text(&lower));
    buffer_free(&lower);
    return id;
}

GeckoLibraries gecko_read_libraries(GeckoReader *reader, Text libs, ObjectKind kind)
{
    enum { START, END, OFFSET, NAME, PATH, CODE_ID };
    static const char *const names[] = { "start", "end", "offset", "name", "path", "codeId", NULL };
    Builder *builder = reader->builder;
    if (document_type(libs) == JSON_STRING)
        libs = builder_text(builder, document_string(builder, libs));

    GeckoLibraries libraries = { 0 };
    GeckoTable table = gecko_table_read(libs, names);
    for (size_t row = 0; row < table.rows; row++) {
        const StringId path = document_string(builder, gecko_cell(&table, PATH, row));
        Object object = {
            .path = path ? path : document_string(builder, gecko_cell(&table, NAME, row)),
            .build_id =
                lower_case(builder, document_string(builder, gecko_cell(&table, CODE_ID, row))),
            .kind = kind,
        };
        Text name = text_base_name(builder_text(builder, object.path));
        const size_t backslash = text_find_last(name, '\\');
        object.name = builder_string(
            builder, backslash == TEXT_NOT_FOUND ? name : text_from(name, backslash + 1));
        const GeckoLibrary library = { address_value(gecko_cell(&table, START, row)),
                                       address_value(gecko_cell(&table, END, row)),
                                       address_value(gecko_cell(&table, OFFSET, row)),
                                       object.path ? builder_object(builder, object) : 0 };
        column_push(&libraries, library);
    }
    gecko_table_free(&table);
    return libraries;
}

/* A process's libraries are sorted by their start. */
static Location locate_address(const GeckoReader *reader, uint64_t address)
{
    const GeckoLibrary *libraries = reader->libraries.at;
    size_t low = 0;
    for (size_t high = reader->libraries.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (libraries[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    Location location = { .address = address, .flags = LOCATION_ADDRESS };
    if (low && address < libraries[low - 1].end) {
        location.object = libraries[low - 1].object;
        location.address += libraries[low - 1].offset - libraries[low - 1].start;
    }
    return location;
}

/* Takes ":123" off the end. */
static bool take_number(Text *text, uint32_t *number)
{
    const size_t colon = text_find_last(*text, ':');
    int64_t value;
    if (colon == TEXT_NOT_FOUND || !text_to_int(text_from(*text, colon + 1), &value) || value < 0)
        return false;
    *text = text_head(*text, colon);
    *number = (uint32_t)value;
    return true;
}

static size_t find_last_text(Text text, const char *needle)
{
    for (size_t i = text.size; i--;)
        if (text_starts(text_from(text, i), needle))
            return i;
    return TEXT_NOT_FOUND;
}

/* "NAME (in LIB)", then perhaps " + 12" or " (file:line)". */
static bool parse_native(Builder *builder, Text text, Location *location)
{
    const size_t in = find_last_text(text, " (in ");
    Text rest = text_from(text, in == TEXT_NOT_FOUND ? text.size : in + strlen(" (in "));
    if (text_find_char(rest, ')') == TEXT_NOT_FOUND)
        return false;
    Text name = text_head(text, in);
    if (text_starts(name, "non-virtual thunk to "))
        name = text_from(name, strlen("non-virtual thunk to "));
    const Object object = { .path = builder_string(builder, text_split(&rest, ')')) };
    *location = (Location){ .name = builder_string(builder, name),
                            .object = builder_object(builder, object) };
    if (text_starts(rest, " (") && text_ends(rest, ")")) {
        Text file = text_from(text_head(rest, rest.size - 1), 2);
        if (take_number(&file, &location->line))
            location->file = builder_string(builder, file);
    }
    return true;
}

/* "NAME (URL:LINE:COLUMN)" or "URL:LINE:COLUMN", with the column optional, then perhaps "[3]". */
static bool parse_script(Builder *builder, Text text, Location *location)
{
    if (text_ends(text, "]"))
        text = text_head(text, text_find_last(text, '['));
    Text name = TEXT(""), url = text;
    if (text_ends(text, ")")) {
        const size_t open = find_last_text(text, " (");
        if (open == TEXT_NOT_FOUND)
            return false;
        name = text_head(text, open);
        url = text_from(text_head(text, text.size - 1), open + 2);
    }
    uint32_t last, line;
    if (!take_number(&url, &last))
        return false;
    const bool has_column = take_number(&url, &line);
    const size_t arrow = find_last_text(url, " -> ");
    if (arrow != TEXT_NOT_FOUND)
        url = text_from(url, arrow + strlen(" -> "));
    if (!name.size && text_find_char(url, ' ') != TEXT_NOT_FOUND)
        return false;

    char *top_level = alloc_printf("(root scope) %.*s", TEXT_ARG(url));
    const StringId file = builder_string(builder, url);
    *location = (Location){
        .object = builder_object(builder, (Object){ .path = file }),
        .name = builder_string(builder, name.size ? name : text_of(top_level)),
        .file = file,
        .line = has_column ? line : last,
        .first_line = has_column ? line : last,
        .column = has_column ? last : 0,
        .language = LANGUAGE_JAVASCRIPT,
    };
    free(top_level);
    return true;
}

Location gecko_parse_location(GeckoReader *reader, Text text)
{
    uint64_t address;
    if (text_starts(text, "0x") && text_to_hex(text, &address))
        return locate_address(reader, address);
    Location location;
    if (parse_native(reader->builder, text, &location) ||
        parse_script(reader->builder, text, &location))
        return location;
    return (Location){ .name = builder_string(reader->builder, text),
                       .flags = text_is(text, "(root)") ? LOCATION_SCRIPT_LABEL : 0 };
}

uint32_t gecko_line(Text cell, uint32_t otherwise)
{
    const int64_t line = document_int(cell, 0);
    return line > 0 && line <= UINT32_MAX ? (uint32_t)line : otherwise;
}
