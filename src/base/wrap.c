/* Keeps numbers with their units. */
#include "base/wrap.h"

#include <ctype.h>

#include "base/alloc.h"

bool wrap_is_within_amount(Text text, size_t blank)
{
    static const char *const UNITS[] = { "ns",  "us",  "ms",  "s",   "min", "h", "B", "KiB", "MiB",
                                         "GiB", "TiB", "PiB", "EiB", "k",   "M", "G", "T",   "Hz" };
    if (!blank || blank >= text.size || !is_digit(text.at[blank - 1]))
        return false;
    const Text rest = text_from(text, blank + 1);
    size_t end = 0;
    while (end < rest.size && (isalnum((unsigned char)rest.at[end]) || rest.at[end] == '_'))
        end++;
    for (size_t i = 0; i < COUNT_OF(UNITS); i++)
        if (text_is(text_head(rest, end), UNITS[i]))
            return true;
    return false;
}

size_t wrap_last_break(Text text, size_t limit)
{
    size_t blank = text_find_last(text_head(text, limit + 1), ' ');
    if (blank != TEXT_NOT_FOUND && wrap_is_within_amount(text, blank))
        blank = text_find_last(text_head(text, blank), ' ');
    return blank ? blank : TEXT_NOT_FOUND;
}
