/* What the front end remembers between statements: macros, the definitions of included modules,
 * and the user's texts, in which they lie. A zeroed catalog is empty. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "sql/front/statement.h"

/* A name may stand for one thing in each. */
typedef enum { NAMES_TABLES, NAMES_FUNCTIONS, NAMES_MACROS, NAMES_MODULES, NAMES_INDEXES } SqlNames;

typedef enum {
    DEFINITION_WAITING, /* until a statement names it */
    DEFINITION_RUNNING,
    DEFINITION_MADE,
    DEFINITION_REPLACED,  /* by one of the user's */
    DEFINITION_FORGOTTEN, /* since its module is read anew; it is not found any more */
} SqlDefinitionState;

typedef struct {
    Text text;
    SqlStatement statement;
    Text module; /* empty for that of a script */
    bool is_users;
    uint64_t version; /* of a user's module: a hash of its file */
    SqlDefinitionState state;
    size_t rank; /* how early its name was first defined; the catalog sets it */
} SqlDefinition;

typedef struct {
    Text text;
    const char *path; /* NULL for a script */
} SqlUserText;

typedef struct {
    Arena arena;
    COLUMN(SqlUserText) texts;
    COLUMN(SqlDefinition *) definitions;
    Map by_name;
} SqlCatalog;

/* A copy that lasts, with blanks for NULs and a byte order mark. */
Text sql_catalog_keep(SqlCatalog *catalog, Text text, const char *path);

/* The kept text that holds the place, or ends at it; or NULL. */
const SqlUserText *sql_catalog_text_at(const SqlCatalog *catalog, const char *place);

SqlNames sql_names_of(SqlStatementKind kind);

/* It takes the place of any with the same name. Its texts must last. The result never moves. */
SqlDefinition *sql_catalog_add(SqlCatalog *catalog, SqlDefinition definition);

/* In any case; NULL if there is none. */
SqlDefinition *sql_catalog_find(const SqlCatalog *catalog, SqlNames names, Text name);

void sql_catalog_free(SqlCatalog *catalog);
