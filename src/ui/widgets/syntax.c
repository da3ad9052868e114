/* The lexer. It looks back a bounded number of lines, so a frame costs the same in any file. */
#include "ui/widgets/syntax.h"

#include "base/alloc.h"
#include "base/utf8.h"

enum { TAB_WIDTH = 4, LOOK_BACK = 200, LINE_LIMIT = 4096, LONGEST_WORD = 12 };

static const char KEYWORDS[] =
    " async await break case catch class const constexpr continue def default defer delete do elif"
    " else enum except export extends extern false finally fn for func function goto if impl import"
    " in inline interface lambda let loop match mut namespace new nullptr operator package private"
    " protected pub public raise return sizeof static struct switch template this throw trait true"
    " try typedef typename union unsafe use using var virtual volatile while with yield NULL ";
static const char TYPES[] =
    " auto bool boolean byte char double f32 f64 float i32 i64 int long short"
    " signed u8 u32 u64 unsigned usize void ";
static const char *const SCRIPT_ENDINGS[] = { ".py", ".rb", ".sh", ".pl", ".jl", ".R" };

static bool is_in_word(char byte)
{
    return is_digit(byte) || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z') || byte == '_' ||
           byte & 0x80;
}

static Role role_of_word(Text word)
{
    if (is_digit(word.at[0]))
        return ROLE_NUMBER;
    if (text_ends(word, "_t"))
        return ROLE_TYPE;
    if (word.size > LONGEST_WORD)
        return ROLE_TEXT;
    char padded[LONGEST_WORD + 3] = " ";
    memcpy(padded + 1, word.at, word.size);
    padded[word.size + 1] = ' ';
    return strstr(KEYWORDS, padded) ? ROLE_KEYWORD : strstr(TYPES, padded) ? ROLE_TYPE : ROLE_TEXT;
}

/* 0 if the quote is not closed, as in a lifetime or a digit separator. */
static size_t string_size(Text rest)
{
    for (size_t i = 1; i < rest.size; i += rest.at[i] == '\\' ? 2 : 1)
        if (rest.at[i] == rest.at[0])
            return i + 1;
    return 0;
}

static size_t word_size(Text rest, size_t start)
{
    while (start < rest.size && is_in_word(rest.at[start]))
        start++;
    return start;
}

/* The size and role of the token that begins `rest`. */
static size_t scan_token(Syntax *syntax, Text rest, Role *role)
{
    *role = ROLE_COMMENT;
    if (syntax->in_comment || (!syntax->hash_comments && text_starts(rest, "/*"))) {
        const size_t start = syntax->in_comment ? 0 : 2;
        const size_t end = text_find(text_from(rest, start), "*/");
        syntax->in_comment = end == TEXT_NOT_FOUND;
        return syntax->in_comment ? rest.size : start + end + 2;
    }
    if (text_starts(rest, syntax->hash_comments ? "#" : "//"))
        return rest.size;
    const char first = rest.at[0];
    const size_t quoted = first == '"' || first == '\'' || first == '`' ? string_size(rest) : 0;
    const size_t word = word_size(rest, first == '#');
    *role = quoted         ? ROLE_STRING
            : first == '#' ? ROLE_DIRECTIVE
            : word         ? role_of_word(text_head(rest, word))
                           : ROLE_TEXT;
    return MAX(MAX(quoted, word), 1);
}

int syntax_indentation(Text line)
{
    int cells = 0;
    for (size_t i = 0;
         i < MIN(line.size, (size_t)LINE_LIMIT) && (line.at[i] == ' ' || line.at[i] == '\t'); i++)
        cells += line.at[i] == ' ' ? 1 : TAB_WIDTH - cells % TAB_WIDTH;
    return cells;
}

int syntax_draw(Syntax *syntax, Surface row, int x, Text line)
{
    const int start = x;
    for (line = text_head(line, LINE_LIMIT); line.size;) {
        Role role;
        Text token = text_head(line, scan_token(syntax, line, &role));
        line = text_from(line, token.size);
        while (row.height && token.size && x <= row.width) {
            const uint32_t character = utf8_next(&token);
            if (character == '\t')
                x += TAB_WIDTH - (x - start) % TAB_WIDTH;
            else
                x = surface_put(row, x, 0, surface_style(row, role), character);
        }
    }
    return x;
}

Syntax syntax_at(Text path, const Text *lines, size_t first)
{
    Syntax syntax = { 0 };
    for (size_t i = 0; i < COUNT_OF(SCRIPT_ENDINGS); i++)
        syntax.hash_comments |= text_ends(path, SCRIPT_ENDINGS[i]);
    for (size_t i = first - MIN(first, (size_t)LOOK_BACK); i < first; i++)
        syntax_draw(&syntax, (Surface){ 0 }, 0, lines[i]);
    return syntax;
}
