/* Deferred call chains. Since Linux 6.19 a sample's chain can end in a cookie: the kernel walks the
 * user stack on its way out, and writes it in a later record, once for all samples with that
 * cookie.
 */
#pragma once

#include "formats/perf/sample.h"

/* A zeroed value has no chains. */
typedef struct {
    COLUMN(uint64_t) words; /* each chain's length, then its addresses in the file's byte order */
    Map by_cookie;          /* and tid: where a chain is in `words` */
} DeferredChains;

/* Keeps the chain in the body of a RECORD_CALLCHAIN_DEFERRED. */
void deferred_chains_add(DeferredChains *chains, const PerfEvents *events, Cursor body);

/* Replaces a cookie at the end of the sample's chain with the frames that it stands for; the chain
 * then lies in `room`. False if they were not recorded. For any thread. */
bool deferred_chains_join(const DeferredChains *chains, PerfSample *sample, ByteColumn *room);

void deferred_chains_free(DeferredChains *chains);
