#include "sql/front/statement.h"

#include <strings.h>

typedef struct {
    Text rest;
    SqlStatement *statement;
    SqlFault *fault;
} Parser;

static Text between(const char *start, const char *end)
{
    return (Text){ start, end > start ? (size_t)(end - start) : 0 };
}

Text sql_unquoted(SqlToken token)
{
    return token.kind == TOKEN_QUOTED && token.text.size > 1
               ? (Text){ token.text.at + 1, token.text.size - 2 }
               : token.text;
}

bool sql_is_same_name(Text a, Text b)
{
    return a.size == b.size && (!a.size || strncasecmp(a.at, b.at, a.size) == 0);
}

static bool take_if(Text *rest, const char *spellings)
{
    return sql_token_is_any(sql_token_peek(*rest), spellings) && sql_token_next(rest).kind;
}

static bool is_trigger(Text text)
{
    while (take_if(&text, "explain query plan"))
        continue;
    if (!take_if(&text, "create"))
        return false;
    take_if(&text, "temp temporary");
    return take_if(&text, "trigger");
}

Text sql_statement_take(Text *rest)
{
    const char *start = sql_token_peek(*rest).text.at, *end = start;
    bool is_open = is_trigger(*rest); /* whose statements go on until `; END` */
    bool after_semicolon = false;
    for (SqlToken token; (token = sql_token_next(rest)).kind; end = rest->at) {
        is_open &= !(after_semicolon && sql_token_is(token, "end"));
        after_semicolon = token.text.at[0] == ';';
        if (after_semicolon && !is_open)
            break;
    }
    return between(start, end);
}

Text sql_list_take(Text *rest)
{
    const char *start = sql_token_peek(*rest).text.at, *end = start;
    for (SqlToken token; (token = sql_token_next(rest)).kind && token.text.at[0] != ',';
         end = rest->at)
        if (token.text.at[0] == '(')
            sql_token_close(rest);
    return between(start, end);
}

Text sql_list_take_name(Text *rest)
{
    return sql_unquoted(sql_token_peek(sql_list_take(rest)));
}

static bool expected(Parser *parser, const char *what)
{
    return fail_at(parser->fault, sql_token_peek(parser->rest).text.at, "expected %s", what);
}

static bool expect(Parser *parser, const char *spelling)
{
    return take_if(&parser->rest, spelling) || expected(parser, spelling);
}

static bool expect_end(Parser *parser)
{
    return !sql_list_has_more(parser->rest) || expected(parser, "; here");
}

static bool is_name(SqlToken token)
{
    return token.kind == TOKEN_WORD || (token.kind == TOKEN_QUOTED && token.text.size > 2);
}

/* With its schema, if it has one. */
static bool take_name(Parser *parser, Text *written, Text *bare)
{
    const char *start = sql_token_peek(parser->rest).text.at;
    do {
        if (!is_name(sql_token_peek(parser->rest)))
            return expected(parser, "a name");
        *bare = sql_unquoted(sql_token_next(&parser->rest));
    } while (take_if(&parser->rest, "."));
    *written = between(start, parser->rest.at);
    return true;
}

static bool take_target(Parser *parser)
{
    SqlStatement *statement = parser->statement;
    const char *start = sql_token_peek(parser->rest).text.at;
    Text ahead = parser->rest;
    if (take_if(&ahead, "if") && take_if(&ahead, "not") && take_if(&ahead, "exists"))
        parser->rest = ahead;
    if (!take_name(parser, &statement->target, &statement->name))
        return false;
    statement->target = between(start, parser->rest.at);
    return true;
}

/* Words, each perhaps with parentheses, as in JOINID(slice.id). Types are not checked. */
static Text take_type(Parser *parser)
{
    const char *start = sql_token_peek(parser->rest).text.at;
    for (SqlToken token; (token = sql_token_peek(parser->rest)).kind == TOKEN_WORD &&
                         !sql_token_is_any(token, "as select with");) {
        sql_token_next(&parser->rest);
        if (take_if(&parser->rest, "("))
            sql_token_close(&parser->rest);
    }
    return between(start, parser->rest.at);
}

static bool check_new(Parser *parser, Text earlier, SqlToken name)
{
    while (sql_list_has_more(earlier))
        if (sql_is_same_name(sql_list_take_name(&earlier), sql_unquoted(name)))
            return fail_at(parser->fault, name.text.at, "%.*s is in the list twice",
                           TEXT_ARG(name.text));
    return true;
}

/* (name TYPE, ...) */
static bool take_list(Parser *parser, Text *list)
{
    enum { MAX_ITEMS = 2000 }; /* as many columns as SQLite allows */
    if (!expect(parser, "("))
        return false;
    *list = between(parser->rest.at, parser->rest.at);
    for (size_t count = 0; !take_if(&parser->rest, ")"); count++) {
        if (count && !take_if(&parser->rest, ","))
            return expected(parser, ", or )");
        const SqlToken name = sql_token_peek(parser->rest);
        if (count == MAX_ITEMS)
            return fail_at(parser->fault, name.text.at, "a list has at most %d names", MAX_ITEMS);
        if (sql_token_is(name, ")"))
            continue;
        if (!is_name(name))
            return expected(parser, "a name and its type");
        if (!check_new(parser, *list, name))
            return false;
        sql_token_next(&parser->rest);
        take_type(parser);
        *list = between(list->at, parser->rest.at);
    }
    return true;
}

static bool take_body(Parser *parser)
{
    if (!expect(parser, "AS"))
        return false;
    parser->statement->body = sql_statement_take(&parser->rest);
    return parser->statement->body.size || expected(parser, "a body after AS");
}

static bool parse_table(Parser *parser, SqlStatementKind kind)
{
    parser->statement->kind = kind;
    return take_target(parser) &&
           (!sql_token_is(sql_token_peek(parser->rest), "(") ||
            take_list(parser, &parser->statement->columns)) &&
           take_body(parser);
}

static bool parse_function(Parser *parser, SqlStatementKind kind)
{
    SqlStatement *statement = parser->statement;
    statement->kind = kind;
    if (!take_target(parser) || !take_list(parser, &statement->parameters) ||
        !expect(parser, "RETURNS"))
        return false;
    if (kind == STATEMENT_FUNCTION && take_if(&parser->rest, "table")) {
        statement->kind = STATEMENT_TABLE_FUNCTION;
        return take_list(parser, &statement->columns) && take_body(parser);
    }
    statement->type = take_type(parser);
    return (statement->type.size || expected(parser, "a type")) && take_body(parser);
}

static bool parse_index(Parser *parser, bool creates)
{
    SqlStatement *statement = parser->statement;
    Text written;
    statement->kind = STATEMENT_INDEX;
    while (take_if(&parser->rest, "if not exists"))
        continue;
    return take_target(parser) && expect(parser, "ON") &&
           take_name(parser, &written, &statement->indexed) &&
           (!creates || take_list(parser, &statement->columns)) && expect_end(parser);
}

static bool parse_perfetto(Parser *parser)
{
    if (take_if(&parser->rest, "table"))
        return parse_table(parser, STATEMENT_TABLE);
    if (take_if(&parser->rest, "view"))
        return parse_table(parser, STATEMENT_VIEW);
    if (take_if(&parser->rest, "function"))
        return parse_function(parser, STATEMENT_FUNCTION);
    if (take_if(&parser->rest, "macro"))
        return parse_function(parser, STATEMENT_MACRO);
    if (take_if(&parser->rest, "index"))
        return parse_index(parser, true);
    return expected(parser, "TABLE, VIEW, FUNCTION, MACRO or INDEX");
}

static bool parse_span_join(Parser *parser)
{
    const SqlToken kind = sql_token_next(&parser->rest);
    parser->statement->kind = STATEMENT_SPAN_JOIN;
    parser->statement->body = kind.text;
    for (int i = 0; i < 2; i++) {
        SpanSide *side = &parser->statement->sides[i];
        Text name;
        *side = (SpanSide){ .partition = TEXT("") };
        side->keeps_rest =
            sql_token_is_any(kind, i ? "span_outer_join" : "span_left_join span_outer_join");
        if (!take_if(&parser->rest, i ? "," : "("))
            return expected(parser, "two tables, each of which may be PARTITIONED by a column");
        if (!take_name(parser, &side->table, &name) ||
            (take_if(&parser->rest, "partitioned") && !take_name(parser, &side->partition, &name)))
            return false;
    }
    return (take_if(&parser->rest, ")") || expected(parser, ") after the second table")) &&
           expect_end(parser);
}

static bool parse_create(Parser *parser)
{
    Text *rest = &parser->rest;
    const bool replaces = take_if(rest, "or") && take_if(rest, "replace");
    if (take_if(rest, "perfetto")) {
        parser->statement->replaces = replaces;
        return parse_perfetto(parser);
    }
    /* SQLite finds the faults of its own statements. */
    take_if(rest, "temp temporary virtual");
    if (!take_if(rest, "table view") || !take_target(parser) || !take_if(rest, "using") ||
        !sql_token_is_any(sql_token_peek(*rest), "span_join span_left_join span_outer_join"))
        return true;
    parser->statement->replaces = replaces;
    return parse_span_join(parser);
}

static bool parse_include(Parser *parser)
{
    if (!expect(parser, "PERFETTO") || !expect(parser, "MODULE"))
        return false;
    const Text start = sql_token_peek(parser->rest).text;
    while (!take_if(&parser->rest, "*")) {
        const TokenKind kind = sql_token_peek(parser->rest).kind;
        if (kind != TOKEN_WORD && kind != TOKEN_NUMBER)
            return expected(parser, "the name of a module, such as slices.with_context");
        sql_token_next(&parser->rest);
        if (!take_if(&parser->rest, "."))
            break;
    }
    parser->statement->kind = STATEMENT_INCLUDE;
    parser->statement->name = between(start.at, parser->rest.at);
    return expect_end(parser);
}

/* Older guides write INCLUDE as SELECT IMPORT('name'). */
static void parse_import(Text text, SqlStatement *statement)
{
    if (!take_if(&text, "select") || !take_if(&text, "import") || !take_if(&text, "("))
        return;
    const SqlToken name = sql_token_next(&text);
    if (name.kind == TOKEN_QUOTED && take_if(&text, ")") && !sql_list_has_more(text)) {
        statement->kind = STATEMENT_INCLUDE;
        statement->name = sql_unquoted(name);
    }
}

bool sql_statement_parse(Text text, SqlStatement *statement, SqlFault *fault)
{
    const Text none = text_head(text, 0);
    *statement = (SqlStatement){ .kind = text.size ? STATEMENT_PLAIN : STATEMENT_NOTHING,
                                 .name = none,
                                 .parameters = none,
                                 .columns = none,
                                 .type = none };
    Parser parser = { text, statement, fault };
    if (take_if(&parser.rest, "create"))
        return parse_create(&parser);
    if (take_if(&parser.rest, "include"))
        return parse_include(&parser);
    if (take_if(&parser.rest, "drop") && take_if(&parser.rest, "perfetto"))
        return expect(&parser, "INDEX") && parse_index(&parser, false);
    parse_import(text, statement);
    return true;
}
