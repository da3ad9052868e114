/* Values as text. */
#include "sql/value.h"

#include <float.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/utf8.h"

void sql_add_real(Buffer *buffer, double real)
{
    char digits[32];
    for (int precision = DBL_DIG; precision <= DBL_DECIMAL_DIG; precision++) {
        double again;
        snprintf(digits, sizeof digits, "%.*g", precision, real);
        if (text_to_real(text_of(digits), &again) && again == real)
            break;
    }
    const bool whole = digits[strspn(digits, "-0123456789")] == '\0';
    buffer_printf(buffer, "%s%s", digits, whole ? ".0" : "");
}

void sql_value_describe(SqlValue value, Buffer *buffer)
{
    switch (value.type) {
    case SQL_NULL: buffer_add(buffer, TEXT("NULL")); break;
    case SQL_INTEGER: buffer_printf(buffer, "%" PRId64, value.integer); break;
    case SQL_REAL: sql_add_real(buffer, value.real); break;
    case SQL_TEXT: utf8_add_safe(buffer, value.text); break;
    case SQL_BLOB: buffer_printf(buffer, "<%zu bytes>", value.text.size); break;
    }
}
