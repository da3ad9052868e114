/* extract_arg, the bounds of the trace, and functions on text. */
#include "sql/functions.h"

#include <regex.h>

#include "sql/module.h"

static Text text_argument(sqlite3_value *value)
{
    const char *text = (const char *)sqlite3_value_text(value);
    return (Text){ text ? text : "", (size_t)sqlite3_value_bytes(value) };
}

static bool any_is_null(int count, sqlite3_value **values)
{
    for (int i = 0; i < count; i++)
        if (sqlite3_value_type(values[i]) == SQLITE_NULL)
            return true;
    return false;
}

static void extract_arg(sqlite3_context *context, int count, sqlite3_value **values)
{
    if (any_is_null(count, values))
        return;
    SqlData *data = sqlite3_user_data(context);
    const int64_t set = sqlite3_value_int64(values[0]);
    const StringId key = sql_data_find_string(data, text_argument(values[1]));
    sql_module_result(context, sql_data_arg(data, set, key), true);
}

static const TraceFacts *facts_of(sqlite3_context *context)
{
    return &((const SqlData *)sqlite3_user_data(context))->trace->facts;
}

static void trace_start(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count, (void)values;
    sqlite3_result_int64(context, facts_of(context)->start);
}

static void trace_end(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count, (void)values;
    sqlite3_result_int64(context, facts_of(context)->end);
}

static void trace_dur(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count, (void)values;
    sqlite3_result_int64(context, facts_of(context)->end - facts_of(context)->start);
}

static void str_split(sqlite3_context *context, int count, sqlite3_value **values)
{
    if (any_is_null(count, values))
        return;
    Text rest = text_argument(values[0]);
    const Text separator = text_argument(values[1]);
    int64_t index = sqlite3_value_int64(values[2]);
    if (separator.size == 0 || index < 0) {
        sqlite3_result_error(context, "str_split needs a separator, and an index from 0", -1);
        return;
    }
    size_t end = text_find(rest, separator.at);
    for (; index > 0 && end != TEXT_NOT_FOUND; index--) {
        rest = text_from(rest, end + separator.size);
        end = text_find(rest, separator.at);
    }
    if (index == 0)
        sql_module_result(context, sql_text(text_head(rest, end)), false);
}

/* POSIX lacks \d and \D, which patterns written for trace_processor use. */
static void translate_pattern(const char *pattern, Buffer *posix)
{
    bool in_set = false;
    for (const char *at = pattern; *at; at++) {
        if (at[0] == '\\' && (at[1] == 'd' || (at[1] == 'D' && !in_set))) {
            buffer_add(posix, text_of(in_set ? "0-9" : at[1] == 'd' ? "[0-9]" : "[^0-9]"));
            at++;
        } else if (at[0] == '\\' && at[1] && !in_set) {
            buffer_add(posix, (Text){ at++, 2 });
        } else {
            in_set = *at == '[' || (in_set && *at != ']');
            buffer_add_char(posix, *at);
        }
    }
}

static void free_expression(void *expression)
{
    regfree(expression);
    free(expression);
}

static regex_t *compile_expression(sqlite3_context *context, const char *pattern)
{
    Buffer posix = { 0 };
    translate_pattern(pattern, &posix);
    regex_t *expression = ALLOC(regex_t, 1);
    const int status = regcomp(expression, buffer_string(&posix), REG_EXTENDED | REG_NOSUB);
    buffer_free(&posix);
    if (status == 0)
        return expression;
    char reason[128];
    Error error;
    regerror(status, expression, reason, sizeof reason);
    fail(&error, "regexp '%s': %s", pattern, reason);
    sqlite3_result_error(context, error.message, -1);
    free(expression);
    return NULL;
}

static void regexp(sqlite3_context *context, int count, sqlite3_value **values)
{
    if (any_is_null(count, values))
        return;
    regex_t *kept = sqlite3_get_auxdata(context, 0);
    regex_t *expression = kept ? kept : compile_expression(context, text_argument(values[0]).at);
    if (!expression)
        return;
    sqlite3_result_int(context, regexec(expression, text_argument(values[1]).at, 0, NULL, 0) == 0);
    if (!kept)
        sqlite3_set_auxdata(context, 0, expression, free_expression);
}

static const struct {
    const char *name;
    int arguments;
    void (*run)(sqlite3_context *context, int count, sqlite3_value **values);
} functions[] = {
    { "extract_arg", 2, extract_arg }, { "trace_start", 0, trace_start },
    { "trace_end", 0, trace_end },     { "trace_dur", 0, trace_dur },
    { "str_split", 3, str_split },     { "regexp", 2, regexp },
};

const char *sql_function_name(size_t index)
{
    return index < COUNT_OF(functions) ? functions[index].name : NULL;
}

int sql_functions_register(sqlite3 *connection, SqlData *data)
{
    int status = SQLITE_OK;
    for (size_t i = 0; i < COUNT_OF(functions) && status == SQLITE_OK; i++)
        status = sqlite3_create_function(connection, functions[i].name, functions[i].arguments,
                                         SQLITE_UTF8 | SQLITE_DETERMINISTIC, data, functions[i].run,
                                         NULL, NULL);
    return status;
}
