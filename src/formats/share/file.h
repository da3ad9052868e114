/* A share file, opened as untrusted input: an image in memory that SQLite may only read, of which
 * only plain tables are scanned, and no more than the file's size can account for. */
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
} ShareFile;

/* The file must be closed even if this fails. */
bool share_file_open(ShareFile *file, const Input *input, Error *error);
void share_file_close(ShareFile *file);

/* From the header of a database, which must be whole. */
enum { SHARE_HEADER_SIZE = 100 };
uint32_t share_application_id(Text header);
uint32_t share_version(Text header);

bool share_file_has_column(const ShareFile *file, const char *table, const char *column);

/* Calls `visit` at each row, in the order of their ids. If not all can be read, a warning says why,
 * and the result is false. */
bool share_file_scan(ShareFile *file, const char *table, const char *columns,
                     void (*visit)(void *context), void *context);

/* The cells of the current row. A cell of another type counts as NULL. */
int64_t share_integer(const ShareFile *file, int column, int64_t if_null);
double share_real(const ShareFile *file, int column, double if_null);
Text share_text(ShareFile *file, int column);
StringId share_string_id(ShareFile *file, int column);

/* The same, and NULL outside 0 to `most`. */
int64_t share_bounded(const ShareFile *file, int column, int64_t most, int64_t if_null);

/* Notes in `ids` that the row with the id in this cell became `ours`. */
void share_define(const ShareFile *file, int column, Map *ids, uint32_t ours);

/* What the row that this cell refers to became. A reference to no row is counted, and like NULL. */
uint32_t share_reference(ShareFile *file, int column, const Map *ids, uint32_t if_null);
