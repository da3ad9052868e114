/* Follows SQLite's advice for databases of unknown origin. */
#include "formats/common/db_file.h"

#include <errno.h>
#include <limits.h>

#include "base/alloc.h"

/* Offsets in a database's header. */
enum {
    WRITE_VERSION = 18,
    READ_VERSION = 19,
    PAGE_COUNT = 28,
    USER_VERSION = 60,
    APPLICATION_ID = 68
};

enum { ROLLBACK_JOURNAL = 1, LEAST_ROW_SIZE = 4, MAX_DEFINITION_SIZE = 100000 };

bool db_file_detect(Text head)
{
    const Text magic = TEXT("SQLite format 3\0");
    return text_equal(text_head(head, magic.size), magic);
}

static uint32_t header_field(Text header, size_t offset)
{
    Cursor cursor = cursor_on(text_from(header, offset), true);
    return cursor_u32(&cursor);
}

uint32_t db_application_id(Text header)
{
    return header_field(header, APPLICATION_ID);
}

uint32_t db_user_version(Text header)
{
    return header_field(header, USER_VERSION);
}

/* A lack of memory must not pass for damage in the file, nor the reverse: SQLite gives this status
 * also for a size so absurd that it never asks malloc. */
static int checked(int status)
{
    if (status == SQLITE_NOMEM && errno == ENOMEM)
        exhausted("out of memory");
    return status;
}

static void restrict_connection(sqlite3 *connection, size_t size)
{
    sqlite3_db_config(connection, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    sqlite3_drop_modules(connection, NULL);
    sqlite3_limit(connection, SQLITE_LIMIT_LENGTH, (int)MIN(size, (size_t)INT_MAX));
    sqlite3_limit(connection, SQLITE_LIMIT_SQL_LENGTH, MAX_DEFINITION_SIZE);
    sqlite3_limit(connection, SQLITE_LIMIT_ATTACHED, 0);
}

bool db_file_open(DbFile *file, const Input *input, const char *kind, Error *error)
{
    *file = (DbFile){ .builder = input->builder, .progress = input->progress };
    Buffer *image = &file->image;
    if (!stream_read_all(input->stream, SIZE_MAX / 4, image, error))
        return false;
    if (image->count < DB_HEADER_SIZE)
        return fail(error, "this %s is cut off", kind);
    file->budget = image->count;

    /* An image has no write-ahead log. Without a page count, one that was cut off is read as far as
     * it goes instead of being refused. */
    image->at[WRITE_VERSION] = image->at[READ_VERSION] = ROLLBACK_JOURNAL;
    memset(image->at + PAGE_COUNT, 0, sizeof(uint32_t));

    const sqlite3_int64 size = (sqlite3_int64)image->count;
    int status = sqlite3_open_v2(":memory:", &file->connection,
                                 SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, NULL);
    if (status == SQLITE_OK)
        status = sqlite3_deserialize(file->connection, "main", (unsigned char *)image->at, size,
                                     size, SQLITE_DESERIALIZE_READONLY);
    if (status == SQLITE_OK) {
        restrict_connection(file->connection, image->count);
        status = sqlite3_exec(file->connection,
                              "PRAGMA cell_size_check = ON; PRAGMA mmap_size = 0;"
                              "SELECT 1 FROM sqlite_master LIMIT 1",
                              NULL, NULL, NULL);
    }
    if (checked(status) == SQLITE_NOMEM)
        return fail(error, "this %s is damaged: it claims an absurd size", kind);
    return status == SQLITE_OK ||
           fail(error, "this %s is damaged or cut off: %s", kind, sqlite3_errmsg(file->connection));
}

void db_file_close(DbFile *file)
{
    sqlite3_close(file->connection);
    buffer_free(&file->image);
}

static int stop_at_computed_column(void *context, int count, char **values, char **names)
{
    (void)context;
    for (int i = 0; i < count; i++)
        if (strcmp(names[i], "hidden") == 0 && values[i] && strcmp(values[i], "0") != 0)
            return true;
    return false;
}

/* A generated column would run the file's own SQL for every row. */
static bool is_plain(const DbFile *file, const char *table)
{
    char *sql = alloc_printf("PRAGMA table_xinfo(%s)", table);
    const int status = sqlite3_exec(file->connection, sql, stop_at_computed_column, NULL, NULL);
    free(sql);
    return checked(status) != SQLITE_ABORT;
}

bool db_file_has_column(const DbFile *file, const char *table, const char *column)
{
    char *sql = alloc_printf("SELECT %s FROM %s", column, table);
    sqlite3_stmt *statement;
    const int status = sqlite3_prepare_v2(file->connection, sql, -1, &statement, NULL);
    free(sql);
    sqlite3_finalize(statement);
    return checked(status) == SQLITE_OK;
}

static void spend(DbFile *file, size_t bytes)
{
    file->budget -= MIN(file->budget, bytes);
}

/* Why it stopped early, or NULL. Damaged pages can lead to the same rows again and again. */
static const char *visit_rows(DbFile *file, void (*visit)(void *context), void *context)
{
    while (file->budget && !progress_cancelled(file->progress)) {
        const int status = checked(sqlite3_step(file->row));
        if (status != SQLITE_ROW)
            return status == SQLITE_DONE ? NULL : sqlite3_errmsg(file->connection);
        spend(file, LEAST_ROW_SIZE);
        visit(context);
    }
    return "it holds more than the file has room for";
}

bool db_file_scan(DbFile *file, const char *table, const char *columns,
                  void (*visit)(void *context), void *context)
{
    char *sql = alloc_printf("SELECT %s FROM %s NOT INDEXED", columns, table);
    const char *problem;
    if (!is_plain(file, table))
        problem = "it has computed columns";
    else if (checked(sqlite3_prepare_v2(file->connection, sql, -1, &file->row, NULL)) != SQLITE_OK)
        problem = sqlite3_errmsg(file->connection);
    else
        problem = visit_rows(file, visit, context);
    if (problem) {
        char *message = alloc_printf("table %s could not be read to its end: %s", table, problem);
        builder_warn_text(file->builder, WARNING_ERROR, 1, text_of(message));
        free(message);
    }
    sqlite3_finalize(file->row);
    file->row = NULL;
    free(sql);
    return !problem;
}

int64_t db_integer(const DbFile *file, int column, int64_t if_null)
{
    sqlite3_value *value = sqlite3_column_value(file->row, column);
    return sqlite3_value_type(value) == SQLITE_INTEGER ? sqlite3_value_int64(value) : if_null;
}

int64_t db_bounded(const DbFile *file, int column, int64_t most, int64_t if_null)
{
    const int64_t value = db_integer(file, column, -1);
    return value >= 0 && value <= most ? value : if_null;
}

double db_real(const DbFile *file, int column, double if_null)
{
    const int type = sqlite3_column_type(file->row, column);
    return type == SQLITE_FLOAT || type == SQLITE_INTEGER ? sqlite3_column_double(file->row, column)
                                                          : if_null;
}

Text db_text(DbFile *file, int column)
{
    sqlite3_value *value = sqlite3_column_value(file->row, column);
    if (sqlite3_value_type(value) != SQLITE_TEXT)
        return TEXT("");
    const char *text = (const char *)sqlite3_value_text(value);
    if (!text)
        exhausted("out of memory");
    const size_t size = (size_t)sqlite3_value_bytes(value);
    spend(file, size);
    return (Text){ text, size };
}

StringId db_string_id(DbFile *file, int column)
{
    return builder_string(file->builder, db_text(file, column));
}

void db_define(const DbFile *file, int column, Map *ids, uint32_t ours)
{
    map_put(ids, (uint64_t)db_integer(file, column, NO_NUMBER), 0, ours);
}

uint32_t db_reference(DbFile *file, int column, const Map *ids, uint32_t if_null)
{
    const int64_t id = db_integer(file, column, NO_NUMBER);
    const uint32_t ours = id == NO_NUMBER ? NO_ID : map_get(ids, (uint64_t)id, 0);
    file->bad_references += id != NO_NUMBER && ours == NO_ID;
    return ours == NO_ID ? if_null : ours;
}
