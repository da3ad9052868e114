/* SQL that was pieced together, and knows for each byte which place in the user's text to blame. */
#pragma once

#include "base/buffer.h"

/* Text as it stands in a script or a module. */
typedef struct {
    Text text;
    const char *blame; /* NULL if the user wrote it; else the user's word that brought it in */
} SqlQuote;

static inline const char *sql_quote_place(SqlQuote quote, const char *within)
{
    return quote.blame ? quote.blame : within;
}

typedef struct {
    size_t start;
    const char *place;
    bool is_users; /* so its later bytes have later places */
} SqlPiece;

/* A zeroed one is empty. */
typedef struct {
    Buffer text;
    COLUMN(SqlPiece) pieces;
} SqlExpansion;

/* Both put in a blank where two tokens would run together. `part` lies in the text of `from`. */
void sql_expansion_add(SqlExpansion *expansion, SqlQuote quote);
void sql_expansion_copy(SqlExpansion *expansion, const SqlExpansion *from, Text part);

static inline Text sql_expansion_text(const SqlExpansion *expansion)
{
    return buffer_text(&expansion->text);
}

/* `within` lies in its text, or at the end of that. NULL if it is empty. */
const char *sql_expansion_place(const SqlExpansion *expansion, const char *within);

void sql_expansion_free(SqlExpansion *expansion);
