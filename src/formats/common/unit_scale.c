#include "formats/common/unit_scale.h"

#include "base/alloc.h"

UnitScale unit_scale_from_name(Text name)
{
    static const struct {
        const char *singular, *symbol;
        UnitScale scale;
    } units[] = {
        { "nanosecond", "ns", { UNIT_NANOSECONDS, 1 } },
        { "microsecond", "us", { UNIT_NANOSECONDS, 1000 } },
        { "millisecond", "ms", { UNIT_NANOSECONDS, 1000000 } },
        { "second", "s", { UNIT_NANOSECONDS, 1000000000 } },
        { "minute", "min", { UNIT_NANOSECONDS, INT64_C(60000000000) } },
        { "hour", "h", { UNIT_NANOSECONDS, INT64_C(3600000000000) } },
        { "billionth", "billionths", { UNIT_BILLIONTHS, 1 } },
        { "byte", "B", { UNIT_BYTES, 1 } },
        { "kilobyte", "kB", { UNIT_BYTES, 1 << 10 } },
        { "megabyte", "MB", { UNIT_BYTES, 1 << 20 } },
        { "gigabyte", "GB", { UNIT_BYTES, 1 << 30 } },
    };
    const Text singular = text_head(name, name.size - text_ends(name, "s"));
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (text_is(singular, units[i].singular) || text_is(name, units[i].symbol))
            return units[i].scale;
    return (UnitScale){ UNIT_COUNT, 1 };
}
