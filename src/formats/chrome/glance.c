#include "formats/chrome/glance.h"

#define EACH_PAIR(value) (UINT64_C(0x0001000100010001) * (value))
#define TWICE(word) word, word

const GlanceConstants glance_constants = {
    .quotes = { TWICE(EACH_BYTE('"')), TWICE(EACH_BYTE('"')) },
    .nine_to_top = { TWICE(EACH_BYTE(INT8_MAX - '9')) },
    .below_zero = { TWICE(EACH_BYTE(INT8_MAX - 10)) },
    .join_pairs = { TWICE(EACH_PAIR(1 + (10 << 8))) },
    .digit_masks = { 0, 0, TWICE(EACH_BYTE(0x0F)) },
};
