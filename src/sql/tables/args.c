/* The arguments of events, one a row. */
#include "sql/engine/schema.h"

static void list_set(SqlData *data, uint32_t set)
{
    ArgReader reader = sql_data_open_args(data, set);
    const uint8_t *start = reader.bytes.at;
    Arg arg;
    for (const uint8_t *at = start; args_next(&reader, &arg); at = reader.bytes.at)
        column_push(&data->args, (ArgPlace){ set, (uint32_t)(at - start) });
}

/* Those of kernel events count once they have been asked for. */
static int64_t count_sets(const SqlData *data)
{
    const Trace *kernel = data->kernel ? data->kernel->trace : NULL;
    return arg_set_of(data->trace, TRACE_KERNEL_EVENTS, kernel ? kernel->kernel_events.count : 0);
}

static bool has_grown(const SqlData *data)
{
    return data->listed_sets != count_sets(data);
}

static size_t open_args(SqlData *data, const SqlSchema *schema)
{
    (void)schema;
    const int64_t sets = data->listed_sets = count_sets(data);
    data->args.count = 0;
    for (uint32_t set = 0; set < MIN(sets, NO_ID) && data->args.count < NO_ID; set++)
        list_set(data, set);
    data->failed = sets >= NO_ID || data->args.count >= NO_ID;
    if (data->failed)
        fail(&data->error, "the trace has too many arguments for a table: use extract_arg()");
    return data->failed ? 0 : data->args.count;
}

static Arg arg_of(const SqlCell *cell)
{
    const ArgPlace place = cell->data->args.at[cell->row];
    ArgReader reader = sql_data_open_args(cell->data, place.set);
    cursor_skip(&reader.bytes, place.offset);
    Arg arg = { 0 };
    args_next(&reader, &arg);
    return arg;
}

static Text key_of(const SqlCell *cell)
{
    const uint32_t set = cell->data->args.at[cell->row].set;
    return trace_text(sql_data_open_args(cell->data, set).trace, arg_of(cell).key);
}

static SqlValue set_id(const SqlCell *cell)
{
    return sql_integer(cell->data->args.at[cell->row].set);
}

static SqlValue key(const SqlCell *cell)
{
    return sql_text(key_of(cell));
}

/* The key without its indexes: "a[0].b" gives "a.b". */
static SqlValue flat_key(const SqlCell *cell)
{
    Buffer *flat = &cell->data->scratch;
    buffer_cut(flat, 0);
    for (const char *at = key_of(cell).at; *at; at++) {
        const size_t digits = *at == '[' ? strspn(at + 1, "0123456789") : 0;
        if (digits && at[digits + 1] == ']')
            at += digits + 1;
        else
            buffer_add_char(flat, *at);
    }
    return sql_text(buffer_text(flat));
}

static SqlValue value_if_of_own_type(const SqlCell *cell)
{
    const Arg arg = arg_of(cell);
    const SqlValue value = sql_arg_value(&arg);
    return value.type == cell->column->type ? value : sql_null();
}

static SqlValue value_type(const SqlCell *cell)
{
    static const char *const names[] = {
        [ARG_NULL] = "null",       [ARG_INT] = "int",     [ARG_UINT] = "uint",
        [ARG_POINTER] = "pointer", [ARG_BOOL] = "bool",   [ARG_REAL] = "real",
        [ARG_STRING] = "string",   [ARG_TEXT] = "string",
    };
    return sql_text(text_of(names[arg_of(cell).type]));
}

static SqlValue display_value(const SqlCell *cell)
{
    const Arg arg = arg_of(cell);
    if (arg.type == ARG_NULL || arg.type == ARG_STRING)
        return sql_arg_value(&arg);
    buffer_cut(&cell->data->scratch, 0);
    arg_describe(&arg, &cell->data->scratch);
    return sql_text(buffer_text(&cell->data->scratch));
}

static const SqlColumn columns[] = {
    { ROW_NUMBER("id") },
    { COMPUTED("arg_set_id", SQL_INTEGER, set_id), .flags = SQL_SORTED },
    { COMPUTED("flat_key", SQL_TEXT, flat_key) },
    { COMPUTED("key", SQL_TEXT, key) },
    { COMPUTED("int_value", SQL_INTEGER, value_if_of_own_type), .flags = SQL_ANY_INTEGER },
    { COMPUTED("string_value", SQL_TEXT, value_if_of_own_type) },
    { COMPUTED("real_value", SQL_REAL, value_if_of_own_type) },
    { COMPUTED("value_type", SQL_TEXT, value_type) },
    { COMPUTED("display_value", SQL_TEXT, display_value) },
};

const SqlSchema sql_args_tables[] = {
    { "args",
      "the arguments of events; see also extract_arg()",
      { COLUMNS(columns) },
      .open = open_args,
      .is_stale = has_grown },
    { 0 },
};
