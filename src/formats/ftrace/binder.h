/* Android's Binder calls as slices: the caller's wait, the server's work, and a flow between. */
#pragma once

#include "formats/ftrace/event.h"
#include "model/builder.h"

typedef struct {
    Builder *builder;
    StringCache *strings;
    Map sent; /* a transaction that has not been received: its slice, and its kind as `narrow` */
    ByteColumn args;
    uint64_t unmatched;
} Binder;

void binder_send(Binder *binder, const SystemEvent *event, const BinderDetail *detail,
                 ThreadId thread);
void binder_receive(Binder *binder, const SystemEvent *event, ThreadId thread);

/* Whether the command of a binder_return event says that a call failed. */
bool binder_return_is_failure(uint32_t command);

/* Ends the thread's call, which will get no reply. */
void binder_fail(Binder *binder, int64_t ts, ThreadId thread);

/* Reports what could not be matched, and frees what the Binder holds. */
void binder_finish(Binder *binder);
