/* Loads what the command line names, with a line of progress if that takes long. */
#include <pthread.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"
#include "cli/command.h"
#include "model/units.h"

#define DEFAULT_INPUT "perf.data"
#define CLEAR_LINE "\r\033[K"

enum { TICK_NANOSECONDS = 200000000, SILENT_TICKS = 1 };

typedef struct {
    Progress progress;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    bool running, finished;
} Meter;

static void meter_draw(const Meter *meter, double seconds)
{
    const int64_t done = (int64_t)meter->progress.done, total = (int64_t)meter->progress.total;
    const double rate = (double)done / seconds;
    fprintf(stderr, CLEAR_LINE "loading %s", units_bytes(done).text);
    if (total)
        fprintf(stderr, " of %s", units_bytes(total).text);
    fprintf(stderr, ", %s/s", units_bytes(round_to_int(rate)).text);
    if (done && total > done)
        fprintf(stderr, ", %s left",
                units_duration(round_to_int((double)(total - done) / rate * 1e9)).text);
}

static void *meter_run(void *context)
{
    Meter *meter = context;
    struct timespec next;
    clock_gettime(CLOCK_REALTIME, &next);
    pthread_mutex_lock(&meter->lock);
    int64_t ticks = 0;
    while (!meter->finished) {
        next.tv_sec += (next.tv_nsec + TICK_NANOSECONDS) / 1000000000;
        next.tv_nsec = (next.tv_nsec + TICK_NANOSECONDS) % 1000000000;
        while (!meter->finished && pthread_cond_timedwait(&meter->wake, &meter->lock, &next) == 0)
            continue;
        if (!meter->finished && ++ticks > SILENT_TICKS)
            meter_draw(meter, (double)ticks * TICK_NANOSECONDS / 1e9);
    }
    if (ticks > SILENT_TICKS)
        fputs(CLEAR_LINE, stderr);
    pthread_mutex_unlock(&meter->lock);
    return NULL;
}

static void meter_start(Meter *meter)
{
    *meter = (Meter){ .lock = PTHREAD_MUTEX_INITIALIZER, .wake = PTHREAD_COND_INITIALIZER };
    meter->running =
        isatty(STDERR_FILENO) && pthread_create(&meter->thread, NULL, meter_run, meter) == 0;
}

static void meter_stop(Meter *meter)
{
    if (!meter->running)
        return;
    pthread_mutex_lock(&meter->lock);
    meter->finished = true;
    pthread_cond_signal(&meter->wake);
    pthread_mutex_unlock(&meter->lock);
    pthread_join(meter->thread, NULL);
}

Trace *options_load_trace(const Options *options, const char *const *paths, size_t count)
{
    static const char *const fallback[] = { DEFAULT_INPUT };
    if (!count && access(DEFAULT_INPUT, F_OK) != 0) {
        command_fail(STATUS_BAD_INPUT, "no " DEFAULT_INPUT " here: name a file, or make one with "
                                       "`tracepane record -- COMMAND`");
        return NULL;
    }
    Meter meter;
    meter_start(&meter);
    LoadOptions load = options->load;
    load.progress = &meter.progress;
    Error error;
    Trace *trace = load_trace(count ? paths : fallback, MAX(count, 1), &load, &error);
    meter_stop(&meter);
    if (!trace)
        command_fail(STATUS_BAD_INPUT, "%s", error.message);
    return trace;
}

static void add_word(Buffer *command, const char *flag, const char *value)
{
    buffer_printf(command, " %s%s", flag, *flag ? " " : value[0] == '-' && value[1] ? "./" : "");
    flag_quote(command, text_of(value));
}

char *options_command(const Options *options, const char *const *paths, size_t count)
{
    Buffer text = { 0 }, *command = &text;
    const SymbolOptions *symbols = &options->load.symbols;
    buffer_add(command, TEXT("tracepane"));
    for (size_t i = 0; i < count; i++) {
        char *path = alloc_printf("%s%s", command_find(paths[i]) ? "./" : "", paths[i]);
        add_word(command, "", path);
        free(path);
    }
    for (size_t i = 0; i < options->base.count; i++)
        add_word(command, "--base", options->base.at[i]);
    for (size_t i = 0; i < symbols->roots.count; i++)
        add_word(command, "--symfs", symbols->roots.at[i]);
    for (size_t i = 0; i < symbols->source_maps.count; i++)
        add_word(command, "--source-map", symbols->source_maps.at[i]);
    for (size_t i = 0; i < options->flags.count; i++) {
        const FlagValue *given = &options->flags.at[i];
        if (strcmp(given->flag->name, "mine") == 0)
            add_word(command, "--mine", given->value);
        else if (strcmp(given->flag->name, "not-mine") == 0)
            add_word(command, "--not-mine", given->value);
    }
    if (symbols->kallsyms)
        add_word(command, "--kallsyms", symbols->kallsyms);
    if (flag_value(&options->flags, "cut"))
        add_word(command, "--cut", flag_value(&options->flags, "cut"));
    char *copy = alloc_string(buffer_string(command));
    buffer_free(command);
    return copy;
}

static Profile *load_profile(const Options *options, const char *const *paths, size_t count)
{
    Trace *trace = options_load_trace(options, paths, count);
    return trace ? profile_new(trace, &options->load.symbols, options->load.jobs) : NULL;
}

/* A saved view that this version cannot follow is ignored. */
static void restore_view(Selection *selection, const Trace *trace)
{
    Selection saved = { 0 };
    Error error;
    if (selection_equal(selection, &saved) &&
        selection_parse(&saved, trace_text(trace, trace->facts.saved_view), &error))
        *selection = saved;
    else
        selection_free(&saved);
}

Profile *options_load(Options *options, const char *const *paths, size_t count)
{
    Profile *profile = load_profile(options, paths, count);
    if (profile && options->base.count &&
        !(profile->base = load_profile(options, options->base.at, options->base.count))) {
        profile_free(profile);
        return NULL;
    }
    if (profile) {
        restore_view(&options->selection, profile->trace);
        profile->command = options_command(options, paths, count);
    }
    return profile;
}
