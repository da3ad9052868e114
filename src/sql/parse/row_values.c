/* Puts `+( )` around each such condition. */
#include "sql/parse/row_values.h"

#include "sql/engine/schema.h"
#include "sql/parse/edit.h"
#include "sql/parse/token.h"

/* Any name may stand for text, unless it is that of an integer column. */
static bool names_integers(SqlToken name)
{
    const SqlSchema *schema;
    for (size_t i = 0; (schema = sql_schema_at(i)); i++) {
        const size_t column = sql_schema_find_column(schema, name.text);
        if (column != NO_ID)
            return sql_schema_column(schema, column)->type == SQL_INTEGER;
    }
    return false;
}

/* `items` is what follows an opening parenthesis. */
static bool may_hold_text(Text items)
{
    while (names_integers(sql_token_column(&items).name)) {
        const SqlToken after = sql_token_next(&items);
        if (!sql_token_is(after, ","))
            return !sql_token_is(after, ")");
    }
    return true;
}

/* Takes the condition off `rest`, if that begins with one. */
static bool take_condition(Text *rest)
{
    if (!sql_token_is(sql_token_next(rest), "("))
        return false;
    const Text items = *rest;
    if (sql_token_close(rest) < 2 || !sql_token_is(sql_token_next(rest), "in") ||
        !may_hold_text(items))
        return false;
    if (!sql_token_is(sql_token_peek(*rest), "("))
        sql_token_column(rest);
    if (sql_token_is(sql_token_peek(*rest), "(") && sql_token_next(rest).kind)
        sql_token_close(rest);
    return true;
}

sqlite3_stmt *sql_row_values_rewrite(sqlite3_stmt *original)
{
    SqlEdit edit = sql_edit_begin(original);
    for (Text rest = text_of(edit.tail); rest.size;) {
        if (!sql_token_is_any(sql_token_next(&rest), "where on having and or ("))
            continue;
        Text after = rest;
        if (take_condition(&after)) {
            sql_edit_replace(&edit, text_head(rest, 0), "+(");
            sql_edit_replace(&edit, text_head(after, 0), ")");
            rest = after;
        }
    }
    return sql_edit_finish(&edit);
}
