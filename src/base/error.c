#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

bool fail(Error *error, const char *format, ...)
{
    Error fresh = { 0 };
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);
    *error = fresh;
    return false;
}
