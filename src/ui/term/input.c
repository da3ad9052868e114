/* The escape sequences of xterm, VT100, rxvt and the Linux console. They do not conflict, so all
 * are understood at once, and keys work even where TERM is wrong. */
#include "ui/term/input.h"

#include "base/alloc.h"
#include "base/utf8.h"

#define PASTE_END "\033[201~"

enum { PASTE_START = 200, MAX_PARAMETERS = 3, MAX_PARAMETER = 9999, FUNCTION_KEYS = 12 };
enum { BUTTON_MASK = 0xC3, MODIFIER_MASK = 0x1C, MOTION_BIT = 0x20 };
enum { LEFT_BUTTON = 0, NO_BUTTON = 3, WHEEL_UP = 0x40, WHEEL_DOWN = 0x41 };

static const struct {
    Key key;
    const char *name;
} KEY_NAMES[] = {
    { ' ', "Space" },           { KEY_TAB, "Tab" },         { KEY_BACK_TAB, "S-Tab" },
    { KEY_RETURN, "Enter" },    { KEY_ESCAPE, "Esc" },      { KEY_RUBOUT, "Backspace" },
    { KEY_ARROW_UP, "Up" },     { KEY_ARROW_DOWN, "Down" }, { KEY_ARROW_RIGHT, "Right" },
    { KEY_ARROW_LEFT, "Left" }, { KEY_LINE_START, "Home" }, { KEY_LINE_END, "End" },
    { KEY_PAGE_UP, "PgUp" },    { KEY_PAGE_DOWN, "PgDn" },  { KEY_DELETE, "Delete" },
};

static Input key_input(Key key)
{
    return (Input){ .kind = key ? INPUT_KEY : INPUT_NONE, .key = key };
}

/* ESC [ X, or ESC O X. */
static Key key_of_letter(char letter)
{
    if (letter >= 'A' && letter <= 'D')
        return KEY_ARROW_UP + (Key)(letter - 'A');
    if (letter >= 'P' && letter <= 'S')
        return KEY_FUNCTION + (Key)(letter - 'P');
    switch (letter) {
    case 'H': return KEY_LINE_START;
    case 'F': return KEY_LINE_END;
    case 'M': return KEY_RETURN;
    case 'Z': return KEY_BACK_TAB;
    default: return 0;
    }
}

/* ESC [ N ~ */
static Key key_of_number(int number)
{
    static const int FUNCTIONS[FUNCTION_KEYS] = { 11, 12, 13, 14, 15, 17, 18, 19, 20, 21, 23, 24 };
    static const Key EDITING[] = {
        [1] = KEY_LINE_START, [3] = KEY_DELETE,     [4] = KEY_LINE_END, [5] = KEY_PAGE_UP,
        [6] = KEY_PAGE_DOWN,  [7] = KEY_LINE_START, [8] = KEY_LINE_END,
    };
    for (Key i = 0; i < FUNCTION_KEYS; i++)
        if (FUNCTIONS[i] == number)
            return KEY_FUNCTION + i;
    return (size_t)number < COUNT_OF(EDITING) ? EDITING[number] : 0;
}

static Input mouse_input(int code, int column, int row, bool released)
{
    Input input = { .kind = INPUT_MOUSE,
                    .mouse = { MOUSE_PRESS, column - 1, row - 1, code & MODIFIER_MASK } };
    const int button = code & BUTTON_MASK;
    if (button == WHEEL_UP || button == WHEEL_DOWN)
        input.mouse.kind = button == WHEEL_UP ? MOUSE_WHEEL_UP : MOUSE_WHEEL_DOWN;
    else if (button != LEFT_BUTTON && button != NO_BUTTON)
        input.kind = INPUT_NONE;
    else if (released || button == NO_BUTTON)
        input.mouse.kind = MOUSE_RELEASE;
    else if (code & MOTION_BIT)
        input.mouse.kind = MOUSE_DRAG;
    return input;
}

/* The decoders give the length of the event, or 0 if it is incomplete. */
static size_t decode_paste(Text bytes, size_t start, Input *input)
{
    const Text rest = text_from(bytes, start);
    const size_t size = text_find(rest, PASTE_END);
    if (size == TEXT_NOT_FOUND)
        return 0;
    *input = (Input){ .kind = INPUT_PASTE, .paste = text_head(rest, size) };
    return start + size + strlen(PASTE_END);
}

static size_t decode_control_sequence(Text bytes, Input *input)
{
    const uint8_t *at = (const uint8_t *)bytes.at;
    if (text_starts(bytes, "\033[M")) {
        if (bytes.size < 6)
            return 0;
        *input = mouse_input(at[3] - ' ', at[4] - ' ', at[5] - ' ', false);
        return 6;
    }
    if (text_starts(bytes, "\033[[")) {
        if (bytes.size < 4)
            return 0;
        *input = key_input(at[3] >= 'A' && at[3] <= 'E' ? KEY_FUNCTION + (Key)(at[3] - 'A') : 0);
        return 4;
    }
    int numbers[MAX_PARAMETERS] = { 0 };
    size_t end = 2;
    for (size_t count = 0; end < bytes.size && at[end] >= ' ' && at[end] < '@'; end++) {
        if (at[end] == ';')
            count++;
        else if (at[end] >= '0' && at[end] <= '9' && count < MAX_PARAMETERS)
            numbers[count] = MIN(numbers[count] * 10 + (at[end] - '0'), MAX_PARAMETER);
    }
    if (end == bytes.size)
        return 0;
    const char last = bytes.at[end++];
    if (last == '~' && numbers[0] == PASTE_START)
        return decode_paste(bytes, end, input);
    if (at[2] == '<')
        *input = mouse_input(numbers[0], numbers[1], numbers[2], last == 'm');
    else
        *input = key_input(last == '~' ? key_of_number(numbers[0]) : key_of_letter(last));
    return end;
}

static size_t decode_escape(Text bytes, Input *input)
{
    if (text_starts(bytes, "\033["))
        return decode_control_sequence(bytes, input);
    if (bytes.size == 1 || text_is(bytes, "\033O"))
        return 0;
    const bool is_keypad = bytes.at[1] == 'O';
    *input = key_input(is_keypad ? key_of_letter(bytes.at[2]) : KEY_ESCAPE);
    return is_keypad ? 3 : 1;
}

static size_t decode_character(Text bytes, Input *input)
{
    const uint8_t lead = (uint8_t)bytes.at[0];
    if (bytes.size < 1u + (lead >= 0xC0) + (lead >= 0xE0) + (lead >= 0xF0))
        return 0;
    Text rest = bytes;
    const Key key = utf8_next(&rest);
    *input = key_input(key == '\b' ? KEY_RUBOUT : key == '\n' ? KEY_RETURN : key);
    return bytes.size - rest.size;
}

bool input_decode(Text *bytes, bool more_may_come, Input *input)
{
    const bool is_escape = bytes->at[0] == KEY_ESCAPE;
    size_t size = is_escape ? decode_escape(*bytes, input) : decode_character(*bytes, input);
    if (!size) {
        if (more_may_come)
            return false;
        *input = key_input(is_escape && bytes->size == 1 ? KEY_ESCAPE : 0);
        size = is_escape ? bytes->size : 1;
    }
    *bytes = text_from(*bytes, size);
    return true;
}

Key key_parse(Text name)
{
    for (size_t i = 0; i < COUNT_OF(KEY_NAMES); i++)
        if (text_is(name, KEY_NAMES[i].name))
            return KEY_NAMES[i].key;
    if (name.size == 3 && text_starts(name, "C-") && name.at[2] >= 'a' && name.at[2] <= 'z')
        return CONTROL(name.at[2]);
    int64_t number;
    if (text_starts(name, "F") && text_to_int(text_from(name, 1), &number))
        return number >= 1 && number <= FUNCTION_KEYS ? KEY_FUNCTION + (Key)number - 1 : 0;
    const Key key = name.size ? utf8_next(&name) : 0;
    return name.size || key == UTF8_REPLACEMENT || utf8_is_unsafe(key) ? 0 : key;
}

void key_describe(Key key, Buffer *name)
{
    for (size_t i = 0; i < COUNT_OF(KEY_NAMES); i++) {
        if (KEY_NAMES[i].key == key) {
            buffer_add(name, text_of(KEY_NAMES[i].name));
            return;
        }
    }
    if (key >= KEY_FUNCTION)
        buffer_printf(name, "F%u", key - KEY_FUNCTION + 1);
    else if (key < ' ')
        buffer_printf(name, "C-%c", (char)(key + 'a' - 1));
    else
        utf8_add(name, key);
}
