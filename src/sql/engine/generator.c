/* Presents a generator to SQLite as a virtual table, whose last columns take its arguments. */
#include "sql/engine/generator.h"

#include "base/alloc.h"
#include "sql/engine/module.h"

typedef struct {
    sqlite3_vtab base;
    const Generator *generator;
    SqlData *data;
    int column_count; /* before the arguments */
} GeneratedTable;

typedef struct {
    sqlite3_vtab_cursor base;
    Generation generation;
    size_t row; /* in the batch */
    int64_t earlier_rows;
} GeneratedCursor;

void generate_cells(Generation *generation, size_t first, const SqlValue *cells, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        GeneratedColumn *column = &generation->columns[first + i];
        const SqlValue *cell = &cells[i];
        const bool is_text = cell->type == SQL_TEXT || cell->type == SQL_BLOB;
        const bool is_unknown = cell->type == SQL_INTEGER && cell->integer == NO_NUMBER;
        column_push(&column->types, (uint8_t)(is_unknown ? SQL_NULL : cell->type));
        column_push(&column->bits, is_text ? (int64_t)generation->texts.count : cell->integer);
        if (is_text)
            column_push(&generation->texts, arena_keep(&generation->arena, cell->text));
    }
}

static void generation_free(Generation *generation)
{
    for (size_t i = 0; i < GENERATOR_MAX_COLUMNS; i++) {
        column_free(&generation->columns[i].types);
        column_free(&generation->columns[i].bits);
    }
    column_free(&generation->texts);
    arena_free(&generation->arena);
    if (generation->state)
        generation->free_state(generation->state);
}

/* Once its rows have been read, replaces them by the next batch, if there is one. */
static void refill(GeneratedCursor *cursor)
{
    Generation *generation = &cursor->generation;
    if (!generation->resume || cursor->row < generation->columns[0].types.count)
        return;
    for (size_t i = 0; i < GENERATOR_MAX_COLUMNS; i++)
        generation->columns[i].types.count = generation->columns[i].bits.count = 0;
    generation->texts.count = 0;
    arena_reset(&generation->arena);
    cursor->earlier_rows += (int64_t)cursor->row;
    cursor->row = 0;
    if (!generation->resume(generation))
        generation->resume = NULL;
}

static int connect(sqlite3 *connection, void *model, int count, const char *const *words,
                   sqlite3_vtab **result, char **message)
{
    (void)count, (void)words, (void)message;
    GeneratedTable table = *(GeneratedTable *)model;
    Buffer sql = { 0 };
    buffer_add(&sql, TEXT("CREATE TABLE x("));
    /* SQLite indexes a copy for a join only if the columns on both sides have a like type. */
    for (Text rest = text_of(table.generator->columns); rest.size; table.column_count++) {
        const Text column = text_trim(text_split(&rest, ','));
        buffer_printf(&sql, "%.*s%s, ", TEXT_ARG(column),
                      text_find_char(column, ' ') == TEXT_NOT_FOUND ? " INT" : "");
    }
    for (int i = 1; i <= GENERATOR_MAX_ARGUMENTS; i++)
        buffer_printf(&sql, "_argument_%d HIDDEN%c", i, i < GENERATOR_MAX_ARGUMENTS ? ',' : ')');
    const int status = sqlite3_declare_vtab(connection, buffer_string(&sql));
    buffer_free(&sql);
    if (status == SQLITE_OK)
        *result = memcpy(ALLOC(GeneratedTable, 1), &table, sizeof table);
    return status;
}

static int disconnect(sqlite3_vtab *table)
{
    free(table);
    return SQLITE_OK;
}

static int plan(sqlite3_vtab *base, sqlite3_index_info *info)
{
    enum { TYPICAL_ROWS = 100000 };
    for (int i = 0; i < info->nConstraint; i++) {
        const int argument = info->aConstraint[i].iColumn - ((GeneratedTable *)base)->column_count;
        if (argument < 0)
            continue;
        if (!info->aConstraint[i].usable)
            return SQLITE_CONSTRAINT;
        info->aConstraintUsage[i].argvIndex = argument + 1;
        info->aConstraintUsage[i].omit = true;
    }
    info->estimatedRows = TYPICAL_ROWS;
    info->estimatedCost = TYPICAL_ROWS;
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **result)
{
    (void)table;
    *result = &ALLOC(GeneratedCursor, 1)->base;
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *cursor)
{
    generation_free(&((GeneratedCursor *)cursor)->generation);
    free(cursor);
    return SQLITE_OK;
}

static int start(sqlite3_vtab_cursor *base, int number, const char *text, int count,
                 sqlite3_value **values)
{
    (void)number, (void)text;
    GeneratedCursor *cursor = (GeneratedCursor *)base;
    const GeneratedTable *table = (GeneratedTable *)base->pVtab;
    const Generator *generator = table->generator;
    Generation *generation = &cursor->generation;
    generation_free(generation);
    *generation = (Generation){ table->data, values, .argument_count = (size_t)count };
    cursor->row = 0;
    cursor->earlier_rows = 0;
    if (generation->argument_count < generator->least_arguments) {
        fail(&generation->error, "too few arguments for %s", generator->name);
    } else if (generator->fill(generation)) {
        refill(cursor);
        return SQLITE_OK;
    }
    sqlite3_free(base->pVtab->zErrMsg);
    base->pVtab->zErrMsg = sqlite3_mprintf("%s", generation->error.message);
    return progress_cancelled(table->data->progress) ? SQLITE_INTERRUPT : SQLITE_ERROR;
}

static int advance(sqlite3_vtab_cursor *cursor)
{
    ((GeneratedCursor *)cursor)->row++;
    refill((GeneratedCursor *)cursor);
    return SQLITE_OK;
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
    const GeneratedCursor *cursor = (GeneratedCursor *)base;
    return cursor->row >= cursor->generation.columns[0].types.count;
}

static int read_cell(sqlite3_vtab_cursor *base, sqlite3_context *context, int index)
{
    const GeneratedCursor *cursor = (GeneratedCursor *)base;
    if (index >= ((GeneratedTable *)base->pVtab)->column_count)
        return SQLITE_OK;
    const GeneratedColumn *column = &cursor->generation.columns[index];
    if (cursor->row >= column->types.count)
        return SQLITE_OK;
    SqlValue value = { column->types.at[cursor->row], .integer = column->bits.at[cursor->row] };
    if (value.type == SQL_TEXT || value.type == SQL_BLOB)
        value.text = cursor->generation.texts.at[value.integer];
    if (value.type == SQL_BLOB)
        sqlite3_result_blob64(context, value.text.at, value.text.size, SQLITE_TRANSIENT);
    else
        sql_module_result(context, value, false);
    return SQLITE_OK;
}

static int read_row_id(sqlite3_vtab_cursor *base, sqlite3_int64 *id)
{
    const GeneratedCursor *cursor = (GeneratedCursor *)base;
    *id = cursor->earlier_rows + (int64_t)cursor->row;
    return SQLITE_OK;
}

int sql_generators_register(sqlite3 *connection, SqlData *data)
{
    static const sqlite3_module module = {
        .xConnect = connect,
        .xBestIndex = plan,
        .xDisconnect = disconnect,
        .xOpen = open_cursor,
        .xClose = close_cursor,
        .xFilter = start,
        .xNext = advance,
        .xEof = is_at_end,
        .xColumn = read_cell,
        .xRowid = read_row_id,
    };
    static const Generator *const lists[] = {
        sql_interval_generators, sql_intersection_generators, sql_slice_generators,
        sql_app_generators,      sql_tree_generators,
    };
    int status = SQLITE_OK;
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        for (const Generator *it = lists[list]; status == SQLITE_OK && it->name; it++) {
            GeneratedTable *model = ALLOC(GeneratedTable, 1);
            *model = (GeneratedTable){ .generator = it, .data = data };
            status = sqlite3_create_module_v2(connection, it->name, &module, model, free);
        }
    }
    return status;
}
