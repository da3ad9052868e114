/* Sorts the distinct values of an index by a hash that alike text shares. */
#include "sql/parse/alike.h"

#include <math.h>

#include "base/sort.h"

static int64_t likeness(Text text, Buffer *folded)
{
    text = text_trim(text_head(text, text_find_char(text, '\0')));
    double real;
    if (text_to_real(text, &real)) {
        /* A real keeps only 15 digits as text, and SQLite may read the last of more otherwise. */
        int exponent;
        const double fraction = frexp(real, &exponent);
        return round_to_int(ldexp(fraction, 32)) * 4096 + exponent;
    }
    buffer_cut(folded, 0);
    buffer_add(folded, text);
    for (size_t i = 0; i < folded->count; i++)
        folded->at[i] |= 'a' - 'A';
    return (int64_t)text_hash(buffer_text(folded));
}

static void sort_by_likeness(const SqlTable *table, const SqlField *field, SqlIndex *index)
{
    Buffer folded = { 0 };
    for (size_t i = 0; i < index->keys.count; i++) {
        const SqlValue value = sql_table_value(table, field, index->rows.at[index->first.at[i]]);
        column_push(&index->likenesses, likeness(value.text, &folded));
    }
    buffer_free(&folded);
    index->by_likeness = sort_order(index->likenesses.at, index->keys.count, table->data->jobs);
    sort_apply(&index->likenesses, &index->by_likeness);
}

void sql_alike_keys(SqlTable *table, SqlField *field, Text text, IntColumn *keys)
{
    SqlIndex *index = sql_table_index(table, field);
    const IntColumn *all = &index->likenesses;
    if (all->count < index->keys.count)
        sort_by_likeness(table, field, index);
    const int64_t wanted = likeness(text, &table->data->scratch);
    for (size_t at = sort_lower_bound(all->at, 0, all->count, wanted);
         at < all->count && all->at[at] == wanted; at++)
        column_push(keys, index->keys.at[index->by_likeness.at[at]]);
}
