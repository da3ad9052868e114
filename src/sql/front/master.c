#include "sql/front/master.h"

#include <sqlite3.h>

#include "sql/engine/schema.h"

static void add_row(Buffer *rows, const char *type, Text name, Text definition)
{
    char *row = sqlite3_mprintf("%s(%Q, %.*Q, %.*Q)", rows->count ? ", " : "", type, TEXT_ARG(name),
                                TEXT_ARG(definition));
    if (!row)
        exhausted("out of memory");
    buffer_add(rows, text_of(row));
    sqlite3_free(row);
}

static void list_tables(const SqlCatalog *catalog, Buffer *rows)
{
    Buffer definition = { 0 };
    const SqlSchema *schema;
    for (size_t i = 0; (schema = sql_schema_at(i)); i++, buffer_cut(&definition, 0)) {
        buffer_printf(&definition, "CREATE TABLE %s(", schema->name);
        sql_schema_list_columns(schema, &definition);
        buffer_add_char(&definition, ')');
        add_row(rows, "table", text_of(schema->name), buffer_text(&definition));
    }
    buffer_free(&definition);
    for (size_t i = 0; i < catalog->definitions.count; i++) {
        const SqlDefinition *waiting = catalog->definitions.at[i];
        const SqlStatementKind kind = waiting->statement.kind;
        if (waiting->state == DEFINITION_WAITING && kind >= STATEMENT_TABLE &&
            kind <= STATEMENT_SPAN_JOIN)
            add_row(rows, kind == STATEMENT_VIEW ? "view" : "table", waiting->statement.name,
                    waiting->text);
    }
}

static bool is_alias(SqlToken token)
{
    return token.kind == TOKEN_QUOTED || sql_token_is(token, "as") ||
           (token.kind == TOKEN_WORD &&
            !sqlite3_keyword_check(token.text.at, (int)token.text.size));
}

static void add_subquery(const SqlCatalog *catalog, SqlExpansion *out, const char *place,
                         Text alias)
{
    Buffer rows = { 0 }, query = { 0 };
    list_tables(catalog, &rows);
    buffer_printf(&query,
                  "(SELECT * FROM main.sqlite_master UNION ALL "
                  "SELECT column1, column2, column2, 0, column3 FROM (VALUES %s) "
                  "WHERE column2 COLLATE NOCASE NOT IN (SELECT name FROM main.sqlite_master)) %.*s",
                  rows.at, TEXT_ARG(alias));
    sql_expansion_add(out, (SqlQuote){ buffer_text(&query), place });
    buffer_free(&rows);
    buffer_free(&query);
}

void sql_master_widen(const SqlCatalog *catalog, SqlExpansion *sql)
{
    SqlExpansion out = { 0 };
    Text rest = sql_expansion_text(sql);
    const char *copied = rest.at;
    SqlToken last = { 0 }, before_last = { 0 };
    for (SqlToken token; (token = sql_token_next(&rest)).kind; before_last = last, last = token) {
        if (token.kind != TOKEN_WORD || !sql_token_is_any(token, "sqlite_master sqlite_schema") ||
            !sql_token_is_any(last, "from join ,") || sql_token_is(before_last, "delete") ||
            sql_token_is(sql_token_peek(rest), "."))
            continue;
        sql_expansion_copy(&out, sql, (Text){ copied, (size_t)(token.text.at - copied) });
        add_subquery(catalog, &out, sql_expansion_place(sql, token.text.at),
                     is_alias(sql_token_peek(rest)) ? TEXT("") : token.text);
        copied = rest.at;
    }
    if (!out.text.count)
        return;
    sql_expansion_copy(&out, sql,
                       text_from(sql_expansion_text(sql), (size_t)(copied - sql->text.at)));
    sql_expansion_free(sql);
    *sql = out;
}
