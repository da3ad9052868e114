/* Formats numbers without the locale. */
#include "model/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/numbers.h"

__attribute__((format(printf, 1, 2))) static Figure figure(const char *format, ...)
{
    Figure result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    /* The screen sets a locale, whose decimal mark may be a comma. */
    char *comma = strchr(result.text, ',');
    if (comma)
        *comma = '.';
    return result;
}

static int decimals_for_three_digits(double value)
{
    return fabs(value) < 9.995 ? 2 : fabs(value) < 99.95 ? 1 : 0;
}

/* In the first unit that leaves at most three digits before the point, or else the last. */
static Figure scaled(int64_t amount, double step, const char *const *names, size_t count)
{
    double value = (double)amount;
    size_t unit = 0;
    for (; fabs(value) >= 999.5 && unit + 1 < count; unit++)
        value /= step;
    return figure("%.*f %s", unit ? decimals_for_three_digits(value) : 0, value, names[unit]);
}

Figure units_duration(int64_t nanoseconds)
{
    static const char *const names[] = { "ns", "us", "ms", "s" };
    const double hours = (double)nanoseconds / 3600e9;
    if (fabs(hours) >= 1)
        return figure("%.*f h", decimals_for_three_digits(hours), hours);
    return scaled(nanoseconds, 1000, names, COUNT_OF(names));
}

Figure units_milliseconds(double value)
{
    return units_duration(round_to_int(value * 1e6));
}

Figure units_bytes(int64_t bytes)
{
    static const char *const names[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };
    return scaled(bytes, 1024, names, COUNT_OF(names));
}

Figure units_count(int64_t count)
{
    const Figure plain = figure("%" PRId64, count);
    const size_t length = strlen(plain.text);
    Figure grouped = { "" };
    for (size_t from = 0, to = 0; from < length; from++) {
        if (from > (count < 0) && (length - from) % 3 == 0)
            grouped.text[to++] = ',';
        grouped.text[to++] = plain.text[from];
    }
    return grouped;
}

Figure units_short_count(int64_t count)
{
    static const char *const names[] = { "", "k", "M", "G", "T", "P", "E" };
    if (count > -1000000 && count < 1000000)
        return units_count(count);
    return scaled(count, 1000, names, COUNT_OF(names));
}

Figure units_percent(double share)
{
    if (isinf(share))
        return figure("new");
    return fabs(share) < 1e4 ? figure("%.1f%%", 100 * share) : figure("%.2g%%", 100 * share);
}

Figure units_growth(double growth)
{
    if (isinf(growth))
        return units_percent(growth);
    if (growth != 0 && fabs(growth) < 0.0005)
        return figure("%+.1g%%", 100 * growth);
    return figure("%s%s", growth > 0 ? "+" : "", units_percent(growth).text);
}

Figure units_real(double value)
{
    if (value != 0 && (fabs(value) < 0.01 || fabs(value) >= 1e9))
        return figure("%.3g", value);
    return figure("%.*f", decimals_for_three_digits(value), value);
}

static Figure fractional_count(int64_t billionths)
{
    const double count = (double)billionths / BILLION;
    return fabs(count) < 999.5 ? figure("%.3g", count) : units_short_count(round_to_int(count));
}

Figure units_exact(int64_t value, Unit unit)
{
    if (unit != UNIT_BILLIONTHS)
        return figure("%" PRId64, value);
    if (value % BILLION == 0)
        return figure("%" PRId64, value / BILLION);
    Figure result = figure("%s%" PRId64 ".%09" PRId64, value < 0 ? "-" : "",
                           imaxabs(value / BILLION), imaxabs(value % BILLION));
    for (char *last = result.text + strlen(result.text) - 1; *last == '0'; last--)
        *last = '\0';
    return result;
}

Figure units_amount(int64_t value, Unit unit)
{
    return unit == UNIT_NANOSECONDS  ? units_duration(value)
           : unit == UNIT_BYTES      ? units_bytes(value)
           : unit == UNIT_BILLIONTHS ? fractional_count(value)
                                     : units_short_count(value);
}

Figure units_change(int64_t value, Unit unit)
{
    Figure result = units_amount(value, unit);
    if (value > 0) {
        memmove(result.text + 1, result.text, sizeof result.text - 1);
        result.text[0] = '+';
    }
    return result;
}

Figure units_time(int64_t nanoseconds, int64_t resolution)
{
    const uint64_t size = nanoseconds < 0 ? -(uint64_t)nanoseconds : (uint64_t)nanoseconds;
    const uint64_t second = 1000000000;
    const char *sign = nanoseconds < 0 ? "-" : "";
    int digits = 0;
    uint64_t step = second;
    for (; step > 1 && (int64_t)step > resolution; step /= 10)
        digits++;
    if (!digits)
        return figure("%s%" PRIu64 "s", sign, size / second);
    return figure("%s%" PRIu64 ".%0*" PRIu64 "s", sign, size / second, digits,
                  size % second / step);
}

const char *units_name(Unit unit)
{
    static const char *const names[] = { [UNIT_COUNT] = "count",
                                         [UNIT_NANOSECONDS] = "nanoseconds",
                                         [UNIT_BYTES] = "bytes",
                                         [UNIT_BILLIONTHS] = "billionths" };
    return names[unit];
}

bool share_parse(Text text, double *share)
{
    double percent;
    if (!text_to_real(text_head(text, text.size - text_ends(text, "%")), &percent) ||
        !isfinite(percent) || percent < 0)
        return false;
    *share = percent / 100;
    return true;
}
