#include "record/runtimes/java/pauses.h"

#include <time.h>

#include "base/alloc.h"
#include "record/host.h"
#include "record/note.h"
#include "record/peek.h"

enum {
    MILLISECOND = 1000000,
    BUSY_INTERVAL = 2 * MILLISECOND,
    QUIET_INTERVAL = 10 * MILLISECOND, /* once no pause has come for a while */
    QUIET_TIME = 1000 * MILLISECOND,
    COLLECTORS = 4,
    USUAL_SIZE = 32 << 10,
    LARGEST_SIZE = 1 << 20,
};

typedef struct {
    Text name;
    int64_t time, last_end; /* in nanoseconds, the latter since the JVM began */
} Collector;

typedef struct {
    Collector collectors[COLLECTORS];
    Text cause;
    uint64_t heap;
    int64_t began; /* in milliseconds since 1970 */
} Reading;

typedef struct {
    pid_t pid, tid;
    uint64_t address;
    size_t size;
    int64_t read_at, origin; /* of the JVM's clock, on ours; both are 0 before the first reading */
    int64_t times[COLLECTORS];
} Watched;

struct PauseWatch {
    bool has_thread;
    pthread_t thread;

    pthread_mutex_t lock; /* for the rest */
    COLUMN(Watched) jvms;
    Buffer bytes, notes;
    int64_t paused_at;
    bool stops;
};

/* ---- The counters ---- */

static int64_t take_time(Cursor *value)
{
    const uint64_t time = cursor_u64(value);
    return (int64_t)MIN(time, (uint64_t)TIME_LIMIT / 2);
}

static void read_counter(Reading *reading, Text name, Cursor value)
{
    const char *const prefix = "sun.gc.collector.";
    const Text rest = text_from(name, strlen(prefix));
    if (text_starts(name, prefix) && rest.size && (unsigned)(rest.at[0] - '0') < COLLECTORS) {
        Collector *collector = &reading->collectors[rest.at[0] - '0'];
        if (text_ends(rest, ".name"))
            collector->name = cursor_string(&value);
        else if (text_ends(rest, ".time"))
            collector->time = take_time(&value);
        else if (text_ends(rest, ".lastExitTime"))
            collector->last_end = take_time(&value);
    } else if (text_starts(name, "sun.gc.generation.") && text_ends(name, ".used")) {
        reading->heap += cursor_u64(&value);
    } else if (text_is(name, "sun.gc.lastCause") || text_is(name, "sun.gc.cause")) {
        const Text cause = cursor_string(&value);
        if (!text_is(cause, "No GC"))
            reading->cause = cause;
    } else if (text_is(name, "sun.rt.createVmBeginTime")) {
        const int64_t began = take_time(&value);
        reading->began = MIN(began, TIME_LIMIT / MILLISECOND);
    }
}

static uint32_t number_at(Text bytes, size_t offset)
{
    Cursor cursor = cursor_on(text_from(bytes, offset), HOST_IS_BIG_ENDIAN);
    return cursor_u32(&cursor);
}

/* This is version 2 of the format of hsperfdata files. */
static Reading read_counters(Watched *jvm, Buffer *copy)
{
    enum { USED = 8, FIRST_ENTRY = 24, ENTRY_NAME = 4, ENTRY_VALUE = 16 };
    buffer_cut(copy, 0);
    peek_memory(jvm->pid, jvm->address, jvm->size, copy);
    const Text bytes = buffer_text(copy);
    const size_t used = number_at(bytes, USED);
    Reading reading = { 0 };
    jvm->size = MIN(MAX(used, FIRST_ENTRY + sizeof(uint32_t)), LARGEST_SIZE);
    Text rest = text_from(text_head(bytes, used), number_at(bytes, FIRST_ENTRY));
    for (size_t size; used <= bytes.size && (size = number_at(rest, 0));
         rest = text_from(rest, size)) {
        const Text entry = text_head(rest, size);
        Cursor name = cursor_on(text_from(entry, number_at(entry, ENTRY_NAME)), false);
        read_counter(
            &reading, cursor_string(&name),
            cursor_on(text_from(entry, number_at(entry, ENTRY_VALUE)), HOST_IS_BIG_ENDIAN));
    }
    return reading;
}

/* ---- Pauses ---- */

static int64_t origin_of(const Reading *reading)
{
    struct timespec wall;
    clock_gettime(CLOCK_REALTIME, &wall);
    const int64_t age = wall.tv_sec * INT64_C(1000000000) + wall.tv_nsec -
                        (reading->began * MILLISECOND + MILLISECOND / 2);
    return host_now() - age;
}

static void emit_pause(const Watched *jvm, const Reading *reading, size_t index, Buffer *out)
{
    const Collector *collector = &reading->collectors[index];
    const int64_t duration = collector->time - jvm->times[index];
    Buffer body = { 0 };
    emit_u64(&body, (uint64_t)duration);
    emit_u64(&body, reading->heap);
    buffer_printf(&body, "%.*s%c%.*s%c", TEXT_ARG(collector->name), 0, TEXT_ARG(reading->cause), 0);
    const NoteHead head = { jvm->pid, jvm->tid, jvm->origin + collector->last_end - duration,
                            .kind = NOTE_PAUSE };
    emit_note(out, head, TEXT(""), buffer_text(&body));
    buffer_free(&body);
}

/* The JVM gives its start only on the wall clock, which may have been set since. But a pause that
 * is news has ended between two readings. */
static void look(PauseWatch *watch, Watched *jvm)
{
    const int64_t before = host_now();
    const Reading reading = read_counters(jvm, &watch->bytes);
    const int64_t after = host_now();
    if (!reading.began)
        return;
    if (!jvm->read_at)
        jvm->origin = origin_of(&reading);
    for (size_t i = 0; i < COLLECTORS; i++) {
        const Collector *collector = &reading.collectors[i];
        if (jvm->read_at && collector->time > jvm->times[i]) {
            jvm->origin = MIN(MAX(jvm->origin, jvm->read_at - collector->last_end),
                              after - collector->last_end);
            emit_pause(jvm, &reading, i, &watch->notes);
            watch->paused_at = after;
        }
        jvm->times[i] = collector->time;
    }
    jvm->read_at = before;
}

static void *watch_for_ever(void *context)
{
    PauseWatch *watch = context;
    host_hurry();
    pthread_mutex_lock(&watch->lock);
    while (!watch->stops) {
        for (size_t i = 0; i < watch->jvms.count; i++)
            look(watch, &watch->jvms.at[i]);
        const bool is_quiet = host_now() - watch->paused_at > QUIET_TIME;
        pthread_mutex_unlock(&watch->lock);
        nanosleep(&(struct timespec){ 0, is_quiet ? QUIET_INTERVAL : BUSY_INTERVAL }, NULL);
        pthread_mutex_lock(&watch->lock);
    }
    pthread_mutex_unlock(&watch->lock);
    return NULL;
}

PauseWatch *pause_watch_new(void)
{
    PauseWatch *watch = ALLOC(PauseWatch, 1);
    pthread_mutex_init(&watch->lock, NULL);
    return watch;
}

void pause_watch_free(PauseWatch *watch)
{
    pthread_mutex_lock(&watch->lock);
    watch->stops = true;
    pthread_mutex_unlock(&watch->lock);
    if (watch->has_thread)
        pthread_join(watch->thread, NULL);
    pthread_mutex_destroy(&watch->lock);
    column_free(&watch->jvms);
    buffer_free(&watch->bytes);
    buffer_free(&watch->notes);
    free(watch);
}

void pause_watch_add(PauseWatch *watch, pid_t pid, pid_t tid, uint64_t counters)
{
    pthread_mutex_lock(&watch->lock);
    column_push(&watch->jvms, (Watched){ pid, tid, counters, .size = USUAL_SIZE });
    pthread_mutex_unlock(&watch->lock);
    Error ignored;
    watch->has_thread =
        watch->has_thread || host_start_thread(&watch->thread, watch_for_ever, watch, &ignored);
}

void pause_watch_remove(PauseWatch *watch, pid_t pid)
{
    pthread_mutex_lock(&watch->lock);
    for (size_t i = watch->jvms.count; i-- > 0;)
        if (watch->jvms.at[i].pid == pid)
            watch->jvms.at[i] = watch->jvms.at[--watch->jvms.count];
    pthread_mutex_unlock(&watch->lock);
}

void pause_watch_take(PauseWatch *watch, Buffer *out)
{
    pthread_mutex_lock(&watch->lock);
    buffer_add(out, buffer_text(&watch->notes));
    buffer_cut(&watch->notes, 0);
    pthread_mutex_unlock(&watch->lock);
}
