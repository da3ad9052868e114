/* What a database is opened on. */
#pragma once

#include "analysis/profile.h"

typedef struct {
    const Trace *trace;
    unsigned jobs;

    /* Gives the profile of `trace`, the same one each time. It is called only when a table needs
     * symbols or a call tree, so that other queries pay for neither. */
    Profile *(*profile)(void *context);
    void *context;
} SqlSource;

static inline Profile *sql_same_profile(void *profile)
{
    return profile;
}

/* For a profile that exists already. */
static inline SqlSource sql_source_of(Profile *profile)
{
    return (SqlSource){ profile->trace, profile->jobs, sql_same_profile, profile };
}
