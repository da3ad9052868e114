#include "support/unit.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/utf8.h"

static int64_t fixed(const char *text, int shift)
{
    int64_t value = 0;
    assert_true(text_to_fixed(text_of(text), shift, &value));
    return value;
}

TEST(fixed_point_is_exact_where_a_double_is_not)
{
    assert_int_equal(fixed("1712195495519689.047", 3), 1712195495519689047);
    assert_int_equal(fixed("-1.5e3", 3), -1500000);
    assert_int_equal(fixed("0.0005", 3), 1);
    assert_int_equal(fixed("0.0004", 3), 0);
    assert_int_equal(fixed("5e-9", 3), 0);
    assert_int_equal(fixed("-9223372036854775808", 0), INT64_MIN);
}

TEST(numbers_are_taken_whole_or_not_at_all)
{
    static const char *const bad[] = { "",     "-",   ".",   "1 ",
                                       "1e",   "0x1", "1,5", "9223372036854775808",
                                       "1e999" };
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        int64_t value;
        assert_false(text_to_fixed(text_of(bad[i]), 0, &value));
        assert_false(text_to_int(text_of(bad[i]), &value));
    }
    uint64_t address;
    assert_true(text_to_hex(TEXT("0xFFffffffffffffff"), &address));
    assert_int_equal(address, UINT64_MAX);
    assert_false(text_to_hex(TEXT("10000000000000000"), &address));
}

TEST(reals_agree_with_the_c_library)
{
    uint64_t seed = 1;
    for (int i = 0; i < 20000; i++) {
        char text[64];
        snprintf(text, sizeof text, "%llu.%llue%d",
                 (unsigned long long)random_below(&seed, 1u << (i % 31)),
                 (unsigned long long)random_below(&seed, UINT64_C(1) << (i % 39)),
                 (int)random_below(&seed, 40) - 30);
        double value;
        assert_true(text_to_real(text_of(text), &value));
        assert_true(value == strtod(text, NULL));
    }
}

TEST(unsafe_text_is_made_harmless)
{
    /* An escape, a tab, a C1 control, a right-to-left override, and an overlong slash. */
    const char bytes[] = { 'a',        0x1B,       '\t',       (char)0xC2, (char)0x9B,
                           (char)0xE2, (char)0x80, (char)0xAE, (char)0xC0, (char)0xAF };
    Buffer safe = { 0 };
    utf8_add_safe(&safe, (Text){ bytes, sizeof bytes });
    assert_string_equal(buffer_string(&safe), "a? ??\xEF\xBF\xBD\xEF\xBF\xBD");
    buffer_free(&safe);
}

TEST(every_character_survives_encoding)
{
    Buffer encoded = { 0 };
    for (uint32_t character = 0; character <= 0x10FFFF; character += 7) {
        buffer_cut(&encoded, 0);
        utf8_add(&encoded, character);
        Text rest = buffer_text(&encoded);
        const bool surrogate = character >= 0xD800 && character <= 0xDFFF;
        assert_int_equal(utf8_next(&rest), surrogate ? UTF8_REPLACEMENT : character);
        assert_int_equal(rest.size, 0);
    }
    buffer_free(&encoded);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fixed_point_is_exact_where_a_double_is_not),
        cmocka_unit_test(numbers_are_taken_whole_or_not_at_all),
        cmocka_unit_test(reals_agree_with_the_c_library),
        cmocka_unit_test(unsafe_text_is_made_harmless),
        cmocka_unit_test(every_character_survives_encoding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
