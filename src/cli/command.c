/* The list of subcommands, and how they fail. */
#include "cli/command.h"

#include "base/alloc.h"
#include "base/utf8.h"

extern const Command browse_command, report_command, query_command, diff_command, export_command,
    record_command, top_command, stacks_command, index_command, complete_command, help_command;

static const Command *const COMMANDS[] = {
    &browse_command, &report_command,   &query_command, &diff_command,
    &export_command, &record_command,   &top_command,   &stacks_command,
    &index_command,  &complete_command, &help_command,
};

const Command *command_at(size_t index)
{
    return index < COUNT_OF(COMMANDS) ? COMMANDS[index] : NULL;
}

const Command *command_find(const char *name)
{
    const Command *command;
    for (size_t i = 0; (command = command_at(i)); i++)
        if (strcmp(command->name, name) == 0)
            break;
    return command;
}

const Command *command_default(void)
{
    return command_at(0);
}

Status command_fail(Status status, const char *format, ...)
{
    Buffer message = { 0 }, safe = { 0 };
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&message, format, arguments);
    va_end(arguments);
    utf8_add_safe(&safe, buffer_text(&message));
    fflush(stdout);
    fprintf(stderr, "tracepane: %s\n", buffer_string(&safe));
    buffer_free(&message);
    buffer_free(&safe);
    return status;
}
