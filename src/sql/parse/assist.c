/* Works on tokens alone, since the text is rarely valid yet. */
#include "sql/parse/assist.h"

#include <strings.h>

#include "sql/engine/functions.h"
#include "sql/engine/schema.h"

#define OPEN_KEYWORDS                                                                             \
    "select from where join left inner cross on using and or not in is like glob between group "  \
    "order by having limit offset distinct as case when then else with recursive union all over " \
    "partition create perfetto table view include module drop exists cast explain values"
#define KEYWORDS OPEN_KEYWORDS " asc desc null end"
#define COMMON_FUNCTIONS "count sum avg min max coalesce round substr group_concat"

bool sql_is_keyword(SqlToken token)
{
    return token.kind == TOKEN_WORD && sql_token_is_any(token, KEYWORDS);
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

static void offer_tables(Search *search)
{
    for (size_t i = 0; sql_schema_at(i); i++)
        offer(search, text_of(sql_schema_at(i)->name));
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
        while (token.kind && !sql_token_is(token, ")"))
            token = sql_token_next(&rest);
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
        const SqlSchema *schema = token.kind == TOKEN_WORD ? sql_schema_find(token.text) : NULL;
        if (schema &&
            (!qualifier.size || text_equal(token.text, qualifier) || has_alias(rest, qualifier))) {
            offer_columns(search, schema);
            found = true;
        }
    }
    for (size_t i = 0; !found && search->begun.size && sql_schema_at(i); i++)
        offer_columns(search, sql_schema_at(i));
}

SqlCompletion sql_complete(Text sql, size_t caret)
{
    size_t start = caret;
    while (start > 0 && sql_is_word_character(sql.at[start - 1]))
        start--;
    Search search = { { .start = start }, sql, { sql.at + start, caret - start } };

    SqlToken last = { 0 }, before_last = { 0 };
    Text rest = text_head(sql, start);
    for (SqlToken token; (token = sql_token_next(&rest)).kind; last = token)
        before_last = last;

    if (sql_token_is(last, ".")) {
        offer_columns_in_use(&search, before_last.text);
    } else if (sql_token_is_any(last, "from join")) {
        offer_tables(&search);
    } else if (search.begun.size && (!last.kind || sql_token_is(last, ";"))) {
        offer_words(&search, "select with create include drop explain values");
    } else if (search.begun.size) {
        offer_columns_in_use(&search, TEXT(""));
        for (size_t i = 0; sql_function_name(i); i++)
            offer(&search, text_of(sql_function_name(i)));
        offer_words(&search, COMMON_FUNCTIONS " " KEYWORDS);
        if (search.result.words.count == 0)
            offer_tables(&search);
    }
    return search.result;
}
