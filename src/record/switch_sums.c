#include "record/switch_sums.h"

#include "formats/perf/notes/waits.h"
#include "formats/perf/wait_list.h"
#include "record/changes.h"
#include "record/note.h"

enum {
    ALLOWED_BURST = 16000,
    ALLOWED_RATE = 1000,
    SHORTEST_WINDOW = 10 * 1000 * 1000,
    WINDOW_A_THREAD = 2 * 1000 * 1000, /* so more threads do not make more notes */
    QUIET_WAITS = 3,                   /* in a window */
    CLASSES = 12,                      /* of waits up to the longest window */
};

/* As in the note. */
typedef struct {
    uint32_t count, time, example, is_preempted;
} Sum;

struct SummedThread {
    int32_t pid, tid, cpu;
    uint32_t waits;   /* that ended in this window */
    bool was_busy;    /* in the one before */
    int64_t start;    /* of the sums; 0 while its records pass */
    int64_t came_in;  /* last */
    int64_t went_out; /* since then, or 0 */
    bool is_preempted;
    int64_t example; /* the time of what tells this wait's stack, or 0 */
    Buffer stop, out;
    Sum sums[2 * CLASSES];
};

SwitchSums switch_sums_new(void)
{
    return (SwitchSums){ .allowance = { .burst = ALLOWED_BURST, .rate = ALLOWED_RATE } };
}

static void free_thread(SummedThread *thread)
{
    buffer_free(&thread->stop);
    buffer_free(&thread->out);
}

void switch_sums_free(SwitchSums *sums)
{
    for (size_t i = 0; i < sums->threads.count; i++)
        free_thread(&sums->threads.at[i]);
    column_free(&sums->threads);
    map_free(&sums->by_tid);
}

/* NULL unless its waits are being summed. */
static SummedThread *summed_thread(const SwitchSums *sums, int32_t tid)
{
    const uint32_t index = map_get(&sums->by_tid, (uint32_t)tid, 0);
    return index != NO_ID && sums->threads.at[index].start ? &sums->threads.at[index] : NULL;
}

static void forget_wait(SummedThread *thread)
{
    buffer_cut(&thread->stop, 0);
    buffer_cut(&thread->out, 0);
    thread->went_out = thread->example = 0;
}

static void emit_sums(const SummedThread *thread, Buffer *out)
{
    struct {
        uint32_t length;
        int32_t cpu;
        uint16_t count, size;
        Sum sums[COUNT_OF(thread->sums)];
    } body = { (uint32_t)(thread->came_in - thread->start), thread->cpu, .size = sizeof(Sum) };
    for (size_t i = 0; i < COUNT_OF(thread->sums); i++)
        if (thread->sums[i].count)
            body.sums[body.count++] = thread->sums[i];
    const size_t size = sizeof body - sizeof body.sums + body.count * sizeof(Sum);
    if (body.count)
        emit_note(out,
                  (NoteHead){ thread->pid, thread->tid, thread->start, NOTE_WAITS, WAIT_NOTE_SUMS },
                  TEXT(""), (Text){ (const char *)&body, size });
}

static void flush_thread(SummedThread *thread, Buffer *out)
{
    if (!thread || !thread->start)
        return;
    emit_sums(thread, out);
    buffer_add(out, buffer_text(&thread->stop));
    buffer_add(out, buffer_text(&thread->out));
    forget_wait(thread);
    memset(thread->sums, 0, sizeof thread->sums);
    thread->start = 0;
}

void switch_sums_flush(SwitchSums *sums, Buffer *out)
{
    for (size_t i = 0; i < sums->threads.count; i++)
        flush_thread(&sums->threads.at[i], out);
}

static void begin_window(SwitchSums *sums, int64_t now, Buffer *out)
{
    switch_sums_flush(sums, out);
    map_free(&sums->by_tid);
    uint32_t kept = 0;
    for (size_t i = 0; i < sums->threads.count; i++) {
        SummedThread *thread = &sums->threads.at[i];
        if (!thread->waits) {
            free_thread(thread);
            continue;
        }
        thread->was_busy = thread->waits > QUIET_WAITS;
        thread->waits = 0;
        map_put(&sums->by_tid, (uint32_t)thread->tid, 0, kept);
        sums->threads.at[kept++] = *thread;
    }
    sums->threads.count = kept;
    const int64_t window = MIN((int64_t)kept * WINDOW_A_THREAD, SWITCH_SUMS_LONGEST_WINDOW);
    sums->window_end = now + MAX(window, SHORTEST_WINDOW);
    sums->is_summing &= allowance_used(&sums->allowance, now) > ALLOWED_BURST - ALLOWED_RATE / 10;
}

static void sum_wait(SummedThread *thread, int64_t now, Buffer *out)
{
    const int64_t length = now - thread->went_out;
    Sum *sum = &thread->sums[2 * wait_class(length) + thread->is_preempted];
    sum->count++;
    sum->time += (uint32_t)length;
    sum->is_preempted = thread->is_preempted;
    if (!sum->example && thread->example > thread->start && thread->example < now) {
        sum->example = (uint32_t)(thread->example - thread->start);
        buffer_add(out, buffer_text(&thread->stop));
    }
    forget_wait(thread);
}

static bool come_in(SwitchSums *sums, const PerfOrigin *origin, Buffer *out)
{
    const uint32_t index = map_intern(&sums->by_tid, (uint32_t)origin->tid, 0, sums->threads.count);
    SummedThread *thread = column_reach(&sums->threads, index);
    const bool is_summed = thread->went_out && origin->time >= thread->went_out;
    if (is_summed)
        sum_wait(thread, origin->time, out);
    else
        flush_thread(thread, out);
    thread->waits++;
    if (!is_summed && (thread->was_busy || thread->waits >= QUIET_WAITS))
        thread->start = origin->time;
    thread->pid = origin->pid;
    thread->tid = origin->tid;
    thread->cpu = origin->cpu;
    thread->came_in = origin->time;
    return is_summed;
}

/* Where the two halves do not alternate, records were lost. */
static bool go_out(SwitchSums *sums, const Sighting *seen, int32_t tid, Buffer *out)
{
    sums->is_summing |= !allowance_take(&sums->allowance, seen->time);
    SummedThread *thread = summed_thread(sums, tid);
    if (!thread || thread->went_out || seen->time < thread->came_in) {
        flush_thread(thread, out);
        return false;
    }
    thread->went_out = seen->time;
    thread->is_preempted = seen->record.misc & MISC_SWITCH_PREEMPTED;
    buffer_add(&thread->out, seen->record.whole);
    return true;
}

static void see_note(SwitchSums *sums, const Sighting *seen)
{
    NoteHead head;
    Cursor body;
    if (!sighting_is_note(seen, NOTE_STACK, &head, &body))
        return;
    SummedThread *thread = summed_thread(sums, head.tid);
    if (thread && thread->went_out && !thread->is_preempted && !thread->example)
        thread->example = head.time;
}

/* The body of a switch record is only what RECORDED_FIELDS puts at the end of any. */
static PerfOrigin origin_of_switch(Cursor body)
{
    PerfOrigin origin = { .pid = (int32_t)cursor_u32(&body) };
    origin.tid = (int32_t)cursor_u32(&body);
    origin.time = (int64_t)cursor_u64(&body);
    origin.cpu = (int32_t)cursor_u32(&body);
    return origin;
}

bool switch_sums_follow(SwitchSums *sums, const Sighting *seen, Buffer *out)
{
    const PerfRecord *record = &seen->record;
    if (seen->time >= sums->window_end)
        begin_window(sums, seen->time, out);
    if (record->type == RECORD_SWITCH) {
        const PerfOrigin origin = origin_of_switch(record->body);
        return record->misc & MISC_SWITCH_OUT ? go_out(sums, seen, origin.tid, out)
                                              : sums->is_summing && come_in(sums, &origin, out);
    }
    if (record->type == RECORD_EXIT)
        flush_thread(summed_thread(sums, task_record_read(record).tid), out);
    else
        see_note(sums, seen);
    return false;
}

Buffer *switch_sums_stop(SwitchSums *sums, const Sighting *seen)
{
    SummedThread *thread = summed_thread(sums, seen->sample->tid);
    if (!thread)
        return NULL;
    buffer_cut(&thread->stop, 0);
    thread->example = seen->time;
    return &thread->stop;
}
