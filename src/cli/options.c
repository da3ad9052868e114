/* Parses the command line. Options may stand anywhere, so a first pass finds the command and the
 * view, whose own flags the second pass then knows. */
#include "cli/options.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/spelling.h"
#include "base/workers.h"
#include "cli/command.h"
#include "cli/load_flags.h"
#include "ui/config.h"

enum { WIDTH_OF_A_PIPE = 100, LEAST_WIDTH = 20, MOST_WIDTH = 10000 };

typedef enum {
    FLAG_FUNCTION,
    FLAG_BASE,
    FLAG_FORMAT,
    FLAG_LIMIT,
    FLAG_SORT,
    FLAG_WIDTH,
    FLAG_ASCII,
    FLAG_COLOR,
    FLAG_SYMFS,
    FLAG_KALLSYMS,
    FLAG_SOURCE_MAP,
    FLAG_MINE,
    FLAG_NOT_MINE,
    FLAG_JOBS,
    FLAG_NO_CACHE,
    FLAG_HELP,
    FLAG_VERSION,
    FLAG_COUNT,
} CommonFlag;

const Flag common_flags[FLAG_COUNT + 1] = {
    [FLAG_FUNCTION] = { "function", 0, "FN", "the function to show; --focus selects one" },
    [FLAG_BASE] = { "base", 0, "FILE", "compare with this recording" },
    [FLAG_FORMAT] = { "format", 0, "KIND", "text, tsv, csv or json" },
    [FLAG_LIMIT] = { "limit", 0, "N", "print at most N rows; 0 for all" },
    [FLAG_SORT] = { "sort", 0, "COLUMN", "sort by that column; -COLUMN the other way" },
    [FLAG_WIDTH] = { "width", 0, "N", "fit text into N columns" },
    [FLAG_ASCII] = { "ascii", 0, NULL, "draw with ASCII only" },
    [FLAG_COLOR] = { "color", 0, "WHEN", "auto, always or never" },
    [FLAG_SYMFS] = { "symfs", 'u', "DIR", "look for binaries and debug files in this tree" },
    [FLAG_KALLSYMS] = { "kallsyms", 0, "FILE", "the recording machine's /proc/kallsyms" },
    [FLAG_SOURCE_MAP] = { "source-map", 0, "OLD=NEW", "source under OLD is now under NEW" },
    [FLAG_MINE] = { "mine", 0, "GLOB", "this function, object, file or folder is your code" },
    [FLAG_NOT_MINE] = { "not-mine", 0, "GLOB", "and this is not" },
    [FLAG_JOBS] = { "jobs", 'j', "N", "use N threads; the default is all cores" },
    [FLAG_NO_CACHE] = { "no-cache", 0, NULL, "neither read nor write the cache" },
    [FLAG_HELP] = { "help", 'h', NULL, "print this" },
    [FLAG_VERSION] = { "version", 0, NULL, "print the version" },
};

/* One word of the form --name, --name=value, -x or -xvalue. */
typedef struct {
    Text name; /* empty for the short form */
    char letter;
    const char *attached; /* NULL if there is no value */
} FlagWord;

static bool is_flag(const char *word)
{
    return word[0] == '-' && word[1] && !strchr(word, '\n') && strncmp(word, "-- ", 3) != 0;
}

static FlagWord split_flag(const char *word)
{
    if (word[1] != '-')
        return (FlagWord){ TEXT(""), word[1], word[2] ? word + 2 : NULL };
    const char *equals = strchr(word, '=');
    Text rest = text_of(word + 2);
    return (FlagWord){ text_split(&rest, '='), 0, equals ? equals + 1 : NULL };
}

static const Flag *find_in(const Flag *flags, FlagWord word)
{
    for (; flags && flags->name; flags++)
        if (word.letter ? flags->letter == word.letter : text_is(word.name, flags->name))
            return flags;
    return NULL;
}

/* The lists of flags that the call may use. Earlier ones win, and some may be NULL. */
typedef struct {
    const Flag *at[5];
} FlagTables;

static FlagTables flag_tables(const Options *options)
{
    return (FlagTables){ { options->view ? options->view->flags : NULL, options->command->flags,
                           selection_flags, common_flags, load_flags } };
}

static const Flag *find_flag(const Options *options, FlagWord word)
{
    const FlagTables tables = flag_tables(options);
    const Flag *flag = NULL;
    for (size_t i = 0; !flag && i < COUNT_OF(tables.at); i++)
        flag = find_in(tables.at[i], word);
    return flag;
}

/* Also among the flags of other commands and views, one of which `owner` then names. */
static const Flag *find_any_flag(const Options *options, FlagWord word, const char **owner)
{
    const Flag *flag = find_flag(options, word);
    for (size_t i = 0; !flag && command_at(i); i++)
        if ((flag = find_in(command_at(i)->flags, word)))
            *owner = command_at(i)->name;
    for (size_t i = 0; !flag && view_at(i); i++)
        if ((flag = find_in(view_at(i)->flags, word)))
            *owner = view_at(i)->name;
    return flag;
}

/* The index of the first operand from `i` on, or `count`. */
static int next_operand(const Options *options, int count, char **words, int i)
{
    for (; i < count && is_flag(words[i]); i++) {
        if (strcmp(words[i], "--") == 0)
            return count;
        const char *owner;
        const FlagWord word = split_flag(words[i]);
        const Flag *flag = find_any_flag(options, word, &owner);
        i += flag && flag->argument && !word.attached;
    }
    return MIN(i, count);
}

static bool parse_number(const Flag *flag, const char *value, int64_t least, int64_t most,
                         int64_t *number, Error *error)
{
    return (text_to_int(text_of(value), number) && *number >= least && *number <= most) ||
           (most == INT64_MAX
                ? fail(error, "--%s %s: expected a number from %d", flag->name, value, (int)least)
                : fail(error, "--%s %s: expected a number from %d to %d", flag->name, value,
                       (int)least, (int)most));
}

/* `choices` is in the order of an enumeration. */
static bool parse_choice(const Flag *flag, const char *value, const char *choices, int64_t *index,
                         Error *error)
{
    Text rest = text_of(choices);
    for (*index = 0; rest.size; ++*index)
        if (text_is(text_word(&rest), value))
            return true;
    return fail(error, "--%s %s: expected %s", flag->name, value, flag->help);
}

static bool apply_common_flag(Options *options, const Flag *flag, const char *value, Error *error)
{
    int64_t number = 0;
    bool valid = true;
    switch (flag - common_flags) {
    case FLAG_BASE: column_push(&options->base, value); break;
    case FLAG_FORMAT:
        valid = parse_choice(flag, value, "text tsv json csv", &number, error);
        options->style.format = (OutputFormat)number;
        options->format_given = true;
        break;
    case FLAG_LIMIT:
        valid = parse_number(flag, value, 0, INT64_MAX, &number, error);
        options->style.limit = number ? (size_t)number : SIZE_MAX;
        break;
    case FLAG_WIDTH:
        valid = parse_number(flag, value, LEAST_WIDTH, MOST_WIDTH, &number, error);
        options->style.width = (size_t)number;
        break;
    case FLAG_ASCII: options->style.ascii = true; break;
    case FLAG_COLOR:
        valid = parse_choice(flag, value, "auto always never", &number, error);
        options->color = (ColorChoice)number;
        break;
    case FLAG_SYMFS: column_push(&options->load.symbols.roots, value); break;
    case FLAG_KALLSYMS: options->load.symbols.kallsyms = value; break;
    case FLAG_SOURCE_MAP:
        valid = strchr(value, '=') || fail(error, "--source-map %s: expected OLD=NEW", value);
        column_push(&options->load.symbols.source_maps, value);
        break;
    case FLAG_MINE:
    case FLAG_NOT_MINE:
        origin_rules_add(&options->load.symbols.origin_rules, text_of(value),
                         flag == &common_flags[FLAG_MINE]);
        break;
    case FLAG_JOBS:
        valid = parse_number(flag, value, 1, INT64_MAX, &number, error);
        options->load.jobs = (unsigned)MIN(number, MAX_JOBS);
        break;
    case FLAG_NO_CACHE: options->load.no_cache = true; break;
    }
    return valid;
}

static const char *caller_name(const Options *options)
{
    return options->view ? options->view->name : options->command->name;
}

static const char *nearest_flag(const Options *options, Text name)
{
    const FlagTables tables = flag_tables(options);
    Spelling spelling = { .word = name };
    for (size_t i = 0; i < COUNT_OF(tables.at); i++)
        for (const Flag *flag = tables.at[i]; flag && flag->name; flag++)
            spelling_offer(&spelling, flag->name);
    return spelling.nearest;
}

/* With the call's own files, where both came before the flag. */
static bool refuse_gate(const Options *options, const char *threshold, Error *error)
{
    const bool has_files = options->operands.count == 2;
    Buffer call = { 0 };
    flag_quote(&call, text_of(has_files ? options->operands.at[1] : "NEW"));
    buffer_add(&call, TEXT(" --base "));
    flag_quote(&call, text_of(has_files ? options->operands.at[0] : "BASE"));
    selection_print(&options->selection, &call);
    buffer_add(&call, TEXT(" --fail-above "));
    flag_quote(&call, text_of(threshold ? threshold : "PERCENT"));
    fail(error, "`diff` has no --fail-above; use: tracepane report functions %s",
         buffer_string(&call));
    buffer_free(&call);
    return false;
}

/* `next` is the word after it, or NULL. */
static bool refuse_flag(const Options *options, const char *word, const char *next, Error *error)
{
    const FlagWord given = split_flag(word);
    const char *owner = NULL, *command = options->command->name;
    const Flag *flag = find_any_flag(options, given, &owner);
    const Text name = flag ? text_of(flag->name) : given.name;
    if (text_is(name, "fail-above") && strcmp(command, "diff") == 0)
        return refuse_gate(options, given.attached ? given.attached : next, error);
    if ((text_is(name, "output") || text_is(name, "to")) && options->view)
        return fail(error,
                    "%s: a report is printed; use: tracepane report %s ... --format csv > FILE",
                    word, options->view->name);
    if (text_is_among(name, "add-sql-package override-sql-package add-sql-module "
                            "override-sql-module"))
        return fail(error,
                    "%s is trace_processor's; use --modules DIR, where the module a.b is "
                    "DIR/a/b.sql",
                    word);
    if (owner)
        return fail(error, "%s is an option of `%s`, not of `%s`", word, owner,
                    caller_name(options));
    const char *nearest = nearest_flag(options, name);
    return nearest ? fail(error, "unknown option %s; did you mean --%s?", word, nearest)
                   : fail(error, "unknown option %s; try tracepane help %s", word,
                          caller_name(options));
}

bool options_view_takes_function(const Options *options)
{
    const View *view = options->view;
    return view && (text_is(text_of(view->required), "function") ||
                    strcmp(view->name, "lines") == 0 || strcmp(view->name, "addresses") == 0);
}

/* --function looks like a selection, and is none. That must not decide what leaves in an export,
 * or whether a gate passes. */
static bool check_function(const Options *options, Error *error)
{
    const bool misleads =
        options->command == command_find("export") ||
        (flag_value(&options->flags, "fail-above") && !options_view_takes_function(options));
    return !misleads || !flag_value(&options->flags, "function") ||
           fail(error,
                "`%s` does not use --function: to select a function and what it calls, use --focus",
                caller_name(options));
}

static bool refuse_view(const char *word, Error *error)
{
    Spelling spelling = { .word = text_of(word) };
    for (size_t i = 0; view_at(i); i++)
        spelling_offer(&spelling, view_at(i)->name);
    return spelling.nearest
               ? fail(error, "%s is no view; did you mean `%s`?", word, spelling.nearest)
               : fail(error, "%s is no view; `tracepane help report` lists them", word);
}

/* A first operand that names no command is a file, unless there is none and it resembles one. */
static bool check_first_operand(const char *word, Error *error)
{
    if (access(word, F_OK) == 0 || strpbrk(word, "./"))
        return true;
    if (view_find(word))
        return fail(error, "%s is no file or command; did you mean `report %s`?", word, word);
    Spelling spelling = { .word = text_of(word) };
    for (size_t i = 0; command_at(i); i++)
        spelling_offer(&spelling, command_at(i)->name);
    return !spelling.nearest ||
           fail(error, "%s is no file or command; did you mean `%s`?", word, spelling.nearest);
}

/* Takes the flag at `*index`, and its value. */
static bool take_flag(Options *options, int count, char **words, int *index, Error *error)
{
    const FlagWord word = split_flag(words[*index]);
    const Flag *flag = find_flag(options, word);
    if (!flag)
        return refuse_flag(options, words[*index], *index + 1 < count ? words[*index + 1] : NULL,
                           error);
    if (!flag->argument && word.attached)
        return fail(error, "%s: --%s takes no value", words[*index], flag->name);
    if (flag->argument && !word.attached && *index + 1 == count)
        return fail(error, "%s needs a value: %s", words[*index], flag->argument);
    const char *value = !flag->argument ? "" : word.attached ? word.attached : words[++*index];
    column_push(&options->flags, (FlagValue){ flag, value });

    if (flag == find_in(selection_flags, word))
        return selection_apply_flag(&options->selection, flag, value, error);
    return flag != find_in(common_flags, word) || apply_common_flag(options, flag, value, error);
}

static bool locale_is_utf8(void)
{
    static const char *const names[] = { "LC_ALL", "LC_CTYPE", "LANG" };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *value = getenv(names[i]);
        if (value && *value)
            return strcasestr(value, "utf-8") || strcasestr(value, "utf8");
    }
    return false;
}

static size_t output_width(void)
{
    struct winsize size;
    int64_t columns = WIDTH_OF_A_PIPE;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col)
        columns = size.ws_col;
    else if (!text_to_int(text_of(getenv("COLUMNS")), &columns))
        columns = WIDTH_OF_A_PIPE;
    return (size_t)MIN(MAX(columns, LEAST_WIDTH), MOST_WIDTH);
}

static void look_at_terminal(Options *options)
{
    OutputStyle *style = &options->style;
    const bool wants_color = isatty(STDOUT_FILENO) && !text_of(getenv("NO_COLOR")).size &&
                             !text_is(text_of(getenv("TERM")), "dumb");
    style->color = options->color == COLOR_AUTO ? wants_color : options->color == COLOR_ALWAYS;
    style->ascii |= !locale_is_utf8();
    if (!style->width)
        style->width = output_width();
}

bool options_parse(Options *options, int count, char **words, Error *error)
{
    *options = (Options){ .command = command_default(), .load.jobs = workers_available() };
    options->load.symbols.origin_rules = config_origin_rules();
    int command_word = next_operand(options, count, words, 0), view_word = count;
    options->command_given = command_word < count && command_find(words[command_word]);
    if (options->command_given)
        options->command = command_find(words[command_word]);
    else if (command_word < count && !check_first_operand(words[command_word], error))
        return false;
    else
        command_word = count;
    if (options->command_given && options->command == command_find("report")) {
        view_word = next_operand(options, count, words, command_word + 1);
        if (view_word < count && !(options->view = view_find(words[view_word])))
            return refuse_view(words[view_word], error);
    }

    bool flags_ended = false;
    for (int i = 0; i < count; i++) {
        if (i == command_word || i == view_word)
            continue;
        if (!flags_ended && strcmp(words[i], "--") == 0) {
            flags_ended = true;
        } else if (!flags_ended && is_flag(words[i])) {
            if (!take_flag(options, count, words, &i, error))
                return false;
        } else {
            flags_ended |= options->command->runs_program;
            column_push(&options->operands, words[i]);
        }
    }
    look_at_terminal(options);
    return check_function(options, error) && load_flags_apply(options, error);
}

void options_free(Options *options)
{
    load_flags_free(options);
    column_free(&options->operands);
    column_free(&options->flags);
    column_free(&options->base);
    column_free(&options->load.symbols.roots);
    column_free(&options->load.symbols.source_maps);
    origin_rules_free(&options->load.symbols.origin_rules);
    selection_free(&options->selection);
}

InputNames options_input_names(const Options *options, const char *const *paths, size_t count)
{
    InputNames names = { 0 };
    for (size_t i = 0; i < MAX(count, 1); i++)
        column_push(&names, count ? paths[i] : "perf.data");
    column_append(&names, options->base.at, options->base.count);
    return names;
}
