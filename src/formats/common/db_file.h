/* An SQLite database, opened as untrusted input: an image in memory that SQLite may only read, of
 * which only plain tables are scanned, and no more than the file's size can account for. */
#pragma once

#include <sqlite3.h>

#include "formats/format.h"

typedef struct {
    Builder *builder;
    const Progress *progress;
    Buffer image;
    sqlite3 *connection;
    sqlite3_stmt *row;
    uint64_t budget; /* bytes that may still be read */
    uint64_t bad_references;
} DbFile;

/* `kind` is what errors call it. The file must be closed even if this fails. */
bool db_file_open(DbFile *file, const Input *input, const char *kind, Error *error);
void db_file_close(DbFile *file);

bool db_file_detect(Text head);

/* From the header of a database, which must be whole. */
enum { DB_HEADER_SIZE = 100 };
uint32_t db_application_id(Text header);
uint32_t db_user_version(Text header);

bool db_file_has_column(const DbFile *file, const char *table, const char *column);

/* Calls `visit` at each row, in the order of their ids. If not all can be read, a warning says why,
 * and the result is false. */
bool db_file_scan(DbFile *file, const char *table, const char *columns,
                  void (*visit)(void *context), void *context);

/* The cells of the current row. A cell of another type counts as NULL. */
int64_t db_integer(const DbFile *file, int column, int64_t if_null);
double db_real(const DbFile *file, int column, double if_null);
Text db_text(DbFile *file, int column);
StringId db_string_id(DbFile *file, int column);

/* The same, and NULL outside 0 to `most`. */
int64_t db_bounded(const DbFile *file, int column, int64_t most, int64_t if_null);

/* Notes in `ids` that the row with the id in this cell became `ours`. */
void db_define(const DbFile *file, int column, Map *ids, uint32_t ours);

/* What the row that this cell refers to became. A reference to no row is counted, and like NULL. */
uint32_t db_reference(DbFile *file, int column, const Map *ids, uint32_t if_null);
