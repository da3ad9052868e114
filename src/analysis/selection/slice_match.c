/* Matches slices by name or argument, judging each distinct string once. */
#include "analysis/selection/slice_match.h"

#include "base/alloc.h"
#include "model/args.h"

enum { UNTESTED, PASSES, FAILS };

/* A key may be given without the first part of its path. */
static StringId find_key(const Trace *trace, Text name)
{
    static const char *const prefixes[] = { "", "args.", "debug." };
    StringId found = NO_ID;
    for (size_t i = COUNT_OF(prefixes); found == NO_ID && i-- > 0;) {
        char *path = alloc_printf("%s%.*s", prefixes[i], TEXT_ARG(name));
        found = trace_find_string(trace, text_of(path));
        free(path);
    }
    return found;
}

SliceMatch slice_match_new(const Trace *trace, const Step *step)
{
    SliceMatch test = { .trace = trace, .by_argument = step->kind == STEP_DURING_ARG };
    Text value = text_of(step->value);
    if (test.by_argument)
        test.key = find_key(trace, text_split(&value, '='));
    test.pattern = pattern_of(value);
    column_resize(&test.verdicts, trace_string_count(trace));
    return test;
}

void slice_match_free(SliceMatch *test)
{
    column_free(&test->verdicts);
    buffer_free(&test->value);
}

static bool string_passes(SliceMatch *test, StringId string)
{
    uint8_t *verdict = &test->verdicts.at[string];
    if (*verdict == UNTESTED)
        *verdict = pattern_matches(test->pattern, trace_text(test->trace, string)) ? PASSES : FAILS;
    return *verdict == PASSES;
}

bool slice_matches(SliceMatch *test, SliceId slice)
{
    const Trace *trace = test->trace;
    if (!test->by_argument) {
        const StringId name = trace->slices.name.at[slice];
        return string_passes(test, name) || string_passes(test, trace_name_stem(trace, name));
    }
    Arg arg;
    if (test->key == NO_ID || !args_find(trace, trace->slices.args.at[slice], test->key, &arg))
        return false;
    if (arg.type == ARG_STRING && arg.integer)
        return string_passes(test, (StringId)arg.integer);
    buffer_cut(&test->value, 0);
    arg_describe(&arg, &test->value);
    return pattern_matches(test->pattern, buffer_text(&test->value));
}
