/* Look-ups in the table of actions, and the map from keys to them. */
#include "ui/action.h"

static const ActionInfo ACTIONS[ACTION_COUNT] = { { "none", "", "" },
#define X(action, ...) { __VA_ARGS__ },
#define G(heading, list) list(X)
                                                  ACTION_GROUPS(G)
#undef G
#undef X
};

static const struct {
    const char *heading;
    unsigned count;
} GROUPS[] = {
#define X(...) +1
#define G(heading, list) { heading, list(X) },
    ACTION_GROUPS(G)
#undef G
#undef X
};

const ActionInfo *action_info(Action action)
{
    return &ACTIONS[action];
}

const char *action_group(Action action)
{
    size_t group = 0;
    for (unsigned last = GROUPS[0].count; action > last; last += GROUPS[group].count)
        group++;
    return GROUPS[group].heading;
}

Action action_find(Text name)
{
    Action action = ACTION_COUNT - 1;
    while (action != ACTION_NONE && !text_is(name, ACTIONS[action].name))
        action--;
    return action;
}

void keymap_init(Keymap *keymap)
{
    *keymap = (Keymap){ 0 };
    for (Action action = 0; action < ACTION_COUNT; action++) {
        Text names = text_of(ACTIONS[action].keys);
        for (size_t i = 0; names.size; i++)
            keymap->keys[action][i] = key_parse(text_word(&names));
    }
}

static void remove_key(Key keys[MAX_ACTION_KEYS], Key key)
{
    size_t kept = 0;
    for (size_t i = 0; i < MAX_ACTION_KEYS; i++)
        if (keys[i] != key)
            keys[kept++] = keys[i];
    while (kept < MAX_ACTION_KEYS)
        keys[kept++] = 0;
}

bool keymap_bind(Keymap *keymap, Key key, Action action)
{
    Key *keys = keymap->keys[action];
    remove_key(keys, key);
    if (keys[MAX_ACTION_KEYS - 1])
        return false;
    memmove(keys + 1, keys, (MAX_ACTION_KEYS - 1) * sizeof *keys);
    keys[0] = key;
    return true;
}

void keymap_unbind(Keymap *keymap, Key key)
{
    for (Action action = 0; action < ACTION_COUNT; action++)
        remove_key(keymap->keys[action], key);
}

Action keymap_next(const Keymap *keymap, Key key, Action after)
{
    for (Action action = after + 1; action < ACTION_COUNT; action++)
        for (size_t i = 0; i < MAX_ACTION_KEYS && keymap->keys[action][i]; i++)
            if (keymap->keys[action][i] == key)
                return action;
    return ACTION_NONE;
}

void keymap_describe(const Keymap *keymap, Action action, size_t limit, Buffer *names)
{
    for (size_t i = 0; i < limit && i < MAX_ACTION_KEYS && keymap->keys[action][i]; i++) {
        if (i)
            buffer_add_char(names, ' ');
        key_describe(keymap->keys[action][i], names);
    }
}
