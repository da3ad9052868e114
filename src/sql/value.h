/* One value of a result or a table. */
#pragma once

#include "base/buffer.h"

typedef enum { SQL_NULL, SQL_INTEGER, SQL_REAL, SQL_TEXT, SQL_BLOB } SqlType;

typedef struct {
    SqlType type;
    union {
        int64_t integer;
        double real;
        Text text; /* or the bytes of a blob */
    };
} SqlValue;

static inline SqlValue sql_null(void)
{
    return (SqlValue){ .type = SQL_NULL };
}

static inline SqlValue sql_integer(int64_t integer)
{
    return (SqlValue){ .type = SQL_INTEGER, .integer = integer };
}

static inline SqlValue sql_real(double real)
{
    return (SqlValue){ .type = SQL_REAL, .real = real };
}

static inline SqlValue sql_text(Text text)
{
    return (SqlValue){ .type = SQL_TEXT, .text = text };
}

/* What is unknown is NULL, never an empty string. */
static inline SqlValue sql_known_text(Text text)
{
    return text.size ? sql_text(text) : sql_null();
}

/* Appends the value for a person to read: one line that is safe on a terminal. */
void sql_value_describe(SqlValue value, Buffer *buffer);

/* Appends the fewest digits that read back as the same real, with a point or an exponent. */
void sql_add_real(Buffer *buffer, double real);
