/* Decodes the text of the ftrace events that are shown. */
#include <stdio.h>

#include "formats/ftrace/atrace.h"
#include "formats/ftrace/named_events.h"
#include "formats/systrace/line.h"

enum { CLONE_THREAD_FLAG = 0x10000, CLONE_VM_FLAG = 0x100, CLONE_SIGHAND_FLAG = 0x800 };

typedef struct {
    const FtraceLine *line;
    StringCache *strings;
    EventList *events;
    KernelTally *tally;
    bool failed; /* a field that the event needs is missing or no number */
} Decoder;

/* What follows `key`, which must begin a word; NULL `at` if it is not there. */
static Text after(Text fields, const char *key)
{
    const size_t size = strlen(key);
    for (size_t at = 0;; at++) {
        const size_t found = text_find(text_from(fields, at), key);
        if (found == TEXT_NOT_FOUND)
            return (Text){ 0 };
        at += found;
        if (at == 0 || fields.at[at - 1] == ' ')
            return text_from(fields, at + size);
    }
}

static Text word_of(const Decoder *decoder, const char *key)
{
    Text rest = after(decoder->line->fields, key);
    return rest.size ? text_split(&rest, ' ') : TEXT("");
}

static int64_t to_number(Decoder *decoder, Text word)
{
    int64_t value = 0;
    uint64_t bits = 0;
    if (text_starts(word, "0x") && text_to_hex(word, &bits))
        return (int64_t)bits;
    decoder->failed |= !text_to_int(word, &value);
    return value;
}

static int64_t number_of(Decoder *decoder, const char *key)
{
    return to_number(decoder, word_of(decoder, key));
}

/* A task's name, which may hold blanks, and so runs up to the next key. */
static StringId name_of(const Decoder *decoder, const char *key, const char *next_key)
{
    const Text rest = after(decoder->line->fields, key);
    if (!rest.size)
        return 0;
    return string_cache_intern(decoder->strings, text_head(rest, text_find(rest, next_key)));
}

static SystemEvent event_of(const Decoder *decoder, EventKind kind)
{
    const FtraceLine *line = decoder->line;
    return (SystemEvent){
        .ts = line->ts, .kind = EVENT_KIND(kind), .place = EVENT_PLACE(line->cpu), .tid = line->tid
    };
}

static void add(Decoder *decoder, SystemEvent event)
{
    if (!decoder->failed)
        event_add(decoder->events, event);
}

/* Reads trace-cmd's "name:tid [priority]", and returns what follows it. */
static Text take_pretty_task(Decoder *decoder, Text text, SystemEvent *event)
{
    const size_t close = text_find_last(text, ']');
    const size_t open = text_find_last(text_head(text, close), '[');
    const Text task = text_trim(text_head(text, open));
    const size_t colon = text_find_last(task, ':');
    if (close == TEXT_NOT_FOUND || open == TEXT_NOT_FOUND || colon == TEXT_NOT_FOUND) {
        decoder->failed = true;
        return TEXT("");
    }
    event->name = string_cache_intern(decoder->strings, text_head(task, colon));
    event->tid = (int32_t)to_number(decoder, text_from(task, colon + 1));
    event->priority = (int16_t)to_number(decoder, text_from(text_head(text, close), open + 1));
    return text_trim(text_from(text, close + 1));
}

static void decode_switch(Decoder *decoder)
{
    const Text fields = decoder->line->fields;
    SystemEvent leave = event_of(decoder, EVENT_LEAVE), enter = event_of(decoder, EVENT_ENTER);
    Text state;
    if (text_starts(fields, "prev_comm=")) {
        leave.name = name_of(decoder, "prev_comm=", " prev_pid=");
        leave.tid = (int32_t)number_of(decoder, "prev_pid=");
        state = word_of(decoder, "prev_state=");
        enter.name = name_of(decoder, "next_comm=", " next_pid=");
        enter.tid = (int32_t)number_of(decoder, "next_pid=");
        enter.priority = (int16_t)number_of(decoder, "next_prio=");
    } else {
        const size_t arrow = text_find(fields, " ==> ");
        state = take_pretty_task(decoder, text_head(fields, arrow), &leave);
        take_pretty_task(decoder, text_from(text_from(fields, arrow), strlen(" ==> ")), &enter);
    }
    if (!task_state_parse(state, &leave.state)) {
        leave.flag = true;
        leave.state = (uint16_t)to_number(decoder, state);
    }
    add(decoder, leave);
    add(decoder, enter);
}

static void decode_wake(Decoder *decoder, EventKind kind)
{
    SystemEvent event = event_of(decoder, kind);
    if (text_starts(decoder->line->fields, "comm=")) {
        event.name = name_of(decoder, "comm=", " pid=");
        event.tid = (int32_t)number_of(decoder, "pid=");
    } else {
        take_pretty_task(decoder, decoder->line->fields, &event);
    }
    event.waker = decoder->line->tid;
    event.flag = decoder->line->in_interrupt;
    add(decoder, event);
}

static void decode_waking(Decoder *decoder)
{
    decode_wake(decoder, EVENT_WAKING);
    decoder->tally->wakings += !decoder->failed;
}

static void decode_wakeup(Decoder *decoder)
{
    decode_wake(decoder, EVENT_WAKEUP);
}

static void decode_blocked(Decoder *decoder)
{
    SystemEvent event = event_of(decoder, EVENT_BLOCKED);
    Text caller = word_of(decoder, "caller="), io_wait = word_of(decoder, "iowait=");
    if (!io_wait.size)
        io_wait = word_of(decoder, "io_wait=");
    event.tid = (int32_t)number_of(decoder, "pid=");
    event.flag = to_number(decoder, io_wait) != 0;
    event.name = string_cache_intern(decoder->strings, text_split(&caller, '+'));
    add(decoder, event);
}

static void decode_cpu_state(Decoder *decoder)
{
    const bool is_idle = text_is(decoder->line->event, "cpu_idle");
    SystemEvent event = event_of(decoder, is_idle ? EVENT_CPU_IDLE : EVENT_CPU_FREQUENCY);
    const int64_t cpu = number_of(decoder, "cpu_id=");
    decoder->failed |= cpu < 0 || cpu > MAX_CPU;
    event.place = EVENT_PLACE(cpu);
    event.integer = (uint32_t)number_of(decoder, "state=");
    add(decoder, event);
}

/* The kernel prints the flags in hexadecimal, and Perfetto's converter in decimal. A thread must
 * also share its creator's memory and signal handlers, which tells the two apart. */
static bool clones_thread(Text word)
{
    enum { THREAD_FLAGS = CLONE_THREAD_FLAG | CLONE_VM_FLAG | CLONE_SIGHAND_FLAG };
    uint64_t hexadecimal;
    int64_t decimal;
    return (text_to_hex(word, &hexadecimal) && (hexadecimal & THREAD_FLAGS) == THREAD_FLAGS) ||
           (text_to_int(word, &decimal) && (decimal & THREAD_FLAGS) == THREAD_FLAGS);
}

static void decode_new_task(Decoder *decoder)
{
    SystemEvent event = event_of(decoder, EVENT_NEW_TASK);
    event.tid = (int32_t)number_of(decoder, "pid=");
    event.name = name_of(decoder, "comm=", " clone_flags=");
    event.waker = decoder->line->tid;
    event.flag = clones_thread(word_of(decoder, "clone_flags="));
    add(decoder, event);
}

static void decode_rename(Decoder *decoder)
{
    SystemEvent event = event_of(decoder, EVENT_RENAME);
    if (text_starts(decoder->line->fields, "pid="))
        event.tid = (int32_t)number_of(decoder, "pid=");
    event.name = name_of(decoder, "newcomm=", " oom_score_adj=");
    add(decoder, event);
}

static void decode_freed(Decoder *decoder)
{
    SystemEvent event = event_of(decoder, EVENT_TASK_FREED);
    event.tid = (int32_t)number_of(decoder, "pid=");
    add(decoder, event);
}

static void decode_binder_send(Decoder *decoder)
{
    SystemEvent event = event_of(decoder, EVENT_BINDER_SEND);
    event.transaction = (uint32_t)number_of(decoder, "transaction=");
    event.flag = number_of(decoder, "reply=") != 0;
    const BinderDetail detail = {
        .node = (int32_t)number_of(decoder, "dest_node="),
        .process = (int32_t)number_of(decoder, "dest_proc="),
        .thread = (int32_t)number_of(decoder, "dest_thread="),
        .code = (uint32_t)number_of(decoder, "code="),
        .flags = (uint32_t)number_of(decoder, "flags="),
    };
    if (!decoder->failed)
        event_add_detailed(decoder->events, event, &detail, sizeof detail);
}

static void decode_binder_receive(Decoder *decoder)
{
    SystemEvent event = event_of(decoder, EVENT_BINDER_RECEIVE);
    event.transaction = (uint32_t)number_of(decoder, "transaction=");
    add(decoder, event);
}

static void decode_binder_return(Decoder *decoder)
{
    if (binder_return_is_failure((uint32_t)number_of(decoder, "cmd=")))
        add(decoder, event_of(decoder, EVENT_BINDER_FAILURE));
}

static void decode_marker(Decoder *decoder)
{
    const FtraceLine *line = decoder->line;
    Text marker = text_trim(line->fields);
    if (text_starts(marker, "tracing_mark_write: "))
        marker = after(marker, "tracing_mark_write: ");
    else if (text_starts(marker, "ip="))
        marker = after(marker, "buf=");
    const MarkerStatus status =
        atrace_decode(marker, line->ts, line->tid, decoder->strings, decoder->events);
    decoder->tally->free_text += status == MARKER_FREE_TEXT;
    decoder->failed = status == MARKER_MALFORMED;

    /* In a pid namespace, the pid that a program writes is not the kernel's. */
    SystemEvent *mark =
        status == MARKER_READ && line->pid > 0 ? column_last(decoder->events) : NULL;
    if (mark && mark->kind >= EVENT_MARK_BEGIN && mark->kind <= EVENT_MARK_INSTANT)
        mark->pid = line->pid;
}

/* A size may end in B, for bytes. */
static bool find_field(const void *line, const char *name, FieldValue *value)
{
    char key[32];
    snprintf(key, sizeof key, "%s=", name);
    Text rest = after(((const FtraceLine *)line)->fields, key);
    if (!rest.at)
        return false;
    value->text = text_split(&rest, ' ');
    if (!text_to_int(text_head(value->text, value->text.size - text_ends(value->text, "B")),
                     &value->number))
        value->number = 0;
    return true;
}

#define NAME(literal)               \
    {                               \
        literal, sizeof literal - 1 \
    }

static const struct {
    Text name;
    void (*decode)(Decoder *decoder);
} DECODERS[] = {
    { NAME("sched_switch"), decode_switch },
    { NAME("tracing_mark_write"), decode_marker },
    { NAME("sched_waking"), decode_waking },
    { NAME("sched_wakeup"), decode_wakeup },
    { NAME("sched_wakeup_new"), decode_wakeup },
    { NAME("sched_blocked_reason"), decode_blocked },
    { NAME("cpu_idle"), decode_cpu_state },
    { NAME("cpu_frequency"), decode_cpu_state },
    { NAME("binder_transaction"), decode_binder_send },
    { NAME("binder_transaction_received"), decode_binder_receive },
    { NAME("binder_return"), decode_binder_return },
    { NAME("task_newtask"), decode_new_task },
    { NAME("task_rename"), decode_rename },
    { NAME("sched_process_free"), decode_freed },
    { NAME("print"), decode_marker },
    { NAME("0"), decode_marker },
};

bool ftrace_line_decode(const FtraceLine *line, StringCache *strings, EventList *events,
                        KernelTally *tally)
{
    if (line->tid && (line->task.size || line->pid > 0))
        event_add(events, (SystemEvent){ .ts = line->ts,
                                         .kind = EVENT_THREAD,
                                         .place = NAME_FROM_KERNEL,
                                         .tid = line->tid,
                                         .name = string_cache_intern(strings, line->task),
                                         .pid = line->pid });

    for (size_t i = 0; i < COUNT_OF(DECODERS); i++) {
        if (text_equal(line->event, DECODERS[i].name)) {
            Decoder decoder = { line, strings, events, tally, false };
            DECODERS[i].decode(&decoder);
            tally->malformed += decoder.failed;
            return true;
        }
    }
    const NamedEvent event = { line->event, line->ts, line->cpu, line->tid, find_field, line };
    return named_event_decode(&event, strings, events);
}
