/* `tracepane record`: records a command or a process, and opens the result. */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/utf8.h"
#include "cli/browse.h"
#include "cli/record.h"
#include "model/units.h"
#include "record/recorder.h"

#define CLEAR_LINE "\r\033[K"

static const Flag record_flags[] = {
    RECORD_FLAGS,
    { "output", 'o', "FILE", "write here (default: perf.data); an earlier one becomes FILE.old" },
    { "force", 0, NULL, "go on even if FILE or FILE.old is read-only, or no recording" },
    { "duration", 0, "TIME", "stop after this long, such as 5s, and end the command" },
    { "compress", 'z', NULL, "compress with zstd" },
    { "no-browse", 0, NULL, "do not open the recording afterwards" },
    { 0 },
};

typedef struct {
    const RecordJob *job;
    bool shows_progress; /* a command has the terminal to itself */
} StatusLine;

/* A thread stands for its process. What pgrep has found may have ended since, or be ourselves. If
 * none is left the first stays, for the recorder to refuse. */
static void choose_processes(RecordSettings *settings)
{
    NumberList *pids = &settings->pids, chosen = { 0 }, gone = { 0 };
    Map seen = { 0 };
    for (size_t i = 0; i < pids->count; i++) {
        const int64_t pid = host_status(pids->at[i], "Tgid");
        if (pid <= 0)
            column_push(&gone, pids->at[i]);
        else if (pid != getpid() &&
                 map_intern(&seen, (uint64_t)pid, 0, chosen.count) == chosen.count)
            column_push(&chosen, (int)pid);
    }
    for (size_t i = 0; chosen.count && i < gone.count; i++)
        command_fail(STATUS_OK, "there is no process %d; going on with the others", gone.at[i]);
    if (chosen.count) {
        column_free(pids);
        *pids = chosen;
        settings->pid = pids->at[0];
    }
    column_free(&gone);
    map_free(&seen);
}

bool record_read_options(const Options *options, RecordSettings *settings, WordList *command,
                         Error *error)
{
    if (!record_settings_parse(settings, &options->flags, error))
        return false;
    settings->symbols = &options->load.symbols;
    settings->may_cache = !options->load.no_cache;
    if ((options->operands.count > 0) == (settings->pid != 0)) {
        record_settings_free(settings);
        return fail(error, "%s needs either a command, as in `tracepane %s -- ./app`, or -p PID",
                    options->command->name, options->command->name);
    }
    choose_processes(settings);
    column_append(command, options->operands.at, options->operands.count);
    column_push(command, NULL);
    return true;
}

static void describe_totals(const RecordTotals *totals, Buffer *line)
{
    buffer_printf(line, "%s sample%s of %s in %s, %s, %s lost",
                  units_count((int64_t)totals->samples).text, totals->samples == 1 ? "" : "s",
                  totals->event, units_duration(totals->elapsed).text,
                  units_bytes((int64_t)totals->bytes).text,
                  totals->lost ? units_count((int64_t)totals->lost).text : "none");
}

static void show_status(void *context, RecordStage stage, const RecordTotals *totals)
{
    const StatusLine *status = context;
    const RecordSettings *settings = status->job->settings;
    Buffer line = { 0 };
    buffer_add(&line, text_of(status->shows_progress ? CLEAR_LINE : ""));
    if (stage == RECORD_RUNNING && status->shows_progress) {
        describe_totals(totals, &line);
        buffer_add(&line, TEXT("; Ctrl-C stops"));
    } else if (stage == RECORD_FINISHED) {
        buffer_add(&line, TEXT("tracepane: "));
        utf8_add_safe(&line, text_of(status->job->path));
        buffer_add(&line, TEXT(": "));
        describe_totals(totals, &line);
        if (totals->granted)
            buffer_printf(&line, "; %s to %" PRIu64 " for the kernel to keep up",
                          settings->period ? "-c was raised" : "-F was lowered", totals->granted);
        buffer_add_char(&line, '\n');
        for (Text warnings = totals->warnings; warnings.size;) {
            buffer_add(&line, TEXT("tracepane: "));
            utf8_add_safe(&line, text_split(&warnings, '\n'));
            buffer_add_char(&line, '\n');
        }
    } else if (stage == RECORD_WAITING) {
        buffer_add(&line, TEXT("tracepane: recording is over; waiting for the command to end\n"));
    }
    fputs(buffer_string(&line), stderr);
    buffer_free(&line);
}

static bool should_browse(const Options *options, const RecordOutcome *outcome)
{
    return !flag_value(&options->flags, "no-browse") && !outcome->terminated &&
           isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
}

/* The exit status is the command's, unless that is 0 and we failed. */
static Status record_and_browse(Options *options, RecordJob job)
{
    StatusLine line = { &job, job.settings->pid && isatty(STDERR_FILENO) };
    job.notify = show_status;
    job.context = &line;
    RecordOutcome outcome;
    Error error;
    Status status = STATUS_OK;
    const bool recorded = recorder_run(&job, &outcome, &error);
    if (recorded && outcome.status)
        command_fail(STATUS_OK, "the command ended with status %d, which is passed on",
                     outcome.status);
    if (!recorded)
        status = command_fail(STATUS_BAD_INPUT, "%s", error.message);
    else if (should_browse(options, &outcome))
        status = browse_paths(options, &job.path, 1);
    return outcome.status ? (Status)outcome.status : status;
}

static Status run_record(Options *options)
{
    const char *output = flag_value(&options->flags, "output");
    RecordSettings settings;
    WordList command = { 0 };
    RecordJob job = {
        .settings = &settings,
        .load = &options->load,
        .path = output ? output : "perf.data",
        .compress = flag_value(&options->flags, "compress") != NULL,
        .force = flag_value(&options->flags, "force") != NULL,
    };
    Error error;
    if (text_is(text_of(output), "-"))
        return command_fail(STATUS_USAGE, "a recording cannot go to standard output: name a file");
    if (!record_parse_duration(&options->flags, "duration", &job.duration, &error) ||
        !record_read_options(options, &settings, &command, &error))
        return command_fail(STATUS_USAGE, "%s", error.message);
    job.command = command.at;
    const Status status = record_and_browse(options, job);
    record_settings_free(&settings);
    column_free(&command);
    return status;
}

const Command record_command = {
    .name = "record",
    .usage = "[OPTION...] -- COMMAND... | -p PID",
    .help = "record a program, then browse",
    .flags = record_flags,
    .runs_program = true,
    .run = run_record,
    .exit_status =
        "that of COMMAND is passed on. If that is 0: 1 if recording failed;\n2 for a wrong call",
};
