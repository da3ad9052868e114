/* The names by which a comparison matches functions: without what the next build may change. */
#pragma once

#include "analysis/profile.h"
#include "base/string_pool.h"

typedef struct {
    StringPool *pool;
    Map twins;  /* by the bare name of any on either side: how many directories tell them apart */
    Map builds; /* by build id: a bit for each side that has it */
    Map ranks;  /* by name, file, line and side: how many twins lie above it in the file */
    Map last_ranks; /* by name, file and side */
    const Profile *base;
    bool is_one_profile, has_twins;
    Buffer text;
} MatchNames;

MatchNames match_names_new(Profile *profile, Profile *base);
void match_names_free(MatchNames *self);

/* An id in `pool`. Slow for a function that has twins. */
StringId match_name(MatchNames *self, Profile *profile, FunctionId id);
