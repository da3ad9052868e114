/* Pairs Binder transactions with their receipts and replies. */
#include "formats/ftrace/binder.h"

#include <stdio.h>

enum { FLAG_ONE_WAY = 1 };

typedef enum { SENT_CALL, SENT_ONE_WAY, SENT_REPLY, SENT_KINDS } SentKind;

#define CALL_NAME "binder transaction"

static StringId intern(Binder *binder, const char *text)
{
    return string_cache_intern(binder->strings, text_of(text));
}

static void put_int(Binder *binder, const char *key, int64_t value)
{
    args_put_number(&binder->args, intern(binder, key), ARG_INT, value);
}

static void put_hex(Binder *binder, const char *key, uint32_t value)
{
    char text[16];
    snprintf(text, sizeof text, "0x%02x", value);
    args_put_string(&binder->args, intern(binder, key), intern(binder, text));
}

/* A slice on the thread, with the arguments that were put since the last one. */
static SliceEvent slice_on(Binder *binder, int64_t ts, ThreadId thread, const char *name)
{
    return (SliceEvent){
        .ts = ts,
        .track = builder_thread_track(binder->builder, thread),
        .name = name ? intern(binder, name) : 0,
        .category = name ? intern(binder, "binder") : 0,
        .args = builder_args(binder->builder, &binder->args),
    };
}

void binder_send(Binder *binder, const SystemEvent *event, const BinderDetail *detail,
                 ThreadId thread)
{
    put_int(binder, "transaction id", (int32_t)event->transaction);
    put_int(binder, "destination node", detail->node);
    put_int(binder, "destination process", detail->process);
    args_put_number(&binder->args, intern(binder, "reply transaction?"), ARG_BOOL, event->flag);
    put_hex(binder, "flags", detail->flags);
    put_hex(binder, "code", detail->code);
    put_int(binder, "calling tid", event->tid);

    if (event->flag) {
        put_int(binder, "destination thread", detail->thread);
        const SliceEvent end = slice_on(binder, event->ts, thread, NULL);
        builder_end(binder->builder, &end);
        map_put(&binder->sent, event->transaction, SENT_REPLY, 0);
    } else if (detail->flags & FLAG_ONE_WAY) {
        const SliceEvent send = slice_on(binder, event->ts, thread, "binder transaction async");
        const SliceId slice = builder_instant(binder->builder, &send);
        if (slice != NO_ID)
            map_put(&binder->sent, event->transaction, SENT_ONE_WAY, slice);
    } else {
        const SliceEvent call = slice_on(binder, event->ts, thread, CALL_NAME);
        const SliceId slice = builder_begin(binder->builder, &call);
        if (slice != NO_ID)
            map_put(&binder->sent, event->transaction, SENT_CALL, slice);
    }
}

static void note_receiver(Binder *binder, SliceId sender, const SystemEvent *event, ThreadId thread)
{
    const StringId name = binder->builder->trace->threads.at[thread].name;
    put_int(binder, "destination thread", event->tid);
    if (name)
        args_put_string(&binder->args, intern(binder, "destination name"), name);
    builder_add_args(binder->builder, sender, builder_args(binder->builder, &binder->args));
}

void binder_receive(Binder *binder, const SystemEvent *event, ThreadId thread)
{
    SentKind kind = SENT_CALL;
    SliceId sender = NO_ID;
    while (kind < SENT_KINDS &&
           (sender = map_remove(&binder->sent, event->transaction, kind)) == NO_ID)
        kind++;
    if (sender == NO_ID) {
        binder->unmatched++;
        return;
    }
    if (kind == SENT_REPLY) {
        const SliceEvent end = slice_on(binder, event->ts, thread, NULL);
        builder_end(binder->builder, &end);
        return;
    }

    note_receiver(binder, sender, event, thread);
    const bool is_call = kind == SENT_CALL;
    const SliceEvent work =
        slice_on(binder, event->ts, thread, is_call ? "binder reply" : "binder async rcv");
    const SliceId receiver = (is_call ? builder_begin : builder_instant)(binder->builder, &work);
    if (receiver != NO_ID)
        builder_flow(binder->builder, (FlowEnd){ .id = sender }, (FlowEnd){ .id = receiver });
}

bool binder_return_is_failure(uint32_t command)
{
    enum { DEAD_REPLY = 0x7205, FAILED_REPLY = 0x7211, FROZEN_REPLY = 0x7212 };
    return command == DEAD_REPLY || command == FAILED_REPLY || command == FROZEN_REPLY;
}

void binder_fail(Binder *binder, int64_t ts, ThreadId thread)
{
    const SliceEvent end = slice_on(binder, ts, thread, CALL_NAME);
    const SliceId open = builder_open_slice(binder->builder, end.track);
    if (open != NO_ID && binder->builder->trace->slices.name.at[open] == end.name)
        builder_end(binder->builder, &end);
}

void binder_finish(Binder *binder)
{
    builder_warn(binder->builder, WARNING_NOTE, binder->unmatched,
                 "Binder transactions were received whose sending was not recorded");
    map_free(&binder->sent);
    column_free(&binder->args);
}
