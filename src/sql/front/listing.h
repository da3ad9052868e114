/* What modules and scripts define, as their text tells without running it. A zeroed listing is
 * empty. */
#pragma once

#include "base/arena.h"
#include "base/file.h"
#include "sql/front/statement.h"

typedef struct {
    Text name;
    Text comment;  /* with which it opens, as one line */
    Text summary;  /* the first sentence of that */
    Text contents; /* the names of its public items, with commas between them */
    Text path;     /* empty if it is built in */
} SqlListedModule;

typedef struct {
    Text module; /* empty for what a script defines */
    Text name;
    Text kind;    /* table, view, function, table function or macro */
    Text comment; /* above it */
    Text summary;
    Text parameters; /* these two are names with commas between them */
    Text columns;
    Text typed_columns;  /* as written */
    const char *opening; /* what follows the name where it is used: "", "(" or "!(" */
    bool is_table;       /* it stands after FROM */
    bool is_public; /* a module's name that begins with `_` is not, unless its comment has it */
} SqlListedItem;

typedef struct {
    Arena arena;
    COLUMN(SqlListedModule) modules;
    COLUMN(SqlListedItem) items;
} SqlListing;

/* Adds every module. What cannot be read is left out, and so is one that has only private items. */
void sql_listing_add_modules(SqlListing *listing, const PathList *folders);

void sql_listing_add_script(SqlListing *listing, Text script);

/* In any case. Of several, the last that was added. NULL if there is none. */
const SqlListedItem *sql_listing_find(const SqlListing *listing, Text name);

const SqlListedModule *sql_listing_find_module(const SqlListing *listing, Text name);

/* Appends its columns, after its name and parameters if it takes any. */
void sql_item_describe(const SqlListedItem *item, Buffer *text);

/* The table whose ids a column holds, as a type such as JOINID(slice.id) says; or nothing. */
Text sql_item_table_of_ids(const SqlListedItem *item, Text column);

/* Whether a script has to include its module. */
bool sql_item_needs_include(const SqlListedItem *item);

void sql_listing_free(SqlListing *listing);
