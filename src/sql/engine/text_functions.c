/* Functions that take text apart, or make it. */
#include <inttypes.h>

#include "base/utf8.h"
#include "sql/engine/functions.h"
#include "sql/engine/module.h"
#include "sql/engine/regexp.h"
#include "symbols/names.h"

static void give_buffer(sqlite3_context *context, Buffer *text)
{
    sql_module_result(context, sql_text(buffer_text(text)), false);
    buffer_free(text);
}

static void str_split(sqlite3_context *context, int count, sqlite3_value **values)
{
    if (sql_any_is_null(count, values))
        return;
    Text rest = sql_text_in(values[0]);
    const Text separator = sql_text_in(values[1]);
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

static void free_regexp(void *regexp)
{
    regexp_free(regexp);
}

typedef void RegexpUse(sqlite3_context *context, Regexp *regexp, sqlite3_value **values);

/* SQLite keeps what is compiled from a constant pattern, in a slot for that argument. */
static void use_regexp(sqlite3_context *context, sqlite3_value **values, int pattern,
                       bool ignores_case, RegexpUse *use)
{
    Regexp *kept = sqlite3_get_auxdata(context, pattern);
    Error error;
    Regexp *regexp = kept ? kept : regexp_new(sql_text_in(values[pattern]), ignores_case, &error);
    if (!regexp) {
        sqlite3_result_error(context, error.message, -1);
        return;
    }
    use(context, regexp, values);
    if (!kept)
        sqlite3_set_auxdata(context, pattern, regexp, free_regexp);
}

static void test(sqlite3_context *context, Regexp *regexp, sqlite3_value **values)
{
    sqlite3_result_int(context, regexp_find(regexp, sql_text_in(values[1]), 0, NULL));
}

static void regexp(sqlite3_context *context, int count, sqlite3_value **values)
{
    enum { FLAGS = 2 };
    if (count != 2 && count != 3) {
        sqlite3_result_error(context, "regexp takes a pattern, a text and perhaps flags", -1);
        return;
    }
    if (sql_any_is_null(count, values))
        return;
    const Text flags = count > FLAGS ? sql_text_in(values[FLAGS]) : TEXT("");
    if (strspn(flags.at, "ic") != flags.size) {
        sqlite3_result_error(context, "the flags of regexp are i (ignore case) and c", -1);
        return;
    }
    /* Flags that vary outdate what was compiled. */
    if (count > FLAGS && !sqlite3_get_auxdata(context, FLAGS)) {
        sqlite3_set_auxdata(context, 0, NULL, NULL);
        sqlite3_set_auxdata(context, FLAGS, context, NULL);
    }
    use_regexp(context, values, 0, text_ends(flags, "i"), test);
}

static void extract(sqlite3_context *context, Regexp *regexp, sqlite3_value **values)
{
    RegexpMatch match;
    if (regexp_find(regexp, sql_text_in(values[0]), 0, &match))
        sql_module_result(context, sql_text(match.group.at ? match.group : match.whole), false);
}

static void regexp_extract(sqlite3_context *context, int count, sqlite3_value **values)
{
    if (!sql_any_is_null(count, values))
        use_regexp(context, values, 1, false, extract);
}

static void replace(sqlite3_context *context, Regexp *regexp, sqlite3_value **values)
{
    const size_t limit =
        (size_t)sqlite3_limit(sqlite3_context_db_handle(context), SQLITE_LIMIT_LENGTH, -1);
    const Text text = sql_text_in(values[0]);
    Buffer result = { 0 };
    size_t copied = 0;
    RegexpMatch match;
    for (Text rest = text;
         result.count <= limit && regexp_find(regexp, text, text.size - rest.size, &match);) {
        const size_t start = (size_t)(match.whole.at - text.at);
        buffer_add(&result, text_from(text_head(text, start), copied));
        buffer_add(&result, sql_text_in(values[2]));
        copied = start + match.whole.size;
        rest = text_from(text, copied);
        if (!match.whole.size && !rest.size)
            break;
        if (!match.whole.size)
            utf8_next(&rest);
    }
    buffer_add(&result, text_from(text, copied));
    give_buffer(context, &result);
}

static void regexp_replace_simple(sqlite3_context *context, int count, sqlite3_value **values)
{
    if (!sql_any_is_null(count, values))
        use_regexp(context, values, 1, false, replace);
}

static void unhex(sqlite3_context *context, int count, sqlite3_value **values)
{
    static const char spaces[] = " \t\n\v\f\r";
    if (sql_any_is_null(count, values))
        return;
    Text text = sql_text_in(values[0]);
    text = text_from(text, strspn(text.at, spaces));
    while (text.size && strchr(spaces, text.at[text.size - 1]))
        text.size--;
    uint64_t number;
    if (text_to_hex(text, &number))
        sqlite3_result_int64(context, (int64_t)number);
    else
        sqlite3_result_error(context, "unhex needs a hexadecimal number of at most 64 bits", -1);
}

/* FNV-1a, which gives trace_processor's numbers. */
static void hash(sqlite3_context *context, int count, sqlite3_value **values)
{
    uint64_t sum = 0xCBF29CE484222325;
    for (int i = 0; i < count; i++) {
        const bool is_integer = sqlite3_value_type(values[i]) == SQLITE_INTEGER;
        const int64_t integer = is_integer ? sqlite3_value_int64(values[i]) : 0;
        const Text bytes =
            is_integer ? (Text){ (const char *)&integer, sizeof integer } : sql_text_in(values[i]);
        for (size_t at = 0; at < bytes.size; at++)
            sum = (sum ^ (uint8_t)bytes.at[at]) * 0x100000001B3;
    }
    sqlite3_result_int64(context, (int64_t)sum);
}

static void demangle(sqlite3_context *context, int count, sqlite3_value **values)
{
    Buffer name = { 0 };
    if (!sql_any_is_null(count, values) && name_demangle(&name, sql_text_in(values[0])))
        sql_module_result(context, sql_text(buffer_text(&name)), false);
    buffer_free(&name);
}

static void reverse(sqlite3_context *context, int count, sqlite3_value **values)
{
    if (sql_any_is_null(count, values))
        return;
    Text rest = sql_text_in(values[0]);
    Buffer result = { 0 };
    buffer_add(&result, rest);
    while (rest.size) {
        const Text before = rest;
        utf8_next(&rest);
        memcpy(result.at + rest.size, before.at, before.size - rest.size);
    }
    give_buffer(context, &result);
}

static void to_timecode(sqlite3_context *context, int count, sqlite3_value **values)
{
    if (sql_any_is_null(count, values))
        return;
    const int64_t time = sqlite3_value_int64(values[0]);
    const uint64_t size = time < 0 ? -(uint64_t)time : (uint64_t)time, seconds = size / BILLION;
    const unsigned rest = (unsigned)(size % BILLION);
    Buffer text = { 0 };
    buffer_printf(&text, "%s%02" PRIu64 ":%02u:%02u %03u %03u %03u", time < 0 ? "-" : "",
                  seconds / 3600, (unsigned)(seconds / 60 % 60), (unsigned)(seconds % 60),
                  rest / 1000000, rest / 1000 % 1000, rest % 1000);
    give_buffer(context, &text);
}

const SqlFunction sql_text_functions[] = {
    { "str_split", 3, .run = str_split },
    { "regexp", -1, .run = regexp },
    { "regexp_extract", 2, .run = regexp_extract },
    { "regexp_replace_simple", 3, .run = regexp_replace_simple },
    { "unhex", 1, .run = unhex },
    { "hash", -1, .run = hash },
    { "demangle", 1, .run = demangle },
    { "reverse", 1, .run = reverse },
    { "to_timecode", 1, .run = to_timecode },
    { 0 },
};
