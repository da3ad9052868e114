/* The event loop. It sleeps until a key, a finished job or a new trace, and then draws once. */
#include <signal.h>
#include <time.h>

#include "base/alloc.h"
#include "ui/shell/shell.h"

/* Milliseconds. */
enum {
    FRAME_TIME = 12,      /* that a frame waits for jobs, so that quick answers never flicker */
    WORKING_DELAY = 50,   /* after which the header says so */
    TYPE_AHEAD_TIME = 80, /* that a queued key waits for the effect of the one before */
    INPUT_TIME = 30,      /* spent on queued keys before a frame is shown all the same */
    LOADING_DELAY = 150,
    LOADING_TICK = 100,
    LEAVING_TIME = 200, /* that a cancelled load gets to end by itself */
};

/* Takes in what other threads have finished, and lets the panes react, until nothing is left to do
 * or it is `deadline`. */
static void settle(Browser *browser, int64_t deadline)
{
    Shell *shell = browser->shell;
    for (;;) {
        jobs_collect(shell);
        refresh_from_feed(browser);
        if (shell->shown)
            frame_arrange(browser);
        const int64_t left = deadline - terminal_clock();
        if (!jobs_busy(shell))
            shell->busy_since = 0;
        if (!shell->busy_since || left <= 0)
            return;
        terminal_wait(shell->terminal, false, (int)left);
    }
}

/* A key that is held down to move needs no answer to the one before; nor does one that cancels. */
static bool is_urgent(const Browser *browser, const Input *input, const Input *before)
{
    const bool repeats = input->kind == before->kind && input->key == before->key &&
                         input->mouse.kind == before->mouse.kind;
    if (input->kind != INPUT_KEY)
        return repeats;
    const Action action = keymap_next(&browser->config.keymap, input->key, ACTION_NONE);
    const bool moves = (action >= ACTION_UP && action <= ACTION_LAST) ||
                       (action >= ACTION_ZOOM_IN && action <= ACTION_PAN_RIGHT);
    return action == ACTION_CANCEL || action == ACTION_QUIT || (repeats && moves);
}

/* A script that types ahead can ask for more patience than a person has. */
static int64_t type_ahead_time(void)
{
    int64_t time;
    const bool is_set = text_to_int(text_of(getenv("TRACEPANE_TYPE_AHEAD")), &time);
    return is_set ? MIN(MAX(time, 0), INT32_MAX) : TYPE_AHEAD_TIME;
}

/* Keys that queued up share one frame. Each sees the effect of the last, if that comes soon. */
static void take_input(Browser *browser)
{
    Shell *shell = browser->shell;
    const int64_t deadline = terminal_clock() + INPUT_TIME;
    Input input, before = { 0 };
    while (!shell->quit && terminal_clock() < deadline && terminal_read(shell->terminal, &input)) {
        if (!is_urgent(browser, &input, &before) && (before.kind || shell->busy_since)) {
            settle(browser,
                   (shell->busy_since ? shell->busy_since : terminal_clock()) + type_ahead_time());
            frame_draw(browser);
        }
        frame_arrange(browser);
        dispatch_input(browser, &input);
        frame_arrange(browser);
        before = input;
    }
}

static int time_to_next_frame(const Browser *browser)
{
    const Shell *shell = browser->shell;
    if (shell->busy_since && !shell->working)
        return (int)MAX(shell->busy_since + WORKING_DELAY - terminal_clock(), 0);
    return browser->profile->trace->facts.partial && !shell->feed_ended ? 5 * LOADING_TICK : -1;
}

static void browse(Browser *browser)
{
    Shell *shell = browser->shell;
    settle(browser, terminal_clock() + WORKING_DELAY);
    while (!shell->quit && !terminal_ending_signal()) {
        shell->working = shell->busy_since && terminal_clock() >= shell->busy_since + WORKING_DELAY;
        frame_draw(browser);
        terminal_show(shell->terminal, &shell->canvas);
        terminal_wait(shell->terminal, true, time_to_next_frame(browser));
        take_input(browser);
        settle(browser, terminal_clock() + FRAME_TIME);
    }
}

static bool asks_to_leave(Browser *browser)
{
    Input input;
    while (terminal_read(browser->shell->terminal, &input)) {
        const Action action = keymap_next(&browser->config.keymap, input.key, ACTION_NONE);
        if (action == ACTION_BACK || action == ACTION_QUIT || action == ACTION_CANCEL)
            return true;
        if (action == ACTION_SUSPEND || action == ACTION_REDRAW)
            windows_act(browser, action);
    }
    return false;
}

/* Shows progress until there is a tree to browse. */
static bool load(Browser *browser, Error *error)
{
    Shell *shell = browser->shell;
    const int64_t start = terminal_clock();
    for (settle(browser, 0); !shell->shown; settle(browser, 0)) {
        if (shell->failure.message[0])
            return fail(error, "%s", shell->failure.message);
        const int64_t elapsed = terminal_clock() - start;
        const bool is_slow = elapsed >= LOADING_DELAY;
        if (terminal_ending_signal() || (is_slow && asks_to_leave(browser)))
            return fail(error, "cancelled");
        if (is_slow) {
            int width, height;
            terminal_size(shell->terminal, &width, &height);
            const Theme *theme = &browser->config.theme;
            bars_draw_loading(browser, canvas_begin(&shell->canvas, theme, width, height), elapsed);
            terminal_show(shell->terminal, &shell->canvas);
        }
        terminal_wait(shell->terminal, is_slow,
                      is_slow ? LOADING_TICK : LOADING_DELAY - (int)elapsed);
    }
    return true;
}

/* A load may be stuck in a pipe or in a library, where only a signal ends it. A live source has a
 * program to take care of, so it is waited for. */
static void stop_feed(Shell *shell)
{
    const char *failure;
    const int64_t deadline = terminal_clock() + LEAVING_TIME;
    feed_cancel(shell->feed);
    while (!shell->options->source.save && !feed_has_ended(shell->feed, &failure)) {
        if (terminal_clock() >= deadline && shell->shown)
            _Exit(EXIT_SUCCESS);
        if (terminal_clock() >= deadline && raise(SIGINT) == 0)
            _Exit(EXIT_FAILURE);
        nanosleep(&(struct timespec){ .tv_nsec = 2000000 }, NULL);
    }
    feed_stop(shell->feed);
}

static void free_browser(Browser *browser)
{
    Shell *shell = browser->shell;
    jobs_finish_all(shell);
    browser_close_panes(browser);
    Job *const jobs[] = { &shell->tree_job, &shell->marks_job, &shell->shares_job, &shell->errand };
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        job_free(jobs[i]);
    Buffer *const buffers[] = { &shell->message, &shell->subject, &browser->current.name,
                                &browser->search, &browser->current.object };
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
    snapshot_release(shell->shown);
    snapshot_release(shell->newest);
    crumbs_free(&shell->crumbs);
    column_free(&shell->view_flags);
    arena_free(&shell->view_strings);
    selection_free(&shell->offers);
    popup_close(&shell->popup);
    prompt_free(&shell->prompt);
    canvas_free(&shell->canvas);
    column_free(&shell->runs);
    column_free(&shell->trail);
    column_free(&browser->current.path);
    config_free(&browser->config);
}

bool ui_run(const UiOptions *options, Error *error)
{
    Shell shell = { .options = options, .terminal = terminal_open(error) };
    if (!shell.terminal)
        return false;
    Browser browser = { .shell = &shell, .current.function = NO_ID };
    shell.self.browser = &browser;
    terminal_limit(shell.terminal, options->ascii, options->no_colour);
    config_init(&browser.config, terminal_colours(shell.terminal));
    config_load(&browser.config);
    terminal_limit(shell.terminal, browser.config.ascii, false);
    terminal_set_mouse(shell.terminal, browser.config.mouse);
    shell.feed = feed_start(&options->source, terminal_wake_fd(shell.terminal));

    const bool loaded = load(&browser, error);
    if (loaded)
        browse(&browser);

    terminal_leave(shell.terminal);
    stop_feed(&shell);
    free_browser(&browser);
    terminal_close(shell.terminal);
    if (terminal_ending_signal())
        raise(terminal_ending_signal());
    return loaded;
}
