/* What leaves the browser: the command for this screen, exports, live recordings and the editor. */
#include <unistd.h>

#include "base/alloc.h"
#include "export/destination.h"
#include "ui/shell/shell.h"

typedef struct {
    const Exporter *exporter; /* NULL to save the live recording */
    const UiOptions *options;
    char *path;
    char *view;
    bool whole;

    bool written;
    Buffer contents;
    const char *omission;
    Error error;
} WriteWork;

/* Shell.chosen is an exporter's index, or one of these. */
#define LIVE_RECORDING NO_ID
#define WHOLE_SHARE_FILE (NO_ID - 1)

static const Exporter *chosen_exporter(const Shell *shell)
{
    return shell->chosen == WHOLE_SHARE_FILE ? exporter_find("sqlite") : exporter_at(shell->chosen);
}

static void copy_command(Browser *browser)
{
    Buffer command = { 0 };
    buffer_add(&command, text_of(browser->shell->options->command));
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
    job_free(&self->browser->shell->errand);
}

static void release_write(void *argument)
{
    WriteWork *work = argument;
    free(work->path);
    free(work->view);
    buffer_free(&work->contents);
}

/* Shell.subject is the path. */
static void start_writing(Pane *self, size_t confirmed)
{
    static const JobType WRITE = { sizeof(WriteWork), write_file, file_written, release_write };
    Shell *shell = self->browser->shell;
    if (!confirmed)
        return;
    Buffer view = { 0 };
    screen_flags_print(self->browser, &view);
    const WriteWork request = { .exporter = chosen_exporter(shell),
                                .whole = shell->chosen == WHOLE_SHARE_FILE,
                                .options = shell->options,
                                .path = alloc_string(buffer_string(&shell->subject)),
                                .view = alloc_string(buffer_string(&view)) };
    buffer_free(&view);
    job_start(&shell->errand, self, &WRITE, &request);
}

static void ask_to_replace(Pane *self, const char *path)
{
    Browser *browser = self->browser;
    const Exporter *exporter = chosen_exporter(browser->shell);
    Error why_not;
    const bool is_usual = destination_is_replaceable(exporter, path, &why_not);
    browser_menu(self, "That file exists", start_writing);
    browser_menu_add(browser, false, 'n', "keep it");
    if (is_usual)
        browser_menu_add(browser, true, 'y', "replace %s", path);
    else
        browser_menu_add(browser, true, '!', "replace it, though %s", why_not.message);
}

static void path_entered(Pane *self, const char *text)
{
    Browser *browser = self->browser;
    Buffer *path = &browser->shell->subject;
    if (!*text)
        return;
    buffer_cut(path, 0);
    browser_expand_path(text, path);
    const ExportRequest request = { .profile = browser->tree->profile,
                                    .inputs = browser->shell->options->inputs };
    Error error;
    if (!destination_spares_inputs(&request, path->at, &error))
        browser_complain(browser, "%s", error.message);
    else if (access(path->at, F_OK) == 0)
        ask_to_replace(self, path->at);
    else
        start_writing(self, true);
}

void browser_expand_path(const char *typed, Buffer *path)
{
    const char *home = getenv("HOME");
    if (home && text_starts(text_of(typed), "~/"))
        buffer_printf(path, "%s%s", home, typed + 1);
    else
        buffer_printf(path, "%s%s", strcmp(typed, "-") == 0 ? "./" : "", typed);
}

static void ask_for_path(Pane *self, size_t chosen)
{
    Shell *shell = self->browser->shell;
    if (job_pending(&shell->errand)) {
        browser_say(self->browser, "Another file is still being written");
        return;
    }
    shell->chosen = chosen;
    const Exporter *exporter = chosen_exporter(shell);
    char *name =
        exporter ? alloc_printf("profile%s", exporter->extension) : alloc_string("perf.data");
    browser_prompt_path(self, "Write to: ", text_of(name), path_entered);
    free(name);
}

static void open_export_menu(Browser *browser)
{
    browser_menu(&browser->shell->self, "Export the selection", ask_for_path);
    for (Key i = 0; exporter_at(i); i++)
        browser_menu_add(browser, i, '1' + i, "%-8s %s", exporter_at(i)->name,
                         exporter_at(i)->help);
    browser_menu_add(browser, WHOLE_SHARE_FILE, 'w', "%-8s %s", "whole",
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
    if (terminal_run(browser->shell->terminal, arguments) != 0)
        browser_complain(browser, "The editor failed: check $VISUAL and $EDITOR");
    free(position);
    free(file);
}

bool saving_act(Browser *browser, Action action)
{
    Shell *shell = browser->shell;
    const bool is_live = shell->options->source.save;
    if (action == ACTION_COPY_COMMAND)
        copy_command(browser);
    else if (action == ACTION_COPY && browser->current.function != NO_ID)
        browser_copy(browser, buffer_text(&browser->current.name));
    else if (action == ACTION_EXPORT)
        open_export_menu(browser);
    else if (action == ACTION_FREEZE && is_live)
        shell->frozen = !shell->frozen;
    else if (action == ACTION_SAVE && is_live)
        ask_for_path(&shell->self, LIVE_RECORDING);
    else
        return false;
    return true;
}
