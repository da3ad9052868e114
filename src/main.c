/* tracepane: browse profiles and traces in a terminal. */
#include <errno.h>

#include "cli/command.h"
#include "cli/help.h"

static Status run(Options *options)
{
    if (flag_value(&options->flags, "help")) {
        help_print(options, stdout);
        return STATUS_OK;
    }
    if (flag_value(&options->flags, "version")) {
        puts("tracepane " PACKAGE_VERSION);
#ifdef MISSING_LIBRARIES
        puts("built without:" MISSING_LIBRARIES);
#endif
        return STATUS_OK;
    }
    return options->command->run(options);
}

int main(int argc, char **argv)
{
    Options options;
    Error error;
    Status status = options_parse(&options, argc - 1, argv + 1, &error)
                        ? run(&options)
                        : command_fail(STATUS_USAGE, "%s", error.message);
    options_free(&options);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == STATUS_OK)
        status = command_fail(STATUS_BAD_INPUT, "cannot write the output: %s", strerror(errno));
    return (int)status;
}
