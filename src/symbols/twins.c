#include "symbols/twins.h"

#include <inttypes.h>

#include "symbols/names.h"

/* How much of its place a twin shows. It only ever grows, as others are found. */
typedef struct {
    uint32_t directories;
    bool line, address;
} Detail;

struct Twin {
    FunctionId function;
    uint32_t next;       /* with the same name, or NO_ID */
    StringId path, base; /* of the definition, else of the unit; may be 0 */
    bool is_defined, is_header, is_local;
    uint32_t line, last_line;
    uint64_t address, mangled; /* of a symbol: its start, and the hash of its name */
    Detail shown;
};

void twins_init(Twins *twins, FunctionTable *functions)
{
    *twins = (Twins){ .functions = functions, .strings = string_pool_new() };
}

void twins_free(Twins *twins)
{
    string_pool_free(twins->strings);
    map_free(&twins->by_function);
    column_free(&twins->twins);
}

/* Each unit reaches a header by a way of its own, such as "src/../include/list.h". */
static StringId intern_path(Twins *twins, Text path)
{
    Buffer direct = { 0 };
    while (path.size) {
        const Text name = text_split(&path, '/');
        if (text_is(name, "..") && direct.count)
            buffer_cut(&direct, text_find_last(buffer_text(&direct), '/'));
        else if (name.size && !text_is(name, ".")) {
            buffer_add_char(&direct, '/');
            buffer_add(&direct, name);
        }
    }
    const StringId id = string_pool_intern(twins->strings, text_from(buffer_text(&direct), 1));
    buffer_free(&direct);
    return id;
}

static Twin describe(Twins *twins, const Provenance *provenance)
{
    const Definition *definition = &provenance->definition;
    const Symbol *symbol = provenance->symbol;
    const bool is_defined = definition->file && !definition->has_unique_name;
    const Text path = is_defined ? text_of(definition->file) : provenance->unit;
    return (Twin){
        .next = NO_ID,
        .path = path.size ? intern_path(twins, path) : 0,
        .base = path.size ? string_pool_intern(twins->strings, text_base_name(path)) : 0,
        .is_defined = is_defined,
        .is_header = is_defined && text_find(text_base_name(path), ".h") != TEXT_NOT_FOUND,
        .is_local = symbol && symbol->binding == BINDING_LOCAL,
        .line = is_defined ? definition->line : 0,
        .last_line = definition->last_line,
        .address = symbol ? symbol->start : 0,
        .mangled = symbol ? text_hash(symbol->name) : 0,
    };
}

/* Where nothing speaks against it, they are. A header may be reached through links. The variants of
 * a constructor are mangled differently, and shown alike. */
static bool are_one(const Twin *a, const Twin *b)
{
    if (a->is_defined && b->is_defined)
        return (a->is_header ? a->base == b->base : a->path == b->path) &&
               (!a->line || !b->line || (a->line <= b->last_line && b->line <= a->last_line));
    return !a->mangled || a->mangled != b->mangled || a->address == b->address ||
           !(a->is_local || b->is_local);
}

/* ---- Places ---- */

/* What `twin` must show to differ from `other`. */
static Detail detail_against(const Twins *twins, const Twin *twin, const Twin *other)
{
    Detail detail = twin->shown;
    if (twin->base != other->base)
        return detail;
    if (twin->path == other->path) {
        detail.line = true;
        detail.address |= !twin->line;
        return detail;
    }
    const Text path = string_pool_text(twins->strings, twin->path);
    const Text other_path = string_pool_text(twins->strings, other->path);
    while (text_equal(name_path_ending(path, detail.directories),
                      name_path_ending(other_path, detail.directories)))
        detail.directories++;
    return detail;
}

static void show_place(Twins *twins, const Twin *twin)
{
    Buffer place = { 0 };
    const Text path =
        name_path_ending(string_pool_text(twins->strings, twin->path), twin->shown.directories);
    if (twin->address && (twin->shown.address || !twin->path))
        buffer_printf(&place, " (at 0x%" PRIx64 ")", twin->address);
    else if (twin->shown.line)
        buffer_printf(&place, " (in %.*s:%" PRIu32 ")", TEXT_ARG(path), twin->line);
    else
        buffer_printf(&place, " (in %.*s)", TEXT_ARG(path));
    function_table_set_place(twins->functions, twin->function, buffer_text(&place));
    buffer_free(&place);
}

static void tell_apart(Twins *twins, Twin *known, Twin *added, bool was_alone)
{
    const Detail before = known->shown;
    known->shown = detail_against(twins, known, added);
    added->shown = detail_against(twins, added, known);
    if (was_alone || before.directories != known->shown.directories ||
        before.line != known->shown.line || before.address != known->shown.address)
        show_place(twins, known);
}

/* ---- Finding and adding ---- */

static uint32_t add(Twins *twins, Twin twin)
{
    map_put(&twins->by_function, twin.function, 0, (uint32_t)twins->twins.count);
    column_push(&twins->twins, twin);
    return (uint32_t)twins->twins.count - 1;
}

void twins_introduce(Twins *twins, FunctionId first, const Provenance *provenance)
{
    Twin twin = describe(twins, provenance);
    twin.function = first;
    add(twins, twin);
}

bool twins_know(const Twins *twins, FunctionId function)
{
    return map_get(&twins->by_function, function, 0) != NO_ID;
}

FunctionId twins_intern(Twins *twins, FunctionId first, const Provenance *provenance,
                        LocationId location)
{
    Twin twin = describe(twins, provenance);
    const uint32_t head = map_get(&twins->by_function, first, 0);
    uint32_t last = head;
    for (uint32_t at = head; at != NO_ID; last = at, at = twins->twins.at[at].next)
        if (are_one(&twins->twins.at[at], &twin))
            return twins->twins.at[at].function;

    const Function *named = function_table_at(twins->functions, first);
    twin.function =
        function_table_append(twins->functions, (Function){ function_bare_name(named),
                                                            named->object, .location = location });
    for (uint32_t at = head; at != NO_ID; at = twins->twins.at[at].next)
        tell_apart(twins, &twins->twins.at[at], &twin, last == head);
    show_place(twins, &twin);
    const uint32_t added = add(twins, twin);
    twins->twins.at[last].next = added;
    return twin.function;
}

bool twins_match(Twins *twins, FunctionId function, const Provenance *provenance)
{
    const uint32_t known = map_get(&twins->by_function, function, 0);
    const Twin twin = describe(twins, provenance);
    return known == NO_ID || are_one(&twins->twins.at[known], &twin);
}
