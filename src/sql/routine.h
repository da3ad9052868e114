/* Functions that are written in SQL, as CREATE PERFETTO FUNCTION defines them. */
#pragma once

#include <sqlite3.h>

#include "base/error.h"
#include "base/text.h"

/* `body` is a SELECT that names the parameters as $name; its first value is the result. Its
 * statement stays prepared until whoever closes the connection finalizes it. */
bool sql_routine_define(sqlite3 *connection, Text name, const Text *parameters, size_t count,
                        Text body, Error *error);
