#include "sql/front/expansion.h"

#include "base/alloc.h"
#include "sql/parse/token.h"

static bool would_join(char last, char next)
{
    return (sql_is_word_character(last) && (sql_is_word_character(next) || next == '\'')) ||
           (last == next && strchr("-'\"`", last)) || (last == '/' && next == '*');
}

static void add_piece(SqlExpansion *expansion, Text text, const char *place, bool is_users)
{
    if (!text.size)
        return;
    if (expansion->text.count && would_join(*column_last(&expansion->text), text.at[0]))
        buffer_add_char(&expansion->text, ' ');
    column_push(&expansion->pieces, (SqlPiece){ expansion->text.count, place, is_users });
    buffer_add(&expansion->text, text);
}

void sql_expansion_add(SqlExpansion *expansion, SqlQuote quote)
{
    add_piece(expansion, quote.text, sql_quote_place(quote, quote.text.at), !quote.blame);
}

static size_t piece_at(const SqlExpansion *expansion, size_t offset)
{
    size_t low = 0, high = expansion->pieces.count;
    while (high - low > 1) {
        const size_t middle = low + (high - low) / 2;
        *(expansion->pieces.at[middle].start <= offset ? &low : &high) = middle;
    }
    return low;
}

static const char *place_in(const SqlPiece *piece, size_t offset)
{
    return piece->place + (piece->is_users ? offset - piece->start : 0);
}

void sql_expansion_copy(SqlExpansion *expansion, const SqlExpansion *from, Text part)
{
    if (!part.size)
        return;
    size_t start = (size_t)(part.at - from->text.at);
    const size_t end = start + part.size;
    for (size_t i = piece_at(from, start); start < end; i++) {
        const SqlPiece *piece = &from->pieces.at[i];
        const size_t stop = i + 1 < from->pieces.count ? MIN(end, piece[1].start) : end;
        add_piece(expansion, (Text){ from->text.at + start, stop - start }, place_in(piece, start),
                  piece->is_users);
        start = stop;
    }
}

const char *sql_expansion_place(const SqlExpansion *expansion, const char *within)
{
    if (!expansion->pieces.count)
        return NULL;
    const size_t offset = (size_t)(within - expansion->text.at);
    return place_in(&expansion->pieces.at[piece_at(expansion, offset)], offset);
}

void sql_expansion_free(SqlExpansion *expansion)
{
    buffer_free(&expansion->text);
    column_free(&expansion->pieces);
}
