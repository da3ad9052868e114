/* The built-in theme, and the notation for styles that it shares with the config file. */
#include "ui/term/theme.h"

#include "base/alloc.h"

static const struct {
    const char *name;
    const char *rich, *basic, *plain;
} ROLE_TABLE[] = {
#define X(role, ...) { __VA_ARGS__ },
    ROLES(X)
#undef X
};

static const char *const COLOUR_NAMES[] = {
    "black", "red", "green", "yellow", "blue", "magenta", "cyan", "white",
};

/* In the order of the STYLE_ bits. */
static const char *const ATTRIBUTE_NAMES[] = { "bold", "dim", "underline", "reverse" };

/* Neighbours differ in hue, and none is the green that means "the cursor's function". */
static const Colour RICH_PALETTE[] = {
    74, 173, 140, 143, 168, 73, 179, 104, 174, 109, 137, 176, 68, 144, 132, 110,
};
static const Colour BASIC_PALETTE[] = { 6, 3, 5, 4, 1 };

static int find_word(Text word, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (text_is(word, words[i]))
            return (int)i;
    return -1;
}

bool theme_parse_colour(Text text, Colour *colour)
{
    int64_t number = find_word(text, COLOUR_NAMES, COUNT_OF(COLOUR_NAMES));
    const bool known = number >= 0 || text_is(text, "default") ||
                       (text_to_int(text, &number) && number >= 0 && number <= UINT8_MAX);
    if (known)
        *colour = (Colour)number;
    return known;
}

bool theme_parse_style(Text text, Style *style, Error *error)
{
    Style parsed = PLAIN;
    for (Text word = text_word(&text); word.size; word = text_word(&text)) {
        const int attribute = find_word(word, ATTRIBUTE_NAMES, COUNT_OF(ATTRIBUTE_NAMES));
        const bool is_paper = text_is(word, "on");
        if (is_paper)
            word = text_word(&text);
        if (attribute >= 0)
            parsed = style_with(parsed, 1u << attribute);
        else if (!theme_parse_colour(word, is_paper ? &parsed.paper : &parsed.ink))
            return fail(error, "'%.*s' is no colour: use a name such as red, or 0 to 255",
                        TEXT_ARG(text_head(word, 40)));
    }
    *style = parsed;
    return true;
}

void theme_init(Theme *theme, unsigned colours)
{
    theme->colours = colours;
    for (size_t role = 0; role < ROLE_COUNT; role++) {
        const char *look = colours > 8 ? ROLE_TABLE[role].rich
                           : colours   ? ROLE_TABLE[role].basic
                                       : ROLE_TABLE[role].plain;
        Error unused;
        theme_parse_style(text_of(look), &theme->styles[role], &unused);
    }
}

Role theme_find_role(Text name)
{
    Role role = 0;
    while (role < ROLE_COUNT && !text_is(name, ROLE_TABLE[role].name))
        role++;
    return role;
}

Colour theme_colour_of_number(const Theme *theme, uint64_t number)
{
    if (theme->colours > 8)
        return RICH_PALETTE[number % COUNT_OF(RICH_PALETTE)];
    return BASIC_PALETTE[number % COUNT_OF(BASIC_PALETTE)];
}

Colour theme_colour_of_name(const Theme *theme, Text name)
{
    return theme_colour_of_number(theme, text_hash(name) >> 8);
}

Colour theme_colour_of_category(const Theme *theme, Text category)
{
    static const struct {
        const char *name;
        Colour colour;
    } KNOWN[] = {
        { "JavaScript", 179 }, { "Layout", 140 },  { "Graphics", 108 }, { "DOM", 74 },
        { "GC / CC", 173 },    { "Network", 110 }, { "Idle", 243 },     { "Other", 247 },
    };
    for (size_t i = 0; theme->colours > 8 && i < COUNT_OF(KNOWN); i++)
        if (text_is(category, KNOWN[i].name))
            return KNOWN[i].colour;
    return theme_colour_of_name(theme, category);
}

Style theme_block(const Theme *theme, Colour colour)
{
    if (!theme->colours || colour == DEFAULT_COLOUR)
        return style_with(PLAIN, STYLE_REVERSE);
    return style_on(theme->colours > 8 ? colour : colour_basic(colour));
}
