/* The names that Android's framework and runtime give their slices. */
#include "base/alloc.h"
#include "formats/common/android.h"

#define LAUNCH_PREFIX "launchingActivity#"

/* Takes the prefix off, if the text has it. */
static bool take_prefix(Text *text, const char *prefix)
{
    if (!text_starts(*text, prefix))
        return false;
    *text = text_from(*text, strlen(prefix));
    return true;
}

/* Returns what precedes the separator, or everything, and leaves what follows it. */
static Text take_until(Text *rest, const char *separator)
{
    const Text head = text_head(*rest, text_find(*rest, separator));
    *rest = text_from(*rest, head.size + strlen(separator));
    return head;
}

static int64_t number_of(Text text)
{
    int64_t number;
    return text_to_int(text, &number) ? number : NO_NUMBER;
}

FrameOutcome android_frame_outcome(Text jank)
{
    static const struct {
        const char *name;
        FrameOutcome outcome;
    } types[] = {
        { "None", FRAME_ON_TIME },
        { "Unspecified", FRAME_ON_TIME },
        { "Buffer Stuffing", FRAME_QUEUED },
        { "SurfaceFlinger Stuffing", FRAME_QUEUED },
        { "Dropped Frame", FRAME_DROPPED },
        { "SurfaceFlinger Scheduling", FRAME_COMPOSITOR_LATE },
        { "SurfaceFlinger CPU Deadline Missed", FRAME_COMPOSITOR_LATE },
        { "SurfaceFlinger GPU Deadline Missed", FRAME_COMPOSITOR_LATE },
        { "Display HAL", FRAME_COMPOSITOR_LATE },
        { "App Deadline Missed", FRAME_APP_LATE },
    };
    FrameOutcome worst = FRAME_ON_TIME;
    while (jank.size) {
        const Text type = take_until(&jank, ", ");
        FrameOutcome outcome = FRAME_OTHER_JANK;
        for (size_t i = 0; i < COUNT_OF(types); i++)
            if (text_is(type, types[i].name))
                outcome = types[i].outcome;
        worst = MAX(worst, outcome);
    }
    return worst;
}

/* "void a.B.run(int)(B.java:12)" */
static LockSite read_site(Builder *builder, Text site)
{
    const Text method = text_head(site, text_find_last(site, '('));
    Text source = text_from(site, method.size + 1);
    text_drop_suffix(&source, ")");
    Text name = text_head(method, text_find_char(method, '('));
    if (text_find_char(name, ' ') != TEXT_NOT_FOUND)
        text_word(&name);
    return (LockSite){ builder_string(builder, method), builder_string(builder, text_trim(name)),
                       builder_string(builder, source) };
}

/* "THREAD (N) at SITE waiters=N blocking from SITE". The runtime does not always know the first
 * site, and the kernel cuts long names off. */
static uint32_t add_monitor(Builder *builder, Text rest)
{
    Text holder = take_until(&rest, " waiters=");
    Text thread = take_until(&holder, ") at ");
    text_drop_suffix(&thread, ")");
    const Text name = text_head(thread, text_find_last(thread, '('));
    Monitor monitor = { .owner_number = number_of(text_from(thread, name.size + 1)),
                        .waiters = number_of(take_until(&rest, " blocking from ")) };
    monitor.owner = builder_string(builder, text_trim(name));
    monitor.holding = read_site(builder, holder);
    monitor.waiting = read_site(builder, rest);
    column_push(&builder->trace->apps.monitors, monitor);
    return (uint32_t)builder->trace->apps.monitors.count - 1;
}

/* "Choreographer#doFrame 12" and "DrawFrames 12". Before Android 12 they have no token. */
static bool read_frame(Text name, AppSlice *meaning)
{
    const Text word = text_word(&name), token = text_word(&name);
    if (text_is(word, "Choreographer#doFrame"))
        meaning->role = APP_UI_FRAME;
    else if (text_is_among(word, "DrawFrame DrawFrames"))
        meaning->role = APP_RENDER_FRAME;
    else
        return false;
    const int64_t number = number_of(token);
    meaning->number = number > 0 ? number : NO_NUMBER;
    return !token.size || number != NO_NUMBER;
}

/* "java::IActivityManager::finish::server", where the language may be missing. */
static bool read_served_call(Builder *builder, Text name, AppSlice *meaning)
{
    if (!text_drop_suffix(&name, "::server") && !text_drop_suffix(&name, "::cppServer"))
        return false;
    Text rest = name;
    if (text_is_among(take_until(&rest, "::"), "java cpp ndk rust"))
        name = rest;
    meaning->role = APP_SERVED_CALL;
    meaning->subject = builder_string(builder, name);
    return true;
}

static bool read_plain(Text name, AppSlice *meaning)
{
    static const struct {
        Text name;
        AppRole role;
    } names[] = {
#define NAME(literal) { literal, sizeof(literal) - 1 }
        { NAME("performTraversals"), APP_WHOLE_FRAME },
        { NAME("PostFork"), APP_PROCESS_START },
        { NAME("ZygoteInit"), APP_PROCESS_START },
        { NAME("ActivityThreadMain"), APP_PROCESS_START },
        { NAME("bindApplication"), APP_BIND },
        { NAME("activityStart"), APP_ACTIVITY_START },
        { NAME("activityResume"), APP_ACTIVITY_RESUME },
#undef NAME
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (text_equal(name, names[i].name)) {
            meaning->role = names[i].role;
            return true;
        }
    }
    return false;
}

bool android_name_meaning(Builder *builder, StringId id, AppSlice *meaning)
{
    Text name = builder_text(builder, id);
    *meaning = (AppSlice){ .number = NO_NUMBER };
    if (take_prefix(&name, LAUNCH_PREFIX)) {
        meaning->role = APP_LAUNCH;
        return (meaning->number = number_of(name)) != NO_NUMBER;
    }
    if (take_prefix(&name, "launching: ")) {
        meaning->role = APP_LAUNCH;
        meaning->subject = builder_string(builder, name);
    } else if (take_prefix(&name, "monitor contention with owner ")) {
        meaning->role = APP_MONITOR_WAIT;
        meaning->subject = add_monitor(builder, name);
    } else if (take_prefix(&name, "Lock contention on ")) {
        take_until(&name, "(owner tid: ");
        meaning->role = APP_LOCK_WAIT;
        meaning->number = number_of(take_until(&name, ")"));
    } else if (text_starts(name, "reportFullyDrawn")) {
        meaning->role = APP_FULLY_DRAWN;
    } else if (take_prefix(&name, "AIDL::") || take_prefix(&name, "HIDL::")) {
        return read_served_call(builder, name, meaning);
    } else {
        return read_plain(name, meaning) || read_frame(name, meaning);
    }
    return true;
}

/* "launchingActivity#7:completed-cold:PACKAGE"; the kind came with Android 14. */
bool android_launch_completion(Builder *builder, StringId id, AppSlice *launch)
{
    static const char *const kinds[] = {
        [LAUNCH_UNKNOWN] = "",
        [LAUNCH_HOT] = "-hot",
        [LAUNCH_WARM] = "-warm",
        [LAUNCH_COLD] = "-cold",
        [LAUNCH_WITHIN_APP] = "-same-process",
    };
    Text name = builder_text(builder, id);
    if (!take_prefix(&name, LAUNCH_PREFIX))
        return false;
    *launch = (AppSlice){ .role = APP_LAUNCH, .number = number_of(text_split(&name, ':')) };
    if (!take_prefix(&name, "completed"))
        return false;
    const Text kind = text_split(&name, ':');
    for (uint32_t i = 0; i < COUNT_OF(kinds); i++)
        if (text_is(kind, kinds[i]))
            launch->detail = i;
    launch->subject = builder_string(builder, name);
    return true;
}
