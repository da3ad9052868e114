/* What analyses work on: an indexed Trace, its Symbols, and results that are worth keeping.
 * Any number of threads may analyse one Profile at once. */
#pragma once

#include "model/trace.h"
#include "symbols/symbols.h"

typedef struct Profile Profile;
typedef struct StackMapCache StackMapCache;
typedef struct Origins Origins;
typedef struct AppTables AppTables;

struct Profile {
    Trace *trace;
    Symbols *symbols;
    Profile *base; /* what this one is compared with, or NULL; it is freed with this one */
    char *command; /* that opens it, quoted for a shell; or NULL. It is freed with the profile. */
    unsigned jobs;
    StackMapCache *maps;
    Origins *origins;
    AppTables *apps;
};

/* Takes over the trace, indexes it and reads symbol tables. `options` must outlive the result. */
Profile *profile_new(Trace *trace, const SymbolOptions *options, unsigned jobs);

/* Frees the trace too. Whatever was computed from the profile must be freed first. */
void profile_free(Profile *profile);
