/* The stack, frame and function tables of raw and processed profiles. */
#include "base/alloc.h"
#include "formats/gecko/reader.h"

typedef COLUMN(Location) Frames;

/* Before there was a list of categories, frames had a bit mask in that column. */
static StringId category_in(GeckoReader *reader, Text cell)
{
    return reader->categories.count ? gecko_lookup(reader, &reader->categories, cell, 0) : 0;
}

static Location frame_at(GeckoReader *reader, const Frames *frames, Text index)
{
    const uint64_t position = (uint64_t)document_int(index, -1);
    reader->bad_indexes += position >= frames->count;
    return position < frames->count ? frames->at[position] : (Location){ 0 };
}

/* With `return_addresses`, a row gives a second stack for its callees to hang from, in which its
 * address is moved into the call instruction. */
static void read_stack_table(GeckoReader *reader, Text json, const Frames *frames,
                             bool return_addresses, IdColumn *stacks)
{
    enum { FRAME, PREFIX, PREFIX_OFFSET };
    static const char *const names[] = { "frame", "prefix", "prefixOffset", NULL };
    Builder *builder = reader->builder;
    GeckoTable table = gecko_table_read(json, names);
    IdColumn callers = { 0 };
    for (size_t row = 0; row < table.rows; row++) {
        StackId parent =
            gecko_lookup(reader, &callers, gecko_cell(&table, PREFIX, row), EMPTY_STACK);
        const uint64_t offset =
            (uint64_t)gecko_int(reader, gecko_cell(&table, PREFIX_OFFSET, row), 0);
        reader->bad_indexes += offset > row;
        if (offset && offset <= row)
            parent = callers.at[row - offset];

        Location frame = frame_at(reader, frames, gecko_cell(&table, FRAME, row));
        StackId stack = builder_stack(builder, parent, builder_location(builder, &frame));
        column_push(stacks, stack);
        if (return_addresses && frame.flags & LOCATION_ADDRESS) {
            frame.address--;
            stack = builder_stack(builder, parent, builder_location(builder, &frame));
        }
        column_push(&callers, stack);
    }
    column_free(&callers);
    gecko_table_free(&table);
}

void gecko_read_raw_stacks(GeckoReader *reader, Text holder, GeckoTables *tables)
{
    enum { LOCATION, RELEVANT_FOR_JS, LINE, CATEGORY };
    static const char *const names[] = { "location", "relevantForJS", "line", "category", NULL };
    GeckoTable table = gecko_table_read(document_member(holder, "frameTable"), names);
    Frames frames = { 0 };
    for (size_t row = 0; row < table.rows; row++) {
        const StringId text =
            gecko_lookup(reader, &tables->strings, gecko_cell(&table, LOCATION, row), 0);
        Location frame = gecko_parse_location(reader, builder_text(reader->builder, text));
        if (frame.file)
            frame.line = gecko_line(gecko_cell(&table, LINE, row), frame.line);
        if (text_is(gecko_cell(&table, RELEVANT_FOR_JS, row), "true"))
            frame.flags |= LOCATION_SCRIPT_LABEL;
        frame.category = category_in(reader, gecko_cell(&table, CATEGORY, row));
        column_push(&frames, frame);
    }
    gecko_table_free(&table);
    read_stack_table(reader, document_member(holder, "stackTable"), &frames, true, &tables->stacks);
    column_free(&frames);
}

static ObjectId library_at(GeckoReader *reader, Text index)
{
    const int64_t position = gecko_int(reader, index, -1);
    const bool known = position >= 0 && (uint64_t)position < reader->libraries.count;
    reader->bad_indexes += position >= 0 && !known;
    return known ? reader->libraries.at[position].object : 0;
}

static IdColumn read_resources(GeckoReader *reader, Text json, const IdColumn *strings)
{
    enum { NAME, LIBRARY };
    static const char *const names[] = { "name", "lib", NULL };
    GeckoTable table = gecko_table_read(json, names);
    IdColumn objects = { 0 };
    for (size_t row = 0; row < table.rows; row++) {
        const ObjectId library = library_at(reader, gecko_cell(&table, LIBRARY, row));
        const Object named = { .path = gecko_lookup(reader, strings, gecko_cell(&table, NAME, row),
                                                    0) };
        column_push(&objects, library ? library : builder_object(reader->builder, named));
    }
    gecko_table_free(&table);
    return objects;
}

static Frames read_functions(GeckoReader *reader, Text holder, const IdColumn *sources,
                             const IdColumn *strings)
{
    enum { NAME, IS_JS, RELEVANT_FOR_JS, RESOURCE, FILE_NAME, SOURCE, LINE, COLUMN_NUMBER };
    static const char *const names[] = { "name",       "isJS",         "relevantForJS",
                                         "resource",   "fileName",     "source",
                                         "lineNumber", "columnNumber", NULL };
    IdColumn resources = read_resources(reader, document_member(holder, "resourceTable"), strings);
    GeckoTable table = gecko_table_read(document_member(holder, "funcTable"), names);
    Frames functions = { 0 };
    for (size_t row = 0; row < table.rows; row++) {
        const StringId file = gecko_lookup(reader, strings, gecko_cell(&table, FILE_NAME, row), 0);
        Location function = {
            .object = gecko_lookup(reader, &resources, gecko_cell(&table, RESOURCE, row), 0),
            .name = gecko_lookup(reader, strings, gecko_cell(&table, NAME, row), 0),
            .file = gecko_lookup(reader, sources, gecko_cell(&table, SOURCE, row), file),
            .first_line = gecko_line(gecko_cell(&table, LINE, row), 0),
            .column = gecko_line(gecko_cell(&table, COLUMN_NUMBER, row), 0),
        };
        if (text_is(gecko_cell(&table, IS_JS, row), "true"))
            function.language = LANGUAGE_JAVASCRIPT;
        if (text_is(gecko_cell(&table, RELEVANT_FOR_JS, row), "true") ||
            text_is(builder_text(reader->builder, function.name), "(root)"))
            function.flags |= LOCATION_SCRIPT_LABEL;
        column_push(&functions, function);
    }
    gecko_table_free(&table);
    column_free(&resources);
    return functions;
}

/* A function that was never symbolicated is named by its address. */
static bool is_only_an_address(const Builder *builder, StringId name)
{
    const Text text = builder_text(builder, name);
    uint64_t address;
    return text_starts(text, "0x") && text_to_hex(text, &address);
}

void gecko_read_processed_stacks(GeckoReader *reader, Text holder, const IdColumn *sources,
                                 GeckoTables *tables)
{
    enum { FUNCTION, ADDRESS, INLINE_DEPTH, LINE, CATEGORY, LIBRARY };
    static const char *const names[] = { "func",     "address", "inlineDepth", "line",
                                         "category", "lib",     NULL };
    Frames functions = read_functions(reader, holder, sources, &tables->strings), frames = { 0 };
    GeckoTable table = gecko_table_read(document_member(holder, "frameTable"), names);
    for (size_t row = 0; row < table.rows; row++) {
        Location frame = frame_at(reader, &functions, gecko_cell(&table, FUNCTION, row));
        const ObjectId library = library_at(reader, gecko_cell(&table, LIBRARY, row));
        const int64_t address = gecko_int(reader, gecko_cell(&table, ADDRESS, row), -1);
        frame.object = library ? library : frame.object;
        if (address >= 0) {
            frame.address = (uint64_t)address;
            frame.flags |= LOCATION_ADDRESS;
            frame.name = is_only_an_address(reader->builder, frame.name) ? 0 : frame.name;
        }
        if (gecko_int(reader, gecko_cell(&table, INLINE_DEPTH, row), 0) > 0)
            frame.flags |= LOCATION_INLINED;
        if (frame.file)
            frame.line = gecko_line(gecko_cell(&table, LINE, row), 0);
        frame.category = category_in(reader, gecko_cell(&table, CATEGORY, row));
        column_push(&frames, frame);
    }
    gecko_table_free(&table);
    read_stack_table(reader, document_member(holder, "stackTable"), &frames, false,
                     &tables->stacks);
    column_free(&frames);
    column_free(&functions);
}
