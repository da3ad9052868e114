#include "base/spelling.h"

#include "base/alloc.h"

enum { SHORT_WORD = 4 };

/* The letters to add, drop, change or swap; more than `most` if that many do not suffice. */
static size_t count_edits(Text a, Text b, size_t most)
{
    while (a.size && b.size && a.at[0] == b.at[0]) {
        a = text_from(a, 1);
        b = text_from(b, 1);
    }
    if (!a.size || !b.size || !most)
        return a.size + b.size;
    const bool swapped = a.size > 1 && b.size > 1 && a.at[0] == b.at[1] && a.at[1] == b.at[0];
    const size_t added = count_edits(text_from(a, 1), b, most - 1);
    const size_t dropped = count_edits(a, text_from(b, 1), most - 1);
    const size_t changed =
        count_edits(text_from(a, 1 + swapped), text_from(b, 1 + swapped), most - 1);
    return 1 + MIN(changed, MIN(added, dropped));
}

void spelling_offer(Spelling *spelling, const char *name)
{
    const size_t most = spelling->word.size > SHORT_WORD ? 2 : 1;
    const size_t distance = count_edits(spelling->word, text_of(name), most);
    if (distance <= most && (!spelling->nearest || distance < spelling->distance))
        *spelling = (Spelling){ spelling->word, name, distance };
}
