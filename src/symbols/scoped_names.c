/* An entry does not know its parent, so its scopes are found from the root of its unit down. The
 * children of each scope are listed once, and then searched by position. */
#include "symbols/scoped_names.h"

#include <dwarf.h>

#include "base/buffer.h"
#include "base/sort.h"

enum { MAX_LINKS = 8, MAX_SCOPES = 64 };

/* The entry that stands where the source declares the thing. */
static Dwarf_Die declaration_of(Dwarf_Die die)
{
    Dwarf_Attribute attribute;
    for (int link = 0; link < MAX_LINKS; link++) {
        Dwarf_Die next;
        if (!dwarf_formref_die(dwarf_attr(&die, DW_AT_abstract_origin, &attribute), &next) &&
            !dwarf_formref_die(dwarf_attr(&die, DW_AT_specification, &attribute), &next))
            break;
        die = next;
    }
    return die;
}

static bool precedes(const Dwarf_Die *a, const Dwarf_Die *b)
{
    return (const char *)a->addr < (const char *)b->addr;
}

static uint32_t list_children(ScopedNames *names, Dwarf_Die *parent)
{
    uint32_t list = map_get(&names->lists_by_parent, (uintptr_t)parent->addr, 0);
    if (list != NO_ID)
        return list;
    Dwarf_Die last = *parent, next;
    for (int status = dwarf_child(parent, &next); status == 0 && precedes(&last, &next);
         status = dwarf_siblingof(&last, &next))
        column_push(&names->children, last = next);
    list = (uint32_t)names->list_ends.count;
    column_push(&names->list_ends, (uint32_t)names->children.count);
    map_put(&names->lists_by_parent, (uintptr_t)parent->addr, 0, list);
    return list;
}

/* Replaces an entry by its parent. False if that is the unit. */
static bool go_to_parent(ScopedNames *names, Dwarf_Die *die)
{
    Dwarf_Die scope;
    if (!dwarf_diecu(die, &scope, NULL, NULL))
        return false;
    for (int depth = 0; depth < MAX_SCOPES; depth++) {
        const uint32_t list = list_children(names, &scope);
        const size_t first = list ? names->list_ends.at[list - 1] : 0;
        size_t low = first;
        BISECT(low, names->list_ends.at[list], !precedes(die, &names->children.at[low]));
        if (low == first)
            return false;
        if (names->children.at[low - 1].addr == die->addr) {
            *die = scope;
            return depth > 0;
        }
        scope = names->children.at[low - 1];
    }
    return false;
}

static void add_scope(Buffer *text, Dwarf_Die *scope, Dwarf_Die *member)
{
    const int tag = dwarf_tag(scope);
    const char *name = dwarf_diename(scope);
    int line = 0;
    if (name) {
        buffer_printf(text, "%s::", name);
    } else if (tag == DW_TAG_namespace) {
        buffer_add(text, TEXT("(anonymous namespace)::"));
    } else if (tag != DW_TAG_lexical_block) {
        const bool is_lambda = text_starts(text_of(dwarf_diename(member)), "operator()");
        dwarf_decl_line(scope, &line);
        buffer_printf(text, "{%s at line %d}::", is_lambda ? "lambda" : "type", line);
    }
}

const char *scoped_name(ScopedNames *names, Dwarf_Die *function)
{
    Dwarf_Die path[MAX_SCOPES] = { declaration_of(*function) };
    const uint32_t known = map_get(&names->names_by_entry, (uintptr_t)path[0].addr, 0);
    if (known != NO_ID)
        return names->names.at[known];
    const char *name = dwarf_diename(function);
    if (!name)
        return NULL;

    size_t count = 1;
    for (Dwarf_Die scope = path[0]; count < MAX_SCOPES && go_to_parent(names, &scope);)
        path[count++] = scope = declaration_of(scope);
    Buffer text = { 0 };
    while (--count)
        add_scope(&text, &path[count], &path[count - 1]);
    buffer_add(&text, text_of(name));
    map_put(&names->names_by_entry, (uintptr_t)path[0].addr, 0, (uint32_t)names->names.count);
    column_push(&names->names, arena_text(&names->strings, buffer_text(&text)));
    buffer_free(&text);
    return *column_last(&names->names);
}

void scoped_names_free(ScopedNames *names)
{
    map_free(&names->names_by_entry);
    map_free(&names->lists_by_parent);
    column_free(&names->names);
    column_free(&names->children);
    column_free(&names->list_ends);
    arena_free(&names->strings);
}
