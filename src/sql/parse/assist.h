/* Help with SQL that is still being typed: completion, keywords, and whether more must follow. */
#pragma once

#include "sql/front/listing.h"

typedef struct {
    size_t start;       /* of the word that ends at the caret */
    COLUMN(Text) words; /* that could stand there, each once, the likeliest kind first */
    size_t common;      /* the size of what they all begin with */
} SqlCompletion;

/* Where no word is begun, there are choices only after a dot, FROM, JOIN or MODULE. The caller
 * frees `words`, some of which lie in the listing. */
SqlCompletion sql_complete(const SqlListing *listing, Text sql, size_t caret);

/* Whether it has an INCLUDE that takes in the module. */
bool sql_includes(Text sql, Text module);

bool sql_is_keyword(SqlToken token);

/* Whether it stops inside quotes or parentheses, or at a word or sign that cannot end a statement.
 */
bool sql_is_unfinished(Text sql);
