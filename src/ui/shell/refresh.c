/* Makes the tree of the breadcrumbs and the marks of the cursor in the background, and swaps them
 * in. A new Profile takes effect only together with its tree. */
#include "base/alloc.h"
#include "report/report.h"
#include "ui/shell/shell.h"

typedef struct {
    Snapshot *owner;
    Selection selection;
    bool is_first;

    CallTree *tree;
    FunctionId hottest;
    Error error;
    Report advice; /* for the first tree only */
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
    if (work->is_first)
        report_add_advice(&work->advice, work->tree);
    if (work->is_first && !work->advice.notes.count && work->hottest != NO_ID)
        report_add_function_advice(&work->advice, work->tree, work->hottest);
}

static void release_tree(void *argument)
{
    TreeWork *work = argument;
    report_free(&work->advice);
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

static void greet(Browser *browser, const Report *advice)
{
    Text problems = buffer_text(&browser->config.problems);
    const Text problem = problems.size         ? text_split(&problems, '\n')
                         : advice->notes.count ? advice->notes.at[0]
                                               : TEXT("");
    browser_say(browser, "%.*s", TEXT_ARG(problem));
    browser->shell->message_role = ROLE_NOTICE;
}

static void adopt_tree(Browser *browser, Snapshot *snapshot, FunctionId hottest)
{
    Shell *shell = browser->shell;
    Snapshot *old = shell->shown;
    const bool same_profile = old && old->profile == snapshot->profile;
    shell->shown = snapshot;
    browser->profile = snapshot->profile;
    browser->tree = snapshot->tree;
    if (!same_profile)
        browser->place = (Place){ 0 };
    find_current_again(browser, same_profile && !old->tree->compared, hottest);
    refresh_marks(browser);
    browser_announce(browser, same_profile ? CHANGED_TREE | CHANGED_FUNCTION : CHANGED_ALL);
    snapshot_release(old);
}

static void tree_done(Pane *self, void *argument)
{
    TreeWork *work = argument;
    Browser *browser = self->browser;
    Shell *shell = browser->shell;
    if (work->tree) {
        adopt_tree(browser, snapshot_of_tree(work->owner, work->tree), work->hottest);
        work->tree = NULL;
        if (work->is_first) {
            greet(browser, &work->advice);
            screen_flags_place_cursor(browser);
        }
    } else if (shell->shown) {
        browser_complain(browser, "%s", work->error.message);
        crumbs_push(&shell->crumbs, selection_copy(&browser->tree->selection));
    } else if (!work->owner->profile->trace->facts.partial) {
        shell->failure = work->error;
    }
    job_free(&shell->tree_job);
}

void refresh_tree(Browser *browser)
{
    static const JobType TREE_JOB = { sizeof(TreeWork), make_tree, tree_done, release_tree };
    Shell *shell = browser->shell;
    const Selection *wanted = crumbs_shown(&shell->crumbs);
    if (shell->shown && shell->shown->owner == shell->newest &&
        selection_equal(wanted, &browser->tree->selection)) {
        job_cancel(&shell->tree_job);
        return;
    }
    const TreeWork request = { .owner = snapshot_hold(shell->newest),
                               .selection = selection_copy(wanted),
                               .is_first = !shell->shown };
    job_start(&shell->tree_job, &shell->self, &TREE_JOB, &request);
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
    browser_announce(self->browser, CHANGED_MARKS);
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
    job_start(&browser->shell->marks_job, &browser->shell->self, &MARKS_JOB, &request);
}

const ByteColumn *browser_marks(const Browser *browser)
{
    const Job *job = &browser->shell->marks_job;
    const MarksWork *work = job->result;
    return work && job->tree->profile == browser->profile ? &work->marks : NULL;
}

void refresh_from_feed(Browser *browser)
{
    Shell *shell = browser->shell;
    const char *failure;
    if (!shell->feed_ended && feed_has_ended(shell->feed, &failure)) {
        shell->feed_ended = true;
        if (failure && shell->shown)
            browser_complain(browser, "%s", failure);
        else if (failure)
            fail(&shell->failure, "%s", failure);
    }
    Profile *profile =
        shell->frozen || job_pending(&shell->tree_job) ? NULL : feed_take(shell->feed);
    if (!profile)
        return;
    if (!shell->newest)
        screen_flags_read(browser, profile);
    snapshot_release(shell->newest);
    shell->newest = snapshot_of_profile(profile);
    refresh_tree(browser);
}
