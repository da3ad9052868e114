#include "formats/chrome/roles.h"

#include "base/alloc.h"

/* A slice has the role if it has the category, the start of the name, and the argument unless that
 * is NULL. */
typedef struct {
    const char *category, *name, *argument;
    SliceRole role;
} Rule;

static const Rule rules[] = {
    /* LLVM's "Total NAME", each on a made-up thread */
    { "", "Total ", "args.avg ms", SLICE_SUM },
    /* PyTorch: the profiler's own span */
    { "Trace", "PyTorch Profiler", NULL, SLICE_SUM },
    /* Bazel repeats the actions of other threads */
    { "critical path component", "", NULL, SLICE_SUM },
};

static bool has_argument(const Trace *trace, SliceId slice, StringId key)
{
    ArgReader reader =
        args_open(trace, slice < trace->slices.args.count ? trace->slices.args.at[slice] : 0);
    for (Arg arg; args_next_packed(&reader, &arg);)
        if (arg.key == key)
            return true;
    return false;
}

static void apply_rule(Builder *builder, const Rule *rule)
{
    const Trace *trace = builder->trace;
    const IdColumn *categories = &trace->slices.category;
    const StringId category = builder_find_string(builder, text_of(rule->category));
    const StringId key = rule->argument ? builder_find_string(builder, text_of(rule->argument)) : 0;
    if (category == NO_ID || key == NO_ID)
        return;
    for (SliceId slice = 0; slice < trace->slices.ts.count; slice++)
        if ((slice < categories->count ? categories->at[slice] : 0) == category &&
            (!key || has_argument(trace, slice, key)) &&
            text_starts(builder_text(builder, trace->slices.name.at[slice]), rule->name))
            builder_slice_role(builder, slice, rule->role);
}

void roles_assign(Builder *builder)
{
    for (const Rule *rule = rules; rule < rules + COUNT_OF(rules); rule++)
        apply_rule(builder, rule);
}
