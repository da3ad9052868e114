/* `tracepane stacks`: records for a moment, in memory, and prints where each thread is. */
#include <poll.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/record.h"
#include "record/live.h"

/* Long enough to catch threads that run, and to tell a lock that stays held from one that is busy.
 */
enum { MILLISECONDS = 200 };

static const Flag stacks_flags[] = {
    { "pid", 'p', "PID,PID", "the processes, each with those that it has started" },
    { "table", 0, "NAME", "print only this table: rows, frames, threads or findings" },
    { 0 },
};

static Status print_stacks(const Options *options, Live *live)
{
    poll(NULL, 0, MILLISECONDS);
    live_finish(live);
    Error error;
    int fd;
    Profile *profile = live_load(live, &fd, &error);
    if (!profile)
        return command_fail(STATUS_BAD_INPUT, "%s", error.message);
    const Status status = command_print_report(options, profile, &stacks_view);
    profile_free(profile);
    close(fd);
    return status;
}

static Status run_stacks(Options *options)
{
    if (options->operands.count || !flag_value(&options->flags, "pid"))
        return command_fail(STATUS_USAGE, "stacks needs -p PID and nothing else; for a recording, "
                                          "use `tracepane report stacks FILE`");
    RecordSettings settings;
    WordList no_command = { 0 };
    Error error;
    if (!record_read_options(options, &settings, &no_command, &error))
        return command_fail(STATUS_USAGE, "%s", error.message);
    settings.window = INT64_MAX;
    settings.needs_no_samples = true;
    Live *live = live_start(&settings, no_command.at, &options->load, &error);
    if (live && !live_has_samples(live))
        command_fail(STATUS_OK, "only threads that wait have stacks: %s", error.message);
    const Status status =
        live ? print_stacks(options, live) : command_fail(STATUS_BAD_INPUT, "%s", error.message);
    if (live)
        live_stop(live);
    record_settings_free(&settings);
    column_free(&no_command);
    return status;
}

const Command stacks_command = {
    .name = "stacks",
    .usage = "[OPTION...] -p PID",
    .help = "print where each thread of a process is",
    .flags = stacks_flags,
    .run = run_stacks,
};
