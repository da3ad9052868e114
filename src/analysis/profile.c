/* Prepares a Trace for analysis. */
#include "analysis/profile.h"

#include "analysis/android/tables.h"
#include "analysis/calls/origin.h"
#include "analysis/calls/stack_map.h"
#include "base/alloc.h"
#include "base/pages.h"
#include "base/workers.h"

/* An indexed trace is only read, so under a budget it makes way for what the views write. */
static void settle_columns(Trace *trace)
{
    ColumnSlots slots = trace_slots(trace);
    for (const ColumnSlot *slot = slots.at; slot < slots.at + slots.count; slot++)
        if (slot->column->bytes >= PAGES_UNIT)
            pages_settle(slot->column->at, slot->column->bytes);
    column_free(&slots);
}

typedef struct {
    Profile *profile;
    const SymbolOptions *options;
} Preparation;

static void prepare(void *context, size_t task, unsigned worker)
{
    (void)worker;
    const Preparation *self = context;
    Profile *profile = self->profile;
    if (task == 0) {
        trace_index(profile->trace, profile->jobs);
        settle_columns(profile->trace);
    } else {
        profile->symbols = symbols_new(profile->trace, self->options, profile->jobs);
    }
}

Profile *profile_new(Trace *trace, const SymbolOptions *options, unsigned jobs)
{
    Profile *profile = ALLOC(Profile, 1);
    profile->trace = trace;
    profile->jobs = jobs;
    /* Symbol tables are read meanwhile, unless there are slices, whose index needs the memory. */
    workers_run(trace->slices.ts.count ? 1 : jobs, 2, prepare, &(Preparation){ profile, options });
    profile->maps = stack_map_cache_new();
    profile->origins = origins_new(trace, options);
    profile->apps = app_tables_new();
    return profile;
}

void profile_free(Profile *profile)
{
    if (!profile)
        return;
    profile_free(profile->base);
    stack_map_cache_free(profile->maps);
    origins_free(profile->origins);
    app_tables_free(profile->apps);
    symbols_free(profile->symbols);
    trace_free(profile->trace);
    free(profile->command);
    free(profile);
}
