/* Prints the help. */
#include "cli/help.h"

#include "cli/command.h"
#include "cli/load_flags.h"

enum { NAME_WIDTH = 25 };

static void print_entry(const char *name, const char *help, FILE *file)
{
    if (strlen(name) < NAME_WIDTH)
        fprintf(file, "  %-*s%s\n", NAME_WIDTH, name, help);
    else
        fprintf(file, "  %s\n  %*s%s\n", name, NAME_WIDTH, "", help);
}

static void print_flags(const char *title, const Flag *flags, FILE *file)
{
    if (!flags || !flags->name)
        return;
    fprintf(file, "\n%s:\n", title);
    Buffer name = { 0 };
    for (const Flag *flag = flags; flag->name; flag++) {
        buffer_cut(&name, 0);
        if (flag->letter)
            buffer_printf(&name, "-%c, ", flag->letter);
        buffer_printf(&name, "--%s%s%s", flag->name, flag->argument ? " " : "",
                      flag->argument ? flag->argument : "");
        print_entry(name.at, flag->help, file);
    }
    buffer_free(&name);
}

static void print_views(FILE *file)
{
    fputs("\nViews of report:\n", file);
    for (size_t i = 0; view_at(i); i++)
        print_entry(view_at(i)->name, view_at(i)->help, file);
}

static void print_commands(FILE *file)
{
    fputs("Usage: tracepane [COMMAND] [FILE|DIR...] [OPTION...]\n"
          "Browse profiles and traces in a terminal. Several inputs are one trace; the\n"
          "default is ./perf.data, and - is standard input. Options may stand anywhere.\n"
          "\nCommands:\n",
          file);
    Buffer usage = { 0 };
    for (size_t i = 0; command_at(i); i++) {
        const Command *command = command_at(i);
        buffer_cut(&usage, 0);
        buffer_printf(&usage, i ? "%s %s" : "[%s] %s", command->name, command->usage);
        print_entry(usage.at, command->help, file);
    }
    buffer_free(&usage);
}

static void print_help(const Command *command, const View *view, FILE *file)
{
    if (command)
        fprintf(file, "Usage: tracepane %s %s\n%s\n", command->name, command->usage,
                view ? view->help : command->help);
    else
        print_commands(file);
    if (!command || (command == command_find("report") && !view))
        print_views(file);
    print_flags("Options of this view", view ? view->flags : NULL, file);
    print_flags(command ? "Options of this command" : "Options of the browser",
                (command ? command : command_default())->flags, file);
    print_flags("Selection (FN is a function's name, or a glob)", selection_flags, file);
    print_flags("Common options", common_flags, file);
    print_flags("Loading", load_flags, file);
    fputs("\nExit status: 0; 1 for input that cannot be used; 2 for a wrong call; 3 when\n"
          "report --fail-above is exceeded. `tracepane help COMMAND` and the manual say more.\n",
          file);
    if (command && command->exit_status)
        fprintf(file, "For `%s`, %s.\n", command->name, command->exit_status);
}

void help_print(const Options *options, FILE *file)
{
    print_help(options->command_given ? options->command : NULL, options->view, file);
}

static Status run_help(Options *options)
{
    const char *topic = options->operands.count ? options->operands.at[0] : NULL;
    const char *last = topic ? *column_last(&options->operands) : NULL;
    const bool is_command = topic && command_find(topic) && last == topic;
    const View *view = topic && !is_command ? view_find(last) : NULL;
    const Command *command = topic ? command_find(view ? "report" : topic) : NULL;
    if (topic && !command)
        return command_fail(STATUS_USAGE, "%s is no command or view; try tracepane --help", topic);
    print_help(command, view, stdout);
    return STATUS_OK;
}

const Command help_command = { "help", "[COMMAND|VIEW]", "list the options of one of them",
                               .run = run_help };
