/* The number parsers of text.h. */
#include <locale.h>
#include <stdlib.h>

#include "base/text.h"

enum { MAX_EXPONENT = 400, LONGEST_REAL = 400 };

static bool take_char(Text *text, char wanted)
{
    const bool found = text->size && text->at[0] == wanted;
    *text = text_from(*text, found);
    return found;
}

static bool take_minus(Text *text)
{
    return take_char(text, '-') || (take_char(text, '+'), false);
}

static Text take_digits(Text *text)
{
    size_t size = 0;
    while (size < text->size && text->at[size] >= '0' && text->at[size] <= '9')
        size++;
    const Text digits = text_head(*text, size);
    *text = text_from(*text, size);
    return digits;
}

static bool append_digits(uint64_t *value, Text digits)
{
    for (size_t i = 0; i < digits.size; i++)
        if (__builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, (unsigned)(digits.at[i] - '0'), value))
            return false;
    return true;
}

static bool apply_sign(uint64_t magnitude, bool negative, int64_t *value)
{
    if (magnitude > (uint64_t)INT64_MAX + negative)
        return false;
    *value = (int64_t)(negative ? 0 - magnitude : magnitude);
    return true;
}

bool text_to_int(Text text, int64_t *value)
{
    const bool negative = take_minus(&text);
    const Text digits = take_digits(&text);
    uint64_t magnitude = 0;
    return digits.size && !text.size && append_digits(&magnitude, digits) &&
           apply_sign(magnitude, negative, value);
}

bool text_to_hex(Text text, uint64_t *value)
{
    if (text_starts(text, "0x") || text_starts(text, "0X"))
        text = text_from(text, 2);
    uint64_t result = 0;
    for (size_t i = 0; i < text.size; i++) {
        const unsigned digit = (unsigned)(text.at[i] - '0');
        const unsigned letter = (unsigned)((text.at[i] | 0x20) - 'a');
        if ((digit > 9 && letter > 5) || result >> 60)
            return false;
        result = result << 4 | (digit <= 9 ? digit : letter + 10);
    }
    if (text.size)
        *value = result;
    return text.size;
}

typedef struct {
    bool negative;
    Text whole, fraction;
    int64_t exponent;
} Decimal;

static bool parse_decimal(Text text, Decimal *decimal)
{
    *decimal = (Decimal){ .negative = take_minus(&text) };
    decimal->whole = take_digits(&text);
    if (take_char(&text, '.'))
        decimal->fraction = take_digits(&text);
    if (!decimal->whole.size && !decimal->fraction.size)
        return false;
    if (!text.size)
        return true;
    return (take_char(&text, 'e') || take_char(&text, 'E')) &&
           text_to_int(text, &decimal->exponent) && decimal->exponent >= -MAX_EXPONENT &&
           decimal->exponent <= MAX_EXPONENT;
}

bool text_to_fixed(Text text, int shift, int64_t *value)
{
    Decimal decimal;
    if (!parse_decimal(text, &decimal))
        return false;

    /* How many digits stand before the point once it has moved. */
    const int64_t point = (int64_t)decimal.whole.size + decimal.exponent + shift;
    size_t wanted = point > 0 ? (size_t)point : 0;
    const Text whole = text_head(decimal.whole, wanted);
    const Text fraction = text_head(decimal.fraction, wanted - whole.size);
    uint64_t magnitude = 0;
    if (!append_digits(&magnitude, whole) || !append_digits(&magnitude, fraction))
        return false;
    for (wanted -= whole.size + fraction.size; wanted && magnitude; wanted--)
        if (__builtin_mul_overflow(magnitude, 10, &magnitude))
            return false;

    const Text dropped = whole.size < decimal.whole.size
                             ? text_from(decimal.whole, whole.size)
                             : text_from(decimal.fraction, fraction.size);
    if (point >= 0 && dropped.size && dropped.at[0] >= '5' && ++magnitude == 0)
        return false;
    return apply_sign(magnitude, decimal.negative, value);
}

static bool convert_by_library(Text text, double *value)
{
    char copy[LONGEST_REAL];
    if (text.size >= sizeof copy)
        return false;
    memcpy(copy, text.at, text.size);
    copy[text.size] = '\0';
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return false;
    const double result = strtod_l(copy, NULL, plain);
    freelocale(plain);
    if (__builtin_isfinite(result))
        *value = result;
    return __builtin_isfinite(result);
}

bool text_to_real(Text text, double *value)
{
    static const double exact_powers[] = { 1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                           1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                           1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22 };
    Decimal decimal;
    if (!parse_decimal(text, &decimal))
        return false;

    /* One division of two exact doubles is correctly rounded. */
    uint64_t digits = 0;
    const uint64_t places = (uint64_t)((int64_t)decimal.fraction.size - decimal.exponent);
    if (places >= sizeof exact_powers / sizeof *exact_powers ||
        !append_digits(&digits, decimal.whole) || !append_digits(&digits, decimal.fraction) ||
        digits > UINT64_C(1) << 53)
        return convert_by_library(text, value);
    *value = (decimal.negative ? -(double)digits : (double)digits) / exact_powers[places];
    return true;
}
