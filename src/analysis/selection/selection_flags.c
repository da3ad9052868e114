/* A Selection as flags: one table serves parsing, printing, breadcrumbs and the help. */
#include <math.h>

#include "analysis/selection/pattern.h"
#include "analysis/selection/selection.h"
#include "analysis/selection/step_value.h"
#include "base/alloc.h"
#include "base/expression.h"
#include "base/utf8.h"

enum {
    FLAG_OFF = STEP_KIND_COUNT,
    FLAG_METRIC,
    FLAG_EVENT,
    FLAG_INVERT,
    FLAG_NO_INLINE,
    FLAG_SHOW_HIDDEN,
    FLAG_BASE_TIME,
    FLAG_NORMALIZE,
    FLAG_COUNT,
};

const Flag selection_flags[FLAG_COUNT + 1] = {
    [STEP_TIME] = { "time", 0, "RANGE", "1.5s..2s or 10%..20%; RANGE@TID,TID for some threads" },
    [STEP_TID] = { "tid", 0, "TID,...", "these threads; TID.2 is the second with that id" },
    [STEP_PID] = { "pid", 0, "PID,...", "these processes" },
    [STEP_THREAD] = { "thread", 0, "GLOB", "threads by name" },
    [STEP_PROCESS] = { "process", 0, "GLOB", "processes by name" },
    [STEP_HOST] = { "host", 0, "GLOB", "processes by host" },
    [STEP_RANK] = { "rank", 0, "LIST", "ranks of a parallel job, such as 0,2-5" },
    [STEP_DURING] = { "during", 0, "GLOB", "the time inside slices of that name" },
    [STEP_DURING_ARG] = { "during-arg", 0, "KEY=GLOB",
                          "the time inside slices with that argument" },
    [STEP_CPU] = { "cpu", 0, "LIST", "samples on these CPUs, such as 0,2-5" },
    [STEP_STATE] = { "state", 0, "STATE,...", "samples in these states: user, kernel, wait, ..." },
    [STEP_LAG] = { "jank", 0, NULL, "samples while the event loop lagged 50 ms or more" },
    [STEP_FILTER] = { "filter", 0, "TEXT", "stacks in which a name holds TEXT, in any case" },
    [STEP_MATCH] = { "match", 0, "REGEX", "stacks in which a name matches REGEX, in any case" },
    [STEP_WITH] = { "with", 0, "FN", "stacks that hold FN" },
    [STEP_LEAF] = { "leaf", 0, "FN", "stacks that end in FN" },
    [STEP_EXCLUDE] = { "exclude", 0, "FN", "stacks that do not hold FN" },
    [STEP_OBJECT] = { "object", 0, "GLOB", "stacks that pass through that load object" },
    [STEP_CATEGORY] = { "category", 0, "GLOB", "stacks that end in that category" },
    [STEP_STACK] = { "stack", 0, "FN;FN", "stacks in which each FN calls the next" },
    [STEP_FILE] = { "source-file", 0, "FILE", "stacks that pass through that source file" },
    [STEP_LINE] = { "line", 0, "FILE:N", "stacks that pass through that line" },
    [STEP_ADDRESS] = { "address", 0, "[OBJECT:]HEX", "stacks that pass through that address" },
    [STEP_FOCUS] = { "focus", 0, "FN", "make FN the root, and drop stacks without it" },
    [STEP_SUBTREE] = { "subtree", 0, "FN;FN", "make the node at that path the root" },
    [STEP_MERGE] = { "merge", 0, "FN", "merge FN into its callers" },
    [STEP_COLLAPSE_RECURSION] = { "collapse-recursion", 0, NULL,
                                  "one frame for a function that calls itself" },
    [STEP_JS_ONLY] = { "js-only", 0, NULL, "keep only JavaScript frames" },
    [STEP_MY_CODE] = { "my-code", 0, NULL, "fold libraries and the kernel into your own frames" },
    [STEP_FOLD_OBJECT] = { "fold-object", 0, "GLOB", "fold that load object into its callers" },
    [FLAG_OFF] = { "off", 0, NULL, "list the step before this flag, but switch it off" },
    [FLAG_METRIC] = { "metric", 0, "NAME", "repeat for more columns; all, self:NAME, total:NAME" },
    [FLAG_EVENT] = { "event", 0, "NAME", "the same as --metric" },
    [FLAG_INVERT] = { "invert", 0, NULL, "grow the tree from the leaves" },
    [FLAG_NO_INLINE] = { "no-inline", 0, NULL, "fold inlined functions into their hosts" },
    [FLAG_SHOW_HIDDEN] = { "show-hidden", 0, NULL, "keep the frames of an interpreter or runtime" },
    [FLAG_BASE_TIME] = { "base-time", 0, "RANGE",
                         "compare with that range, of --base or this trace" },
    [FLAG_NORMALIZE] = { "normalize", 0, NULL, "scale the base to the same total" },
};

static const char *const SHOW_PREFIXES[] = {
    [SHOW_BOTH] = "",
    [SHOW_SELF] = "self:",
    [SHOW_TOTAL] = "total:",
};

static bool region_is_valid(Text value)
{
    const bool has_threads = text_find_char(value, '@') != TEXT_NOT_FOUND;
    return time_range_parse(text_split(&value, '@'), NULL, NULL) &&
           (!has_threads || task_list_parse(value, NULL, TASK_THREADS, NULL));
}

/* NULL if the value is well formed. */
static const char *expected_form(StepKind kind, Text value)
{
    Text name;
    uint32_t number = 0;
    uint64_t address;
    switch (kind) {
    case STEP_TIME:
        return region_is_valid(value) ? NULL : "a range such as 1.5s..2s, 200ms.. or 10%..20%";
    case STEP_TID:
    case STEP_PID:
        return task_list_parse(value, NULL, TASK_THREADS, NULL) ? NULL : "numbers, with commas";
    case STEP_RANK:
    case STEP_CPU: return number_list_is_valid(value) ? NULL : "a list such as 0,2-5";
    case STEP_STATE:
        return state_list_parse(value, &number)
                   ? NULL
                   : "user, kernel, trap, text-fault, data-fault, kernel-fault, lock, sleep, "
                     "cpu-wait, stopped, wait, hypervisor, guest-kernel or guest-user";
    case STEP_DURING_ARG: return text_find_char(value, '=') != TEXT_NOT_FOUND ? NULL : "KEY=VALUE";
    case STEP_LINE: return line_parse(value, &name, &number) ? NULL : "FILE:LINE";
    case STEP_ADDRESS:
        return address_parse(value, &name, &address) ? NULL : "a hexadecimal address";
    default: return NULL;
    }
}

static bool check_value(const Flag *flag, StepKind kind, const char *value, Error *error)
{
    if (kind == STEP_MATCH) {
        Expression *expression = expression_new(text_of(value), error);
        const bool is_valid = expression;
        expression_free(expression);
        return is_valid || fail(error, "--match %s: %s", value, error->message);
    }
    const char *expected = expected_form(kind, text_of(value));
    return !expected || fail(error, "--%s %s: expected %s", flag->name, value, expected);
}

bool selection_add(Selection *selection, StepKind kind, const char *value, Error *error)
{
    value = value && selection_flags[kind].argument ? value : "";
    if (!check_value(&selection_flags[kind], kind, value, error))
        return false;
    column_push(&selection->steps, (Step){ kind, alloc_string(value), false });
    return true;
}

static void add_metric(Selection *selection, const char *value)
{
    MetricShow show = SHOW_TOTAL;
    while (!text_starts(text_of(value), SHOW_PREFIXES[show]))
        show--;
    selection_add_metric(selection, value + strlen(SHOW_PREFIXES[show]), show);
}

bool selection_apply_flag(Selection *selection, const Flag *flag, const char *value, Error *error)
{
    switch (flag - selection_flags) {
    case FLAG_OFF:
        if (!selection->steps.count)
            return fail(error, "--off must follow the step that it switches off");
        column_last(&selection->steps)->off = true;
        return true;
    case FLAG_METRIC:
    case FLAG_EVENT: add_metric(selection, value); return true;
    case FLAG_INVERT: return selection->invert = true;
    case FLAG_NO_INLINE: return selection->no_inline = true;
    case FLAG_SHOW_HIDDEN: return selection->show_hidden = true;
    case FLAG_NORMALIZE: return selection->normalize = true;
    case FLAG_BASE_TIME:
        if (!check_value(flag, STEP_TIME, value, error))
            return false;
        free(selection->base_time);
        selection->base_time = alloc_string(value);
        return true;
    default: return selection_add(selection, (StepKind)(flag - selection_flags), value, error);
    }
}

static void print_flag(size_t index, const char *value, Buffer *text)
{
    buffer_printf(text, "--%s", selection_flags[index].name);
    if (selection_flags[index].argument) {
        buffer_add_char(text, ' ');
        flag_quote(text, text_of(value));
    }
}

static void print_flag_if(bool wanted, size_t index, const char *value, Buffer *text)
{
    if (wanted) {
        buffer_add_char(text, ' ');
        print_flag(index, value, text);
    }
}

void step_print(const Step *step, Buffer *flag)
{
    print_flag(step->kind, step->value, flag);
}

void selection_print(const Selection *selection, Buffer *flags)
{
    for (size_t i = 0; i < selection->metrics.count; i++) {
        const MetricChoice *metric = &selection->metrics.at[i];
        char *value = alloc_printf("%s%s", SHOW_PREFIXES[metric->show], metric->name);
        print_flag_if(true, FLAG_METRIC, value, flags);
        free(value);
    }
    for (size_t i = 0; i < selection->steps.count; i++) {
        const Step *step = &selection->steps.at[i];
        print_flag_if(true, step->kind, step->value, flags);
        print_flag_if(step->off, FLAG_OFF, NULL, flags);
    }
    print_flag_if(selection->invert, FLAG_INVERT, NULL, flags);
    print_flag_if(selection->no_inline, FLAG_NO_INLINE, NULL, flags);
    print_flag_if(selection->show_hidden, FLAG_SHOW_HIDDEN, NULL, flags);
    print_flag_if(selection->base_time, FLAG_BASE_TIME, selection->base_time, flags);
    print_flag_if(selection->normalize, FLAG_NORMALIZE, NULL, flags);
}

bool selection_parse(Selection *selection, Text flags, Error *error)
{
    Buffer word = { 0 };
    bool valid = true;
    while (valid && flag_unquote(&flags, &word)) {
        if (!text_starts(buffer_text(&word), "--"))
            continue;
        const Flag *flag = selection_flags;
        while (flag->name && strcmp(flag->name, word.at + 2) != 0)
            flag++;
        if (!flag->name)
            continue;
        if (flag->argument && !flag_unquote(&flags, &word))
            valid = fail(error, "--%s needs a value", flag->name);
        else
            valid = selection_apply_flag(selection, flag, buffer_string(&word), error);
    }
    buffer_free(&word);
    return valid;
}

/* Three digits say enough about a range's length; the flag keeps them all. */
static void describe_region(Text value, Buffer *words)
{
    enum { DIGITS = 3, NEEDS_NO_ROUNDING = 16 };
    const Text range = text_split(&value, '@');
    Text to = text_from(range, text_find(range, "..") + 2);
    Text from = text_head(range, text_find(range, ".."));
    double start, end;
    if (range.size > NEEDS_NO_ROUNDING && text_to_real(text_split(&from, 's'), &start) &&
        text_to_real(text_split(&to, 's'), &end)) {
        int decimals = DIGITS - 1;
        while (decimals < 9 && (end - start) * pow(10, decimals - (DIGITS - 1)) < 1)
            decimals++;
        buffer_printf(words, "%.*fs..%.*fs", decimals, start, decimals, end);
    } else {
        buffer_add(words, range);
    }
    size_t threads = 0;
    for (Text rest = value; rest.size; text_split(&rest, ','))
        threads++;
    if (threads == 1 && !text_starts(value, UNKNOWN_TASK))
        buffer_printf(words, " tid %.*s", TEXT_ARG(value));
    else if (threads)
        buffer_printf(words, " %zu thread%s", threads, threads == 1 ? "" : "s");
}

void step_describe(const Step *step, Buffer *words)
{
    Buffer raw = { 0 };
    if (step->kind == STEP_TIME) {
        describe_region(text_of(step->value), &raw);
    } else if (step->kind == STEP_FILTER) {
        buffer_printf(&raw, "\"%s\"", step->value);
    } else if (step->kind == STEP_MATCH) {
        buffer_printf(&raw, "/%s/", step->value);
    } else {
        buffer_printf(&raw, "%s%s", selection_flags[step->kind].name, *step->value ? " " : "");
        const bool is_path = step->kind == STEP_FILE || step->kind == STEP_LINE;
        pattern_unescape(&raw,
                         is_path ? text_base_name(text_of(step->value)) : text_of(step->value));
    }
    utf8_add_safe(words, buffer_text(&raw));
    buffer_free(&raw);
}
