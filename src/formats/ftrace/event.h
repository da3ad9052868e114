/* A system trace's events, decoded but not yet understood. They come out of time order and mean
 * something only in time order, so readers decode them into this compact form, queue them, and
 * then replay them through a Player. */
#pragma once

#include "base/alloc.h"
#include "base/cursor.h"
#include "base/event_queue.h"
#include "model/ids.h"

/* Each kind lists the fields of Event that it uses. */
typedef enum {
    /* From the kernel. For the first eleven, `place` is the CPU. */
    EVENT_LEAVE,          /* tid, name, state; flag: `state` is the kernel's bit mask */
    EVENT_ENTER,          /* tid, name, priority */
    EVENT_COMPACT_SWITCH, /* both at once: tid, name and priority enter; state as a bit mask */
    EVENT_WAKING,         /* tid, name, waker; flag: in an interrupt */
    EVENT_WAKEUP,         /* the same */
    EVENT_COMPACT_WAKING, /* the same, but the waker is whoever runs */
    EVENT_BLOCKED,        /* tid, name of the function; flag: for I/O */
    EVENT_CPU_FREQUENCY,  /* integer */
    EVENT_CPU_IDLE,       /* integer */
    EVENT_CALL_ENTRY,     /* tid, name of the function, depth */
    EVENT_CALL_EXIT,      /* the same */
    EVENT_NEW_TASK,       /* tid, name, waker; flag: a thread, not a process */
    EVENT_RENAME,         /* tid, name */
    EVENT_TASK_FREED,     /* tid */
    EVENT_BINDER_SEND,    /* tid, transaction, a BinderDetail; flag: a reply */
    EVENT_BINDER_RECEIVE, /* tid, transaction */
    EVENT_BINDER_FAILURE, /* tid */
    EVENT_TASK_COUNTER,   /* tid, name, a TaskValue, and a CounterUnit as `place` */
    EVENT_SYSTEM_CALL,    /* tid, its number as integer; flag: it begins */
    EVENT_INTERRUPT,      /* the CPU as `place`; name, or 0 as it ends; flag: it is soft */
    EVENT_SUSPEND_STEP,   /* name; flag: it begins */
    EVENT_SIGN_OF_LIFE,   /* tid: it wrote an event that does not name it otherwise */

    /* atrace markers. All have tid and pid, and all but the end a name. */
    EVENT_MARK_BEGIN,
    EVENT_MARK_END,
    EVENT_MARK_INSTANT,
    EVENT_MARK_ASYNC_BEGIN, /* these three have an AsyncDetail; flag: the same cookie may nest */
    EVENT_MARK_ASYNC_END,
    EVENT_MARK_ASYNC_INSTANT,
    EVENT_MARK_COUNTER, /* a CounterDetail */

    /* From here on, events do not pass through the kernel's buffers. */
    EVENT_COUNTER,       /* pid, name, a CounterDetail, and a CounterUnit as `place` */
    EVENT_GPU_COUNTER,   /* name, a GpuValue, the GPU as `place`; flag: it is of the time before */
    EVENT_THREAD,        /* tid, name, pid, and a NameSource as `place` */
    EVENT_PROCESS,       /* pid, name, a ProcessDetail */
    EVENT_DETAIL,        /* part number `place` of the detail of the event that follows */
    EVENT_FIRST_PRIVATE, /* a reader may add kinds of its own */
} EventKind;

enum { EVENT_PLACES = 1 << 25, DETAIL_PART = 12, MAX_DETAIL = 3 * DETAIL_PART, NO_PID = -1 };

typedef enum {
    COUNTER_PLAIN,
    COUNTER_BYTES,
    COUNTER_ENERGY,
    COUNTER_POWER,
    COUNTER_CHARGE,
    COUNTER_CURRENT,
    COUNTER_VOLTAGE,
    COUNTER_PERCENT
} CounterUnit;

typedef union {
    QueuedEvent queued;
    struct {
        int64_t ts;
        union {
            uint32_t head;
            struct {
                uint32_t kind : 6, flag : 1, place : 25;
            };
        };
        union {
            int32_t tid;
            StringId category;
        };
        union {
            int64_t integer;
            double real;
            struct {
                StringId name;
                union {
                    int32_t pid;
                    int32_t waker;
                    int32_t depth;
                    uint32_t transaction;
                    ArgsId args;
                    struct {
                        uint16_t state;
                        int16_t priority;
                    };
                };
            };
        };
    };
} SystemEvent;

_Static_assert(sizeof(SystemEvent) == sizeof(QueuedEvent), "an Event must fit the queue");

typedef struct {
    int32_t node, process, thread; /* the destination */
    uint32_t code, flags;
} BinderDetail;

typedef struct {
    uint64_t cookie;
    StringId track;
} AsyncDetail;

typedef struct {
    int32_t parent, uid; /* -1 if unknown */
    StringId command;
    bool has_start;
    int64_t start;
} ProcessDetail;

/* Only the value is given, unless the event's flag is set. */
typedef struct {
    double value;
    ArgsId args;
} CounterDetail;

/* Whose the memory is that a thread has changed. */
typedef enum { MEMORY_PRESUMED_OWN, MEMORY_OWN, MEMORY_FOREIGN } MemoryOwner;

typedef struct {
    double value;
    uint32_t memory; /* numbers an address space, unless it is presumed to be the thread's own */
    uint32_t owner;  /* MemoryOwner */
} TaskValue;

typedef struct {
    double value;
    StringId unit;
} GpuValue;

typedef COLUMN(SystemEvent) EventList;

/* Numbers that are known to fit, as the values of Event.kind and Event.place. */
#define EVENT_KIND(number) ((uint32_t)(number)&63)
#define EVENT_PLACE(number) ((uint32_t)(number) & (EVENT_PLACES - 1))

static inline void event_add(EventList *list, SystemEvent event)
{
    column_push(list, event);
}

/* The three bit fields at once: setting them one by one stalls the processor. */
static inline uint32_t event_head(uint32_t kind, bool flag, uint32_t place)
{
    return HOST_IS_BIG_ENDIAN ? EVENT_KIND(kind) << 26 | (uint32_t)flag << 25 | EVENT_PLACE(place)
                              : EVENT_PLACE(place) << 7 | (uint32_t)flag << 6 | EVENT_KIND(kind);
}

static inline SystemEvent *event_set(SystemEvent *event, int64_t ts, uint32_t kind, uint32_t place)
{
    event->ts = ts;
    event->head = event_head(kind, false, place);
    event->tid = 0;
    event->integer = 0;
    return event;
}

/* Adds an event to be filled in where it lies. For the most frequent kinds this is several times as
 * fast as copying one whose fields have just been written, which stalls the processor. */
static inline SystemEvent *event_start(EventList *list, int64_t ts, uint32_t kind, uint32_t place)
{
    column_reserve(list, list->count + 1);
    return event_set(&list->at[list->count++], ts, kind, place);
}

/* For an event with more to say. The detail travels ahead of it in parts that have the same time,
 * and that a stable sort therefore cannot separate. */
static inline void event_add_detailed(EventList *list, SystemEvent event, const void *detail,
                                      size_t size)
{
    for (size_t at = 0; at < size; at += DETAIL_PART) {
        SystemEvent part = { .ts = event.ts,
                             .kind = EVENT_DETAIL,
                             .place = EVENT_PLACE(at / DETAIL_PART) };
        memcpy((char *)&part + offsetof(SystemEvent, tid), (const char *)detail + at,
               MIN(size - at, DETAIL_PART));
        event_add(list, part);
    }
    event_add(list, event);
}

/* Moves a list's events to the queue. */
static inline void event_flush(EventList *list, EventQueue *queue)
{
    event_queue_add(queue, (const QueuedEvent *)list->at, list->count);
    list->count = 0;
}
