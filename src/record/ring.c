/* The kernel advances the head and we the tail; neither ever wraps. */
#include "record/ring.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

int ring_open_alarm(struct perf_event_attr wanted, pid_t tid, int cpu)
{
    wanted.type = PERF_TYPE_SOFTWARE;
    wanted.size = sizeof wanted;
    wanted.config = PERF_COUNT_SW_DUMMY;
    wanted.inherit = wanted.exclude_kernel = wanted.exclude_hv = wanted.watermark = 1;
    wanted.wakeup_watermark = 1;
    return (int)syscall(SYS_perf_event_open, &wanted, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

bool ring_map(Ring *ring, int fd, size_t pages)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    void *memory = mmap(NULL, (pages + 1) * page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED)
        return false;
    *ring = (Ring){
        .control = memory,
        .mapped_size = (pages + 1) * page,
        .data = (const char *)memory + page,
        .size = pages * page,
    };
    return true;
}

void ring_unmap(Ring *ring)
{
    if (ring->control)
        munmap(ring->control, ring->mapped_size);
    buffer_free(&ring->unwrapped);
    *ring = (Ring){ 0 };
}

void ring_acquire(Ring *ring)
{
    ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

bool ring_next(Ring *ring, Text *record)
{
    if (ring->tail == ring->head)
        return false;
    /* Records are multiples of 8 bytes long, so a header is never split. */
    const size_t offset = ring->tail & (ring->size - 1);
    struct perf_event_header header;
    memcpy(&header, ring->data + offset, sizeof header);
    if (header.size < sizeof header || header.size > ring->head - ring->tail) {
        ring->tail = ring->head;
        return false;
    }
    ring->tail += header.size;
    *record = (Text){ ring->data + offset, header.size };
    if (header.size > ring->size - offset) {
        buffer_cut(&ring->unwrapped, 0);
        buffer_add(&ring->unwrapped, text_head(*record, ring->size - offset));
        buffer_add(&ring->unwrapped, (Text){ ring->data, header.size - (ring->size - offset) });
        *record = buffer_text(&ring->unwrapped);
    }
    return true;
}

void ring_release(Ring *ring)
{
    __atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
}
