/* The records in which this machine's kernel tells of new maps and threads, taken apart. */
#pragma once

#include "formats/perf/records.h"

typedef struct {
    int32_t pid;
    uint64_t start, size, offset;
    Text build_id;  /* its bytes; the kernel gives either this */
    uint64_t inode; /* or this */
    Text path;      /* ends with NUL */
} MapRecord;

/* False unless the record is a map of code in a process. */
bool map_record_read(MapRecord *map, const PerfRecord *record);

/* The start of the body of a FORK or EXIT record. */
typedef struct {
    int32_t pid, parent_pid, tid, parent_tid;
    uint64_t time;
} TaskRecord;

TaskRecord task_record_read(const PerfRecord *record);
