/* Turns what is under the cursor into steps of a Selection. */
#include "ui/narrow.h"

#include "analysis/calls/origin.h"
#include "analysis/selection/pattern.h"
#include "analysis/task_names.h"
#include "base/alloc.h"
#include "symbols/names.h"
#include "ui/shell/actions.h"
#include "ui/shell/crumbs.h"
#include "ui/shell/refresh.h"

/* The steps whose value the user types. The value of any other item is its StepKind. */
enum { FIRST_QUESTION = STEP_KIND_COUNT };
static const struct {
    StepKind kind;
    Key key;
    const char *item, *label;
} QUESTIONS[] = {
    { STEP_TIME, 'T', "a time range…", "Time, as 1.5s..2s or 10%..20%: " },
    { STEP_THREAD, 'H', "threads by name…", "Thread name or glob: " },
    { STEP_PROCESS, 'P', "processes by name…", "Process name or glob: " },
    { STEP_CPU, 'U', "CPUs…", "CPUs, as 0,2-5: " },
    { STEP_WITH, 'W', "functions by name…", "Function name or glob: " },
};

Subject subject_of_function(const CallTree *tree, FunctionId function)
{
    if (function == NO_ID)
        return (Subject){ 0 };
    const FunctionInfo info = call_tree_function(tree, function);
    return (Subject){ .function = info.name, .object = info.object, .category = info.category };
}

Subject subject_of_place(const CallTree *tree, Place place, FunctionId function, Interval window)
{
    const Trace *trace = tree->profile->trace;
    const ThreadId thread = place_thread(trace, place);
    const ProcessId process = place_process(trace, place);
    const Interval time = place_time(trace, place);
    const int cpu = place_cpu_number(trace, place);
    const bool lasts = place_is_event(place) && place.kind != PLACE_SAMPLE && time.start < time.end;

    Subject subject = subject_of_function(tree, function);
    subject.time = lasts ? time : window;
    subject.thread = thread == NO_ID ? IDLE_THREAD : thread;
    subject.process = process == NO_ID ? IDLE_PROCESS : process;
    subject.has_cpu = cpu >= 0;
    subject.cpu = (uint32_t)cpu;
    return subject;
}

static void add_step(Pane *self, Reply reply)
{
    const StepKind kind = (StepKind)reply.value;
    if (*reply.text || !selection_flags[kind].argument)
        browser_add_step(self->browser, kind, reply.text);
}

static void filter_chosen(Pane *self, Reply reply)
{
    if (reply.value < FIRST_QUESTION) {
        add_step(self, reply);
        return;
    }
    const size_t asked = reply.value - FIRST_QUESTION;
    browser_ask(self,
                (Question){ QUESTIONS[asked].label, add_step, .value = QUESTIONS[asked].kind });
}

/* Lists the one step of `offer`, and frees that. */
static void list_offer(Browser *browser, Selection *offer, Key key, const char *what, Text name)
{
    Buffer shown = { 0 };
    name_shorten(&shown, name, 44, "…");
    if (offer->steps.count)
        browser_menu_add(browser, (Reply){ offer->steps.at->kind, offer->steps.at->value }, key,
                         "%s%s", what, buffer_string(&shown));
    buffer_free(&shown);
    selection_free(offer);
}

static void offer_name(Browser *browser, StepKind kind, Key key, const char *what, Text name)
{
    Selection offer = { 0 };
    if (name.size)
        selection_add_name(&offer, kind, name);
    list_offer(browser, &offer, key, what, name);
}

/* Frees `value`. */
static void offer_value(Browser *browser, StepKind kind, Key key, const char *what, char *value)
{
    Error error;
    Selection offer = { 0 };
    if (selection_add(&offer, kind, value, &error))
        list_offer(browser, &offer, key, what, text_base_name(text_of(value)));
    free(value);
}

static void offer_code(Browser *browser, const Subject *subject)
{
    Buffer place = { 0 };
    if (subject->has_address) {
        pattern_escape(&place, subject->object);
        offer_value(browser, STEP_ADDRESS, 'i', "the instruction ",
                    alloc_printf("%s%s0x%llx", buffer_string(&place), place.count ? ":" : "",
                                 (unsigned long long)subject->address));
    }
    if (subject->file.size && subject->line)
        offer_value(browser, STEP_LINE, 'n', "the line ",
                    alloc_printf("%.*s:%u", TEXT_ARG(subject->file), subject->line));
    if (subject->file.size)
        offer_value(browser, STEP_FILE, 'F', "the file ",
                    alloc_printf("%.*s", TEXT_ARG(subject->file)));
    offer_name(browser, STEP_WITH, 'w', "stacks with ", subject->function);
    offer_name(browser, STEP_LEAF, 'l', "stacks that end in ", subject->function);
    offer_name(browser, STEP_EXCLUDE, 'x', "stacks without ", subject->function);
    if (subject->path_length > 1) {
        Selection offer = { 0 };
        selection_add_path(&offer, subject->from_root ? STEP_SUBTREE : STEP_STACK, subject->path,
                           subject->path_length);
        list_offer(browser, &offer, 's',
                   subject->from_root ? "this node's subtree" : "this stack fragment", TEXT(""));
    }
    offer_name(browser, STEP_OBJECT, 'o', "the load object ", subject->object);
    offer_name(browser, STEP_CATEGORY, 'c', "the category ", subject->category);
    buffer_free(&place);
}

static void offer_place(Browser *browser, const Subject *subject)
{
    const Trace *trace = browser->profile->trace;
    Selection offer = { 0 };
    Buffer name = { 0 };
    if (subject->time.start < subject->time.end) {
        selection_add_region(&offer, trace, subject->time.start, subject->time.end, NULL, 0);
        step_describe(column_last(&offer.steps), &name);
        list_offer(browser, &offer, 'r', "the time ", buffer_text(&name));
    }
    if (subject->thread) {
        buffer_cut(&name, 0);
        task_name_thread(&name, trace, subject->thread, true);
        selection_add_threads(&offer, trace, &subject->thread, 1);
        list_offer(browser, &offer, 't', "the thread ", buffer_text(&name));
    }
    if (subject->process) {
        buffer_cut(&name, 0);
        task_name_process(&name, trace, subject->process, true);
        selection_add_processes(&offer, trace, &subject->process, 1);
        list_offer(browser, &offer, 'p', "the process ", buffer_text(&name));
    }
    if (subject->has_cpu)
        offer_value(browser, STEP_CPU, 'u', "CPU ", alloc_printf("%u", subject->cpu));
    buffer_free(&name);
}

static void open_filter_menu(Browser *browser, const Subject *subject)
{
    const Trace *trace = browser->profile->trace;
    browser_menu(&browser->self, "Keep only", filter_chosen);
    offer_place(browser, subject);
    offer_code(browser, subject);
    if (trace->facts.has_lag)
        offer_value(browser, STEP_LAG, 'J', "samples while the event loop lagged",
                    alloc_string(""));
    for (size_t i = 0; i < COUNT_OF(QUESTIONS); i++)
        if (trace->facts.has_time ||
            (QUESTIONS[i].kind != STEP_TIME && QUESTIONS[i].kind != STEP_CPU))
            browser_menu_add(browser, (Reply){ .value = FIRST_QUESTION + i }, QUESTIONS[i].key,
                             "%s", QUESTIONS[i].item);
}

static void fold_object(Browser *browser, const Subject *subject)
{
    if (subject->object.size)
        browser_add_name(browser, STEP_FOLD_OBJECT, subject->object);
    else
        browser_say(browser, "The cursor is on no load object");
}

bool narrow_act(Browser *browser, Action action, const Subject *subject)
{
    StepKind kind;
    switch (action) {
    case ACTION_FILTER_MENU: open_filter_menu(browser, subject); return true;
    case ACTION_COLOUR: colour_menu_open(browser, subject->function); return true;
    case ACTION_FOLD_OBJECT: fold_object(browser, subject); return true;
    case ACTION_FOCUS: kind = STEP_FOCUS; break;
    case ACTION_EXCLUDE: kind = STEP_EXCLUDE; break;
    case ACTION_MERGE: kind = STEP_MERGE; break;
    default: return false;
    }
    if (subject->function.size)
        browser_add_name(browser, kind, subject->function);
    else
        browser_say(browser, "The cursor is on no function");
    return true;
}

static void toggle_step(Browser *browser, StepKind kind)
{
    if (!selection_has(browser_latest(browser), kind)) {
        browser_add_step(browser, kind, "");
        return;
    }
    Selection selection = selection_copy(browser_latest(browser));
    selection_remove_kind(&selection, kind);
    browser_push(browser, selection);
}

static bool has_script(const Trace *trace)
{
    for (size_t i = 0; i < trace->locations.count; i++)
        if (trace->locations.at[i].language == LANGUAGE_JAVASCRIPT)
            return true;
    return false;
}

static bool has_own_code(const Profile *profile)
{
    for (FunctionId id = 0; id < symbols_function_count(profile->symbols); id++)
        if (origin_at_hand(profile, id) == ORIGIN_OWN)
            return true;
    return false;
}

/* As in less, an empty filter takes the earlier ones away. */
static void filter_entered(Pane *self, Reply reply)
{
    Browser *browser = self->browser;
    const Selection *latest = browser_latest(browser);
    if (*reply.text) {
        browser_add_filter(browser, reply.text);
    } else if (selection_has(latest, STEP_FILTER) || selection_has(latest, STEP_MATCH)) {
        Selection selection = selection_copy(latest);
        selection_remove_kind(&selection, STEP_FILTER);
        selection_remove_kind(&selection, STEP_MATCH);
        browser_push(browser, selection);
    }
}

static void travel(Browser *browser, bool forward)
{
    Crumbs *crumbs = browser->crumbs;
    if (forward ? crumbs_redo(crumbs) : crumbs_undo(crumbs))
        refresh_tree(browser);
    else
        browser_say(browser, "Nothing to %s", forward ? "redo" : "undo");
}

bool narrow_act_on_current(Browser *browser, Action action)
{
    const Subject subject = subject_of_function(browser->tree, browser->current.function);
    switch (action) {
    case ACTION_ENTER: return browser_end_preview(browser, true);
    case ACTION_UNDO:
    case ACTION_REDO: travel(browser, action == ACTION_REDO); return true;
    case ACTION_FILTER_LIST: filter_list_open(browser); return true;
    case ACTION_COLLAPSE_RECURSION: toggle_step(browser, STEP_COLLAPSE_RECURSION); return true;
    case ACTION_FILTER:
        browser_ask(&browser->self, (Question){ "&", .handler = filter_entered });
        return true;
    case ACTION_MY_CODE:
        if (selection_has(browser_latest(browser), STEP_MY_CODE) || has_own_code(browser->profile))
            toggle_step(browser, STEP_MY_CODE);
        else
            browser_say(browser, "No code here looks like yours: say which is with --mine");
        return true;
    case ACTION_SCRIPT_ONLY:
        if (has_script(browser->profile->trace))
            toggle_step(browser, STEP_JS_ONLY);
        else
            browser_say(browser, "This trace has no JavaScript frames");
        return true;
    default: return narrow_act(browser, action, &subject);
    }
}
