/* Records that wait for a ChainMaker, which has a thread of its own: opening a large binary takes
 * longer than the kernel's buffers last. */
#pragma once

#include "base/error.h"
#include "record/chains.h"

typedef struct Backlog Backlog;

/* Takes over the maker. */
Backlog *backlog_start(ChainMaker maker, Error *error);
void backlog_stop(Backlog *backlog);

/* Gives the buffer to append records to. It waits only if that holds very many. */
Buffer *backlog_begin_round(Backlog *backlog);

/* `settled` is as for chain_maker_run. Appends to `out` what was unwound since the last round. */
void backlog_end_round(Backlog *backlog, size_t settled, Buffer *out);

/* Waits for all the rest, and appends it. */
void backlog_flush(Backlog *backlog, Buffer *out);
