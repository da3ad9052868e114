#include "sql/columns/run.h"

#include "base/pages.h"
#include "sql/engine/module.h"

enum {
    PIECE_ROWS = 1 << 15,
    SMALL_LISTED = 1 << 20,

    /* New text, and what SQLite allocates on other threads, is outside the budget of --memory. */
    MAX_TEXT_BYTES = 16 << 20,
    BYTES_A_TEXT = 32,
};

uint32_t run_piece_rows(void)
{
    int64_t rows;
    const bool is_set = text_to_int(text_of(getenv("TRACEPANE_SQL_PIECE")), &rows);
    return is_set && rows > 0 && rows < PIECE_ROWS ? (uint32_t)rows : PIECE_ROWS;
}

void run_open(Run *run, const RunHost *host, size_t node_count)
{
    *run = (Run){ *host,
                  node_count,
                  run_piece_rows(),
                  pages_spare(),
                  .string_count = trace_string_count(host->data->trace),
                  .lock = PTHREAD_MUTEX_INITIALIZER };
    run->texts = string_pool_new();
    column_resize(&run->asked, node_count);
    column_resize(&run->lookups, MAX_SOURCES);
}

void answers_free(Answers *answers)
{
    tuples_free(&answers->operands);
    column_free(&answers->results);
}

void run_stop(Run *run)
{
    for (size_t i = 0; i < run->asked.count; i++) {
        sqlite3_finalize(run->asked.at[i].question);
        answers_free(&run->asked.at[i].answers);
    }
    column_free(&run->asked);
    column_free(&run->lookups);
}

void run_free(Run *run)
{
    run_stop(run);
    if (run->texts)
        string_pool_free(run->texts);
    run->texts = NULL;
}

static Scalar text_scalar(Run *run, Text text)
{
    const StringId known = sql_data_find_string(run->host.data, text);
    if (known != NO_ID)
        return (Scalar){ .bits = known, .type = SQL_TEXT };
    if (string_pool_find(run->texts, text) == NO_ID)
        run->text_bytes += BYTES_A_TEXT + text.size;
    if (run->text_bytes > MAX_TEXT_BYTES) {
        run->gave_up = true;
        return NULL_SCALAR;
    }
    const size_t number = run->string_count + string_pool_intern(run->texts, text);
    return (Scalar){ .bits = (int64_t)number, .type = SQL_TEXT };
}

Scalar run_scalar(Run *run, SqlValue value)
{
    switch (value.type) {
    case SQL_INTEGER: return integer_scalar(value.integer);
    case SQL_REAL: return real_scalar(value.real);
    case SQL_TEXT: return text_scalar(run, value.text);
    case SQL_BLOB: run->gave_up = true; return NULL_SCALAR;
    default: return NULL_SCALAR;
    }
}

SqlValue run_value(const Run *run, Scalar scalar)
{
    if (scalar.type != SQL_TEXT)
        return (SqlValue){ scalar.type, .integer = scalar.bits };
    const size_t number = (size_t)scalar.bits;
    return sql_text(number < run->string_count
                        ? trace_text(run->host.data->trace, (StringId)number)
                        : string_pool_text(run->texts, (StringId)(number - run->string_count)));
}

int run_compare_unlike(const Run *run, Scalar a, Scalar b)
{
    if (scalar_is_number(a) && scalar_is_number(b))
        return scalar_compare_numbers(a, b);
    if (a.type != b.type || a.bits == b.bits)
        return (int)a.type - (int)b.type;
    const Text x = run_value(run, a).text, y = run_value(run, b).text;
    const int order = x.size && y.size ? memcmp(x.at, y.at, MIN(x.size, y.size)) : 0;
    return order ? order : x.size < y.size ? -1 : 1;
}

/* ---- Questions ---- */

/* A cast gives a parameter the affinity of what it stands for. */
static void write_parameter(void *context, const Node *node, Buffer *sql)
{
    Run *run = context;
    const Text affinity = node_affinity(node);
    if (!node->varies) {
        /* It would run again for each question. */
        run->gave_up = run->gave_up || node->has_subquery;
        node_write(node, sql);
    } else if (affinity.size) {
        buffer_printf(sql, "CAST(? AS %.*s)", TEXT_ARG(affinity));
    } else {
        buffer_add_char(sql, '?');
    }
}

/* A statement with a subquery may itself run on the columns. */
static sqlite3_stmt *prepare(Run *run, Text sql, bool has_subquery)
{
    sqlite3_stmt *written = NULL;
    if (sqlite3_prepare_v2(run->host.connection, sql.at, (int)sql.size, &written, NULL) !=
        SQLITE_OK)
        run->gave_up = true;
    sqlite3_stmt *planned =
        has_subquery && !run->gave_up ? run->host.plan(run->host.context, written) : NULL;
    if (planned)
        sqlite3_finalize(written);
    return planned ? planned : written;
}

static void prepare_question(Run *run, const Node *node, sqlite3_stmt **question)
{
    Buffer sql = { 0 };
    buffer_add(&sql, TEXT("SELECT "));
    if (node->varies)
        node_write_around(node, write_parameter, run, &sql);
    else
        node_write(node, &sql);
    *question = prepare(run, buffer_text(&sql), !node->varies && node->has_subquery);
    buffer_free(&sql);
}

static void bind_value(sqlite3_stmt *question, int position, SqlValue value)
{
    if (value.type == SQL_INTEGER)
        sqlite3_bind_int64(question, position, value.integer);
    else if (value.type == SQL_REAL)
        sqlite3_bind_double(question, position, value.real);
    else if (value.type == SQL_TEXT)
        sqlite3_bind_text64(question, position, value.text.size ? value.text.at : "",
                            value.text.size, SQLITE_STATIC, SQLITE_UTF8);
    else
        sqlite3_bind_null(question, position);
}

static Scalar put_question(Run *run, const Node *node, const Scalar *operands, size_t count)
{
    sqlite3_stmt **question = &run->asked.at[node->number].question;
    if (!*question)
        prepare_question(run, node, question);

    if (run->gave_up)
        return NULL_SCALAR;
    for (size_t i = 0; i < count; i++)
        bind_value(*question, (int)i + 1, run_value(run, operands[i]));
    Scalar answer = NULL_SCALAR;
    const int limit = sqlite3_limit(run->host.connection, SQLITE_LIMIT_LENGTH, MAX_TEXT_BYTES);
    const int status = sqlite3_step(*question);
    sqlite3_limit(run->host.connection, SQLITE_LIMIT_LENGTH, limit);
    if (status == SQLITE_ROW)
        answer = run_scalar(run, sql_value_in(sqlite3_column_value(*question, 0)));
    else
        run->gave_up = true;
    sqlite3_reset(*question);
    return answer;
}

Scalar run_ask(Run *run, const Node *node, const Scalar *operands, size_t count)
{
    Answers *answers = &run->asked.at[node->number].answers;
    if (answers_are_full(answers))
        return put_question(run, node, operands, count);
    uint32_t tuple = 0;
    for (size_t i = 0; i < count; i++)
        tuple = tuples_add(&answers->operands, tuple, operands[i]);
    Scalar *kept = answers_at(answers, tuple);
    if (kept->type == SCALAR_UNKNOWN)
        *kept = put_question(run, node, operands, count);
    return *kept;
}

Scalar run_constant(Run *run, const Node *node)
{
    pthread_mutex_lock(&run->lock);
    const Scalar value = run_ask(run, node, NULL, 0);
    pthread_mutex_unlock(&run->lock);
    return value;
}

/* ---- Lists ---- */

void run_read_list(Run *run, const Node *member)
{
    Asked *asked = &run->asked.at[member->number];
    if (asked->is_listed)
        return;
    asked->is_listed = true;
    asked->answers.operands.most_small = SMALL_LISTED;
    asked->question = prepare(run, member->list, true);
    int status = SQLITE_ERROR;
    while (!run->gave_up && (status = sqlite3_step(asked->question)) == SQLITE_ROW) {
        const Scalar value =
            run_scalar(run, sql_value_in(sqlite3_column_value(asked->question, 0)));
        tuples_add(&asked->answers.operands, 0, scalar_as_key(value));
        asked->types |= 1u << value.type;
        run_needs(run, tuples_bytes(&asked->answers.operands));
    }
    /* Affinity might convert between text and numbers. */
    const bool is_text = member->operands.at[0]->field->column->type == SQL_TEXT;
    const unsigned unlike = is_text ? 1u << SQL_INTEGER | 1u << SQL_REAL : 1u << SQL_TEXT;
    if (status != SQLITE_DONE || asked->types & unlike)
        run->gave_up = true;
}

Scalar run_lists(const Run *run, const Node *member, Scalar value)
{
    const Asked *asked = &run->asked.at[member->number];
    const bool is_found =
        value.type && tuples_find(&asked->answers.operands, 0, scalar_as_key(value));
    if (!is_found && (value.type ? asked->types & 1u << SQL_NULL : asked->types))
        return NULL_SCALAR;
    return integer_scalar(is_found != member->syntax->is_negated);
}
