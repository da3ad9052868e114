/* `tracepane FILE` and `tracepane diff`: loads files for the browser. */
#include "cli/browse.h"

#include <unistd.h>

#include "base/alloc.h"
#include "sql/front/library.h"
#include "ui/ui.h"

typedef struct {
    const Options *options;
    const char *const *paths;
    size_t count;
    Feed *feed;
} Files;

static Profile *load_profile(const Options *options, const LoadOptions *load,
                             const char *const *paths, size_t count, Error *error)
{
    Trace *trace = load_trace(paths, count, load, error);
    return trace ? profile_new(trace, &options->load.symbols, load->jobs) : NULL;
}

static void show_partial(void *context, Trace *trace)
{
    const Files *files = context;
    const LoadOptions *load = &files->options->load;
    feed_deliver(files->feed, profile_new(trace, &load->symbols, load->jobs));
}

static bool load_files(void *context, Feed *feed, Progress *progress, Error *error)
{
    Files *files = context;
    const Options *options = files->options;
    LoadOptions load = options->load;
    load.progress = progress;
    load.show_partial = options->base.count ? NULL : show_partial;
    load.partial_context = files;
    files->feed = feed;
    Profile *profile = load_profile(options, &load, files->paths, files->count, error);
    if (!profile)
        return false;
    if (options->base.count) {
        profile->base = load_profile(options, &load, options->base.at, options->base.count, error);
        if (!profile->base) {
            profile_free(profile);
            return false;
        }
    }
    profile->command = options_command(options, files->paths, files->count);
    feed_deliver(feed, profile);
    return true;
}

static void add_title(Buffer *title, const char *const *paths, size_t count)
{
    Text path = text_of(paths[0]);
    while (path.size > 1 && text_ends(path, "/"))
        path.size--;
    buffer_add(title, text_is(path, "-") ? TEXT("stdin") : text_base_name(path));
    if (count > 1)
        buffer_printf(title, " +%zu", count - 1);
}

static bool check_module_folders(const Options *options, Error *error)
{
    PathList folders = { 0 };
    const bool are_there = sql_library_find_folders(&options->flags, &folders, error);
    path_list_free(&folders);
    return are_there;
}

static Status run_browser(const Options *options, TraceSource source, const Files *files)
{
    const char *screen = flag_value(&options->flags, "screen"), *no_colour = getenv("NO_COLOR");
    if (screen && ui_screen_named(text_of(screen)) < 0)
        return command_fail(STATUS_USAGE, "--screen: no screen is named '%s'; see --help", screen);
    Error error;
    if (!check_module_folders(options, &error))
        return command_fail(STATUS_USAGE, "%s", error.message);
    char *command = options_command(options, files->paths, files->count);
    UiOptions ui = {
        .source = source,
        .selection = &options->selection,
        .flags = &options->flags,
        .command = command,
        .ascii = options->style.ascii,
        .no_colour = options->color == COLOR_NEVER ||
                     (options->color == COLOR_AUTO && no_colour && *no_colour),
    };
    if (files->count)
        ui.inputs = options_input_names(options, files->paths, files->count);
    const bool ran = ui_run(&ui, &error);
    column_free(&ui.inputs);
    free(command);
    return ran ? STATUS_OK : command_fail(STATUS_BAD_INPUT, "%s", error.message);
}

Status browse_source(Options *options, TraceSource source)
{
    return run_browser(options, source, &(Files){ .options = options });
}

static Status print_instead(Options *options, const char *const *paths, size_t count)
{
    Profile *profile = options_load(options, paths, count);
    if (!profile)
        return STATUS_BAD_INPUT;
    const Status status = command_print_report(options, profile, view_find("summary"));
    profile_free(profile);
    return status;
}

Status browse_paths(Options *options, const char *const *paths, size_t count)
{
    static const char *const DEFAULT_PATHS[] = { "perf.data" };
    if (!isatty(STDOUT_FILENO) || (!count && access(DEFAULT_PATHS[0], F_OK) != 0))
        return print_instead(options, paths, count);
    Files files = { options, count ? paths : DEFAULT_PATHS, .count = MAX(count, 1) };
    for (size_t i = 0; i < count; i++)
        if (strcmp(paths[i], "-") == 0 && isatty(STDIN_FILENO))
            return command_fail(STATUS_USAGE,
                                "-: standard input is a terminal; pipe a trace into it");
    Buffer title = { 0 };
    if (options->base.count) {
        add_title(&title, options->base.at, options->base.count);
        buffer_add(&title, TEXT(" → "));
    }
    add_title(&title, files.paths, files.count);
    const TraceSource source = { .context = &files,
                                 .title = buffer_string(&title),
                                 .run = load_files };
    const Status status = run_browser(options, source, &files);
    buffer_free(&title);
    return status;
}

static Status run_browse(Options *options)
{
    return browse_paths(options, options->operands.at, options->operands.count);
}

static Status run_diff(Options *options)
{
    if (options->operands.count != 2)
        return command_fail(STATUS_USAGE, "diff takes two inputs: tracepane diff BASE NEW");
    column_push(&options->base, options->operands.at[0]);
    return browse_paths(options, options->operands.at + 1, 1);
}

const Command browse_command = {
    .name = "browse",
    .usage = "[FILE|DIR...]",
    .help = "browse a trace; the default is ./perf.data",
    .flags = ui_flags,
    .run = run_browse,
};

const Command diff_command = {
    .name = "diff",
    .usage = "BASE NEW",
    .help = "browse a comparison",
    .flags = ui_flags,
    .run = run_diff,
};
