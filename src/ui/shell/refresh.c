/* Makes the tree of the breadcrumbs and the marks of the cursor in the background, and swaps them
 * in. A new Profile takes effect only together with its tree. */
#include "ui/shell/refresh.h"

#include <signal.h>
#include <time.h>

#include "base/alloc.h"
#include "ui/shell/crumbs.h"
#include "ui/shell/screen_flags.h"
#include "ui/shell/windows.h"
#include "ui/term/terminal.h"

/* The milliseconds that a cancelled load gets to end by itself. */
enum { LEAVING_TIME = 200 };

struct Refresh {
    Feed *feed;
    bool is_live, feed_ended, frozen;
    Snapshot *newest; /* the last profile that was delivered */
    Snapshot *shown;
    Error failure;
    Job tree_job, marks_job;
};

typedef struct {
    Snapshot *owner;
    Selection selection;
    bool is_first;

    CallTree *tree;
    FunctionId hottest;
    Error error;
} TreeWork;

typedef struct {
    FunctionId function;
    CallPath path;

    ByteColumn marks;
} MarksWork;

static FunctionId hottest_function(const CallTree *tree)
{
    Outline *outline = outline_new(tree, false);
    const FunctionId function = outline_branch(outline, outline_first_sight(outline)).function;
    outline_free(outline);
    return function;
}

static void make_tree(void *argument, const CallTree *old_tree, const Progress *progress)
{
    (void)old_tree;
    TreeWork *work = argument;
    work->tree = call_tree_new(work->owner->profile, &work->selection, progress, &work->error);
    if (!work->tree)
        return;
    work->hottest = hottest_function(work->tree);
}

static void release_tree(void *argument)
{
    TreeWork *work = argument;
    if (work->tree)
        call_tree_free(work->tree);
    selection_free(&work->selection);
    snapshot_release(work->owner);
}

/* Ids hold from tree to tree of one profile, except those that a comparison adds. */
static void find_current_again(Browser *browser, bool ids_hold, FunctionId hottest)
{
    Current *current = &browser->current;
    FunctionId function = ids_hold ? current->function : NO_ID;
    if (function == NO_ID && current->name.count)
        function = call_tree_find_function(browser->tree, buffer_text(&current->name),
                                           buffer_text(&current->object));
    const uint32_t line = function == NO_ID ? 0 : current->line;
    const bool was_suggested = current->is_suggested;
    current->function = NO_ID;
    current->path.count = 0;
    browser_set_function(browser, function == NO_ID ? hottest : function, line);
    current->is_suggested = function == NO_ID || was_suggested;
}

static void adopt_tree(Browser *browser, Snapshot *snapshot, FunctionId hottest)
{
    Refresh *refresh = browser->refresh;
    Snapshot *old = refresh->shown;
    const bool same_profile = old && old->profile == snapshot->profile;
    refresh->shown = snapshot;
    browser->profile = snapshot->profile;
    browser->tree = snapshot->tree;
    if (!same_profile)
        browser->place = browser->question = (Place){ 0 };
    find_current_again(browser, same_profile && !old->tree->compared, hottest);
    refresh_marks(browser);
    windows_announce(browser, same_profile ? CHANGED_TREE | CHANGED_FUNCTION : CHANGED_ALL);
    snapshot_release(old);
}

static void tree_done(Pane *self, void *argument)
{
    TreeWork *work = argument;
    Browser *browser = self->browser;
    Refresh *refresh = browser->refresh;
    if (work->tree) {
        adopt_tree(browser, snapshot_of_tree(work->owner, work->tree), work->hottest);
        work->tree = NULL;
        if (work->is_first)
            screen_flags_place_cursor(browser);
        screen_flags_arrive(browser);
    } else if (refresh->shown) {
        browser_complain(browser, "%s", work->error.message);
        crumbs_push(browser->crumbs, selection_copy(&browser->tree->selection));
    } else if (!work->owner->profile->trace->facts.partial) {
        refresh->failure = work->error;
    }
    job_free(&refresh->tree_job);
}

void refresh_tree(Browser *browser)
{
    static const JobType TREE_JOB = { sizeof(TreeWork), make_tree, tree_done, release_tree };
    Refresh *refresh = browser->refresh;
    const Selection *wanted = browser_latest(browser);
    if (refresh->shown && refresh->shown->owner == refresh->newest &&
        selection_equal(wanted, &browser->tree->selection)) {
        job_cancel(&refresh->tree_job);
        return;
    }
    const TreeWork request = { .owner = snapshot_hold(refresh->newest),
                               .selection = selection_copy(wanted),
                               .is_first = !refresh->shown };
    job_start(&refresh->tree_job, &browser->self, &TREE_JOB, &request);
}

static void mark_stacks(void *argument, const CallTree *tree, const Progress *progress)
{
    (void)progress;
    MarksWork *work = argument;
    Outline *outline = work->path.count ? outline_new(tree, tree->selection.invert) : NULL;
    const BranchId branch = outline ? call_path_follow(&work->path, outline) : NO_ID;
    work->marks = branch == NO_ID ? call_tree_mark_stacks(tree, work->function)
                                  : outline_mark_stacks(outline, branch);
    if (outline)
        outline_free(outline);
}

static void marks_done(Pane *self, void *work)
{
    (void)work;
    windows_announce(self->browser, CHANGED_MARKS);
}

static void release_marks(void *argument)
{
    MarksWork *work = argument;
    column_free(&work->path);
    column_free(&work->marks);
}

void refresh_marks(Browser *browser)
{
    static const JobType MARKS_JOB = { sizeof(MarksWork), mark_stacks, marks_done, release_marks };
    const Current *current = &browser->current;
    MarksWork request = { .function = current->function };
    if (current->path.count)
        column_append(&request.path, current->path.at, current->path.count);
    job_start(&browser->refresh->marks_job, &browser->self, &MARKS_JOB, &request);
}

const ByteColumn *browser_marks(const Browser *browser)
{
    const Job *job = &browser->refresh->marks_job;
    const MarksWork *work = job->result;
    return work && job->tree->profile == browser->profile ? &work->marks : NULL;
}

void refresh_from_feed(Browser *browser)
{
    Refresh *refresh = browser->refresh;
    const char *failure;
    if (!refresh->feed_ended && feed_has_ended(refresh->feed, &failure)) {
        refresh->feed_ended = true;
        if (failure && refresh->shown)
            browser_complain(browser, "%s", failure);
        else if (failure)
            fail(&refresh->failure, "%s", failure);
    }
    Profile *profile =
        refresh->frozen || job_pending(&refresh->tree_job) ? NULL : feed_take(refresh->feed);
    if (!profile)
        return;
    if (!refresh->newest)
        screen_flags_read(browser, profile);
    snapshot_release(refresh->newest);
    refresh->newest = snapshot_of_profile(profile);
    refresh_tree(browser);
}

void refresh_toggle_freeze(Browser *browser)
{
    browser->refresh->frozen = !browser->refresh->frozen;
}

bool refresh_cancel(Browser *browser)
{
    Refresh *refresh = browser->refresh;
    if (job_pending(&refresh->tree_job) && refresh->shown->owner == refresh->newest) {
        browser_push(browser, selection_copy(&browser->tree->selection));
        browser_say(browser, "Cancelled");
        return true;
    }
    const bool is_loading = !refresh->feed_ended && browser->profile->trace->facts.partial;
    if (is_loading)
        feed_cancel(refresh->feed);
    return is_loading;
}

FeedStatus refresh_status(const Browser *browser)
{
    const Refresh *refresh = browser->refresh;
    return (FeedStatus){
        .progress = feed_progress(refresh->feed),
        .is_live = refresh->is_live,
        .is_frozen = refresh->frozen,
        .has_delivered = refresh->newest,
        .has_ended = refresh->feed_ended,
        .failure = refresh->failure.message[0] ? refresh->failure.message : NULL,
    };
}

Snapshot *refresh_shown(const Browser *browser)
{
    return browser->refresh->shown;
}

Refresh *refresh_new(const TraceSource *source, int wake_fd)
{
    Refresh *refresh = ALLOC(Refresh, 1);
    refresh->feed = feed_start(source, wake_fd);
    refresh->is_live = source->save;
    return refresh;
}

/* A load may be stuck in a pipe or in a library, where only a signal ends it. A live source has a
 * program to take care of, so it is waited for. */
void refresh_stop(Refresh *refresh)
{
    const char *failure;
    const int64_t deadline = terminal_clock() + LEAVING_TIME;
    feed_cancel(refresh->feed);
    while (!refresh->is_live && !feed_has_ended(refresh->feed, &failure)) {
        if (terminal_clock() >= deadline && refresh->shown)
            _Exit(EXIT_SUCCESS);
        if (terminal_clock() >= deadline && raise(SIGINT) == 0)
            _Exit(EXIT_FAILURE);
        nanosleep(&(struct timespec){ .tv_nsec = 2000000 }, NULL);
    }
    feed_stop(refresh->feed);
}

void refresh_free(Refresh *refresh)
{
    job_free(&refresh->tree_job);
    job_free(&refresh->marks_job);
    snapshot_release(refresh->shown);
    snapshot_release(refresh->newest);
    free(refresh);
}
