/* The tables `modules` and `module_items`, which show the listing as it is when they are read. */
#pragma once

#include <sqlite3.h>

#include "base/file.h"

#define SQL_MODULES_TABLE "modules"
#define SQL_ITEMS_TABLE "module_items"

/* The folders must outlive the connection. */
int sql_listing_tables_register(sqlite3 *connection, PathList *folders);
