/* The event loop. It sleeps until a key, a finished job or a new trace, and then draws once. */
#include "ui/ui.h"

#include <signal.h>

#include "base/alloc.h"
#include "ui/shell/actions.h"
#include "ui/shell/crumbs.h"
#include "ui/shell/dialogs.h"
#include "ui/shell/dispatch.h"
#include "ui/shell/frame.h"
#include "ui/shell/jobs.h"
#include "ui/shell/refresh.h"
#include "ui/shell/screen_flags.h"
#include "ui/shell/windows.h"
#include "ui/term/terminal.h"
#include "ui/verdict.h"

/* Milliseconds. */
enum {
    FRAME_TIME = 12,      /* that a frame waits for jobs, so that quick answers never flicker */
    TYPE_AHEAD_TIME = 80, /* that a queued key waits for the effect of the one before */
    INPUT_TIME = 30,      /* spent on queued keys before a frame is shown all the same */
    LOADING_DELAY = 150,
    LOADING_TICK = 100,
};

/* Takes in what other threads have finished, and lets the panes react, until nothing is left to do
 * or it is `deadline`. */
static void settle(Browser *browser, int64_t deadline)
{
    for (;;) {
        jobs_collect(browser->jobs);
        refresh_from_feed(browser);
        if (refresh_shown(browser))
            frame_arrange(browser);
        const int64_t left = deadline - terminal_clock();
        if (!jobs_busy_since(browser->jobs) || left <= 0)
            return;
        terminal_wait(browser->terminal, false, (int)left);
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
static void take_input(Browser *browser, Canvas *canvas)
{
    const int64_t deadline = terminal_clock() + INPUT_TIME;
    Input input, before = { 0 };
    while (!browser->leaving && terminal_clock() < deadline &&
           terminal_read(browser->terminal, &input)) {
        const int64_t busy_since = jobs_busy_since(browser->jobs);
        if (!is_urgent(browser, &input, &before) && (before.kind || busy_since)) {
            settle(browser, (busy_since ? busy_since : terminal_clock()) + type_ahead_time());
            frame_draw(browser, canvas);
        }
        frame_arrange(browser);
        if (input.kind != INPUT_NONE)
            verdict_leave_alone(browser);
        dispatch_input(browser, &input);
        browser->has_had_input |= input.kind != INPUT_NONE;
        frame_arrange(browser);
        before = input;
    }
}

/* Once the whole trace is on the screen, so that they delay no frame. Returns whether it is. */
static bool seek_findings(Browser *browser)
{
    if (browser->profile->trace->facts.partial)
        return false;
    verdict_seek_first(browser, !browser->has_had_input && !screen_flags_have_chosen(browser));
    return true;
}

static void browse(Browser *browser, Canvas *canvas)
{
    browser->wants_findings = !browser_take_flag(browser, "no-findings");
    bool has_sought = !browser->wants_findings;
    settle(browser, terminal_clock() + WORKING_DELAY);
    while (!browser->leaving && !terminal_ending_signal()) {
        int patience = jobs_judge_lateness(browser->jobs);
        if (patience < 0 && browser->profile->trace->facts.partial &&
            !refresh_status(browser).has_ended)
            patience = 5 * LOADING_TICK;
        frame_draw(browser, canvas);
        terminal_show(browser->terminal, canvas);
        if (!has_sought && (has_sought = seek_findings(browser)))
            patience = WORKING_DELAY;
        terminal_wait(browser->terminal, true, patience);
        take_input(browser, canvas);
        settle(browser, terminal_clock() + FRAME_TIME);
        if (browser->wants_findings && refresh_status(browser).is_live) {
            verdict_seek(browser);
            settle(browser, terminal_clock() + FRAME_TIME);
        }
    }
}

static bool asks_to_leave(Browser *browser)
{
    Input input;
    while (terminal_read(browser->terminal, &input)) {
        const Action action = keymap_next(&browser->config.keymap, input.key, ACTION_NONE);
        if (action == ACTION_BACK || action == ACTION_QUIT || action == ACTION_CANCEL)
            return true;
        if (action == ACTION_SUSPEND || action == ACTION_REDRAW)
            controls_act(browser, action);
    }
    return false;
}

/* Shows progress until there is a tree to browse. */
static bool load(Browser *browser, Canvas *canvas, Error *error)
{
    const int64_t start = terminal_clock();
    for (settle(browser, 0); !refresh_shown(browser); settle(browser, 0)) {
        const char *failure = refresh_status(browser).failure;
        if (failure)
            return fail(error, "%s", failure);
        const int64_t elapsed = terminal_clock() - start;
        const bool is_slow = elapsed >= LOADING_DELAY;
        if (terminal_ending_signal() || (is_slow && asks_to_leave(browser)))
            return fail(error, "cancelled");
        if (is_slow) {
            frame_draw_loading(browser, canvas, elapsed);
            terminal_show(browser->terminal, canvas);
        }
        terminal_wait(browser->terminal, is_slow,
                      is_slow ? LOADING_TICK : LOADING_DELAY - (int)elapsed);
    }
    return true;
}

static void free_browser(Browser *browser)
{
    refresh_stop(browser->refresh);
    jobs_stop(browser->jobs);
    windows_free(browser->windows);
    refresh_free(browser->refresh);
    jobs_free(browser->jobs);
    crumbs_free(browser->crumbs);
    screen_flags_free(browser->flags);
    dialogs_free(browser->dialogs);
    browser_end_search(browser);
    buffer_free(&browser->search);
    buffer_free(&browser->current.name);
    buffer_free(&browser->current.object);
    column_free(&browser->current.path);
    config_free(&browser->config);
}

bool ui_run(const UiOptions *options, Error *error)
{
    Terminal *terminal = terminal_open(error);
    if (!terminal)
        return false;
    Crumbs crumbs = { 0 };
    Canvas canvas = { 0 };
    Browser browser = {
        .current.function = NO_ID,
        .options = options,
        .terminal = terminal,
        .jobs = jobs_new(terminal_wake_fd(terminal)),
        .crumbs = &crumbs,
        .windows = windows_new(),
        .dialogs = dialogs_new(),
        .flags = screen_flags_new(),
        .self.browser = &browser,
    };
    terminal_limit(terminal, options->ascii, options->no_colour);
    config_init(&browser.config, terminal_colours(terminal));
    config_load(&browser.config);
    terminal_limit(terminal, browser.config.ascii, false);
    terminal_set_mouse(terminal, browser.config.mouse);
    browser.refresh = refresh_new(&options->source, terminal_wake_fd(terminal));

    const bool loaded = load(&browser, &canvas, error);
    if (loaded)
        browse(&browser, &canvas);

    terminal_leave(terminal);
    free_browser(&browser);
    canvas_free(&canvas);
    terminal_close(terminal);
    if (terminal_ending_signal())
        raise(terminal_ending_signal());
    return loaded;
}
