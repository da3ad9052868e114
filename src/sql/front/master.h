/* Makes sqlite_master list the tables that are built in, and those of included modules. SQLite
 * knows none of them until it is used, and declaring them all would slow every start. */
#pragma once

#include "sql/front/catalog.h"
#include "sql/front/expansion.h"

/* Puts a subquery wherever the statement reads sqlite_master or sqlite_schema without a schema. */
void sql_master_widen(const SqlCatalog *catalog, SqlExpansion *sql);
