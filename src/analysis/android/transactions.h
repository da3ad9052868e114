/* Calls from one process to another, with both their sides. */
#pragma once

#include "model/trace.h"

typedef struct {
    SliceId call, reply; /* both are instants unless `is_sync` */
    ThreadId client, server;
    StringId method; /* the name of the slice by which the server told what it served, or 0 */
    bool is_sync;
} Transaction;

typedef COLUMN(Transaction) Transactions;

/* Those whose two sides ended and belong to processes, by `call`. */
Transactions transactions_find(const Trace *trace);

/* NULL if the slice is not the call of one. */
const Transaction *transaction_of(const Transactions *transactions, SliceId call);
