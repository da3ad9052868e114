#include "formats/gecko/reader.h"

#include <math.h>

#include "base/numbers.h"

static bool is_given(Text value)
{
    return value.size && !text_is(value, "null");
}

double gecko_real(GeckoReader *reader, Text value)
{
    const double real = document_real(value);
    reader->bad_numbers += isnan(real) && is_given(value);
    return real;
}

int64_t gecko_int(GeckoReader *reader, Text value, int64_t otherwise)
{
    const int64_t integer = document_int(value, NO_NUMBER);
    reader->bad_numbers += integer == NO_NUMBER && is_given(value);
    return integer == NO_NUMBER ? otherwise : integer;
}

uint32_t gecko_lookup(GeckoReader *reader, const IdColumn *ids, Text index, uint32_t otherwise)
{
    const int64_t position = gecko_int(reader, index, -1);
    if (position >= 0 && (uint64_t)position < ids->count)
        return ids->at[position];
    reader->bad_indexes += position >= 0;
    return otherwise;
}

IdColumn gecko_read_strings(GeckoReader *reader, Text array)
{
    IdColumn strings = { 0 };
    /* A profile that was saved from memory has the whole string table object here. */
    Json json =
        json_on(document_type(array) == JSON_OBJECT ? document_member(array, "_array") : array);
    for (bool inside = json_array(&json); inside && json_element(&json);)
        column_push(&strings, document_string(reader->builder, json_skip(&json)));
    return strings;
}

int64_t gecko_nanoseconds(const GeckoReader *reader, double milliseconds)
{
    return time_clamp(round_to_int((milliseconds + reader->shift) * 1e6));
}
