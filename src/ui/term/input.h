/* Keys, pastes and mouse events, decoded from the bytes that a terminal sends. */
#pragma once

#include "base/buffer.h"

/* A Unicode character, a control character, or one of these. */
typedef uint32_t Key;

#define CONTROL(letter) ((Key)((letter)&0x1F))

enum {
    KEY_TAB = '\t',
    KEY_RETURN = '\r',
    KEY_ESCAPE = 0x1B,
    KEY_RUBOUT = 0x7F, /* Backspace */
    KEY_ARROW_UP = 0x110000,
    KEY_ARROW_DOWN,
    KEY_ARROW_RIGHT,
    KEY_ARROW_LEFT,
    KEY_LINE_START, /* Home */
    KEY_LINE_END,
    KEY_PAGE_UP,
    KEY_PAGE_DOWN,
    KEY_DELETE,
    KEY_BACK_TAB,
    KEY_FUNCTION, /* F1; the others follow, up to F12 */
};

typedef enum {
    MOUSE_PRESS,
    MOUSE_DOUBLE_CLICK, /* comes in place of the second press */
    MOUSE_DRAG,
    MOUSE_RELEASE,
    MOUSE_WHEEL_UP,
    MOUSE_WHEEL_DOWN,
} MouseKind;

typedef struct {
    MouseKind kind;
    int x, y;
    bool modified; /* with Ctrl, Alt or Shift */
} Mouse;

typedef enum { INPUT_NONE, INPUT_KEY, INPUT_PASTE, INPUT_MOUSE } InputKind;

typedef struct {
    InputKind kind;
    Key key;
    Text paste; /* points into the decoded bytes */
    Mouse mouse;
} Input;

/* Takes one event off non-empty `bytes`; an unknown sequence gives INPUT_NONE. Returns false, and
 * takes nothing, if the event is incomplete and `more_may_come`. */
bool input_decode(Text *bytes, bool more_may_come, Input *input);

/* Names are a character, "C-x", "F1", or a word such as "Enter". Parsing gives 0 for no key. */
Key key_parse(Text name);
void key_describe(Key key, Buffer *name);
