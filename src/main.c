/* tracepane: browse profiles and traces in a terminal. */
#include <errno.h>
#include <signal.h>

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

static void do_nothing(int number)
{
    (void)number;
}

/* Then a limit on the size of files fails the write, as a full disk does. Unlike SIG_IGN, a handler
 * does not pass to the programs that we start. */
static void survive_file_size_limit(void)
{
    struct sigaction old;
    if (sigaction(SIGXFSZ, NULL, &old) == 0 && old.sa_handler == SIG_DFL)
        sigaction(SIGXFSZ, &(struct sigaction){ .sa_handler = do_nothing }, NULL);
}

int main(int argc, char **argv)
{
    survive_file_size_limit();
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
