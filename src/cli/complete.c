/* `tracepane complete -- WORD...`: what may take the place of the last word. The completion scripts
 * of all shells ask this, so they know exactly the commands, views and flags that the help lists.
 *
 * The first line tells the shell what to add by itself: "files", "programs" or "nothing". Each
 * further line is a word, a tab and its description. */
#include "base/alloc.h"
#include "cli/command.h"
#include "cli/load_flags.h"

static void offer(const char *typed, const char *prefix, Text word, const char *help)
{
    char *whole = alloc_printf("%s%.*s", prefix, TEXT_ARG(word));
    if (text_starts(text_of(whole), typed))
        printf("%s\t%s\n", whole, help);
    free(whole);
}

/* In the order in which the parser tries them, without those that an earlier one hides. */
typedef COLUMN(const Flag *) FlagList;

static const Flag *find_flag(const FlagList *flags, Text name, char letter)
{
    for (size_t i = 0; i < flags->count; i++)
        if (letter ? flags->at[i]->letter == letter : text_is(name, flags->at[i]->name))
            return flags->at[i];
    return NULL;
}

static FlagList flags_of(const Options *line)
{
    const Flag *const tables[] = { line->view ? line->view->flags : NULL, line->command->flags,
                                   selection_flags, common_flags, load_flags };
    FlagList flags = { 0 };
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const Flag *flag = tables[i]; flag && flag->name; flag++)
            if (!find_flag(&flags, text_of(flag->name), 0))
                column_push(&flags, flag);
    return flags;
}

/* The flag that `word` spells, if that takes a value. */
static const Flag *flag_with_value(const FlagList *flags, Text word)
{
    const Flag *flag = text_starts(word, "--") ? find_flag(flags, text_from(word, 2), 0)
                       : word.size == 2 && word.at[0] == '-' ? find_flag(flags, word, word.at[1])
                                                             : NULL;
    return flag && flag->argument ? flag : NULL;
}

static Text without_brackets(const char *help, Buffer *plain)
{
    for (int depth = 0; *help; help++) {
        depth += *help == '(' || *help == '[';
        if (!depth && !text_starts(text_of(help), " ("))
            buffer_add_char(plain, *help);
        depth -= *help == ')' || *help == ']';
    }
    return buffer_text(plain);
}

/* A flag with a fixed set of values lists them in its help, as "a, b (remark) or c". */
static void offer_choices(const Flag *flag, const char *typed, const char *prefix)
{
    Buffer plain = { 0 };
    Text rest = without_brackets(flag->help, &plain);
    COLUMN(Text) choices = { 0 };
    Text word;
    while ((word = text_word(&rest)).size && (!choices.count || text_ends(word, ",")))
        if (text_ends(word, ","))
            column_push(&choices, text_head(word, word.size - 1));
    if (choices.count && text_is(text_word(&rest), "or")) {
        Text last = text_word(&rest);
        column_push(&choices, word);
        column_push(&choices, text_split(&last, ';'));
        for (size_t i = 0; i < choices.count; i++)
            offer(typed, prefix, choices.at[i], "");
    }
    column_free(&choices);
    buffer_free(&plain);
}

static void complete_value(const Flag *flag, const char *typed, const char *prefix)
{
    const Text argument = text_of(flag->argument);
    const bool is_path =
        text_starts(argument, "FILE") || text_is(argument, "DIR") || text_is(argument, "OUT");
    puts(is_path ? "files" : "nothing");
    if (!is_path)
        offer_choices(flag, typed, prefix);
}

static void complete_operand(const Options *line, const char *typed)
{
    const bool is_first = line->operands.count == 0;
    const bool is_help = line->command == command_find("help");
    const bool wants_view = line->command == command_find("report") && !line->view;
    puts(is_help || wants_view                     ? "nothing"
         : line->command->runs_program && is_first ? "programs"
                                                   : "files");
    for (size_t i = 0; is_first && (is_help || !line->command_given) && command_at(i); i++)
        offer(typed, "", text_of(command_at(i)->name), command_at(i)->help);
    for (size_t i = 0; is_first && (is_help || wants_view) && view_at(i); i++)
        offer(typed, "", text_of(view_at(i)->name), view_at(i)->help);
}

static void complete_word(const Options *line, const char *previous, const char *typed)
{
    FlagList flags = flags_of(line);
    Text value = text_of(typed);
    const Text name = text_split(&value, '=');
    const Flag *awaited = flag_with_value(&flags, text_of(previous));
    const Flag *attached = strchr(typed, '=') ? flag_with_value(&flags, name) : NULL;
    if (awaited) {
        complete_value(awaited, typed, "");
    } else if (attached) {
        char *prefix = alloc_printf("%.*s=", TEXT_ARG(name));
        complete_value(attached, typed, prefix);
        free(prefix);
    } else if (typed[0] == '-') {
        puts("nothing");
        for (size_t i = 0; i < flags.count; i++)
            offer(typed, "--", text_of(flags.at[i]->name), flags.at[i]->help);
    } else {
        complete_operand(line, typed);
    }
    column_free(&flags);
}

static Status run(Options *options)
{
    const WordList *words = &options->operands;
    if (!words->count)
        return command_fail(STATUS_USAGE, "complete needs the words that were typed, after --");
    const size_t before = words->count - 1;
    const char *typed = words->at[before];

    /* A line that is unfinished or wrong still has its command and view. */
    Options line;
    Error ignored;
    options_parse(&line, (int)before, (char **)words->at, &ignored);
    if (line.command->runs_program && line.operands.count)
        puts("files");
    else
        complete_word(&line, before ? words->at[before - 1] : "", typed);
    options_free(&line);
    return STATUS_OK;
}

const Command complete_command = { "complete", "-- WORD...",
                                   "for shells: list what could finish the last word", .run = run };
