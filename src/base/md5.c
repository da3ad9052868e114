/* As in RFC 1321. */
#include "base/md5.h"

#include <math.h>

#include "base/cursor.h"

enum { BLOCK = 64, STEPS = 64, LENGTH_SIZE = 8 };

static void add_block(uint32_t state[4], const uint32_t sines[STEPS], Text block)
{
    static const uint8_t shifts[4][4] = {
        { 7, 12, 17, 22 }, { 5, 9, 14, 20 }, { 4, 11, 16, 23 }, { 6, 10, 15, 21 }
    };
    uint32_t words[16], a = state[0], b = state[1], c = state[2], d = state[3];
    Cursor cursor = cursor_on(block, false);
    for (size_t i = 0; i < 16; i++)
        words[i] = cursor_u32(&cursor);
    for (unsigned step = 0; step < STEPS; step++) {
        const uint32_t mixes[] = { (b & c) | (~b & d), (b & d) | (c & ~d), b ^ c ^ d,
                                   c ^ (b | ~d) };
        const unsigned picks[] = { step, 5 * step + 1, 3 * step + 5, 7 * step };
        const unsigned round = step / 16, shift = shifts[round][step % 4];
        const uint32_t sum = a + mixes[round] + sines[step] + words[picks[round] % 16];
        a = d, d = c, c = b;
        b += sum << shift | sum >> (32 - shift);
    }
    state[0] += a, state[1] += b, state[2] += c, state[3] += d;
}

Md5 md5_of(Text text)
{
    uint32_t state[] = { 0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476 }, sines[STEPS];
    for (int step = 0; step < STEPS; step++)
        sines[step] = (uint32_t)(fabs(sin(step + 1)) * 0x1p32);
    const uint64_t bits = (uint64_t)text.size * 8;
    for (; text.size >= BLOCK; text = text_from(text, BLOCK))
        add_block(state, sines, text);

    uint8_t end[2 * BLOCK] = { 0 };
    const size_t size = text.size < BLOCK - LENGTH_SIZE ? BLOCK : 2 * BLOCK;
    memcpy(end, text.at, text.size);
    end[text.size] = 0x80;
    for (size_t i = 0; i < LENGTH_SIZE; i++)
        end[size - LENGTH_SIZE + i] = (uint8_t)(bits >> 8 * i);
    for (size_t at = 0; at < size; at += BLOCK)
        add_block(state, sines, (Text){ (const char *)end + at, BLOCK });

    Md5 sum;
    for (size_t i = 0; i < sizeof sum.bytes; i++)
        sum.bytes[i] = (uint8_t)(state[i / 4] >> 8 * (i % 4));
    return sum;
}
