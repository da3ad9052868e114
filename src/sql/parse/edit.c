/* Builds the new text, and checks what it would leave behind in the schema. */
#include "sql/parse/edit.h"

#include "sql/parse/token.h"

SqlEdit sql_edit_begin(sqlite3_stmt *original)
{
    return (SqlEdit){ original, .tail = sqlite3_sql(original) };
}

void sql_edit_replace(SqlEdit *edit, Text part, const char *replacement)
{
    buffer_add(&edit->done, (Text){ edit->tail, (size_t)(part.at - edit->tail) });
    buffer_printf(&edit->done, " %s ", replacement);
    edit->tail = part.at + part.size;
}

static sqlite3_stmt *prepare(const SqlEdit *edit, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(sqlite3_db_handle(edit->original), sql, -1, &statement, NULL);
    return statement;
}

/* The query of a CREATE ... AS, or NULL for any other statement. */
static sqlite3_stmt *prepare_stored_query(const SqlEdit *edit, const char *sql)
{
    Text rest = text_of(sql);
    if (!sql_token_is(sql_token_next(&rest), "create"))
        return NULL;
    for (SqlToken token; (token = sql_token_next(&rest)).kind && !sql_token_is(token, "as");)
        continue;
    return prepare(edit, rest.at);
}

/* A column without an alias is named by its text. */
static bool stores_same_names(SqlEdit *edit)
{
    sqlite3_stmt *a = prepare_stored_query(edit, sqlite3_sql(edit->original));
    sqlite3_stmt *b = prepare_stored_query(edit, buffer_string(&edit->done));
    bool same = true;
    for (int i = 0; i < sqlite3_column_count(a); i++)
        same &= text_is(text_of(sqlite3_column_name(a, i)), sqlite3_column_name(b, i));
    sqlite3_finalize(a);
    sqlite3_finalize(b);
    return same;
}

sqlite3_stmt *sql_edit_finish(SqlEdit *edit)
{
    if (!edit->done.count)
        return NULL;
    buffer_add(&edit->done, text_of(edit->tail));
    sqlite3_stmt *statement =
        stores_same_names(edit) ? prepare(edit, buffer_string(&edit->done)) : NULL;
    buffer_free(&edit->done);
    return statement;
}
