/* What leaves the browser: the command for this screen, exports, live recordings and the editor. */
#include <unistd.h>

#include "base/alloc.h"
#include "export/destination.h"
#include "ui/shell/actions.h"
#include "ui/shell/refresh.h"
#include "ui/shell/screen_flags.h"
#include "ui/term/terminal.h"
#include "ui/ui.h"

typedef struct {
    const Exporter *exporter; /* NULL to save the live recording */
    const UiOptions *options;
    char *path;
    char *view;
    Bookmarks bookmarks;
    bool whole;

    bool written;
    Buffer contents;
    const char *omission;
    Error error;
} WriteWork;

/* The value of a reply is an exporter's index, or one of these; its text is the path. */
#define LIVE_RECORDING NO_ID
#define WHOLE_SHARE_FILE (NO_ID - 1)

static const Exporter *chosen_exporter(Reply reply)
{
    return reply.value == WHOLE_SHARE_FILE ? exporter_find("sqlite") : exporter_at(reply.value);
}

static void close_writer(Pane *writer)
{
    job_free(writer->state);
}

/* On no screen: it holds the Job that writes, and owns the dialogs. */
static const PaneType WRITER = { .state_size = sizeof(Job), .close = close_writer };

static void copy_command(Browser *browser)
{
    Buffer command = { 0 };
    buffer_add(&command, text_of(browser->options->command));
    selection_print(browser_latest(browser), &command);
    screen_flags_print(browser, &command);
    browser_copy(browser, buffer_text(&command));
    buffer_free(&command);
}

static void write_file(void *argument, const CallTree *tree, const Progress *progress)
{
    WriteWork *work = argument;
    const ExportRequest request = { .profile = tree->profile,
                                    .inputs = work->options->inputs,
                                    .selection = &tree->selection,
                                    .view = work->view,
                                    .bookmarks = &work->bookmarks,
                                    .whole = work->whole,
                                    .contents = &work->contents,
                                    .force = true, /* the user was asked */
                                    .progress = progress };
    const TraceSource *source = &work->options->source;
    work->written = work->exporter ? export_file(work->exporter, &request, work->path, &work->error)
                                   : source->save(source->context, work->path, &work->error);
    work->omission = work->exporter ? export_omission(work->exporter, &request) : NULL;
}

static void file_written(Pane *self, void *argument)
{
    const WriteWork *work = argument;
    if (work->written && work->omission)
        browser_complain(self->browser, "%s: %s", work->path, work->omission);
    else if (work->written)
        browser_say(self->browser, "Wrote %s%s%s", work->path, work->contents.count ? ": " : "",
                    buffer_string(&work->contents));
    else
        browser_complain(self->browser, "%s", work->error.message);
    job_free(self->state);
}

static void release_write(void *argument)
{
    WriteWork *work = argument;
    free(work->path);
    free(work->view);
    bookmarks_free(&work->bookmarks);
    buffer_free(&work->contents);
}

static void start_writing(Pane *self, Reply reply)
{
    static const JobType WRITE = { sizeof(WriteWork), write_file, file_written, release_write };
    if (!*reply.text)
        return;
    Buffer view = { 0 };
    screen_flags_print(self->browser, &view);
    const WriteWork request = { .exporter = chosen_exporter(reply),
                                .whole = reply.value == WHOLE_SHARE_FILE,
                                .options = self->browser->options,
                                .bookmarks = bookmarks_copy(bookmark_list(self->browser)),
                                .path = alloc_string(reply.text),
                                .view = alloc_string(buffer_string(&view)) };
    buffer_free(&view);
    job_start(self->state, self, &WRITE, &request);
}

static void ask_to_replace(Pane *self, Reply reply)
{
    Browser *browser = self->browser;
    const Exporter *exporter = chosen_exporter(reply);
    Error why_not;
    const bool is_usual = destination_is_replaceable(exporter, reply.text, &why_not);
    browser_menu(self, "That file exists", start_writing);
    browser_menu_add(browser, (Reply){ 0 }, 'n', "keep it");
    if (is_usual)
        browser_menu_add(browser, reply, 'y', "replace %s", reply.text);
    else
        browser_menu_add(browser, reply, '!', "replace it, though %s", why_not.message);
}

static void path_entered(Pane *self, Reply reply)
{
    Browser *browser = self->browser;
    if (!*reply.text)
        return;
    Buffer path = { 0 };
    browser_expand_path(reply.text, &path);
    reply.text = path.at;
    const ExportRequest request = { .profile = browser->tree->profile,
                                    .inputs = browser->options->inputs };
    Error error;
    if (!destination_spares_inputs(&request, path.at, &error))
        browser_complain(browser, "%s", error.message);
    else if (access(path.at, F_OK) == 0)
        ask_to_replace(self, reply);
    else
        start_writing(self, reply);
    buffer_free(&path);
}

void browser_expand_path(const char *typed, Buffer *path)
{
    const char *home = getenv("HOME");
    if (home && text_starts(text_of(typed), "~/"))
        buffer_printf(path, "%s%s", home, typed + 1);
    else
        buffer_printf(path, "%s%s", strcmp(typed, "-") == 0 ? "./" : "", typed);
}

static void ask_for_path(Pane *self, Reply reply)
{
    if (job_pending(self->state)) {
        browser_say(self->browser, "Another file is still being written");
        return;
    }
    const Exporter *exporter = chosen_exporter(reply);
    char *name =
        exporter ? alloc_printf("profile%s", exporter->extension) : alloc_string("perf.data");
    browser_ask(self, (Question){ "Write to: ", path_entered, text_of(name), reply.value, true });
    free(name);
}

static void open_export_menu(Browser *browser)
{
    browser_menu(browser_pane(browser, &WRITER), "Export the selection", ask_for_path);
    for (Key i = 0; exporter_at(i); i++)
        browser_menu_add(browser, (Reply){ .value = i }, '1' + i, "%-8s %s", exporter_at(i)->name,
                         exporter_at(i)->help);
    browser_menu_add(browser, (Reply){ .value = WHOLE_SHARE_FILE }, 'w', "%-8s %s", "whole",
                     "a share file with all events, source, arguments and hosts");
}

/* $EDITOR may hold flags, so a shell splits it; the file's name only ever is an argument. */
void browser_edit(Browser *browser, const char *path, uint32_t line)
{
    char *position = alloc_printf("+%u", line);
    char *file = alloc_printf("%s%s", path[0] == '/' ? "" : "./", path);
    char shell[] = "/bin/sh", flag[] = "-c",
         script[] = "eval \"${VISUAL:-${EDITOR:-vi}}\" '\"$@\"'";
    char *const arguments[] = { shell, flag, script, shell, position, file, NULL };
    if (terminal_run(browser->terminal, arguments) != 0)
        browser_complain(browser, "The editor failed: check $VISUAL and $EDITOR");
    free(position);
    free(file);
}

bool saving_cancel(Browser *browser)
{
    Job *job = browser_pane(browser, &WRITER)->state;
    if (!job_pending(job))
        return false;
    job_cancel(job);
    browser_say(browser, "Cancelled");
    return true;
}

bool action_is_offered(const Browser *browser, Action action)
{
    return browser->options->source.save || (action != ACTION_FREEZE && action != ACTION_SAVE);
}

bool saving_act(Browser *browser, Action action)
{
    if (!action_is_offered(browser, action))
        return false;
    if (action == ACTION_COPY_COMMAND)
        copy_command(browser);
    else if (action == ACTION_COPY && browser->current.function != NO_ID)
        browser_copy(browser, buffer_text(&browser->current.name));
    else if (action == ACTION_EXPORT)
        open_export_menu(browser);
    else if (action == ACTION_FREEZE)
        refresh_toggle_freeze(browser);
    else if (action == ACTION_SAVE)
        ask_for_path(browser_pane(browser, &WRITER), (Reply){ .value = LIVE_RECORDING });
    else
        return false;
    return true;
}
