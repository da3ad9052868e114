/* The loop that moves records from the kernel to the file, and the signals that end it. */
#include "record/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "export/destination.h"
#include "record/keep.h"
#include "record/snapshot.h"
#include "record/switch_sums.h"
#include "record/target.h"
#include "record/warning.h"
#include "record/writer.h"

enum { NOTIFY_MILLISECONDS = 250, MILLISECOND = 1000000 };

typedef struct {
    const RecordJob *job;
    RecordOutcome *outcome;
    Target target;
    PerfWriter writer;
    char *path, *old_path; /* with links followed; the latter only if a file is to be kept */
    char *temporary_path;  /* until the command has started */
    Buffer records, warnings;
    int signal_fd;
    sigset_t old_mask;
    bool interrupted;
    int64_t start, notified, round_start;
} Recorder;

/* ---- Signals ---- */

/* SIGXFSZ is among them so that a limit on the file's size is an error like a full disk. Under
 * nohup, the recording outlasts the terminal. */
static void catch_signals(Recorder *recorder)
{
    static const int numbers[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGCHLD, SIGXFSZ };
    sigset_t caught;
    sigemptyset(&caught);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaddset(&caught, numbers[i]);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler == SIG_IGN)
        sigdelset(&caught, SIGHUP);
    sigprocmask(SIG_BLOCK, &caught, &recorder->old_mask);
    recorder->signal_fd = signalfd(-1, &caught, SFD_NONBLOCK | SFD_CLOEXEC);
}

/* A signal from the terminal has reached the command too. Any other is passed on to it. */
static void read_signals(Recorder *recorder)
{
    struct signalfd_siginfo info;
    while (read(recorder->signal_fd, &info, sizeof info) == sizeof info) {
        if (info.ssi_signo == SIGCHLD)
            child_has_ended(&recorder->target.child);
        if (info.ssi_signo == SIGCHLD || info.ssi_signo == SIGXFSZ)
            continue;
        recorder->interrupted = true;
        recorder->outcome->terminated |= info.ssi_signo != SIGINT;
        if (recorder->target.child.pid && (info.ssi_code != SI_KERNEL || info.ssi_signo == SIGHUP))
            kill(recorder->target.child.pid, (int)info.ssi_signo);
    }
}

static void release_signals(Recorder *recorder)
{
    read_signals(recorder);
    close(recorder->signal_fd);
    sigprocmask(SIG_SETMASK, &recorder->old_mask, NULL);
}

/* ---- The file ---- */

static bool fail_to_write(const Recorder *recorder, Error *error)
{
    return fail(error, "cannot write %s: %s", recorder->job->path, strerror(errno));
}

static bool check_replaceable(const RecordJob *job, const char *path, Error *error)
{
    struct stat file, named;
    if (lstat(path, &file) != 0)
        return true;
    if (!S_ISREG(file.st_mode))
        return fail(error, "cannot write %s: it is not a regular file", path);
    for (const char *const *word = job->command; *word; word++)
        if (stat(*word, &named) == 0 && named.st_dev == file.st_dev && named.st_ino == file.st_ino)
            return fail(error, "the command uses %s: choose another name with -o", *word);
    return job->force || destination_is_replaceable(NULL, path, error) ||
           fail(error, "%s: choose another name with -o, or add --force", error->message);
}

/* An empty file, as mktemp leaves one, is not worth the place of an older recording. */
static bool choose_paths(Recorder *recorder, Error *error)
{
    const RecordJob *job = recorder->job;
    struct stat status;
    const bool is_link = lstat(job->path, &status) == 0 && S_ISLNK(status.st_mode);
    char *real = is_link ? file_real_path(job->path) : NULL;
    recorder->path = real ? real : alloc_string(job->path);
    if (stat(recorder->path, &status) == 0 && status.st_size)
        recorder->old_path = alloc_printf("%s.old", recorder->path);
    return check_replaceable(job, recorder->path, error) &&
           (!recorder->old_path || check_replaceable(job, recorder->old_path, error));
}

static bool create_file(Recorder *recorder, Error *error)
{
    char *temporary_path = alloc_printf("%s.XXXXXX", recorder->path);
    recorder->writer.fd = mkostemp(temporary_path, O_CLOEXEC);
    if (recorder->writer.fd < 0) {
        fail_to_write(recorder, error);
        free(temporary_path);
        return false;
    }
    recorder->temporary_path = temporary_path;
    if (event_set_sees_kernel(&recorder->target.sampler.set))
        snapshot_kernel(&recorder->records);
    return perf_writer_begin(&recorder->writer) || fail_to_write(recorder, error);
}

static bool publish_file(Recorder *recorder, Error *error)
{
    const char *path = recorder->path, *old_path = recorder->old_path;
    const bool renamed = ((!old_path || rename(path, old_path) == 0 || errno == ENOENT) &&
                          rename(recorder->temporary_path, path) == 0) ||
                         fail_to_write(recorder, error);
    if (renamed) {
        free(recorder->temporary_path);
        recorder->temporary_path = NULL;
    }
    return renamed;
}

static void gather_warnings(Buffer *warnings, Text records)
{
    enum { MOST_BYTES = 2048 };
    Cursor bytes = cursor_on(records, HOST_IS_BIG_ENDIAN);
    for (PerfRecord record; warnings->count < MOST_BYTES && perf_record_take(&bytes, &record);) {
        const Text sentence = warning_of(&record);
        if (sentence.size &&
            !memmem(buffer_string(warnings), warnings->count, sentence.at, sentence.size))
            buffer_printf(warnings, "%.*s\n", TEXT_ARG(sentence));
    }
}

/* perf sorts a record in only if it is late by less than a round. */
static bool end_round_if_due(Recorder *recorder)
{
    const int64_t now = host_now();
    if (now - recorder->round_start < INT64_C(3) * SWITCH_SUMS_LONGEST_WINDOW)
        return true;
    recorder->round_start = now;
    return perf_writer_end_round(&recorder->writer);
}

static bool write_records(Recorder *recorder)
{
    const Text records = buffer_text(&recorder->records);
    gather_warnings(&recorder->warnings, records);
    const bool written = !records.size || (perf_writer_add(&recorder->writer, records) &&
                                           end_round_if_due(recorder));
    buffer_cut(&recorder->records, 0);
    return written;
}

/* ---- Recording ---- */

static void notify(Recorder *recorder, RecordStage stage)
{
    const Sampler *sampler = &recorder->target.sampler;
    recorder->notified = host_now();
    RecordTotals totals = {
        .samples = sampler->samples,
        .lost = sampler->lost,
        .bytes = recorder->writer.size,
        .elapsed = recorder->notified - recorder->start,
        .warnings = buffer_text(&recorder->warnings),
    };
    if (sampler->set.events.count)
        memcpy(totals.event, sampler->set.events.at[0].name, sizeof totals.event);
    const RecordSettings *settings = recorder->job->settings;
    for (size_t i = 0; i < sampler->set.chosen; i++) {
        const uint64_t rate = sampler->set.events.at[i].attr.sample_period;
        if (rate != (settings->period ? settings->period : settings->frequency))
            totals.granted = rate;
    }
    recorder->job->notify(recorder->job->context, stage, &totals);
}

static int64_t time_left(const Recorder *recorder)
{
    const int64_t duration = recorder->job->duration;
    return duration ? duration - (host_now() - recorder->start) : INT64_MAX;
}

static bool sample_until_stopped(Recorder *recorder)
{
    Target *target = &recorder->target;
    for (int64_t left; (left = time_left(recorder)) > 0 && !recorder->interrupted;) {
        const int patience = (int)MIN(left / MILLISECOND + 1, SAMPLER_PATIENCE_MILLISECONDS);
        const bool is_running = sampler_wait(&target->sampler, recorder->signal_fd, patience);
        sampler_drain(&target->sampler, &recorder->records);
        if (!write_records(recorder))
            return false;
        read_signals(recorder);
        if (!is_running || (target->is_command && !target->child.pid))
            break;
        if (host_now() - recorder->notified >= (int64_t)NOTIFY_MILLISECONDS * MILLISECOND)
            notify(recorder, RECORD_RUNNING);
    }
    event_set_enable(&target->sampler.set, false);
    sampler_finish(&target->sampler, &recorder->records);
    return write_records(recorder) && perf_writer_finish(&recorder->writer);
}

static void await_command(Recorder *recorder)
{
    Child *child = &recorder->target.child;
    struct pollfd signals = { .fd = recorder->signal_fd, .events = POLLIN };
    for (bool said = false; !child_has_ended(child) && time_left(recorder) > 0;) {
        if (poll(&signals, 1, NOTIFY_MILLISECONDS) == 0 && !said) {
            notify(recorder, RECORD_WAITING);
            said = true;
        }
        read_signals(recorder);
    }
    recorder->outcome->status = child->pid ? 0 : child->status;
}

static bool record(Recorder *recorder, Error *error)
{
    Target *target = &recorder->target;
    if (!create_file(recorder, error) || !target_start(target, error) ||
        !publish_file(recorder, error))
        return false;
    recorder->start = recorder->notified = recorder->round_start = host_now();
    recorder->writer.binaries = target->sampler.binaries;

    const int niceness = host_hurry();
    const bool written = sample_until_stopped(recorder);
    setpriority(PRIO_PROCESS, 0, niceness);
    if (written)
        notify(recorder, RECORD_FINISHED);
    else
        fail(error, "cannot write all of %s: %s; the part that was written can be opened",
             recorder->job->path, strerror(errno));
    if (written)
        keep_binaries(target->sampler.binaries, recorder->job->load);
    sampler_close(&target->sampler);
    await_command(recorder);
    return written;
}

bool recorder_run(const RecordJob *job, RecordOutcome *outcome, Error *error)
{
    *outcome = (RecordOutcome){ 0 };
    Recorder recorder = {
        .job = job,
        .outcome = outcome,
        .writer = { .fd = -1, .events = &recorder.target.sampler.set, .command = job->command },
    };
    bool recorded = choose_paths(&recorder, error) &&
                    (!job->compress || (recorder.writer.compressor = compressor_new(error))) &&
                    target_open(&recorder.target, job->settings, job->command, false, error);
    if (recorded) {
        catch_signals(&recorder);
        recorded = record(&recorder, error);
        target_close(&recorder.target);
        release_signals(&recorder);
    } else {
        target_close(&recorder.target);
    }
    if (recorder.writer.fd >= 0 && close(recorder.writer.fd) < 0 && recorded)
        recorded = fail_to_write(&recorder, error);
    if (recorder.temporary_path)
        unlink(recorder.temporary_path);
    free(recorder.temporary_path);
    free(recorder.old_path);
    free(recorder.path);
    compressor_free(recorder.writer.compressor);
    perf_writer_free(&recorder.writer);
    buffer_free(&recorder.records);
    buffer_free(&recorder.warnings);
    return recorded;
}
