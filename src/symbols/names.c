/* Takes demangled names apart, as far as shortening them needs. */
#include "symbols/names.h"

#include <ctype.h>

#include "base/alloc.h"
#include "base/utf8.h"

static bool is_word_character(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

/* The length of "operator<<", "operator()" or "operator " at `at`, whose signs are no brackets; or
 * 0. */
static size_t operator_length(Text name, size_t at)
{
    if (name.at[at] != 'o' || (at && is_word_character(name.at[at - 1])) ||
        !text_starts(text_from(name, at), "operator"))
        return 0;
    size_t end = at + strlen("operator");
    if (text_starts(text_from(name, end), "()") || text_starts(text_from(name, end), "[]"))
        return end + 2 - at;
    for (int i = 0; i < 2 && text_starts(text_from(name, end), "<"); i++)
        end++; /* any later one opens template arguments */
    while (end < name.size && name.at[end] && strchr(">=-+*/%&|^!~,", name.at[end]))
        end++;
    return end - at + (end < name.size && name.at[end] == ' ');
}

/* Where the character, operator or whole bracketed group at `at` ends. */
static size_t token_end(Text name, size_t at)
{
    size_t depth = 0;
    do {
        const size_t length = operator_length(name, at);
        const char character = name.at[at];
        const bool is_arrow = character == '>' && at && name.at[at - 1] == '-';
        if (character == '<' || character == '(' || character == '[' || character == '{')
            depth++;
        else if (depth && !is_arrow && character && strchr(">)]}", character))
            depth--;
        at += length ? length : 1;
    } while (depth && at < name.size);
    return at;
}

static bool is_qualifiers(Text rest)
{
    rest = text_head(rest, text_find(rest, " [clone "));
    for (Text word; (word = text_word(&rest)).size;)
        if (!text_is(word, "const") && !text_is(word, "volatile") && !text_is(word, "&") &&
            !text_is(word, "&&") && !text_is(word, "@plt"))
            return false;
    return true;
}

Text name_without_place(Text name)
{
    const size_t opener = text_ends(name, ")") ? text_find_last(name, '(') : TEXT_NOT_FOUND;
    if (opener == TEXT_NOT_FOUND || opener < 2)
        return name;
    const Text place = text_from(name, opener - 1);
    return text_starts(place, " (in ") || text_starts(place, " (at 0x")
               ? text_head(name, opener - 1)
               : name;
}

Text name_path_ending(Text path, uint32_t directories)
{
    size_t start = path.size;
    while (start && (path.at[start - 1] != '/' || directories--))
        start--;
    return text_from(path, start);
}

Text name_without_signature(Text name)
{
    name = name_without_place(name);
    enum { MOST_TYPE_WORDS = 5 }; /* more of them make a sentence, as in the names of slices */
    size_t start = 0, words = 0, parameters = 0, parameters_end = 0, name_start = 0;
    bool in_operator = false;
    for (size_t at = 0, end; at < name.size; at = end) {
        end = token_end(name, at);
        in_operator |= operator_length(name, at) > 0;
        if (name.at[at] == ' ' && !in_operator && !text_starts(text_from(name, end), "const:")) {
            start = end;
            words++;
        } else if (name.at[at] == '(' && at > start && name.at[at - 1] != ':' &&
                   name.at[end - 1] == ')') {
            parameters = at, parameters_end = end;
            name_start = words > MOST_TYPE_WORDS ? 0 : start;
        }
    }
    if (!parameters || !is_qualifiers(text_from(name, parameters_end)))
        return name;
    /* Only a template or a Java method has a return type; other names may simply hold blanks. */
    const Text bare = text_from(text_head(name, parameters), name_start);
    const bool has_return_type = text_ends(bare, ">") || text_find(bare, "::") != TEXT_NOT_FOUND ||
                                 text_find_char(bare, '.') != TEXT_NOT_FOUND;
    return has_return_type ? bare : text_head(name, parameters);
}

/* Brackets whose content can be replaced by the ellipsis. Each level includes those before it. */
typedef enum { FOLD_TEMPLATES, FOLD_PARENTHESES, FOLD_CLOSURES } Folding;

static bool is_folded(Text name, size_t at, Folding folding, bool telling)
{
    if (!at)
        return false;
    const char before = name.at[at - 1];
    if (name.at[at] == '{')
        return folding == FOLD_CLOSURES && before == ':';
    /* Go writes a method's type in parentheses, which tells more than its package. */
    if (name.at[at] == '(')
        return folding != FOLD_TEMPLATES && before != ':' &&
               (folding != FOLD_CLOSURES || before != '.');
    /* Java's constructors are called <init>. */
    return name.at[at] == '<' && !(telling && before == '.');
}

static void add_folded(Buffer *buffer, Text name, Folding folding, const char *ellipsis,
                       bool telling)
{
    for (size_t at = 0, end; at < name.size; at = end) {
        const char opener = name.at[at];
        const bool folds = is_folded(name, at, folding, telling);
        const char closer = opener == '<' ? '>' : opener == '(' ? ')' : '}';
        const size_t length = operator_length(name, at);
        end = folds ? token_end(name, at) : at + (length ? length : 1);
        const Text token = text_from(text_head(name, end), at);
        if (folds && token.size > utf8_width(text_of(ellipsis)) + 2 &&
            token.at[token.size - 1] == closer)
            buffer_printf(buffer, "%c%s%c", opener, ellipsis, closer);
        else
            buffer_add(buffer, token);
    }
}

/* Java, Go and scripts part their scopes with dots; but not every dot is between scopes. */
static size_t separator_length(Text rest, bool dotted)
{
    static const char *const SUFFIXES[] = { ".constprop", ".isra",     ".part",
                                            ".cold",      ".lto_priv", ".llvm" };
    if (!dotted)
        return rest.size > 2 && text_starts(rest, "::") ? 2 : 0;
    for (size_t i = 0; i < COUNT_OF(SUFFIXES); i++)
        if (text_starts(rest, SUFFIXES[i]))
            return 0;
    return rest.size > strlen(".ext") && strchr("./$", rest.at[0]) &&
           !isdigit((unsigned char)rest.at[1]);
}

static bool is_rust_hash(Text scope)
{
    enum { DIGITS = 16 };
    bool is_hash = scope.size == 1 + DIGITS && scope.at[0] == 'h';
    for (size_t i = 1; is_hash && i < scope.size; i++)
        is_hash = isxdigit((unsigned char)scope.at[i]);
    return is_hash;
}

static Text without_rust_hash(Text name)
{
    const size_t colon = text_find_last(name, ':');
    return colon != TEXT_NOT_FOUND && colon > 1 && is_rust_hash(text_from(name, colon + 1))
               ? text_head(name, colon - 1)
               : name;
}

/* Whether an ending starts with a scope that compilers give to many functions alike. */
static bool is_nameless(Text rest)
{
    static const char *const STARTS[] = {
        "{", "<", "_$u7b$", "$_", "operator()", "'lambda", "_FUN"
    };
    for (size_t i = 0; i < COUNT_OF(STARTS); i++)
        if (text_starts(rest, STARTS[i]))
            return true;
    const bool is_go_closure = text_starts(rest, "func") && rest.size > strlen("func") &&
                               isdigit((unsigned char)rest.at[strlen("func")]);
    return is_go_closure || is_rust_hash(rest);
}

/* Rust's "<Type as Trait>::method" becomes "Type::method". */
static void add_without_trait(Buffer *buffer, Text name)
{
    const size_t end = text_starts(name, "<") ? token_end(name, 0) : 0;
    if (end > 2 && text_starts(text_from(name, end), "::")) {
        size_t at = 1;
        while (at < end - 1 && !text_starts(text_from(name, at), " as "))
            at = token_end(name, at);
        buffer_add(buffer, text_from(text_head(name, MIN(at, end - 1)), 1));
        name = text_from(name, end);
    }
    buffer_add(buffer, name);
}

/* The longest ending that starts at a scope and fits, or else the shortest. If it is to be
 * telling, that scope has a name. */
static Text inner_scopes(Text name, size_t width, bool telling)
{
    Text rest = name;
    size_t cells = utf8_width(name);
    const bool dotted =
        text_find(name, "::") == TEXT_NOT_FOUND && text_find_char(name, ' ') == TEXT_NOT_FOUND;
    for (size_t at = 0; at < name.size && cells > width; at = token_end(name, at)) {
        const size_t separator = separator_length(text_from(name, at), dotted);
        const Text next = text_from(name, at + separator);
        if (separator && !(telling && is_nameless(next))) {
            cells -= utf8_width(text_head(rest, rest.size - next.size));
            rest = next;
        }
    }
    return rest;
}

static void add_cut(Buffer *buffer, Text text, size_t width, const char *ellipsis)
{
    if (utf8_width(text) <= width) {
        buffer_add(buffer, text);
        return;
    }
    const size_t mark = utf8_width(text_of(ellipsis));
    ellipsis = width > mark ? ellipsis : "";
    for (size_t room = width > mark ? width - mark : width; text.size;) {
        const uint32_t character = utf8_next(&text);
        if (utf8_cells(character) > room)
            break;
        room -= utf8_cells(character);
        utf8_add(buffer, character);
    }
    buffer_add(buffer, text_of(ellipsis));
}

static bool fits(const Buffer *text, size_t width)
{
    return utf8_width(buffer_text(text)) <= width;
}

/* Without the scopes that nobody writes. */
static void add_as_written(Buffer *buffer, Text name)
{
    static const char *const UNWRITTEN[] = { "(anonymous namespace)::", "__cxx11::", "__1::",
                                             "__ndk1::" };
    for (size_t at = 0, end; at < name.size; at = end) {
        end = at;
        for (size_t i = 0; i < COUNT_OF(UNWRITTEN) && (!at || name.at[at - 1] == ':'); i++)
            if (text_starts(text_from(name, at), UNWRITTEN[i]))
                end = at + strlen(UNWRITTEN[i]);
        if (end == at)
            buffer_add_char(buffer, name.at[end++]);
    }
}

/* With the scopes that tell something, but without what lies between brackets. */
static void add_brief(Buffer *buffer, Text name, const char *ellipsis)
{
    Buffer plain = { 0 }, written = { 0 };
    add_without_trait(&plain, without_rust_hash(name_without_signature(name)));
    add_as_written(&written, buffer_text(&plain));
    add_folded(buffer, buffer_text(&written), FOLD_CLOSURES, ellipsis, true);
    buffer_free(&plain);
    buffer_free(&written);
}

/* A scope tells more than the marks of template arguments. A constructor becomes "Type()". */
static void drop_template_marks(Buffer *name, const char *ellipsis)
{
    Buffer bare = { 0 }, mark = { 0 };
    buffer_printf(&mark, "<%s>", ellipsis);
    for (Text rest = buffer_text(name); rest.size;) {
        const Text part = text_head(rest, text_find(rest, buffer_string(&mark)));
        buffer_add(&bare, part);
        rest = text_from(rest, part.size + mark.count);
    }
    const Text all = buffer_text(&bare), last = inner_scopes(all, 0, false);
    const Text type = text_head(all, all.size - MIN(all.size, last.size + strlen("::")));
    const bool constructs = type.size && is_word_character(last.at[0]) &&
                            text_ends(text_head(all, all.size - last.size), "::") &&
                            text_equal(inner_scopes(type, 0, false), last);
    buffer_cut(name, 0);
    buffer_add(name, constructs ? type : all);
    buffer_add(name, constructs ? TEXT("()") : TEXT(""));
    buffer_free(&bare);
    buffer_free(&mark);
}

static void add_shortened(Buffer *buffer, Text name, size_t width, const char *ellipsis,
                          bool telling)
{
    Buffer safe = { 0 }, shorter = { 0 };
    utf8_add_safe(&safe, name);
    const Text whole = buffer_text(&safe);
    if (fits(&safe, width))
        buffer_add(&shorter, whole);
    else
        add_folded(&shorter, telling ? without_rust_hash(whole) : whole, FOLD_TEMPLATES, ellipsis,
                   telling);
    if (!fits(&shorter, width)) {
        buffer_cut(&shorter, 0);
        if (telling)
            add_brief(&shorter, whole, ellipsis);
        else
            add_folded(&shorter, name_without_signature(whole), FOLD_PARENTHESES, ellipsis, false);
    }
    if (telling && !fits(&shorter, width))
        drop_template_marks(&shorter, ellipsis);
    Text text = buffer_text(&shorter);
    const size_t mark = utf8_width(text_of(ellipsis));
    if (!fits(&shorter, width) && width > 2 * mark) {
        text = inner_scopes(text, width - mark, telling);
        /* A letter of the name tells more than the mark for its scopes. */
        if (text.size < shorter.count && (!telling || utf8_width(text) + mark <= width)) {
            buffer_add(buffer, text_of(ellipsis));
            width -= mark;
        }
    }
    add_cut(buffer, text, width, ellipsis);
    buffer_free(&safe);
    buffer_free(&shorter);
}

static void shorten(Buffer *buffer, Text name, size_t width, const char *ellipsis, bool telling)
{
    enum { LEAST_NAME_WIDTH = 6 };
    const Text bare = name_without_place(name);
    Buffer place = { 0 };
    utf8_add_safe(&place, text_from(name, bare.size));
    const size_t cells = utf8_width(buffer_text(&place));
    if (cells + LEAST_NAME_WIDTH <= width) {
        add_shortened(buffer, bare, width - cells, ellipsis, telling);
        buffer_add(buffer, buffer_text(&place));
    } else {
        add_shortened(buffer, name, width, ellipsis, telling);
    }
    buffer_free(&place);
}

void name_shorten(Buffer *buffer, Text name, size_t width, const char *ellipsis)
{
    shorten(buffer, name, width, ellipsis, true);
}

void name_shorten_literally(Buffer *buffer, Text name, size_t width, const char *ellipsis)
{
    shorten(buffer, name, width, ellipsis, false);
}

void name_label(Buffer *buffer, Text name, size_t width)
{
    enum { LEAST_CUT_WIDTH = 6 };
    if (width >= LEAST_CUT_WIDTH) {
        name_shorten(buffer, name, width, "…");
        return;
    }
    const Text core = name_core(name);
    if (utf8_width(core) <= width)
        utf8_add_safe(buffer, core);
}

Text name_core(Text name)
{
    return inner_scopes(without_rust_hash(name_without_signature(name)), 0, true);
}

void name_add_brief(Buffer *buffer, Text name)
{
    add_brief(buffer, name, "…");
    buffer_add(buffer, text_from(name, name_without_place(name).size));
}

Text name_of_original(Text name)
{
    static const char *const COPIES[] = { ".constprop.", ".isra.", ".lto_priv.", ".llvm." };
    for (size_t i = 0; i < COUNT_OF(COPIES); i++) {
        const size_t at = text_find(name, COPIES[i]);
        if (at != TEXT_NOT_FOUND && at + strlen(COPIES[i]) < name.size &&
            isdigit((unsigned char)name.at[at + strlen(COPIES[i])]))
            name = text_head(name, at);
    }
    return text_ends(name, " [clone ") ? text_head(name, name.size - strlen(" [clone ")) : name;
}

bool name_has_expression(Text name, const Expression *expression)
{
    if (!expression || expression_is_in(expression, name))
        return expression;
    const Text typed = name_without_signature(name);
    return typed.size < name.size && expression_is_in(expression, typed);
}
