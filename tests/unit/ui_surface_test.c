/* Clipping, safety and wrapping on a surface. */
#include "base/utf8.h"
#include "support/unit.h"
#include "ui/term/glyphs.h"
#include "ui/widgets/syntax.h"

static Theme theme;
static Canvas canvas;

static Surface blank(int width, int height)
{
    theme_init(&theme, 256);
    return canvas_begin(&canvas, &theme, width, height);
}

static void assert_row(int y, const char *expected)
{
    Buffer row = { 0 };
    for (int x = 0; x < canvas.width; x++)
        if (canvas.glyphs.at[y * canvas.width + x].character)
            utf8_add(&row, canvas.glyphs.at[y * canvas.width + x].character);
    assert_string_equal(buffer_string(&row), expected);
    buffer_free(&row);
}

TEST(controls_and_invalid_bytes_never_reach_a_cell)
{
    surface_text(blank(10, 1), 0, 0, PLAIN, TEXT("a\033[2J\t\xE2\x80\xAE\xFF\xC2\x9B"));
    assert_row(0, "a?[2J ?\xEF\xBF\xBD? ");
}

TEST(a_wide_character_is_whole_or_blank)
{
    const Surface screen = blank(6, 1);
    surface_text(surface_part(screen, 0, 0, 5, 1), 0, 0, PLAIN, TEXT("日本語"));
    assert_row(0, "日本  ");
    surface_put(screen, 1, 0, PLAIN, 'x');
    assert_row(0, " x本  ");
    surface_put(screen, 2, 0, PLAIN, 'y');
    assert_row(0, " xy   ");
}

TEST(text_is_cut_with_an_ellipsis_or_wrapped_at_blanks)
{
    const Surface screen = blank(7, 5);
    surface_fit(screen, 0, 0, 4, PLAIN, TEXT("abcdef"));
    surface_fit_right(screen, 4, 0, 3, PLAIN, TEXT("42"));
    assert_int_equal(surface_wrap(screen, 1, PLAIN, TEXT("one two unbreakable\nx")), 5);
    assert_row(0, "abc… 42");
    assert_row(1, "one two");
    assert_row(2, "unbreak");
    assert_row(3, "able   ");
    assert_int_equal(surface_wrapped_rows(TEXT("one two unbreakable\nx"), 7), 4);
}

TEST(nothing_is_drawn_outside_a_part)
{
    uint64_t seed = 7;
    for (int round = 0; round < 500; round++) {
        int n[7];
        for (int i = 0; i < 7; i++)
            n[i] = (int)random_below(&seed, 24) - 6;
        const Surface part = surface_part(blank(12, 12), n[0], n[1], n[2], n[3]);
        surface_text(part, n[4], n[5], PLAIN, TEXT("語a\xCC\x81語語語語語語語"));
        surface_bar(part, n[5], n[4], n[6], PLAIN, 0.7);
        surface_notice(part, "a few words that wrap");
        for (int i = 0; i < 12 * 12; i++)
            if (!rect_contains((Rect){ n[0], n[1], n[2], n[3] }, i % 12, i / 12))
                assert_int_equal(canvas.glyphs.at[i].character, ' ');
    }
}

TEST(every_character_has_an_ascii_stand_in)
{
    for (uint32_t character = 0xA0; character < 0x3000; character++)
        assert_in_range(glyph_stand_in(character, REPERTOIRE_ASCII), ' ', '~');
    assert_int_equal(glyph_stand_in(U'─', REPERTOIRE_ASCII), '-');
    assert_int_equal(glyph_stand_in(U'─', REPERTOIRE_CONSOLE), U'─');
}

TEST(a_comment_that_began_above_is_still_a_comment)
{
    const Text lines[] = { TEXT("s = \"//\"; /* open"), TEXT("if */\tif") };
    Syntax syntax = syntax_at(TEXT("a.c"), lines, 1);
    syntax_draw(&syntax, blank(10, 1), 0, lines[1]);
    assert_row(0, "if */   if");
    assert_int_equal(canvas.glyphs.at[0].style.ink, theme.styles[ROLE_COMMENT].ink);
    assert_int_equal(canvas.glyphs.at[8].style.ink, theme.styles[ROLE_KEYWORD].ink);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(controls_and_invalid_bytes_never_reach_a_cell),
        cmocka_unit_test(a_wide_character_is_whole_or_blank),
        cmocka_unit_test(text_is_cut_with_an_ellipsis_or_wrapped_at_blanks),
        cmocka_unit_test(nothing_is_drawn_outside_a_part),
        cmocka_unit_test(every_character_has_an_ascii_stand_in),
        cmocka_unit_test(a_comment_that_began_above_is_still_a_comment),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    canvas_free(&canvas);
    return failures;
}
