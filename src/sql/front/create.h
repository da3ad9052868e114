/* Carries out CREATE PERFETTO for tables, views, indexes and functions, and makes span joins. */
#pragma once

#include "sql/front/query.h"

/* `statement` was parsed from `sql`. If a replacement fails, the old one stays. */
bool sql_create(SqlDatabase *database, const SqlExpansion *sql, const SqlStatement *statement,
                SqlFault *fault);

/* Whether a statement has made a table or view of that name. */
bool sql_create_has_made(SqlDatabase *database, Text name);

/* Drops the table or view, if there is one. */
bool sql_create_drop(SqlDatabase *database, Text name, Error *error);
