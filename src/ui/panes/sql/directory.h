/* The console's lists of tables, of modules and of a module's items: what a row of one says, and
 * where it leads. Any query that selects their `name` is such a list. */
#pragma once

#include "sql/front/listing.h"
#include "sql/rows.h"

#define LIST_TABLES "SELECT name, summary FROM tables"
#define LIST_MODULES "SELECT name, summary FROM modules"

/* Whether the rows are of modules or their items, for which the functions below need a listing. */
bool sql_directory_needs_listing(const SqlRows *rows);

/* Appends a table's columns, a module's items, or how to call a function; and its comment. */
void sql_directory_describe(const SqlListing *listing, const SqlRows *rows, size_t row,
                            Buffer *note);

typedef enum {
    LEADS_NOWHERE, /* the row is of no list */
    LEADS_TO_LIST,
    LEADS_TO_QUERY,
    LEADS_TO_DRAFT, /* a query that lacks arguments, which belong before its last character */
} SqlLead;

SqlLead sql_directory_follow(const SqlListing *listing, const SqlRows *rows, size_t row,
                             Buffer *sql);
