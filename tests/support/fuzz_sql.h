/* The fuzz target for SQL's front end. */
#pragma once

#include "base/text.h"

/* Lists and completes the bytes as a script, and runs them on an empty trace. False if a statement
 * failed. */
bool fuzz_sql(Text bytes);
