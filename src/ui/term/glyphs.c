/* The table of stand-ins for lines, blocks and arrows. */
#include "ui/term/glyphs.h"

#include <uchar.h>

#include "base/alloc.h"

static const struct {
    const char32_t *characters;
    char ascii;
    char32_t console; /* 0 if the console has them */
} STAND_INS[] = {
    { U"─", '-', 0 },        { U"│", '|', 0 },       { U"┌┐└┘├┤┬┴┼", '+', 0 },
    { U"╭", '+', U'┌' },     { U"╮", '+', U'┐' },    { U"╰", '+', U'└' },
    { U"╯", '+', U'┘' },     { U"━═╸", '=', U'═' },  { U"┄┈╌╴", '-', '-' },
    { U"╍┅", '~', '~' },     { U"┃║", '|', U'║' },   { U"┆┊╎╵╷", ':', ':' },
    { U"▁", '_', '_' },      { U"▂", '.', '_' },     { U"▃", ':', U'▄' },
    { U"▄", '-', 0 },        { U"▅", '=', U'▄' },    { U"▆", '+', U'█' },
    { U"▇", '*', U'█' },     { U"█", '#', 0 },       { U"▉▊▋", '#', U'█' },
    { U"▌▐", '|', 0 },       { U"▍▎▏▕", '|', U'│' }, { U"▀▔", '"', U'▀' },
    { U"░", '.', 0 },        { U"▒", ':', 0 },       { U"▓", '%', 0 },
    { U"■▪▮", '#', U'■' },   { U"▾▼↓", 'v', U'▼' },  { U"▴▲↑", '^', U'▲' },
    { U"▸▶►", '>', U'►' },   { U"◂◀◄", '<', U'◄' },  { U"›→»↳", '>', '>' },
    { U"‹←«", '<', '<' },    { U"·", '.', 0 },       { U"…", '~', '~' },
    { U"•●◆◇○✓", '*', '*' }, { U"×✗", 'x', 'x' },    { U"µμ", 'u', U'µ' },
    { U"−–—", '-', '-' },    { U"±", '~', 0 },       { U"Δ", 'd', 'd' },
    { U"⚠", '!', '!' },
};

uint32_t glyph_stand_in(uint32_t character, Repertoire repertoire)
{
    if (character < 0x80 || repertoire == REPERTOIRE_UNICODE)
        return character;
    for (size_t i = 0; i < COUNT_OF(STAND_INS); i++) {
        for (const char32_t *known = STAND_INS[i].characters; *known; known++) {
            if (*known != character)
                continue;
            if (repertoire == REPERTOIRE_ASCII)
                return (uint32_t)STAND_INS[i].ascii;
            return STAND_INS[i].console ? STAND_INS[i].console : character;
        }
    }
    return repertoire == REPERTOIRE_ASCII ? '?' : character;
}
