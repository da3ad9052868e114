/* Its one event is open on no CPU. A file must describe it, for the other records to be read. */
#include "record/unsampled.h"

#include <time.h>

#include "record/peek.h"

/* A main thread may have ended before the others. */
static bool may_read(pid_t pid)
{
    NumberList threads = host_threads(pid);
    Peek peek = { 0 };
    bool lives = false;
    for (size_t i = 0; !lives && i < threads.count; i++)
        if ((lives = peek_thread(&peek, pid, threads.at[i], 0, false)))
            peek_call(&peek, pid, threads.at[i]);
    peek_free(&peek);
    column_free(&threads);
    return lives && !peek.where.is_denied;
}

bool unsampled_open(Sampler *sampler, const RecordSettings *settings)
{
    for (size_t i = 0; i < settings->pids.count; i++)
        if (!may_read(settings->pids.at[i]))
            return false;
    OpenEvent event = {
        .attr = { .type = PERF_TYPE_SOFTWARE,
                  .size = sizeof event.attr,
                  .config = PERF_COUNT_SW_CPU_CLOCK,
                  .sample_period = 1,
                  .sample_type = RECORDED_FIELDS,
                  .exclude_kernel = 1,
                  .sample_id_all = 1,
                  .use_clockid = 1,
                  .context_switch = 1,
                  .clockid = CLOCK_MONOTONIC },
        .name = "cpu-clock",
    };
    column_push(&event.ids, 0);
    perf_events_add(
        &sampler->events,
        cursor_on((Text){ (const char *)&event.attr, sizeof event.attr }, HOST_IS_BIG_ENDIAN),
        cursor_on(TEXT(""), HOST_IS_BIG_ENDIAN));
    sampler->set = (EventSet){ .processes = host_family(&settings->pids), .chosen = 1 };
    column_push(&sampler->set.events, event);
    column_push(&sampler->polled, (struct pollfd){ .fd = -1 });
    Error ignored;
    if (probes_add_events(sampler->probes, &sampler->set, &ignored))
        sampler->backlog = backlog_start(
            chain_maker_open(&sampler->events, sampler->binaries, sampler->probes, settings),
            &ignored);
    return sampler->backlog != NULL;
}
