/* Hot rows. */
#include "ui/widgets/heat.h"

#include <math.h>

#include "base/alloc.h"

enum { HOT_FRACTION = 50 };

double heat_of(const Tally *tally, size_t row, bool compared)
{
    const Weight *total = tally_total(tally, row);
    return fabs((double)total[0].value - (compared ? (double)total[1].value : 0));
}

double heat_peak(const Tally *tally, size_t first, size_t last, bool compared)
{
    double peak = 0;
    for (size_t row = first; row <= last && row < tally->keys.count; row++)
        peak = MAX(peak, heat_of(tally, row, compared));
    return peak;
}

bool heat_jump(Scroll *scroll, Browser *browser, Action action, const Tally *tally, double peak,
               bool compared)
{
    if (action != ACTION_NEXT_HOT && action != ACTION_PREVIOUS_HOT)
        return false;
    const size_t count = tally->keys.count, stride = action == ACTION_NEXT_HOT ? 1 : count - 1;
    for (size_t tried = 1, row = scroll->cursor; tried < count; tried++) {
        row = (row + stride) % count;
        const double heat = heat_of(tally, row, compared);
        if (heat > 0 && heat * HOT_FRACTION >= peak) {
            scroll_jump(scroll, row);
            return true;
        }
    }
    browser_say(browser, "Nothing else here is hot");
    return true;
}
