/* Decoding keys, editing a line, and the key map. */
#include "base/alloc.h"
#include "support/unit.h"
#include "ui/action.h"
#include "ui/widgets/line_editor.h"

static Input decode_whole(const char *bytes)
{
    Text rest = text_of(bytes);
    Input input;
    assert_true(input_decode(&rest, true, &input));
    assert_int_equal(rest.size, 0);
    return input;
}

TEST(every_terminal_spelling_gives_the_same_key)
{
    static const struct {
        const char *bytes;
        Key key;
    } CASES[] = {
        { "\033[A", KEY_ARROW_UP },
        { "\033OA", KEY_ARROW_UP },
        { "\033[1;5C", KEY_ARROW_RIGHT },
        { "\033[H", KEY_LINE_START },
        { "\033[1~", KEY_LINE_START },
        { "\033[7~", KEY_LINE_START },
        { "\033OP", KEY_FUNCTION },
        { "\033[11~", KEY_FUNCTION },
        { "\033[[A", KEY_FUNCTION },
        { "\033[6~", KEY_PAGE_DOWN },
        { "\033[Z", KEY_BACK_TAB },
        { "\b", KEY_RUBOUT },
        { "\n", KEY_RETURN },
        { "é", U'é' },
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_int_equal(decode_whole(CASES[i].bytes).key, CASES[i].key);
    assert_int_equal(decode_whole("\033[99999999999999~").kind, INPUT_NONE);
}

TEST(an_incomplete_event_waits_until_no_more_can_come)
{
    static const char *const STARTS[] = { "\033", "\033[", "\033[<0;1", "\033[200~text", "\xC3" };
    Input input;
    for (size_t i = 0; i < COUNT_OF(STARTS); i++) {
        Text rest = text_of(STARTS[i]);
        assert_false(input_decode(&rest, true, &input));
        assert_true(input_decode(&rest, false, &input));
        assert_int_equal(input.key, i == 0 ? KEY_ESCAPE : 0);
        assert_int_equal(rest.size, 0);
    }
}

TEST(mouse_events_and_pastes)
{
    const Mouse drag = decode_whole("\033[<48;300;7M").mouse;
    assert_true(drag.kind == MOUSE_DRAG && drag.x == 299 && drag.y == 6 && drag.modified);
    assert_int_equal(decode_whole("\033[<0;1;1m").mouse.kind, MOUSE_RELEASE);
    assert_int_equal(decode_whole("\033[Ma!!").mouse.kind, MOUSE_WHEEL_DOWN);
    assert_true(text_is(decode_whole("\033[200~q\rQ\033[201~").paste, "q\rQ"));
}

TEST(any_bytes_are_consumed_and_leave_the_editor_sound)
{
    static const char ALPHABET[] = "\033\033[[O<;M~200aA\x01\x04\x0b\x15\x17\x7f\xC3\xA9\xE4\n";
    uint64_t seed = 1;
    char bytes[4096];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = ALPHABET[random_below(&seed, sizeof ALPHABET)];
    LineEditor editor = { 0 };
    for (Text rest = { bytes, sizeof bytes }; rest.size;) {
        const size_t before = rest.size;
        Input input;
        assert_true(input_decode(&rest, false, &input) && rest.size < before);
        line_editor_input(&editor, &input);
        assert_true(editor.caret <= editor.text.count);
        assert_int_not_equal(buffer_string(&editor.text)[editor.caret] & 0xC0, 0x80);
    }
    line_editor_free(&editor);
}

static void assert_typed(const char *keys, const char *expected)
{
    LineEditor editor = { 0 };
    Input input;
    for (Text rest = text_of(keys); rest.size && input_decode(&rest, false, &input);)
        line_editor_input(&editor, &input);
    assert_string_equal(buffer_string(&editor.text), expected);
    line_editor_free(&editor);
}

TEST(the_editor_has_the_keys_of_readline)
{
    assert_typed("aéb\033[D\x7fX", "aXb");
    assert_typed("one two\x17"
                 "three\x01>",
                 ">one three");
    assert_typed("abc\x02\x02\x0b!", "a!");
    assert_typed("\033[200~ab\r\ncd\tx\a\033[201~\033[A.", "ab.\ncd x?");
}

TEST(every_default_key_has_a_name_that_reads_back)
{
    Keymap keymap;
    keymap_init(&keymap);
    for (Action action = ACTION_NONE + 1; action < ACTION_COUNT; action++) {
        Buffer names = { 0 };
        keymap_describe(&keymap, action, MAX_ACTION_KEYS, &names);
        assert_string_equal(buffer_string(&names), action_info(action)->keys);
        assert_int_equal(action_find(text_of(action_info(action)->name)), action);
        buffer_free(&names);
    }
    assert_string_equal(action_group(ACTION_SUSPEND), "Everywhere");
    assert_string_equal(action_group(ACTION_UP), "Move");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_terminal_spelling_gives_the_same_key),
        cmocka_unit_test(an_incomplete_event_waits_until_no_more_can_come),
        cmocka_unit_test(mouse_events_and_pastes),
        cmocka_unit_test(any_bytes_are_consumed_and_leave_the_editor_sound),
        cmocka_unit_test(the_editor_has_the_keys_of_readline),
        cmocka_unit_test(every_default_key_has_a_name_that_reads_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
