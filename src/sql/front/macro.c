/* Arguments are expanded before the body, and no result is read again. So a comma that comes out
 * of a macro parts no arguments. */
#include "sql/front/macro.h"

#include "base/alloc.h"

enum {
    MAX_DEPTH = 200,
    MAX_GROWTH = 2 << 20, /* bytes, beyond a multiple of the statement's own size */
    MAX_COPIES = 4,       /* of that size, which bounds the time */
    CALL_COST = 128,
};

#define APPLY "__intrinsic_token_apply"

typedef struct {
    const SqlCatalog *catalog;
    const Progress *progress;
    SqlFault *fault;
    size_t depth;
    size_t cost;
    size_t held; /* bytes of the arguments of the calls under way */
    size_t allowed;
} Expander;

typedef struct {
    Text name;
    const char *place;
    Text parameters;
    COLUMN(SqlExpansion) arguments;
} Call;

static bool expand(Expander *expander, SqlQuote quote, const Call *caller, SqlExpansion *result);

static size_t size_of(const SqlExpansion *expansion)
{
    return expansion->text.count + expansion->pieces.count * sizeof(SqlPiece);
}

static void free_call(Call *call)
{
    for (size_t i = 0; i < call->arguments.count; i++)
        sql_expansion_free(&call->arguments.at[i]);
    column_free(&call->arguments);
}

/* To be called before `size` bytes are read or copied for `result`. */
static bool spend(Expander *expander, size_t size, const SqlExpansion *result, const char *place)
{
    expander->cost += size + CALL_COST;
    if (progress_cancelled(expander->progress))
        return fail_at(expander->fault, place, "interrupted");
    return (expander->cost < MAX_COPIES * expander->allowed &&
            expander->held + size_of(result) + size < expander->allowed) ||
           fail_at(expander->fault, place, "macros make this statement too long");
}

/* NULL unless the token is a parameter of the caller's. */
static const SqlExpansion *argument_for(const Call *caller, SqlToken token)
{
    if (!caller || token.text.at[0] != '$')
        return NULL;
    Text rest = caller->parameters;
    for (size_t i = 0; i < caller->arguments.count; i++)
        if (sql_is_same_name(sql_list_take_name(&rest), text_from(token.text, 1)))
            return &caller->arguments.at[i];
    return NULL;
}

static bool check_count(Expander *expander, const Call *call, size_t count)
{
    return call->arguments.count == count ||
           fail_at(expander->fault, call->place, "%.*s! takes %zu argument%s, not %zu",
                   TEXT_ARG(call->name), count, count == 1 ? "" : "s", call->arguments.count);
}

static bool stringify(Expander *expander, const Call *call, SqlExpansion *result)
{
    if (!check_count(expander, call, 1))
        return false;
    const Text text = sql_expansion_text(call->arguments.at);
    if (!spend(expander, text.size, result, call->place))
        return false;
    Buffer quoted = { 0 };
    buffer_add_char(&quoted, '\'');
    for (size_t i = 0; i < text.size; i++) {
        buffer_add(&quoted, text.at[i] == '\'' ? TEXT("''") : (Text){ &text.at[i], 1 });
        /* As in trace_processor, a quote that is doubled already stands for one. */
        i += text_starts(text_from(text, i), "''");
    }
    buffer_add_char(&quoted, '\'');
    sql_expansion_add(result, (SqlQuote){ buffer_text(&quoted), call->place });
    buffer_free(&quoted);
    return true;
}

static bool run_call(Expander *expander, Call *call, SqlExpansion *result);

/* Leaves what is within the parentheses. */
static bool open_list(Text *list)
{
    if (!sql_token_is(sql_token_next(list), "("))
        return false;
    Text rest = *list;
    if (!sql_token_close(&rest) || sql_list_has_more(rest))
        return false;
    list->size -= rest.size + 1;
    return true;
}

/* False once a list has run out. */
static bool take_items(const Call *call, Text *lists, Call *inner)
{
    for (size_t i = 1; i < call->arguments.count; i++) {
        if (!sql_list_has_more(lists[i]))
            return false;
        column_push(&inner->arguments, (SqlExpansion){ 0 });
        sql_expansion_copy(column_last(&inner->arguments), &call->arguments.at[i],
                           sql_list_take(&lists[i]));
    }
    return true;
}

/* APPLY!(m, (a, b), (c, d)) is m!(a, c), m!(b, d). */
static bool apply(Expander *expander, const Call *call, SqlExpansion *result)
{
    const size_t count = call->arguments.count;
    Text *lists = ALLOC(Text, count + 1);
    bool is_fine = count > 1;
    for (size_t i = 0; is_fine && i < count; i++) {
        lists[i] = sql_expansion_text(&call->arguments.at[i]);
        is_fine = !i || open_list(&lists[i]);
    }
    if (!is_fine)
        fail_at(expander->fault, call->place, "expected a list in parentheses");
    const Text joint = text_find(call->name, "_and") == TEXT_NOT_FOUND ? TEXT(", ") : TEXT(" AND ");
    for (bool is_first = true, has_more = true; is_fine && has_more; is_first = false) {
        Call inner = { .name = lists[0], .place = call->place };
        has_more = take_items(call, lists, &inner);
        if (has_more && (!is_first || text_ends(call->name, "_prefix")))
            sql_expansion_add(result, (SqlQuote){ joint, call->place });
        is_fine = !has_more || run_call(expander, &inner, result);
        free_call(&inner);
    }
    free(lists);
    return is_fine;
}

static bool run_defined(Expander *expander, Call *call, SqlExpansion *result)
{
    const SqlDefinition *macro = sql_catalog_find(expander->catalog, NAMES_MACROS, call->name);
    if (!macro)
        return fail_at(expander->fault, call->place, "no such macro: %.*s", TEXT_ARG(call->name));
    call->parameters = macro->statement.parameters;
    size_t count = 0;
    for (Text rest = call->parameters; sql_list_has_more(rest); count++)
        sql_list_take(&rest);
    const SqlQuote body = { macro->statement.body, macro->is_users ? NULL : call->place };
    return check_count(expander, call, count) &&
           spend(expander, macro->text.size, result, call->place) &&
           expand(expander, body, call, result);
}

static bool enter(Expander *expander, const Call *call)
{
    return ++expander->depth <= MAX_DEPTH ||
           fail_at(expander->fault, call->place, "macros are nested more than %d deep at %.*s!",
                   MAX_DEPTH, TEXT_ARG(call->name));
}

static bool run_call(Expander *expander, Call *call, SqlExpansion *result)
{
    if (!enter(expander, call))
        return false;
    bool is_fine;
    if (text_is(call->name, "__intrinsic_stringify"))
        is_fine = stringify(expander, call, result);
    else if (text_is_among(call->name,
                           APPLY " " APPLY "_prefix " APPLY "_and " APPLY "_and_prefix"))
        is_fine = apply(expander, call, result);
    else
        is_fine = run_defined(expander, call, result);
    expander->depth--;
    return is_fine;
}

static bool read_arguments(Expander *expander, SqlQuote list, const Call *caller, Call *call)
{
    bool is_fine = enter(expander, call);
    while (is_fine && sql_list_has_more(list.text)) {
        const SqlQuote item = { sql_list_take(&list.text), list.blame };
        if (!item.text.size)
            return fail_at(expander->fault, sql_quote_place(item, item.text.at),
                           "expected an argument");
        column_push(&call->arguments, (SqlExpansion){ 0 });
        SqlExpansion *argument = column_last(&call->arguments);
        is_fine = spend(expander, item.text.size, argument, call->place) &&
                  expand(expander, item, caller, argument);
        expander->held += size_of(argument) + CALL_COST;
    }
    expander->depth--;
    return is_fine;
}

/* `rest` follows the opening parenthesis, and is left after the closing one. */
static bool expand_call(Expander *expander, Call call, SqlQuote *rest, const Call *caller,
                        SqlExpansion *result)
{
    SqlQuote list = *rest;
    if (!sql_token_close(&rest->text))
        return fail_at(expander->fault, call.place, "the call of %.*s! lacks its )",
                       TEXT_ARG(call.name));
    list.text.size -= rest->text.size + 1;
    const size_t held = expander->held;
    const bool is_fine =
        read_arguments(expander, list, caller, &call) && run_call(expander, &call, result);
    expander->held = held;
    free_call(&call);
    return is_fine;
}

static bool take_opening(Text *rest)
{
    Text ahead = *rest;
    if (!sql_token_is(sql_token_next(&ahead), "!") || !sql_token_is(sql_token_next(&ahead), "("))
        return false;
    *rest = ahead;
    return true;
}

static bool expand(Expander *expander, SqlQuote quote, const Call *caller, SqlExpansion *result)
{
    SqlQuote rest = quote;
    for (SqlToken token; (token = sql_token_next(&rest.text)).kind;) {
        const SqlExpansion *argument = argument_for(caller, token);
        const bool is_call = token.kind == TOKEN_WORD && take_opening(&rest.text);
        if (!argument && !is_call)
            continue;
        quote.text.size = (size_t)(token.text.at - quote.text.at);
        sql_expansion_add(result, quote);
        const Call call = { .name = argument ? sql_expansion_text(argument) : token.text,
                            .place = sql_quote_place(quote, token.text.at) };
        if (is_call
                ? !expand_call(expander, call, &rest, caller, result)
                : !spend(expander, size_of(argument) + caller->parameters.size, result, call.place))
            return false;
        if (!is_call)
            sql_expansion_copy(result, argument, sql_expansion_text(argument));
        quote = rest;
    }
    sql_expansion_add(result, quote);
    return true;
}

bool sql_macros_expand(const SqlCatalog *catalog, SqlQuote quote, const Progress *progress,
                       SqlExpansion *result, SqlFault *fault)
{
    Expander expander = { catalog, progress, fault, .allowed = MAX_GROWTH + 32 * quote.text.size };
    return expand(&expander, quote, NULL, result);
}
