#include "sql/front/listing.h"

#include "base/alloc.h"
#include "sql/front/library.h"

static const char *const KINDS[] = {
    [STATEMENT_PLAIN] = "table",       [STATEMENT_TABLE] = "table",
    [STATEMENT_VIEW] = "view",         [STATEMENT_SPAN_JOIN] = "table",
    [STATEMENT_FUNCTION] = "function", [STATEMENT_TABLE_FUNCTION] = "table function",
    [STATEMENT_MACRO] = "macro",
};

static Text keep(SqlListing *listing, Buffer *text)
{
    const Text kept = arena_keep(&listing->arena, buffer_text(text));
    buffer_free(text);
    return kept;
}

static size_t count_lines(const char *from, const char *to)
{
    size_t count = 0;
    for (; from < to; from++)
        count += *from == '\n';
    return count;
}

/* Takes comments off `rest` up to an empty line. The result is empty at anything else. */
static Text take_paragraph(Text *rest)
{
    Text paragraph = text_head(*rest, 0), ahead = *rest;
    for (SqlToken token; (token = sql_token_or_comment(&ahead)).kind == TOKEN_COMMENT;) {
        if (!paragraph.size)
            paragraph.at = token.text.at;
        else if (count_lines(rest->at - 1, token.text.at) > 1)
            break;
        paragraph.size = (size_t)(ahead.at - paragraph.at);
        *rest = ahead;
    }
    return paragraph;
}

static Text prose_of(SqlListing *listing, Text comments)
{
    Buffer prose = { 0 };
    while (comments.size) {
        Text line = text_trim(text_split(&comments, '\n'));
        text_drop_suffix(&line, "*/");
        while (line.size && strchr("-/*", line.at[0]))
            line = text_from(line, 1);
        for (Text word; (word = text_word(&line)).size;)
            buffer_printf(&prose, "%s%.*s", prose.count ? " " : "", TEXT_ARG(word));
    }
    return keep(listing, &prose);
}

/* Without its full stop. */
static Text first_sentence(Text prose)
{
    Text rest = prose;
    for (Text word; (word = text_word(&rest)).size;)
        if (!text_is_among(word, "e.g. i.e. ...") && text_drop_suffix(&word, "."))
            return text_head(prose, (size_t)(word.at - prose.at) + word.size);
    return prose;
}

static bool mentions(Text prose, Text name)
{
    for (Text word; (word = text_word(&prose)).size;)
        if (text_equal(sql_token_next(&word).text, name))
            return true;
    return false;
}

static Text names_in(SqlListing *listing, Text list)
{
    Buffer names = { 0 };
    while (sql_list_has_more(list)) {
        const Text name = sql_list_take_name(&list);
        buffer_printf(&names, "%s%.*s", names.count ? ", " : "", TEXT_ARG(name));
    }
    return keep(listing, &names);
}

static SqlListedItem item_of(SqlListing *listing, Text module, const SqlStatement *statement,
                             Text comment)
{
    const bool is_macro = statement->kind == STATEMENT_MACRO;
    const bool is_scalar = statement->kind == STATEMENT_FUNCTION;
    return (SqlListedItem){
        .module = module,
        .name = arena_keep(&listing->arena, statement->name),
        .kind = text_of(KINDS[statement->kind]),
        .comment = comment,
        .summary = first_sentence(comment),
        .parameters = names_in(listing, statement->parameters),
        .columns = names_in(listing, statement->columns),
        .typed_columns = arena_keep(&listing->arena, statement->columns),
        .opening = is_macro                                                   ? "!("
                   : is_scalar || statement->kind == STATEMENT_TABLE_FUNCTION ? "("
                                                                              : "",
        .is_table =
            is_macro ? sql_is_same_name(statement->type, TEXT("TableOrSubquery")) : !is_scalar,
    };
}

/* For a script, the module has no name. */
static void add_items(SqlListing *listing, const SqlListedModule *module, Text rest)
{
    while (sql_list_has_more(rest)) {
        Text comment = TEXT("");
        for (Text paragraph; (paragraph = take_paragraph(&rest)).size;)
            comment = paragraph;
        SqlStatement statement;
        SqlFault ignored;
        if (!sql_statement_parse(sql_statement_take(&rest), &statement, &ignored) ||
            statement.kind == STATEMENT_INCLUDE || statement.kind == STATEMENT_INDEX ||
            !statement.name.size)
            continue;
        SqlListedItem item = item_of(listing, module->name, &statement, prose_of(listing, comment));
        item.is_public = !module->name.size || !text_starts(item.name, "_") ||
                         mentions(module->comment, item.name);
        column_push(&listing->items, item);
    }
}

static void add_module(SqlListing *listing, Text name, const char *path, Text text)
{
    if (text_starts(text, "\xEF\xBB\xBF"))
        text = text_from(text, 3);
    Text opening = text;
    SqlListedModule module = { .name = arena_keep(&listing->arena, name),
                               .comment = prose_of(listing, take_paragraph(&opening)),
                               .path = arena_keep(&listing->arena, text_of(path)) };
    module.summary = first_sentence(module.comment);
    const size_t first = listing->items.count;
    add_items(listing, &module, text);
    Buffer contents = { 0 };
    for (size_t i = first; i < listing->items.count; i++)
        if (listing->items.at[i].is_public)
            buffer_printf(&contents, "%s%.*s", contents.count ? ", " : "",
                          TEXT_ARG(listing->items.at[i].name));
    module.contents = keep(listing, &contents);
    if (module.contents.size || first == listing->items.count)
        column_push(&listing->modules, module);
}

void sql_listing_add_modules(SqlListing *listing, const PathList *folders)
{
    PathList names = { 0 };
    sql_library_list(folders, TEXT("*"), &names);
    for (size_t i = 0; i < names.count; i++) {
        const Text name = text_of(names.at[i]);
        char *path = sql_library_path(folders, name);
        Buffer file = { 0 };
        Error ignored;
        if (!path || sql_library_read(path, &file, &ignored))
            add_module(listing, name, path, path ? buffer_text(&file) : sql_library_built_in(name));
        buffer_free(&file);
        free(path);
    }
    path_list_free(&names);
}

void sql_listing_add_script(SqlListing *listing, Text script)
{
    add_items(listing, &(SqlListedModule){ .name = TEXT("") }, script);
}

const SqlListedItem *sql_listing_find(const SqlListing *listing, Text name)
{
    for (size_t i = listing->items.count; i-- > 0;)
        if (sql_is_same_name(listing->items.at[i].name, name))
            return &listing->items.at[i];
    return NULL;
}

const SqlListedModule *sql_listing_find_module(const SqlListing *listing, Text name)
{
    for (size_t i = 0; i < listing->modules.count; i++)
        if (text_equal(listing->modules.at[i].name, name))
            return &listing->modules.at[i];
    return NULL;
}

void sql_item_describe(const SqlListedItem *item, Buffer *text)
{
    if (*item->opening)
        buffer_printf(text, "%.*s%s%.*s)%s", TEXT_ARG(item->name), item->opening,
                      TEXT_ARG(item->parameters), item->columns.size ? ": " : "");
    buffer_add(text, item->columns);
}

Text sql_item_table_of_ids(const SqlListedItem *item, Text column)
{
    for (Text rest = item->typed_columns; sql_list_has_more(rest);) {
        Text words = sql_list_take(&rest);
        if (sql_is_same_name(sql_unquoted(sql_token_next(&words)), column) &&
            sql_token_is_any(sql_token_next(&words), "id joinid") &&
            sql_token_is(sql_token_next(&words), "(")) {
            const SqlColumnName target = sql_token_column(&words);
            return sql_token_is(target.name, "id") ? target.table : TEXT("");
        }
    }
    return TEXT("");
}

bool sql_item_needs_include(const SqlListedItem *item)
{
    return item->module.size && !text_is(item->module, SQL_PRELUDE);
}

void sql_listing_free(SqlListing *listing)
{
    arena_free(&listing->arena);
    column_free(&listing->modules);
    column_free(&listing->items);
}
