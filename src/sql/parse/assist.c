/* Works on tokens alone, since the text is rarely valid yet. */
#include "sql/parse/assist.h"

#include <strings.h>

#include "sql/engine/functions.h"
#include "sql/engine/schema.h"
#include "sql/front/library.h"
#include "sql/front/listing_tables.h"

#define OPEN_KEYWORDS                                                                             \
    "select from where join left inner cross on using and or not in is like glob between group "  \
    "order by having limit offset distinct as case when then else with recursive union all over " \
    "partition create perfetto table view include module drop exists cast explain values "        \
    "replace function macro returns"
#define KEYWORDS OPEN_KEYWORDS " asc desc null end index"
#define COMMON_FUNCTIONS "count sum avg min max coalesce round substr group_concat"

bool sql_is_keyword(SqlToken token)
{
    return token.kind == TOKEN_WORD && sql_token_is_any(token, KEYWORDS);
}

bool sql_includes(Text sql, Text module)
{
    while (sql_list_has_more(sql)) {
        SqlStatement statement;
        SqlFault ignored;
        if (sql_statement_parse(sql_statement_take(&sql), &statement, &ignored) &&
            statement.kind == STATEMENT_INCLUDE && sql_module_matches(statement.name, module))
            return true;
    }
    return false;
}

static bool lacks_closing_quote(Text quoted)
{
    const char closing = quoted.at[0] == '[' ? ']' : quoted.at[0];
    return quoted.size == 1 || quoted.at[quoted.size - 1] != closing;
}

bool sql_is_unfinished(Text sql)
{
    SqlToken last = { 0 };
    int64_t depth = 0;
    for (SqlToken token; (token = sql_token_next(&sql)).kind; last = token)
        depth += sql_token_is(token, "(") - sql_token_is(token, ")");
    if (last.kind == TOKEN_QUOTED && lacks_closing_quote(last.text))
        return true;
    return !sql_token_is(last, ";") &&
           (depth > 0 || sql_token_is_any(last, ", = < > + - / | " OPEN_KEYWORDS));
}

typedef struct {
    SqlCompletion result;
    Text sql;
    Text begun;
    const SqlListing *listing;
} Search;

static void offer(Search *search, Text word)
{
    SqlCompletion *result = &search->result;
    if (word.size < search->begun.size ||
        strncasecmp(word.at, search->begun.at, search->begun.size) != 0)
        return;
    for (size_t i = 0; i < result->words.count; i++)
        if (text_equal(result->words.at[i], word))
            return;
    column_push(&result->words, word);
    if (result->words.count == 1)
        result->common = word.size;
    while (!text_equal(text_head(word, result->common),
                       text_head(result->words.at[0], result->common)))
        result->common--;
}

static void offer_words(Search *search, const char *words)
{
    for (Text rest = text_of(words); rest.size;)
        offer(search, text_word(&rest));
}

static void offer_items(Search *search, bool are_tables)
{
    for (size_t i = 0; i < search->listing->items.count; i++) {
        const SqlListedItem *item = &search->listing->items.at[i];
        if (item->is_table == are_tables && (item->is_public || search->begun.size))
            offer(search, item->name);
    }
}

static void offer_tables(Search *search)
{
    for (size_t i = 0; sql_schema_at(i); i++)
        offer(search, text_of(sql_schema_at(i)->name));
    offer_items(search, true);
    offer_words(search, SQL_MODULES_TABLE " " SQL_ITEMS_TABLE);
}

static void offer_modules(Search *search)
{
    for (size_t i = 0; i < search->listing->modules.count; i++)
        offer(search, search->listing->modules.at[i].name);
}

static void offer_listed_columns(Search *search, Text columns)
{
    while (columns.size)
        offer(search, text_trim(text_split(&columns, ',')));
}

static void offer_columns(Search *search, const SqlSchema *schema)
{
    const SqlColumn *column;
    for (size_t i = 0; (column = sql_schema_column(schema, i)); i++)
        if (!(column->flags & SQL_HIDDEN))
            offer(search, text_of(column->name));
}

/* `rest` follows the name of a table. */
static bool has_alias(Text rest, Text alias)
{
    SqlToken token = sql_token_next(&rest);
    if (sql_token_is(token, "(")) {
        sql_token_close(&rest);
        token = sql_token_next(&rest);
    }
    if (sql_token_is(token, "as"))
        token = sql_token_next(&rest);
    return text_equal(token.text, alias);
}

/* The columns of the tables that the text names: all of them, or the one known as `qualifier`. If
 * it names none yet, those of every table. */
static void offer_columns_in_use(Search *search, Text qualifier)
{
    bool found = false;
    Text rest = search->sql;
    for (SqlToken token; (token = sql_token_next(&rest)).kind;) {
        if (token.kind != TOKEN_WORD ||
            (qualifier.size && !text_equal(token.text, qualifier) && !has_alias(rest, qualifier)))
            continue;
        const SqlListedItem *item = sql_listing_find(search->listing, token.text);
        const SqlSchema *schema = sql_schema_find(token.text);
        if (item && item->columns.size)
            offer_listed_columns(search, item->columns);
        else if (schema)
            offer_columns(search, schema);
        found |= schema || (item && item->columns.size);
    }
    for (size_t i = 0; !found && search->begun.size && sql_schema_at(i); i++)
        offer_columns(search, sql_schema_at(i));
}

static bool follows_module(Text before)
{
    SqlToken last = { 0 };
    for (SqlToken token; (token = sql_token_next(&before)).kind;)
        last = token;
    return sql_token_is(last, "module") && last.text.at + last.text.size < before.at;
}

/* The name of a module has dots in it. */
static size_t start_of_word(Text sql, size_t caret)
{
    size_t start = caret;
    while (start > 0 && sql_is_word_character(sql.at[start - 1]))
        start--;
    size_t dotted = start;
    while (dotted > 0 && (sql_is_word_character(sql.at[dotted - 1]) || sql.at[dotted - 1] == '.'))
        dotted--;
    return follows_module(text_head(sql, dotted)) ? dotted : start;
}

SqlCompletion sql_complete(const SqlListing *listing, Text sql, size_t caret)
{
    const size_t start = start_of_word(sql, caret);
    Search search = { { .start = start }, sql, { sql.at + start, caret - start }, listing };

    SqlToken last = { 0 }, before_last = { 0 };
    Text rest = text_head(sql, start);
    for (SqlToken token; (token = sql_token_next(&rest)).kind; last = token)
        before_last = last;

    if (sql_token_is(last, "module") && sql_token_is(before_last, "perfetto")) {
        offer_modules(&search);
    } else if (sql_token_is(last, "include")) {
        offer_words(&search, "perfetto");
    } else if (sql_token_is(last, "perfetto")) {
        offer_words(&search, sql_token_is(before_last, "include")
                                 ? "module"
                                 : "table view function macro index");
    } else if (sql_token_is(last, ".")) {
        offer_columns_in_use(&search, before_last.text);
    } else if (sql_token_is_any(last, "from join")) {
        offer_tables(&search);
    } else if (search.begun.size && (!last.kind || sql_token_is(last, ";"))) {
        offer_words(&search, "select with create include drop explain values");
    } else if (search.begun.size) {
        offer_columns_in_use(&search, TEXT(""));
        for (size_t i = 0; sql_function_name(i); i++)
            offer(&search, text_of(sql_function_name(i)));
        offer_items(&search, false);
        offer_words(&search, COMMON_FUNCTIONS " " KEYWORDS);
        if (search.result.words.count == 0)
            offer_tables(&search);
    }
    return search.result;
}
