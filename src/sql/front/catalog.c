#include "sql/front/catalog.h"

Text sql_catalog_keep(SqlCatalog *catalog, Text text, const char *path)
{
    char *copy = arena_text(&catalog->arena, text);
    for (size_t i = 0; i < text.size; i++)
        if (!copy[i])
            copy[i] = ' ';
    if (text_starts(text, "\xEF\xBB\xBF"))
        memset(copy, ' ', 3);
    const SqlUserText kept = { { copy, text.size },
                               path ? arena_text(&catalog->arena, text_of(path)) : NULL };
    column_push(&catalog->texts, kept);
    return kept.text;
}

const SqlUserText *sql_catalog_text_at(const SqlCatalog *catalog, const char *place)
{
    for (size_t i = catalog->texts.count; i-- > 0;) {
        const SqlUserText *kept = &catalog->texts.at[i];
        if ((uintptr_t)place - (uintptr_t)kept->text.at <= kept->text.size)
            return kept;
    }
    return NULL;
}

SqlNames sql_names_of(SqlStatementKind kind)
{
    switch (kind) {
    case STATEMENT_INCLUDE: return NAMES_MODULES;
    case STATEMENT_INDEX: return NAMES_INDEXES;
    case STATEMENT_MACRO: return NAMES_MACROS;
    case STATEMENT_FUNCTION: return NAMES_FUNCTIONS;
    default: return NAMES_TABLES;
    }
}

/* FNV-1a, blind to case. */
static uint64_t hash_name(Text name)
{
    uint64_t hash = 0xCBF29CE484222325u;
    for (size_t i = 0; i < name.size; i++) {
        const unsigned char byte = (unsigned char)name.at[i];
        hash = (hash ^ (byte >= 'A' && byte <= 'Z' ? byte | 0x20u : byte)) * 0x100000001B3u;
    }
    return hash;
}

SqlDefinition *sql_catalog_add(SqlCatalog *catalog, SqlDefinition definition)
{
    SqlDefinition *kept = arena_alloc(&catalog->arena, sizeof *kept);
    const SqlDefinition *old = sql_catalog_find(catalog, sql_names_of(definition.statement.kind),
                                                definition.statement.name);
    *kept = definition;
    kept->rank = old ? old->rank : catalog->definitions.count;
    map_put(&catalog->by_name, hash_name(kept->statement.name), sql_names_of(kept->statement.kind),
            (uint32_t)catalog->definitions.count);
    column_push(&catalog->definitions, kept);
    return kept;
}

SqlDefinition *sql_catalog_find(const SqlCatalog *catalog, SqlNames names, Text name)
{
    const uint32_t id = map_get(&catalog->by_name, hash_name(name), names);
    SqlDefinition *found = id == NO_ID ? NULL : catalog->definitions.at[id];
    return found && found->state != DEFINITION_FORGOTTEN &&
                   sql_is_same_name(found->statement.name, name)
               ? found
               : NULL;
}

void sql_catalog_free(SqlCatalog *catalog)
{
    arena_free(&catalog->arena);
    column_free(&catalog->texts);
    column_free(&catalog->definitions);
    map_free(&catalog->by_name);
}
