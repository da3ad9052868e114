/* Reads the columns of events as their descriptors say. */
#include <math.h>

#include "base/alloc.h"
#include "formats/share/reader.h"

int64_t share_duration(const DbFile *file, int column, int64_t ts)
{
    const int64_t dur = db_bounded(file, column, INT64_MAX, UNFINISHED);
    return MIN(dur, TIME_LIMIT - ts);
}

static int64_t value_of_word(const StoredColumn *column, Text word)
{
    for (size_t value = 1; word.size && value < column->word_count; value++)
        if (column->words[value] && text_is(word, column->words[value]))
            return (int64_t)value;
    return 0;
}

static int64_t read_cell(ShareReader *reader, const StoredColumn *column, int at, size_t row)
{
    DbFile *file = &reader->file;
    const bool is_optional = column->flags & COL_OPTIONAL;
    switch (column->type) {
    case HOLDS_TIME:
    case HOLDS_CPU_CLOCK: {
        const int64_t time = share_time(file, at);
        return time == NO_NUMBER && is_optional ? 0 : time;
    }
    case HOLDS_CPU_TIME: return share_duration(file, at, reader->trace->slices.thread_ts.at[row]);
    case HOLDS_AMOUNT: return db_bounded(file, at, TIME_LIMIT, 0);
    case HOLDS_UNSIGNED:
        return db_bounded(file, at, MIN(INT32_MAX, (INT64_C(1) << 8 * column->size) - 1), 0);
    case HOLDS_WORD: return value_of_word(column, db_text(file, at));
    case HOLDS_CPU: return db_bounded(file, at, MAX_CPU, NO_CPU);
    case HOLDS_STRING: return db_string_id(file, at);
    case HOLDS_ARGS: return db_reference(file, at, &reader->arg_sets, 0);
    case HOLDS_THREAD: return db_reference(file, at, &reader->threads, IDLE_THREAD);
    case HOLDS_PROCESS: return db_reference(file, at, &reader->processes, IDLE_PROCESS);
    case HOLDS_INTEGER: return db_integer(file, at, 0);
    default: return 0; /* the others are among their table's `own` */
    }
}

/* Most optional cells are, and then there is nothing to store. */
static bool is_unknown(const ShareReader *reader, const StoredColumn *column, int at, size_t row)
{
    if (column->type == HOLDS_CPU_TIME)
        return row >= reader->trace->slices.thread_ts.count;
    return column->flags & COL_OPTIONAL &&
           sqlite3_value_type(sqlite3_column_value(reader->file.row, at)) == SQLITE_NULL;
}

void share_read_rest(ShareReader *reader, size_t row)
{
    for (size_t i = 0; i < reader->rest.count; i++) {
        const StoredColumn *column = reader->rest.at[i];
        const int at = reader->first_of_rest + (int)i;
        if (is_unknown(reader, column, at, row))
            continue;
        if (column->type == HOLDS_REAL)
            stored_put_real(reader->trace, column, row,
                            db_real(&reader->file, at, column->flags & COL_OPTIONAL ? 0 : NAN));
        else
            stored_put(reader->trace, column, row, read_cell(reader, column, at, row));
    }
}

static bool is_listed(const char *names, const char *name)
{
    for (Text rest = text_of(names); rest.size;) {
        const Text word = text_word(&rest);
        if (text_is(text_head(word, word.size - text_ends(word, ",")), name))
            return true;
    }
    return false;
}

void share_scan_events(ShareReader *reader, TraceTable table, const char *own,
                       void (*visit)(void *context), void *context)
{
    const char *name = stored_tables[table].name;
    Buffer columns = { 0 };
    buffer_printf(&columns, "%s", own);
    reader->first_of_rest = 1;
    for (const char *at = own; *at; at++)
        reader->first_of_rest += *at == ',';
    EACH_COLUMN (column, table) {
        if (!column->name || column->flags & COL_NESTS || is_listed(own, column->name) ||
            (column->flags & COL_OPTIONAL &&
             !db_file_has_column(&reader->file, name, column->name)))
            continue;
        buffer_printf(&columns, ", %s", column->name);
        column_push(&reader->rest, column);
    }
    db_file_scan(&reader->file, name, columns.at, visit, context);
    column_free(&reader->rest);
    buffer_free(&columns);
}
