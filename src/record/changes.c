#include "record/changes.h"

#include <linux/perf_event.h>

bool map_record_read(MapRecord *map, const PerfRecord *record)
{
    enum { IDENTITY_SIZE = 24, DEVICE_SIZE = 8, RESERVED = 3, MODES_SIZE = 8 };
    if (record->type != RECORD_MMAP2 || (record->misc & MISC_MODE_MASK) == MISC_KERNEL ||
        record->misc & PERF_RECORD_MISC_MMAP_DATA)
        return false;
    Cursor body = record->body;
    *map = (MapRecord){ .pid = (int32_t)cursor_u32(&body), .build_id = TEXT("") };
    cursor_skip(&body, sizeof(int32_t));
    map->start = cursor_u64(&body);
    map->size = cursor_u64(&body);
    map->offset = cursor_u64(&body);
    Cursor identity = cursor_part(&body, IDENTITY_SIZE, 1);
    if (record->misc & MISC_MMAP_BUILD_ID) {
        const size_t size = cursor_u8(&identity);
        cursor_skip(&identity, RESERVED);
        map->build_id = cursor_bytes(&identity, size);
    } else {
        cursor_skip(&identity, DEVICE_SIZE);
        map->inode = cursor_u64(&identity);
    }
    cursor_skip(&body, MODES_SIZE);
    map->path = cursor_string(&body);
    return !body.failed;
}

TaskRecord task_record_read(const PerfRecord *record)
{
    TaskRecord task = { 0 };
    Cursor body = record->body;
    cursor_copy(&body, &task, sizeof task);
    return task;
}
