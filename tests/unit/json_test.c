/* The JSON scanner and string writer. */
#include "base/alloc.h"
#include "base/json.h"
#include "support/unit.h"

/* An exact copy on the heap, so that a sanitizer sees any read beyond it. */
static Text exact_copy(Text text)
{
    return (Text){ memcpy(alloc_resize(NULL, text.size + !text.size), text.at, text.size),
                   text.size };
}

TEST(walks_loose_json)
{
    Json json = json_on(TEXT(" {\"a\" : [1 2,],\r\n\"skip\":{\"x\":\"}\"} \"b\":\"raw\nline\",}"));
    Buffer scratch = { 0 };
    Text key;
    int64_t sum = 0, value = 0;
    assert_true(json_object(&json) && json_member(&json, &key) && text_is(key, "a"));
    for (bool listed = json_array(&json); listed && json_element(&json); sum += value)
        assert_true(json_int(&json, &value));
    assert_int_equal(sum, 3);
    assert_true(json_find_member(&json, "b"));
    assert_true(text_is(json_string(&json, &scratch), "raw\nline"));
    assert_false(json_member(&json, &key));
    assert_int_equal(json.status, JSON_OK);
}

TEST(a_value_of_another_type_is_passed_over)
{
    Json json = json_on(TEXT("[{\"a\":1}, \"text\", [2], null, 7]"));
    Buffer scratch = { 0 };
    int64_t value = -1;
    assert_true(json_array(&json));
    assert_true(json_element(&json) && !json_array(&json));
    assert_true(json_element(&json) && !json_int(&json, &value) && value == -1);
    assert_true(json_element(&json) && !json_string(&json, &scratch).size);
    assert_true(json_element(&json) && !json_object(&json));
    assert_true(json_element(&json) && json_int(&json, &value) && value == 7);
}

static JsonStatus status_after_members(Text text)
{
    const Text copy = exact_copy(text);
    Json json = json_on(copy);
    if (json_object(&json))
        json_find_member(&json, "absent");
    free((void *)copy.at);
    return json.status;
}

TEST(tells_cut_from_malformed)
{
    const Text whole = TEXT("{\"a\\\"\":-1.5e3, \"b\":[true,{\"c\":\"\\\\\"}], \"d\":null}");
    for (size_t size = 0; size < whole.size; size++)
        assert_int_equal(status_after_members(text_head(whole, size)), JSON_CUT);
    assert_int_equal(status_after_members(whole), JSON_OK);
    const char *const wrong[] = { "{a:1}",      "{\"a\" 1}",   "{\"a\":}",
                                  "{\"a\":1x}", "{\"a\":tru}", "{]" };
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_int_equal(status_after_members(text_of(wrong[i])), JSON_MALFORMED);
}

TEST(numbers_of_every_length_and_form_are_exact)
{
    static const char *const forms[] = { "%.*s,%50s", "%.*s ,%50s", "\"%.*s\",%50s", "%.*s]%s" };
    static const char *const fractions[] = { "", ".", ".5", ".25", ".125", ".0625", "e2" };
    Buffer number = { 0 }, text = { 0 };
    for (size_t trial = 0; trial < 21 * COUNT_OF(fractions) * COUNT_OF(forms) * 2; trial++) {
        buffer_cut(&number, 0);
        buffer_cut(&text, 0);
        buffer_printf(
            &number, "%.*s%s", (int)(trial / 2 / COUNT_OF(forms) / COUNT_OF(fractions) + 1),
            "907856341209785634120", fractions[trial / 2 / COUNT_OF(forms) % COUNT_OF(fractions)]);
        buffer_printf(&text, forms[trial / 2 % COUNT_OF(forms)], TEXT_ARG(buffer_text(&number)),
                      "");
        const int shift = trial % 2 ? 3 : 0;
        int64_t want = 0, got = 0;
        const bool fits = text_to_fixed(buffer_text(&number), shift, &want);
        Json json = json_on(buffer_text(&text));
        assert_int_equal(json_fixed(&json, shift, &got), fits);
        assert_int_equal(got, want);
        assert_non_null(strchr(",]", json_next_byte(&json)));
    }
    buffer_free(&number);
    buffer_free(&text);
}

TEST(escapes)
{
    Buffer buffer = { 0 };
    assert_string_equal(json_unescape(TEXT("\\\"\\/\\t\\u00e9\\ud83d\\ude00"), &buffer).at,
                        "\"/\t\xC3\xA9\xF0\x9F\x98\x80");
    assert_string_equal(json_unescape(TEXT("\\ud83dx"), &buffer).at, "\xEF\xBF\xBDx");
    assert_string_equal(json_unescape(TEXT("C:\\new\\u12 \\\"a\\\""), &buffer).at,
                        "C:\\new\\u12 \"a\"");
    buffer_cut(&buffer, 0);
    json_add_string(&buffer, TEXT("a/\"\\\n\x1B\x7F\xC2\x9B\xFF\xC3\xA9"));
    assert_string_equal(buffer.at, "\"a/\\\"\\\\\\n\\u001b\\u007f\\u009b\xEF\xBF\xBD\xC3\xA9\"");
    buffer_free(&buffer);
}

TEST(classifiers_agree)
{
    uint64_t random = 1;
    for (int trial = 0; trial < 2000; trial++) {
        char block[JSON_BLOCK_SIZE];
        for (size_t i = 0; i < sizeof block; i++)
            block[i] = (char)random_below(&random, 256);
        const JsonBlock portable = json_classify_portably(block),
                        best = json_best_classifier()(block);
        assert_memory_equal(&portable, &best, sizeof best);
    }
}

static const char *container_end_by_bytes(Text text)
{
    size_t depth = 0;
    bool quoted = false;
    for (size_t i = 0; i < text.size; i++) {
        const char byte = text.at[i];
        if (byte == '\\' && i + 1 < text.size && strchr("\"\\", text.at[i + 1]))
            i++;
        else if (byte == '"')
            quoted = !quoted;
        else if (!quoted && strchr("[{", byte))
            depth++;
        else if (!quoted && strchr("]}", byte) && --depth == 0)
            return text.at + i + 1;
    }
    return NULL;
}

TEST(skipping_agrees_with_a_walk_by_bytes)
{
    uint64_t random = 2;
    for (int trial = 0; trial < 20000; trial++) {
        char bytes[400] = "[[[[";
        const size_t size = 4 + random_below(&random, sizeof bytes - 4);
        for (size_t i = 4; i < size; i++)
            bytes[i] = "[]{}\"\\\\aaaa"[random_below(&random, 11)];
        const Text text = exact_copy((Text){ bytes, size });
        assert_ptr_equal(json_find_container_end(text.at, text.at + size),
                         container_end_by_bytes(text));
        free((void *)text.at);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(walks_loose_json),
        cmocka_unit_test(a_value_of_another_type_is_passed_over),
        cmocka_unit_test(tells_cut_from_malformed),
        cmocka_unit_test(numbers_of_every_length_and_form_are_exact),
        cmocka_unit_test(escapes),
        cmocka_unit_test(classifiers_agree),
        cmocka_unit_test(skipping_agrees_with_a_walk_by_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
