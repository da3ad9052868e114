/* The frequent events have their fields looked up once, and the rest go by name. */
#include "formats/tracedat/events.h"

#include "formats/ftrace/atrace.h"

enum { CLONES_THREAD = 0x10000 };

/* Each reads the fields that its row in DECODINGS names, by their positions there. */
typedef void Decode(RawDecoder *decoder, const RawEvent *raw);

struct EventDecoding {
    const char *names;
    Decode *decode;
    EventKind kind;
    const char *fields; /* one that may be absent starts with `?` */
};

static int64_t number(const RawEvent *raw, int position)
{
    return layout_number(&raw->layout->wanted[position], raw->bytes);
}

static StringId name(const RawDecoder *decoder, const RawEvent *raw, int position)
{
    return string_cache_intern(decoder->strings,
                               layout_text(&raw->layout->wanted[position], raw->bytes));
}

static int32_t own_tid(const RawEvent *raw)
{
    return (int32_t)layout_number(&raw->layout->tid, raw->bytes);
}

static SystemEvent *add(RawDecoder *decoder, const RawEvent *raw, int64_t tid)
{
    SystemEvent *event =
        event_start(&decoder->events, raw->ts, raw->layout->decoding->kind, raw->cpu);
    event->tid = (int32_t)tid;
    return event;
}

static void name_by_address(RawDecoder *decoder, int64_t address)
{
    column_push(&decoder->unnamed, (UnnamedEvent){ decoder->events.count - 1, (uint64_t)address });
}

/* ---- Scheduling ---- */

static TaskState state_of(const EventLayouts *layouts, uint16_t mask)
{
    TaskState state = TASK_RUNNABLE;
    for (unsigned bits = mask; bits; bits &= bits - 1)
        state |= layouts->states[__builtin_ctz(bits)];
    return state;
}

static void decode_switch(RawDecoder *decoder, const RawEvent *raw)
{
    const EventLayouts *layouts = &decoder->file->layouts;
    const uint16_t mask = (uint16_t)number(raw, 2);
    SystemEvent *event = add(decoder, raw, number(raw, 0));
    event->name = name(decoder, raw, 1);
    event->flag = !layouts->has_states;
    event->state = layouts->has_states ? state_of(layouts, mask) : mask;
    event = add(decoder, raw, number(raw, 3));
    event->kind = EVENT_ENTER;
    event->name = name(decoder, raw, 4);
    event->priority = (int16_t)number(raw, 5);
    decoder->named_tid = event->tid;
}

static void decode_wake(RawDecoder *decoder, const RawEvent *raw)
{
    SystemEvent *event = add(decoder, raw, number(raw, 0));
    event->name = name(decoder, raw, 1);
    event->waker = own_tid(raw);
    event->flag = (layout_number(&raw->layout->flags, raw->bytes) & TRACEPOINT_IN_INTERRUPT) != 0;
    decoder->tally.wakings += event->kind == EVENT_WAKING;
}

static void decode_blocked(RawDecoder *decoder, const RawEvent *raw)
{
    add(decoder, raw, number(raw, 0))->flag = number(raw, 1) != 0;
    name_by_address(decoder, number(raw, 2));
}

static void decode_cpu_state(RawDecoder *decoder, const RawEvent *raw)
{
    const uint64_t cpu = (uint64_t)number(raw, 0);
    if (cpu > MAX_CPU) {
        decoder->tally.malformed++;
        return;
    }
    SystemEvent *event = add(decoder, raw, own_tid(raw));
    event->place = EVENT_PLACE(cpu);
    event->integer = (uint32_t)number(raw, 1);
}

/* ---- Tasks ---- */

static void decode_new_task(RawDecoder *decoder, const RawEvent *raw)
{
    SystemEvent *event = add(decoder, raw, number(raw, 0));
    event->name = name(decoder, raw, 1);
    event->waker = own_tid(raw);
    event->flag = (number(raw, 2) & CLONES_THREAD) != 0;
}

static void decode_rename(RawDecoder *decoder, const RawEvent *raw)
{
    const int64_t tid = number(raw, 0);
    add(decoder, raw, tid ? tid : own_tid(raw))->name = name(decoder, raw, 1);
}

static void decode_freed(RawDecoder *decoder, const RawEvent *raw)
{
    add(decoder, raw, number(raw, 0));
}

/* ---- Slices ---- */

static void decode_call(RawDecoder *decoder, const RawEvent *raw)
{
    add(decoder, raw, own_tid(raw))->depth = (int32_t)number(raw, 1);
    name_by_address(decoder, number(raw, 0));
}

static void decode_marker(RawDecoder *decoder, const RawEvent *raw)
{
    const Text marker = text_trim(layout_text(&raw->layout->wanted[0], raw->bytes));
    const MarkerStatus status =
        atrace_decode(marker, raw->ts, own_tid(raw), decoder->strings, &decoder->events);
    decoder->tally.free_text += status == MARKER_FREE_TEXT;
    decoder->tally.malformed += status == MARKER_MALFORMED;
}

static void decode_binder_send(RawDecoder *decoder, const RawEvent *raw)
{
    const SystemEvent event = { .ts = raw->ts,
                                .kind = EVENT_BINDER_SEND,
                                .flag = number(raw, 1) != 0,
                                .tid = own_tid(raw),
                                .transaction = (uint32_t)number(raw, 0) };
    const BinderDetail detail = { (int32_t)number(raw, 2), (int32_t)number(raw, 3),
                                  (int32_t)number(raw, 4), (uint32_t)number(raw, 5),
                                  (uint32_t)number(raw, 6) };
    event_add_detailed(&decoder->events, event, &detail, sizeof detail);
}

static void decode_binder_receive(RawDecoder *decoder, const RawEvent *raw)
{
    add(decoder, raw, own_tid(raw))->transaction = (uint32_t)number(raw, 0);
}

static void decode_binder_return(RawDecoder *decoder, const RawEvent *raw)
{
    if (binder_return_is_failure((uint32_t)number(raw, 0)))
        add(decoder, raw, own_tid(raw));
}

static const struct EventDecoding DECODINGS[] = {
    { "sched_switch", decode_switch, EVENT_LEAVE,
      "prev_pid prev_comm prev_state next_pid next_comm next_prio" },
    { "sched_waking", decode_wake, EVENT_WAKING, "pid comm" },
    { "sched_wakeup sched_wakeup_new", decode_wake, EVENT_WAKEUP, "pid comm" },
    { "sched_blocked_reason", decode_blocked, EVENT_BLOCKED, "pid io_wait caller" },
    { "cpu_frequency", decode_cpu_state, EVENT_CPU_FREQUENCY, "cpu_id state" },
    { "cpu_idle", decode_cpu_state, EVENT_CPU_IDLE, "cpu_id state" },
    { "task_newtask", decode_new_task, EVENT_NEW_TASK, "pid comm clone_flags" },
    { "task_rename", decode_rename, EVENT_RENAME, "?pid newcomm" },
    { "sched_process_free", decode_freed, EVENT_TASK_FREED, "pid" },
    { "funcgraph_entry", decode_call, EVENT_CALL_ENTRY, "func depth" },
    { "funcgraph_exit", decode_call, EVENT_CALL_EXIT, "func depth" },
    { "print", decode_marker, EVENT_MARK_INSTANT, "buf" },
    { "binder_transaction", decode_binder_send, EVENT_BINDER_SEND,
      "debug_id reply target_node to_proc to_thread code flags" },
    { "binder_transaction_received", decode_binder_receive, EVENT_BINDER_RECEIVE, "debug_id" },
    { "binder_return", decode_binder_return, EVENT_BINDER_FAILURE, "cmd" },
};

static void prepare(EventLayout *layout, const struct EventDecoding *decoding)
{
    Text names = text_of(decoding->fields);
    for (LayoutField *wanted = layout->wanted; names.size; wanted++) {
        const Text word = text_word(&names);
        const bool is_optional = text_starts(word, "?");
        const LayoutField *field = event_layout_field(layout, text_from(word, is_optional));
        if (!field && !is_optional)
            return;
        *wanted = field ? *field : (LayoutField){ 0 };
        layout->least_size =
            MAX(layout->least_size, (uint64_t)wanted->place.offset + wanted->place.size);
    }
    layout->decoding = decoding;
}

void raw_events_prepare(EventLayouts *layouts)
{
    for (size_t row = 0; row < layouts->list.count; row++)
        for (size_t i = 0; i < COUNT_OF(DECODINGS); i++)
            if (text_is_among(layouts->list.at[row].name, DECODINGS[i].names))
                prepare(&layouts->list.at[row], &DECODINGS[i]);
}

/* ---- Any event ---- */

static bool find_field(const void *source, const char *field_name, FieldValue *value)
{
    const RawEvent *raw = source;
    const LayoutField *field = event_layout_field(raw->layout, text_of(field_name));
    if (field && field->is_text)
        value->text = layout_text(field, raw->bytes);
    else if (field)
        value->number = layout_number(field, raw->bytes);
    return field;
}

/* Without context switches, only the file's list names a thread. */
static void name_own_thread(RawDecoder *decoder, const RawEvent *raw)
{
    const int32_t tid = own_tid(raw);
    if (tid <= 0 || tid == decoder->named_tid)
        return;
    decoder->named_tid = tid;
    const StringId listed = map_get(&decoder->file->thread_names, (uint32_t)tid, 0);
    SystemEvent *event = event_start(&decoder->events, raw->ts, EVENT_THREAD, NAME_GUESSED);
    event->tid = tid;
    event->name = listed == NO_ID ? 0 : listed;
    event->pid = NO_PID;
}

void raw_event_decode(RawDecoder *decoder, const RawEvent *raw)
{
    const EventLayout *layout = raw->layout;
    name_own_thread(decoder, raw);
    if (!layout->decoding) {
        const NamedEvent event = { layout->name, raw->ts, raw->cpu, own_tid(raw), find_field, raw };
        decoder->tally.unknown += !named_event_decode(&event, decoder->strings, &decoder->events);
    } else if (cursor_left(&raw->bytes) < layout->least_size) {
        decoder->tally.malformed++;
    } else {
        layout->decoding->decode(decoder, raw);
    }
}

static void keep_number(KernelRows *rows, Text key, int64_t value)
{
    args_put_number(&rows->args, builder_string(rows->builder, key), ARG_INT, value);
}

static void keep_array(KernelRows *rows, const LayoutField *field, Cursor items)
{
    Buffer key = { 0 };
    for (size_t i = 0, count = cursor_left(&items) / field->item_size; i < count; i++) {
        buffer_cut(&key, 0);
        buffer_printf(&key, "%.*s[%zu]", TEXT_ARG(field->name), i);
        Cursor item = cursor_part(&items, 1, field->item_size);
        keep_number(rows, buffer_text(&key),
                    layout_take_number(&item, field->item_size, field->is_signed));
    }
    buffer_free(&key);
}

void raw_event_keep(const RawEvent *raw, KernelRows *rows)
{
    const EventLayout *layout = raw->layout;
    for (size_t i = 0; i < layout->field_count; i++) {
        const LayoutField *field = &layout->fields[i];
        const Cursor bytes = layout_field_bytes(field, raw->bytes);
        if (bytes.failed || !field->name.size)
            continue;
        if (field->is_text)
            args_put_text(&rows->args, builder_string(rows->builder, field->name),
                          layout_text(field, raw->bytes));
        else if (field->item_size)
            keep_array(rows, field, bytes);
        else if (field->placement == PLACED_HERE && field->place.size <= sizeof(int64_t))
            keep_number(rows, field->name, layout_number(field, raw->bytes));
    }
    kernel_rows_add(rows, (KernelEvent){
                              .ts = raw->ts,
                              .thread = (uint32_t)own_tid(raw),
                              .name = builder_string(rows->builder, layout->name),
                              .cpu = (int16_t)raw->cpu,
                              .flags = (uint16_t)layout_number(&layout->flags, raw->bytes),
                          });
}
