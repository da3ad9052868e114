/* The names that Android's framework and runtime give their slices. */
#include "base/alloc.h"
#include "formats/common/android.h"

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
        { "Non Animating", FRAME_ON_TIME },
        { "Display not ON", FRAME_ON_TIME },
        { "ModeChange in progress", FRAME_ON_TIME },
        { "PowerModeChange in progress", FRAME_ON_TIME },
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
static NameKind read_monitor(Builder *builder, Text rest, AppSlice *meaning)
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
    meaning->subject = (uint32_t)builder->trace->apps.monitors.count;
    column_push(&builder->trace->apps.monitors, monitor);
    return NAME_MARKS;
}

/* "a monitor lock (owner tid: 12)" */
static NameKind read_lock(Builder *builder, Text rest, AppSlice *meaning)
{
    (void)builder;
    take_until(&rest, "(owner tid: ");
    meaning->number = number_of(take_until(&rest, ")"));
    return NAME_MARKS;
}

/* " 12", and perhaps more words. Before Android 12 there is no token. */
static NameKind read_token(Builder *builder, Text rest, AppSlice *meaning)
{
    (void)builder;
    if (!rest.size)
        return NAME_MARKS;
    const int64_t token = take_prefix(&rest, " ") ? number_of(text_word(&rest)) : NO_NUMBER;
    meaning->number = token > 0 ? token : NO_NUMBER;
    return token == NO_NUMBER ? NAME_PLAIN : NAME_MARKS;
}

/* "java::IActivityManager::finish::server", where the language may be missing. */
static NameKind read_served_call(Builder *builder, Text rest, AppSlice *meaning)
{
    if (!text_drop_suffix(&rest, "::server") && !text_drop_suffix(&rest, "::cppServer"))
        return NAME_PLAIN;
    Text method = rest;
    const bool has_language = text_is_among(take_until(&method, "::"), "java cpp ndk rust");
    meaning->subject = builder_string(builder, has_language ? method : rest);
    return NAME_MARKS;
}

static NameKind read_package(Builder *builder, Text rest, AppSlice *meaning)
{
    meaning->subject = builder_string(builder, rest);
    return NAME_MARKS;
}

/* "7"; and at its end "7:completed:PACKAGE" or "7:completed-cold:PACKAGE". */
static NameKind read_launch(Builder *builder, Text rest, AppSlice *meaning)
{
    static const char *const kinds[] = {
        [LAUNCH_UNKNOWN] = "",
        [LAUNCH_HOT] = "-hot",
        [LAUNCH_WARM] = "-warm",
        [LAUNCH_COLD] = "-cold",
        [LAUNCH_WITHIN_APP] = "-same-process",
    };
    if ((meaning->number = number_of(text_split(&rest, ':'))) == NO_NUMBER)
        return NAME_PLAIN;
    if (!take_prefix(&rest, "completed"))
        return rest.size ? NAME_PLAIN : NAME_MARKS;
    const Text kind = text_split(&rest, ':');
    for (uint32_t i = 0; i < COUNT_OF(kinds); i++)
        if (text_is(kind, kinds[i]))
            meaning->detail = i;
    meaning->subject = builder_string(builder, rest);
    return NAME_COMPLETES_LAUNCH;
}

/* The first with which a name starts counts. */
static const struct {
    const char *start;
    AppRole role;
    bool is_whole_name;
    NameKind (*read)(Builder *builder, Text rest, AppSlice *meaning);
} NAMES[] = {
    { "Choreographer#doFrame", APP_UI_FRAME, .read = read_token },
    { "DrawFrames", APP_RENDER_FRAME, .read = read_token },
    { "DrawFrame", APP_RENDER_FRAME, .read = read_token },
    { "performTraversals", APP_WHOLE_FRAME, .is_whole_name = true },
    { "launchingActivity#", APP_LAUNCH, .read = read_launch },
    { "launching: ", APP_LAUNCH, .read = read_package },
    { "PostFork", APP_PROCESS_START, .is_whole_name = true },
    { "ZygoteInit", APP_PROCESS_START, .is_whole_name = true },
    { "ActivityThreadMain", APP_PROCESS_START, .is_whole_name = true },
    { "bindApplication", APP_BIND, .is_whole_name = true },
    { "activityStart", APP_ACTIVITY_START, .is_whole_name = true },
    { "activityResume", APP_ACTIVITY_RESUME, .is_whole_name = true },
    { "reportFullyDrawn", APP_FULLY_DRAWN, .is_whole_name = false },
    { "monitor contention with owner ", APP_MONITOR_WAIT, .read = read_monitor },
    { "Lock contention on ", APP_LOCK_WAIT, .read = read_lock },
    { "AIDL::", APP_SERVED_CALL, .read = read_served_call },
    { "HIDL::", APP_SERVED_CALL, .read = read_served_call },
};

NameSieve android_name_sieve(void)
{
    NameSieve sieve = { 0 };
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        sieve.seconds[(uint8_t)NAMES[i].start[0]] |= (uint8_t)(1 << (NAMES[i].start[1] & 7));
    return sieve;
}

NameKind android_name_meaning(Builder *builder, Text name, AppSlice *meaning)
{
    enum { HEAD = 4 };
    for (size_t i = 0; name.size >= HEAD && i < COUNT_OF(NAMES); i++) {
        if (memcmp(name.at, NAMES[i].start, HEAD) != 0 || !take_prefix(&name, NAMES[i].start))
            continue;
        *meaning = (AppSlice){ NO_NUMBER, .role = NAMES[i].role };
        if (NAMES[i].read)
            return NAMES[i].read(builder, name, meaning);
        return NAMES[i].is_whole_name && name.size ? NAME_PLAIN : NAME_MARKS;
    }
    return NAME_PLAIN;
}
