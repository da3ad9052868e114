/* Reads the config file, and rewrites its lines on function colours. */
#include "ui/config.h"

#include <unistd.h>

#include "analysis/selection/pattern.h"
#include "base/alloc.h"
#include "base/file.h"
#include "base/utf8.h"

enum { SIZE_LIMIT = 1 << 20, QUOTE_LIMIT = 40 };

#define QUOTED(word) TEXT_ARG(text_head(word, QUOTE_LIMIT))

void config_init(Config *config, unsigned colours)
{
    *config = (Config){ .mouse = true };
    keymap_init(&config->keymap);
    theme_init(&config->theme, colours);
}

void config_free(Config *config)
{
    for (size_t i = 0; i < config->function_colours.count; i++)
        free(config->function_colours.at[i].pattern);
    column_free(&config->function_colours);
    origin_rules_free(&config->origin_rules);
    buffer_free(&config->problems);
}

void config_set_function_colour(Config *config, Text pattern, Colour colour)
{
    const FunctionColour added = { alloc_printf("%.*s", TEXT_ARG(pattern)), colour };
    size_t kept = 0;
    for (size_t i = 0; i < config->function_colours.count; i++) {
        const FunctionColour old = config->function_colours.at[i];
        if (strcmp(old.pattern, added.pattern) == 0)
            free(old.pattern);
        else
            config->function_colours.at[kept++] = old;
    }
    config->function_colours.count = kept;
    if (colour == DEFAULT_COLOUR)
        free(added.pattern);
    else
        column_push(&config->function_colours, added);
}

Colour config_function_colour(const Config *config, Text name)
{
    for (size_t i = config->function_colours.count; i-- > 0;)
        if (pattern_matches_function(pattern_of(text_of(config->function_colours.at[i].pattern)),
                                     name))
            return config->function_colours.at[i].colour;
    return DEFAULT_COLOUR;
}

static bool parse_key(Text name, Key *key, Error *error)
{
    *key = key_parse(name);
    return *key || fail(error, "'%.*s' is no key", QUOTED(name));
}

/* The key loses its old meanings, so that the new ones are sure to be reached. */
static bool apply_bind(Config *config, Text rest, Error *error)
{
    Keymap keymap = config->keymap;
    Key key;
    if (!parse_key(text_word(&rest), &key, error))
        return false;
    keymap_unbind(&keymap, key);
    do {
        const Text name = text_word(&rest);
        const Action action = action_find(name);
        if (action == ACTION_NONE)
            return fail(error, "'%.*s' is no action", QUOTED(name));
        if (!keymap_bind(&keymap, key, action))
            return fail(error, "'%.*s' has too many keys", QUOTED(name));
    } while (text_trim(rest).size);
    config->keymap = keymap;
    return true;
}

static bool apply_unbind(Config *config, Text rest, Error *error)
{
    Key key;
    if (!parse_key(rest, &key, error))
        return false;
    keymap_unbind(&config->keymap, key);
    return true;
}

static bool apply_style(Config *config, Text rest, Error *error)
{
    const Text name = text_word(&rest);
    const Role role = theme_find_role(name);
    Style style;
    if (role == ROLE_COUNT)
        return fail(error, "'%.*s' is no part of the screen", QUOTED(name));
    if (!theme_parse_style(rest, &style, error))
        return false;
    if (config->theme.colours)
        config->theme.styles[role] = style;
    return true;
}

static bool apply_function(Config *config, Text rest, Error *error)
{
    const Text name = text_word(&rest), pattern = text_trim(rest);
    Colour colour;
    if (!theme_parse_colour(name, &colour) || !pattern.size)
        return fail(error, "expected 'function COLOUR NAME'");
    config_set_function_colour(config, pattern, colour);
    return true;
}

static bool add_origin_rule(Config *config, Text pattern, bool is_own, Error *error)
{
    if (!pattern.size)
        return fail(error, "expected a function, a load object, or a source file or folder");
    origin_rules_add(&config->origin_rules, pattern, is_own);
    return true;
}

static bool apply_mine(Config *config, Text rest, Error *error)
{
    return add_origin_rule(config, rest, true, error);
}

static bool apply_not_mine(Config *config, Text rest, Error *error)
{
    return add_origin_rule(config, rest, false, error);
}

static bool apply_set(Config *config, Text rest, Error *error)
{
    const Text name = text_word(&rest), value = text_trim(rest);
    bool *setting = text_is(name, "mouse")        ? &config->mouse
                    : text_is(name, "ascii")      ? &config->ascii
                    : text_is(name, "dim-others") ? &config->dim_others
                                                  : NULL;
    if (!setting)
        return fail(error, "'%.*s' is no setting: use mouse, ascii or dim-others", QUOTED(name));
    if (!text_is(value, "on") && !text_is(value, "off"))
        return fail(error, "expected 'on' or 'off'");
    *setting = text_is(value, "on");
    return true;
}

static bool apply_line(Config *config, Text line, Error *error)
{
    static const struct {
        const char *name;
        bool (*apply)(Config *config, Text rest, Error *error);
    } COMMANDS[] = {
        { "bind", apply_bind },         { "unbind", apply_unbind },     { "style", apply_style },
        { "set", apply_set },           { "function", apply_function }, { "mine", apply_mine },
        { "not-mine", apply_not_mine },
    };
    const Text command = text_word(&line);
    if (!command.size || command.at[0] == '#')
        return true;
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++)
        if (text_is(command, COMMANDS[i].name))
            return COMMANDS[i].apply(config, text_trim(line), error);
    return fail(error,
                "'%.*s' is no command: use bind, unbind, style, function, mine, not-mine or set",
                QUOTED(command));
}

static Text without_byte_order_mark(Text text)
{
    return text_from(text, text_starts(text, "\xEF\xBB\xBF") ? 3 : 0);
}

void config_parse(Config *config, Text text, const char *path)
{
    text = without_byte_order_mark(text);
    for (size_t number = 1; text.size; number++) {
        Error error;
        if (!apply_line(config, text_trim(text_split(&text, '\n')), &error))
            buffer_printf(&config->problems, "%s:%zu: %s\n", path, number, error.message);
    }
}

/* A file that does not exist is empty. */
static bool read_file(const char *path, Buffer *text, Error *error)
{
    return access(path, F_OK) != 0 || file_read(path, SIZE_LIMIT, text, error);
}

void config_load(Config *config)
{
    char *directory = file_user_directory(USER_CONFIG);
    if (!directory)
        return;
    char *path = alloc_printf("%s/config", directory);
    Buffer text = { 0 };
    Error error;
    if (read_file(path, &text, &error))
        config_parse(config, buffer_text(&text), path);
    else
        buffer_printf(&config->problems, "%s: %s\n", path, error.message);
    buffer_free(&text);
    free(path);
    free(directory);
}

OriginRules config_origin_rules(void)
{
    Config config;
    config_init(&config, 0);
    config_load(&config);
    const OriginRules rules = config.origin_rules;
    config.origin_rules = (OriginRules){ 0 };
    config_free(&config);
    return rules;
}

/* Whether the line is about the same thing as `model`, which is one of ours. */
static bool is_superseded(Text line, Text model)
{
    const Text command = text_word(&line), first = text_word(&line);
    if (!text_equal(command, text_word(&model)))
        return false;
    const Text model_first = text_word(&model);
    return text_is(command, "set") ? text_equal(first, model_first)
                                   : text_equal(text_trim(line), text_trim(model));
}

static bool rewrite(const char *path, Text old, Text line, bool add, Error *error)
{
    Draft draft;
    if (!draft_open(&draft, path, 0644, error))
        return false;
    while (old.size) {
        const Text kept = text_split(&old, '\n');
        if (!is_superseded(text_trim(kept), line)) {
            fwrite(kept.at, 1, kept.size, draft.file);
            fputc('\n', draft.file);
        }
    }
    if (add)
        fprintf(draft.file, "%.*s\n", TEXT_ARG(line));
    return draft_commit(&draft, error);
}

/* The file is read again, since another browser may have changed it; and a link is followed, since
 * people keep such files elsewhere. */
static bool save_line(const char *line, bool add, Error *error)
{
    char *directory = file_user_directory(USER_CONFIG);
    if (!directory)
        return fail(error, "there is no home directory");
    char *path = alloc_printf("%s/config", directory), *target = file_real_path(path);
    Buffer old = { 0 };
    const bool saved =
        file_make_directories(directory, error) && read_file(path, &old, error) &&
        rewrite(target ? target : path, buffer_text(&old), text_of(line), add, error);
    buffer_free(&old);
    free(target);
    free(path);
    free(directory);
    return saved;
}

bool config_save_function_colour(Text pattern, Colour colour, Error *error)
{
    Buffer line = { 0 };
    buffer_printf(&line, "function %d ", colour);
    utf8_add_safe(&line, pattern);
    const bool saved = save_line(line.at, colour != DEFAULT_COLOUR, error);
    buffer_free(&line);
    return saved;
}

bool config_save_dim_others(bool on, Error *error)
{
    return save_line("set dim-others on", on, error);
}
