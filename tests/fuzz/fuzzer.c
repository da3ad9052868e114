/* libFuzzer's entry points. $FUZZ_TARGET names the target; without it, the names are listed.
 * $FUZZ_THOROUGH asks for every analysis of every input, and $FUZZ_SECONDS limits the CPU time.
 * `--accepted FILE...` only prints the files that the target can read. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/file.h"
#include "support/fuzz_targets.h"

int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *target;
static bool thorough;

static bool is_target(const char *name)
{
    for (size_t i = 0; name && fuzz_target_name(i); i++)
        if (strcmp(name, fuzz_target_name(i)) == 0)
            return true;
    return false;
}

static void print_accepted(char *const *paths)
{
    for (; *paths; paths++) {
        Buffer bytes = { 0 };
        Error error;
        if (file_read(*paths, SIZE_MAX / 2, &bytes, &error) &&
            fuzz_target_run(target, buffer_text(&bytes), thorough))
            puts(*paths);
        buffer_free(&bytes);
    }
}

/* libFuzzer limits only the wall time, but ends in good order at SIGUSR1. */
static void limit_cpu_time(time_t seconds)
{
    struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1 };
    timer_t timer;
    if (timer_create(CLOCK_PROCESS_CPUTIME_ID, &event, &timer) != 0 ||
        timer_settime(timer, 0, &(struct itimerspec){ .it_value.tv_sec = seconds }, NULL) != 0)
        abort();
}

int LLVMFuzzerInitialize(const int *argc, char ***argv)
{
    target = getenv("FUZZ_TARGET");
    thorough = getenv("FUZZ_THOROUGH");
    if (!is_target(target)) {
        for (size_t i = 0; fuzz_target_name(i); i++)
            puts(fuzz_target_name(i));
        exit(target ? EXIT_FAILURE : EXIT_SUCCESS);
    }
    if (*argc > 1 && strcmp((*argv)[1], "--accepted") == 0) {
        print_accepted(*argv + 2);
        exit(EXIT_SUCCESS);
    }
    const char *seconds = getenv("FUZZ_SECONDS");
    if (seconds)
        limit_cpu_time(atol(seconds));
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_target_run(target, (Text){ (const char *)data, size }, thorough);
    return 0;
}
