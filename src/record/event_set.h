/* The kernel's counters for a recording: one for each event, CPU and thread. */
#pragma once

#include <linux/perf_event.h>

#include "record/host.h"
#include "record/settings.h"

/* The fields of every sample, which decide what ends each other record too. */
#define RECORDED_FIELDS \
    (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU)

typedef struct {
    struct perf_event_attr attr;
    char name[32];
    pid_t refuser;  /* the thread on which it could not be opened, or 0 */
    NumberList fds; /* by thread, then by CPU */
    COLUMN(uint64_t) ids;
    bool is_spare;      /* it is off until open_event_enable */
    bool is_expendable; /* it has buffers of its own, and what does not fit there is no loss */
} OpenEvent;

typedef struct {
    COLUMN(OpenEvent) events; /* the first also reports maps, threads and context switches */
    NumberList cpus;
    NumberList processes; /* those that were named, and then those that they had started */
    NumberList threads;
    size_t own_threads;   /* how many of those belong to the named processes */
    size_t chosen;        /* how many of the events, the first ones, the user is sampling */
    bool has_wait_stacks; /* the next event was added for them */
    bool has_thin_stacks; /* and the one after it, a spare, takes only some of those */
    char lacking[40];     /* the first thing that was left out for want of descriptors */
    size_t ring_size;     /* that each buffer will have at least; 0 if that is not known */
    int highest_fd;       /* that an event may have */
} EventSet;

/* Opens them for a process, with whatever the kernel offers and permits. They are disabled until
 * event_set_enable; or, if settings->pid is 0, until the process calls exec. Close them either way.
 */
bool event_set_open(EventSet *set, const RecordSettings *settings, pid_t pid, size_t ring_size,
                    Error *error);

/* For a probe: an event like the first, that samples each occurrence, with no stack. */
struct perf_event_attr event_set_describe(const EventSet *set, uint32_t type, uint64_t config);

/* Opens one more event, on all threads and CPUs. If descriptors run out, the recording says so. */
bool event_set_add(EventSet *set, struct perf_event_attr attr, const char *name, Error *error);

void open_event_enable(const OpenEvent *event, bool enabled);
void event_set_enable(const EventSet *set, bool enabled);
void event_set_close(EventSet *set);

/* How many records did not fit into the buffers; 0 before Linux 6.0. */
uint64_t event_set_losses(const EventSet *set);

bool event_set_sees_kernel(const EventSet *set);
