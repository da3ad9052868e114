#include "symbols/x86_size.h"

#include "base/cursor.h"

/* What follows each opcode of the first two maps, 16 to a line:
 *   .  nothing         b  a byte            w  two bytes     e  three bytes
 *   z  a word or a doubleword, by the operand size           v  that, or a quadword with REX.W
 *   a  an address      f  a far pointer     p  it is a prefix, and another opcode follows
 *   m  an operand      B, Z  an operand, and then b or z
 *   t, T  as B and Z where the operand's register field means TEST, else as m */
/* clang-format off */
static const char FORMS[2][257] = {
    "mmmmbz..mmmmbz.." "mmmmbz..mmmmbz.." "mmmmbzp.mmmmbzp." "mmmmbzp.mmmmbzp."
    "................" "................" "..mmppppzZbB...." "bbbbbbbbbbbbbbbb"
    "BZBBmmmmmmmmmmmm" "..........f....." "aaaa....bz......" "bbbbbbbbvvvvvvvv"
    "BBw.mmBZe.w..b.." "mmmmbb..mmmmmmmm" "bbbbbbbbzzfb...." "p.pp..tT......mm",

    "mmmm.........m.B" "mmmmmmmmmmmmmmmm" "bbbb....mmmmmmmm" "................"
    "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "BBBBmmm.mm..mmmm"
    "zzzzzzzzzzzzzzzz" "mmmmmmmmmmmmmmmm" "...mBmmm...mBmmm" "mmmmmmmmmmBmmmmm"
    "mmBmBBBm........" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm",
};
/* clang-format on */

enum { MAP_PLAIN, MAP_0F, MAP_0F38, MAP_0F3A, MAP_APX, MAP_APX_MSR = 7, MAP_XOP8, MAP_XOPA = 10 };
enum { ESCAPE = 0x0F, EVEX = 0x62, XOP = 0x8F, VEX3 = 0xC4, VEX2 = 0xC5, REX2 = 0xD5 };
enum { OPERAND_SIZE = 0x66, ADDRESS_SIZE = 0x67, REX = 0x40, REX_W = 8 };

typedef struct {
    Cursor code;
    bool is_64_bit, short_operand, short_address, wide;
    unsigned map;
} Reader;

static uint8_t peek(const Reader *reader)
{
    return cursor_left(&reader->code) ? *reader->code.at : 0;
}

/* Returns the first byte that is none. */
static uint8_t read_prefixes(Reader *reader)
{
    for (;;) {
        const uint8_t byte = cursor_u8(&reader->code);
        const bool is_rex = reader->is_64_bit && (byte & 0xF0) == REX;
        if (!is_rex && FORMS[MAP_PLAIN][byte] != 'p')
            return byte;
        reader->wide = is_rex && byte & REX_W;
        reader->short_operand |= byte == OPERAND_SIZE;
        reader->short_address |= byte == ADDRESS_SIZE;
    }
}

/* These bytes are older instructions too, unless the next could not be their operand. */
static bool starts_vector(const Reader *reader, uint8_t byte)
{
    if (byte == XOP)
        return (peek(reader) & 0x1F) >= MAP_XOP8;
    return (byte == EVEX || byte == VEX3 || byte == VEX2) &&
           (reader->is_64_bit || peek(reader) >> 6 == 3);
}

/* Each of these two sets the map and returns the opcode. */

static uint8_t read_vector_opcode(Reader *reader, uint8_t escape)
{
    const uint8_t first = cursor_u8(&reader->code);
    reader->map = escape == VEX2 ? MAP_0F : first & (escape == EVEX ? 7u : 0x1Fu);
    if (escape != VEX2) {
        const uint8_t second = cursor_u8(&reader->code);
        reader->short_operand = (second & 0x83) == 1;
    }
    cursor_skip(&reader->code, escape == EVEX);
    return cursor_u8(&reader->code);
}

static uint8_t read_opcode(Reader *reader, uint8_t byte)
{
    if (byte == REX2 && reader->is_64_bit) {
        const uint8_t payload = cursor_u8(&reader->code);
        reader->map = payload >> 7;
        reader->wide = payload & REX_W;
        return cursor_u8(&reader->code);
    }
    if (byte != ESCAPE)
        return byte;
    byte = cursor_u8(&reader->code);
    reader->map = byte == 0x38 ? MAP_0F38 : byte == 0x3A ? MAP_0F3A : MAP_0F;
    return reader->map == MAP_0F ? byte : cursor_u8(&reader->code);
}

static char form_of(unsigned map, uint8_t opcode, bool is_vector)
{
    const char older = FORMS[map == MAP_0F][opcode];
    switch (map) {
    case MAP_PLAIN: return older;
    case MAP_0F:
        return !is_vector || opcode == 0x77 || (older == 'B' && opcode >= 0x70) ? older : 'm';
    case MAP_APX:
        return opcode == 0x24 || opcode == 0x2C ? 'B' : strchr("BZtT", older) ? older : 'm';
    case MAP_0F3A:
    case MAP_XOP8: return 'B';
    case MAP_APX_MSR:
    case MAP_XOPA: return 'Z';
    default: return 'm';
    }
}

/* Returns its register field. */
static unsigned read_operand(Reader *reader)
{
    const unsigned operand = cursor_u8(&reader->code), mode = operand >> 6;
    unsigned base = operand & 7;
    if (reader->short_address && !reader->is_64_bit) {
        cursor_skip(&reader->code, mode == 2 || (mode == 0 && base == 6) ? 2 : mode == 1);
    } else {
        base = mode != 3 && base == 4 ? cursor_u8(&reader->code) & 7u : base;
        cursor_skip(&reader->code, mode == 2 || (mode == 0 && base == 5) ? 4 : mode == 1);
    }
    return operand >> 3 & 7;
}

static size_t immediate_size(const Reader *reader, char form, bool is_test)
{
    const size_t word = reader->short_operand && !reader->wide ? 2 : 4;
    switch (form) {
    case 'b':
    case 'B': return 1;
    case 'w': return 2;
    case 'e': return 3;
    case 'z':
    case 'Z': return word;
    case 'v': return reader->wide ? 8 : word;
    case 'a': return (reader->is_64_bit ? 8u : 4u) >> reader->short_address;
    case 'f': return reader->is_64_bit ? 0 : word + 2;
    case 't': return is_test;
    case 'T': return is_test ? word : 0;
    default: return 0;
    }
}

X86Size x86_size(Text code, bool is_64_bit)
{
    enum { LONGEST = 15 };
    code = text_head(code, LONGEST);
    Reader reader = { cursor_on(code, false), .is_64_bit = is_64_bit };
    const uint8_t first = read_prefixes(&reader);
    const bool is_vector = starts_vector(&reader, first);
    const uint8_t opcode =
        is_vector ? read_vector_opcode(&reader, first) : read_opcode(&reader, first);
    const char form = form_of(reader.map, opcode, is_vector);
    const bool is_test = strchr("mBZtT", form) && read_operand(&reader) < 2;
    cursor_skip(&reader.code, immediate_size(&reader, form, is_test));
    return (X86Size){ reader.code.failed ? 0 : code.size - cursor_left(&reader.code), is_vector };
}
