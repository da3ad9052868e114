/* Prepares a Trace for analysis. */
#include "analysis/profile.h"

#include "analysis/android/tables.h"
#include "analysis/calls/origin.h"
#include "analysis/calls/stack_map.h"
#include "base/alloc.h"
#include "base/pages.h"

/* An indexed trace is only read, so under a budget it makes way for what the views write. */
static void settle_columns(Trace *trace)
{
    ColumnSlots slots = trace_slots(trace);
    for (const ColumnSlot *slot = slots.at; slot < slots.at + slots.count; slot++)
        if (slot->column->bytes >= PAGES_UNIT)
            pages_settle(slot->column->at, slot->column->bytes);
    column_free(&slots);
}

Profile *profile_new(Trace *trace, const SymbolOptions *options, unsigned jobs)
{
    trace_index(trace, jobs);
    settle_columns(trace);
    Profile *profile = ALLOC(Profile, 1);
    profile->trace = trace;
    profile->symbols = symbols_new(trace, options, jobs);
    profile->jobs = jobs;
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
