/* Recursive descent, with SQLite's precedence of operators. After a failure there are no more
 * tokens, which ends every loop. */
#include "sql/parse/select.h"

#include <strings.h>

#include "base/alloc.h"
#include "sql/parse/token.h"

#define NO_ALIASES                                                                            \
    "from where group having window order limit union except intersect join left right full " \
    "inner cross natural on using indexed not returning"
#define LONG_SYMBOLS "<= >= <> != == << >> || ->"

enum { MAX_DEPTH = 200 };

typedef enum {
    LEVEL_OR,
    LEVEL_AND,
    LEVEL_NOT,
    LEVEL_EQUALITY,
    LEVEL_ORDER,
    LEVEL_BITS,
    LEVEL_SUM,
    LEVEL_PRODUCT,
    LEVEL_CONCATENATION,
    LEVEL_COLLATE,
    LEVEL_PREFIX,
} Level;

static const struct {
    const char *spellings;
    Level level;
    SqlExprKind kind;
} operators[] = {
    { "or", LEVEL_OR, EXPR_OR },
    { "and", LEVEL_AND, EXPR_AND },
    { "= ==", LEVEL_EQUALITY, EXPR_EQUAL },
    { "!= <>", LEVEL_EQUALITY, EXPR_UNEQUAL },
    { "is not in between like glob regexp match isnull notnull", LEVEL_EQUALITY, EXPR_OTHER },
    { "<", LEVEL_ORDER, EXPR_LESS },
    { "<=", LEVEL_ORDER, EXPR_AT_MOST },
    { ">", LEVEL_ORDER, EXPR_GREATER },
    { ">=", LEVEL_ORDER, EXPR_AT_LEAST },
    { "& | << >>", LEVEL_BITS, EXPR_OTHER },
    { "+", LEVEL_SUM, EXPR_ADD },
    { "-", LEVEL_SUM, EXPR_SUBTRACT },
    { "*", LEVEL_PRODUCT, EXPR_MULTIPLY },
    { "/", LEVEL_PRODUCT, EXPR_DIVIDE },
    { "%", LEVEL_PRODUCT, EXPR_REMAINDER },
    { "||", LEVEL_CONCATENATION, EXPR_OTHER },
    { "collate", LEVEL_COLLATE, EXPR_COLLATE },
};

typedef struct {
    Arena *arena;
    SqlToken token;  /* the next one */
    Text rest;       /* after that */
    const char *end; /* of the last one taken */
    size_t depth;
    bool failed;
} Parser;

#define NEW(parser, type) \
    ((type *)memset(arena_alloc((parser)->arena, sizeof(type)), 0, sizeof(type)))

bool sql_same_name(Text a, Text b)
{
    return a.size == b.size && (a.size == 0 || strncasecmp(a.at, b.at, a.size) == 0);
}

/* ---- Tokens ---- */

/* Whether the bytes right after a token of token.h belong to it for SQLite. */
static bool continues(SqlToken token, Text rest)
{
    const char first = token.text.at[0], last = token.text.at[token.text.size - 1];
    const char next = rest.at[0];
    switch (token.kind) {
    case TOKEN_QUOTED: return next == last && last != ']';
    case TOKEN_WORD: return next == '\'' && sql_token_is(token, "x");
    case TOKEN_NUMBER:
        return strchr("+-", last) ||
               ((last | 0x20) == 'e' && (token.text.at[1] | 0x20) != 'x' && strchr("+-", next));
    default:
        return token.text.size == 1 &&
               (strchr(".?", first)   ? is_digit(next)
                : strchr(":@", first) ? sql_is_word_character(next)
                                      : text_is_among((Text){ token.text.at, 2 }, LONG_SYMBOLS));
    }
}

static SqlToken whole_token(Text *rest)
{
    SqlToken token = sql_token_next(rest);
    while (token.kind && rest->size && continues(token, *rest)) {
        const SqlToken more = sql_token_next(rest);
        token.text.size = (size_t)(rest->at - token.text.at);
        if (more.kind == TOKEN_QUOTED || token.text.at[0] == '.')
            token.kind = more.kind;
    }
    return token;
}

static SqlToken take(Parser *parser)
{
    const SqlToken taken = parser->token;
    if (taken.kind)
        parser->end = taken.text.at + taken.text.size;
    parser->token = whole_token(&parser->rest);
    return taken;
}

static Parser begin(Text text, Arena *arena)
{
    Parser parser = { arena, .rest = text, .end = text.at };
    take(&parser);
    return parser;
}

static void give_up(Parser *parser)
{
    parser->failed = true;
    parser->rest.size = 0;
    parser->token.kind = TOKEN_END;
}

static bool is_at(const Parser *parser, const char *spellings)
{
    return sql_token_is_any(parser->token, spellings);
}

static bool take_if(Parser *parser, const char *spellings)
{
    return is_at(parser, spellings) && take(parser).kind;
}

static void expect(Parser *parser, const char *spellings)
{
    if (!take_if(parser, spellings))
        give_up(parser);
}

static Text since(const Parser *parser, const char *start)
{
    return (Text){ start, parser->end > start ? (size_t)(parser->end - start) : 0 };
}

static Text take_name(Parser *parser)
{
    const SqlToken token = take(parser);
    if (token.kind == TOKEN_WORD)
        return token.text;
    const Text inside = text_head(text_from(token.text, 1), token.text.size - 2);
    if (token.kind != TOKEN_QUOTED || text_find_char(inside, token.text.at[0]) != TEXT_NOT_FOUND)
        give_up(parser);
    return inside;
}

static Text take_alias(Parser *parser)
{
    const TokenKind kind = parser->token.kind;
    const bool has_one = take_if(parser, "as") || kind == TOKEN_QUOTED ||
                         (kind == TOKEN_WORD && !is_at(parser, NO_ALIASES));
    return has_one ? take_name(parser) : (Text){ 0 };
}

/* Up to the parenthesis that closes the current one. */
static void skip_inside(Parser *parser)
{
    for (size_t depth = 0; parser->token.kind && (depth || !is_at(parser, ")")); take(parser))
        depth = depth + is_at(parser, "(") - is_at(parser, ")");
}

/* ---- Expressions ---- */

static SqlExpr *parse_expression(Parser *parser, Level level);
static SqlSelect *parse_select(Parser *parser);

static void append(SqlExpr **list, SqlExpr *more)
{
    while (*list)
        list = &(*list)->next;
    *list = more;
}

static void add_operand(Parser *parser, SqlExpr *expr, Level level)
{
    append(&expr->operands, parse_expression(parser, level));
}

static SqlExpr *parse_any(Parser *parser)
{
    return parse_expression(parser, LEVEL_OR);
}

/* Appends to `list`, and gives the number appended. */
static size_t parse_list(Parser *parser, SqlExpr **list, SqlExpr *(*parse)(Parser *))
{
    size_t count = 0;
    do {
        SqlExpr *item = parse(parser);
        append(list, item);
        list = &item->next;
        count++;
    } while (take_if(parser, ","));
    return count;
}

static SqlExpr *parse_term(Parser *parser)
{
    SqlExpr *term = parse_any(parser);
    term->has_nulls_last = term->is_descending = !take_if(parser, "asc") && take_if(parser, "desc");
    if (take_if(parser, "nulls"))
        term->has_nulls_last = sql_token_is(take(parser), "last");
    return term;
}

static size_t parse_by(Parser *parser, const char *keyword, SqlExpr **list)
{
    if (!take_if(parser, keyword))
        return 0;
    expect(parser, "by");
    return parse_list(parser, list, parse_term);
}

static bool is_at_select(const Parser *parser)
{
    return is_at(parser, "select with values");
}

/* It may stop anywhere in a frame that is of another kind. */
static SqlFrame parse_frame(Parser *parser)
{
    SqlFrame frame = is_at(parser, "rows") ? FRAME_TO_ROW : FRAME_TO_PEERS;
    if (take_if(parser, "rows range groups")) {
        const bool has_end = take_if(parser, "between");
        if (!take_if(parser, "unbounded") || !take_if(parser, "preceding"))
            return FRAME_OTHER;
        if (has_end && take_if(parser, "and")) {
            frame = is_at(parser, "unbounded") ? FRAME_TO_END : frame;
            if (!take_if(parser, "current unbounded") || !take_if(parser, "row following"))
                return FRAME_OTHER;
        }
    }
    return is_at(parser, ")") ? frame : FRAME_OTHER;
}

static void parse_window(Parser *parser, SqlExpr *expr)
{
    expr->call.is_window = true;
    expr->call.frame = FRAME_OTHER;
    if (!take_if(parser, "(")) {
        take_name(parser);
        return;
    }
    const bool is_named =
        !is_at(parser, "partition order rows range groups )") && take(parser).kind;
    expr->call.partitions = parse_by(parser, "partition", &expr->operands);
    expr->call.orders = parse_by(parser, "order", &expr->operands);
    if (!is_named)
        expr->call.frame = parse_frame(parser);
    skip_inside(parser);
    expect(parser, ")");
}

static void parse_call(Parser *parser, SqlExpr *expr)
{
    expr->kind = EXPR_CALL;
    expr->call.is_distinct = !take_if(parser, "all") && take_if(parser, "distinct");
    if (!take_if(parser, "*") && !is_at(parser, ")"))
        expr->call.arguments = parse_list(parser, &expr->operands, parse_any);
    expect(parser, ")");
    if (take_if(parser, "filter")) {
        expect(parser, "(");
        expect(parser, "where");
        expr->call.filters = parse_list(parser, &expr->operands, parse_any);
        expect(parser, ")");
    }
    if (take_if(parser, "over"))
        parse_window(parser, expr);
}

static void parse_named(Parser *parser, SqlExpr *expr)
{
    expr->kind = EXPR_NAME;
    expr->name = take_name(parser);
    if (take_if(parser, "(")) {
        parse_call(parser, expr);
    } else if (take_if(parser, ".")) {
        expr->table = expr->name;
        if (take_if(parser, "*"))
            expr->kind = EXPR_STAR;
        else
            expr->name = take_name(parser);
        if (is_at(parser, "."))
            give_up(parser);
    }
}

static void parse_case(Parser *parser, SqlExpr *expr)
{
    expr->kind = is_at(parser, "when") ? EXPR_CASE : EXPR_CASE_OF;
    take_if(parser, "when");
    do
        add_operand(parser, expr, LEVEL_OR);
    while (take_if(parser, "when then else"));
    expect(parser, "end");
}

static void parse_cast(Parser *parser, SqlExpr *expr)
{
    expr->kind = EXPR_CAST;
    expect(parser, "(");
    add_operand(parser, expr, LEVEL_OR);
    expect(parser, "as");
    const char *start = parser->token.text.at;
    skip_inside(parser);
    expr->name = since(parser, start);
    expect(parser, ")");
}

static bool is_literal(SqlToken token)
{
    return token.kind == TOKEN_NUMBER || sql_token_is(token, "null") ||
           (token.kind == TOKEN_QUOTED && !strchr("\"`[", token.text.at[0]));
}

static SqlExpr *parse_operand(Parser *parser)
{
    const SqlToken first = parser->token;
    SqlExpr *expr = NEW(parser, SqlExpr);
    if (take_if(parser, "not - + ~")) {
        const bool is_not = first.kind == TOKEN_WORD;
        expr->kind = is_not ? EXPR_NOT : sql_token_is(first, "-") ? EXPR_NEGATE : EXPR_OTHER;
        add_operand(parser, expr, is_not ? LEVEL_NOT : LEVEL_PREFIX);
    } else if (take_if(parser, "exists") || is_at(parser, "(")) {
        expr->kind = first.kind == TOKEN_WORD ? EXPR_EXISTS : EXPR_SUBQUERY;
        expect(parser, "(");
        if (is_at_select(parser))
            expr->select = parse_select(parser);
        else
            parse_list(parser, &expr->operands, parse_any);
        expect(parser, ")");
        if (expr->operands && !expr->operands->next)
            return expr->operands;
        expr->kind = expr->operands ? EXPR_ROW : expr->kind;
    } else if (take_if(parser, "case")) {
        parse_case(parser, expr);
    } else if (take_if(parser, "cast")) {
        parse_cast(parser, expr);
    } else if (take_if(parser, "*")) {
        expr->kind = EXPR_STAR;
    } else if (is_literal(first) || (first.kind && strchr("$?:@", first.text.at[0]))) {
        expr->kind = is_literal(take(parser)) ? EXPR_LITERAL : EXPR_PARAMETER;
    } else {
        parse_named(parser, expr);
    }
    expr->text = since(parser, first.text.at);
    return expr;
}

static void parse_in(Parser *parser, SqlExpr *expr)
{
    expr->kind = EXPR_IN_QUERY;
    if (!take_if(parser, "(")) {
        take_name(parser);
        if (is_at(parser, ". ("))
            give_up(parser);
        return;
    }
    if (is_at_select(parser))
        expr->select = parse_select(parser);
    else
        expr->kind = EXPR_IN_LIST;
    if (!is_at(parser, ")"))
        parse_list(parser, &expr->operands, parse_any);
    expect(parser, ")");
}

static void parse_is(Parser *parser, SqlExpr *expr)
{
    expr->is_negated = take_if(parser, "not");
    if (take_if(parser, "distinct")) {
        expect(parser, "from");
        expr->is_negated = !expr->is_negated;
    }
    SqlExpr *right = parse_expression(parser, LEVEL_ORDER);
    if (right->kind == EXPR_LITERAL && sql_same_name(right->text, TEXT("null")))
        expr->kind = EXPR_IS_NULL;
    else
        append(&expr->operands, right);
}

/* The tests that are spelled with words. */
static void parse_test(Parser *parser, SqlExpr *expr)
{
    expr->is_negated = is_at(parser, "notnull") || take_if(parser, "not");
    if (take_if(parser, "isnull notnull null")) {
        expr->kind = EXPR_IS_NULL;
    } else if (take_if(parser, "is")) {
        parse_is(parser, expr);
    } else if (take_if(parser, "in")) {
        parse_in(parser, expr);
    } else if (take_if(parser, "between")) {
        expr->kind = EXPR_BETWEEN;
        add_operand(parser, expr, LEVEL_NOT);
        expect(parser, "and");
        add_operand(parser, expr, LEVEL_ORDER);
    } else {
        expect(parser, "like glob regexp match");
        add_operand(parser, expr, LEVEL_ORDER);
        if (take_if(parser, "escape"))
            add_operand(parser, expr, LEVEL_ORDER);
    }
}

/* COUNT_OF(operators) if the next token is none. */
static size_t next_operator(Parser *parser)
{
    if (is_at(parser, "->"))
        give_up(parser);
    size_t i = 0;
    while (i < COUNT_OF(operators) && !is_at(parser, operators[i].spellings))
        i++;
    return i;
}

/* With the operators of that level and tighter ones. */
static SqlExpr *parse_expression(Parser *parser, Level level)
{
    if (++parser->depth > MAX_DEPTH)
        give_up(parser);
    const char *start = parser->token.text.at;
    SqlExpr *left = parse_operand(parser);
    for (size_t i;
         (i = next_operator(parser)) < COUNT_OF(operators) && operators[i].level >= level;) {
        SqlExpr *expr = NEW(parser, SqlExpr);
        expr->kind = operators[i].kind;
        expr->operands = left;
        if (expr->kind == EXPR_OTHER && operators[i].level == LEVEL_EQUALITY)
            parse_test(parser, expr);
        else if (take(parser).kind && expr->kind == EXPR_COLLATE)
            take_name(parser);
        else
            add_operand(parser, expr, operators[i].level + 1);
        expr->text = since(parser, start);
        left = expr;
    }
    parser->depth--;
    return left;
}

/* ---- Queries ---- */

static SqlExpr *parse_item(Parser *parser)
{
    const char *start = parser->token.text.at;
    SqlExpr *item = parse_any(parser);
    item->whole = since(parser, start);
    item->alias = take_alias(parser);
    return item;
}

static SqlExpr *parse_column_name(Parser *parser)
{
    SqlExpr *column = NEW(parser, SqlExpr);
    column->kind = EXPR_NAME;
    column->name = take_name(parser);
    return column;
}

/* NULL unless a parenthesis follows. */
static SqlExpr *parse_column_names(Parser *parser)
{
    SqlExpr *names = NULL;
    if (take_if(parser, "(")) {
        parse_list(parser, &names, parse_column_name);
        expect(parser, ")");
    }
    return names;
}

static SqlFrom *parse_joins(Parser *parser);

static void parse_table(Parser *parser, SqlFrom *from)
{
    if (take_if(parser, "(")) {
        if (is_at_select(parser))
            from->select = parse_select(parser);
        else
            from->joined = parse_joins(parser);
        expect(parser, ")");
        return;
    }
    from->name = take_name(parser);
    if (is_at(parser, ". ("))
        from->name.size = 0;
    if (take_if(parser, "."))
        take_name(parser);
    if (take_if(parser, "(")) {
        if (!is_at(parser, ")"))
            parse_list(parser, &from->arguments, parse_any);
        expect(parser, ")");
    }
}

static bool take_join(Parser *parser, SqlJoin *join)
{
    *join = JOIN_INNER;
    while (is_at(parser, "natural right full left outer inner cross")) {
        const SqlJoin named = is_at(parser, "natural right full") ? JOIN_OTHER
                              : is_at(parser, "left")             ? JOIN_LEFT
                                                                  : JOIN_INNER;
        *join = MAX(*join, named);
        take(parser);
    }
    return take_if(parser, ", join");
}

static SqlFrom *parse_joins(Parser *parser)
{
    SqlFrom *first = NULL, **link = &first;
    SqlJoin join = JOIN_INNER;
    do {
        SqlFrom *from = *link = NEW(parser, SqlFrom);
        link = &from->next;
        from->join = join;
        const char *start = parser->token.text.at;
        parse_table(parser, from);
        from->text = since(parser, start);
        from->alias = take_alias(parser);
        if (is_at(parser, "indexed not"))
            give_up(parser);
        if (take_if(parser, "on"))
            from->on = parse_any(parser);
        if (take_if(parser, "using"))
            from->using = parse_column_names(parser);
    } while (take_join(parser, &join));
    return first;
}

static void skip_windows(Parser *parser)
{
    do {
        take_name(parser);
        expect(parser, "as");
        expect(parser, "(");
        skip_inside(parser);
        expect(parser, ")");
    } while (take_if(parser, ","));
}

static SqlCore *parse_core(Parser *parser)
{
    SqlCore *core = NEW(parser, SqlCore);
    const char *start = parser->token.text.at;
    core->is_unusual = is_at(parser, "values");
    expect(parser, "select values");
    core->is_distinct = !take_if(parser, "all") && take_if(parser, "distinct");
    parse_list(parser, &core->items, parse_item);
    if (take_if(parser, "from"))
        core->from = parse_joins(parser);
    if (take_if(parser, "where"))
        core->where = parse_any(parser);
    parse_by(parser, "group", &core->groups);
    if (take_if(parser, "having"))
        core->having = parse_any(parser);
    if (take_if(parser, "window")) {
        core->is_unusual = true;
        skip_windows(parser);
    }
    core->text = since(parser, start);
    return core;
}

/* Up to its query. */
static SqlNamedQuery *parse_heading(Parser *parser)
{
    SqlNamedQuery *query = NEW(parser, SqlNamedQuery);
    query->name = take_name(parser);
    query->columns = parse_column_names(parser);
    expect(parser, "as");
    return query;
}

static void parse_with(Parser *parser, SqlNamedQuery **link)
{
    take_if(parser, "recursive");
    do {
        SqlNamedQuery *query = *link = parse_heading(parser);
        link = &query->next;
        take_if(parser, "not");
        take_if(parser, "materialized");
        expect(parser, "(");
        query->select = parse_select(parser);
        expect(parser, ")");
    } while (take_if(parser, ","));
}

static SqlSelect *parse_select(Parser *parser)
{
    if (++parser->depth > MAX_DEPTH)
        give_up(parser);
    SqlSelect *select = NEW(parser, SqlSelect);
    const char *start = parser->token.text.at;
    if (take_if(parser, "with"))
        parse_with(parser, &select->tables);
    select->with = since(parser, start);
    for (SqlCore **link = &select->cores;; link = &(*link)->next) {
        *link = parse_core(parser);
        if (!take_if(parser, "union except intersect"))
            break;
        take_if(parser, "all");
    }
    parse_by(parser, "order", &select->order);
    const char *limit = parser->token.text.at;
    while (take_if(parser, select->limits ? "offset ," : "limit"))
        append(&select->limits, parse_any(parser));
    select->limit = since(parser, limit);
    select->text = since(parser, start);
    parser->depth--;
    return select;
}

SqlSelect *sql_parse_select(Text *rest, Arena *arena)
{
    Parser parser = begin(*rest, arena);
    SqlSelect *select = parse_select(&parser);
    if (parser.failed || (parser.token.kind && !is_at(&parser, "; ) on returning")))
        return NULL;
    *rest = text_from(*rest, (size_t)(parser.end - rest->at));
    return select;
}

SqlExpr *sql_parse_expression(Text text, Arena *arena)
{
    Parser parser = begin(text, arena);
    SqlExpr *expr = parse_any(&parser);
    return parser.failed || parser.token.kind ? NULL : expr;
}

SqlNamedQuery *sql_parse_view(Text text, Arena *arena)
{
    Parser parser = begin(text, arena);
    expect(&parser, "create");
    expect(&parser, "view");
    SqlNamedQuery *view = parse_heading(&parser);
    view->select = parse_select(&parser);
    return parser.failed || parser.token.kind ? NULL : view;
}
