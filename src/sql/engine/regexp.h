/* The patterns of regexp(): POSIX extended expressions, with \d and \D. */
#pragma once

#include <regex.h>

#include "base/error.h"

/* On success the caller must regfree the expression. */
bool sql_regexp_compile(regex_t *expression, const char *pattern, Error *error);
