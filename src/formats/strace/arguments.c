#include "formats/strace/arguments.h"

#include "base/alloc.h"
#include "formats/strace/line.h"

enum { CLOSE_ON_EXEC = 02000000, CLONES_THREAD = 0x10000 };

/* Those that call_effects.c looks at, with their values on x86-64. */
static const struct {
    const char *name;
    int32_t value;
} constants[] = {
    { "AT_FDCWD", WORKING_DIRECTORY },
    { "FD_CLOEXEC", 1 },
    { "O_NOFOLLOW", 0400000 },
    { "O_TMPFILE", 020000000 },
    { "F_DUPFD", 0 },
    { "F_SETFD", 2 },
    { "F_DUPFD_CLOEXEC", 1030 },
    { "FIONCLEX", 0x5450 },
    { "FIOCLEX", 0x5451 },
    { "CLOSE_RANGE_UNSHARE", 2 },
    { "CLOSE_RANGE_CLOEXEC", 4 },
    { "CLONE_FS", 0x200 },
    { "CLONE_FILES", 0x400 },
    { "CLONE_PIDFD", 0x1000 },
    { "CLONE_THREAD", CLONES_THREAD },
    { "CLONE_NEWNS", 0x20000 },
    { "CLONE_NEWUSER", 0x10000000 },
};

/* ---- Splitting ---- */

/* Of the string that begins the text, with its quotes. */
static size_t string_size(Text text)
{
    size_t size = 1;
    while (size < text.size && text.at[size] != '"')
        size += text.at[size] == '\\' ? 2 : 1;
    return MIN(size + 1, text.size);
}

/* The name inside an annotation. A socket's has arrows: "<TCP:[10.0.0.1:80->10.0.0.2:4711]>". */
static Text annotated_name(Text annotation)
{
    const Text name = text_from(annotation, 1);
    const bool is_path = text_starts(name, "/");
    size_t size = 0;
    while (size < name.size && name.at[size] != '<' &&
           (name.at[size] != '>' || (!is_path && size && name.at[size - 1] == '-')))
        size++;
    return text_head(name, size);
}

static Text take_argument(Text *rest)
{
    size_t size = 0;
    for (int64_t depth = 0; size < rest->size && (depth > 0 || rest->at[size] != ','); size++) {
        const char byte = rest->at[size];
        if (byte == '"')
            size += string_size(text_from(*rest, size)) - 1;
        else if (byte == '<' && size + 1 < rest->size && rest->at[size + 1] != '<')
            size += annotated_name(text_from(*rest, size)).size;
        else
            depth += (byte == '(' || byte == '[' || byte == '{') -
                     (byte == ')' || byte == ']' || byte == '}');
    }
    const Text argument = text_trim(text_head(*rest, size));
    *rest = text_from(*rest, size + 1);
    return argument;
}

/* ---- Strings ---- */

/* `text` follows a backslash, and is not empty. */
static char take_escape(Text *text)
{
    static const char letters[] = "tnvfr";
    const char first = *text->at;
    uint64_t value = 0;
    size_t size = 0;
    while (size < MIN(text->size, 3) && text->at[size] >= '0' && text->at[size] <= '7')
        value = value * 8 + (unsigned)(text->at[size++] - '0');
    if (first == 'x' && text_to_hex(text_head(text_from(*text, 1), 2), &value))
        size = 3;
    *text = text_from(*text, MAX(size, 1));
    const char *letter = memchr(letters, first, sizeof letters - 1);
    return (char)(size ? (int)value : letter ? '\t' + (int)(letter - letters) : first);
}

static void add_unescaped(Buffer *buffer, Text text)
{
    while (text.size) {
        buffer_add(buffer, text_split(&text, '\\'));
        if (text.size)
            buffer_add_char(buffer, take_escape(&text));
    }
}

/* One that strace has shortened keeps its dots. */
static void add_string(Buffer *buffer, Text argument)
{
    if (!text_starts(argument, "\""))
        return;
    Text inside = text_from(text_head(argument, string_size(argument)), 1);
    const bool is_closed = text_drop_suffix(&inside, "\"");
    add_unescaped(buffer, inside);
    if (!is_closed || text_ends(argument, "..."))
        buffer_add(buffer, TEXT("..."));
}

static StringId keep_text(ArgumentParser *parser)
{
    const StringId id = builder_string(parser->builder, buffer_text(&parser->text));
    buffer_cut(&parser->text, 0);
    return id;
}

static StringId string_of(ArgumentParser *parser, Text argument)
{
    add_string(&parser->text, argument);
    return keep_text(parser);
}

StringId strace_descriptor_name(ArgumentParser *parser, Text annotation)
{
    if (!text_starts(annotation, "<"))
        return 0;
    Text name = annotated_name(annotation);
    if (name.size + 1 == annotation.size)
        return 0;
    text_drop_suffix(&name, " (deleted)");
    add_unescaped(&parser->text, name);
    return keep_text(parser);
}

static StringId command_of(ArgumentParser *parser, Text list)
{
    if (!text_starts(list, "["))
        return 0;
    text_drop_suffix(&list, "]");
    for (list = text_from(list, 1); list.size;) {
        const Text word = take_argument(&list);
        if (parser->text.count)
            buffer_add_char(&parser->text, ' ');
        if (text_starts(word, "..."))
            buffer_add(&parser->text, TEXT("..."));
        add_string(&parser->text, word);
    }
    return keep_text(parser);
}

/* ---- Numbers ---- */

static bool find_value(Text word, int64_t *value)
{
    if (strace_take_number(&word, value))
        return true;
    word = text_head(word, text_find_char(word, '<'));
    for (size_t i = 0; i < COUNT_OF(constants); i++) {
        *value = constants[i].value;
        if (text_is(word, constants[i].name))
            return true;
    }
    *value = CLOSE_ON_EXEC;
    return text_ends(word, "_CLOEXEC");
}

static int32_t number_of(Text argument, int32_t unknown)
{
    int64_t value;
    return find_value(argument, &value) ? (int32_t)value : unknown;
}

static int32_t flags_of(Text argument)
{
    int32_t flags = 0;
    while (argument.size)
        flags |= number_of(text_split(&argument, '|'), 0);
    return flags;
}

/* ---- Calls ---- */

static void read_clone(Text text, StraceArguments *arguments)
{
    text = text_from(text_from(text, text_find(text, "flags=")), strlen("flags="));
    arguments->numbers[0] = flags_of(text_split(&text, ','));
    arguments->makes_thread = arguments->numbers[0] & CLONES_THREAD;
}

static void read_pair(Text text, StraceArguments *arguments)
{
    text = text_from(text_from(text, text_find_char(text, '[')), 1);
    int32_t *pair = &arguments->numbers[PAIR_POSITION];
    pair[0] = number_of(take_argument(&text), -1);
    pair[1] = number_of(take_argument(&text), -1);
    arguments->has_pair = pair[0] >= 0 && pair[1] >= 0;
}

static int32_t read_lettered(ArgumentParser *parser, const SystemCall *kind, char letter,
                             Text argument, StraceArguments *arguments)
{
    const bool is_command = kind->effect == EFFECT_FCNTL || kind->effect == EFFECT_IOCTL;
    switch (letter) {
    case 'f':
    case 'd':
    case 's':
        *(letter == 's' ? &arguments->source : &arguments->file) =
            strace_descriptor_name(parser, text_from(argument, text_find_char(argument, '<')));
        return number_of(argument, -1);
    case 'p': arguments->path = string_of(parser, argument); return text_starts(argument, "0x");
    case 'n': return is_command ? number_of(argument, -1) : flags_of(argument);
    case 'c':
    case 'm':
    case 'k': return flags_of(argument);
    default: return 0;
    }
}

StraceArguments strace_arguments_parse(ArgumentParser *parser, const SystemCall *kind, Text text)
{
    StraceArguments arguments = { 0 };
    Text rest = text;
    for (size_t i = 0; kind->arguments[i]; i++)
        arguments.numbers[i] =
            read_lettered(parser, kind, kind->arguments[i], take_argument(&rest), &arguments);
    if (kind->effect == EFFECT_EXECUTE)
        arguments.command = command_of(parser, take_argument(&rest));
    else if (kind->effect == EFFECT_FORK)
        read_clone(text, &arguments);
    else if (kind->effect == EFFECT_CREATE_PAIR)
        read_pair(text, &arguments);
    else if (text_is(kind->name, "getcwd") ||
             (text_is(kind->name, "prctl") && text_is(take_argument(&rest), "PR_SET_NAME")))
        arguments.path = string_of(parser, take_argument(&rest));
    return arguments;
}
