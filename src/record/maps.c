/* A sorted array of maps for each process, which lasts as long as one of its threads. */
#include "record/maps.h"

#include "base/sort.h"
#include "formats/perf/machine.h"

ProcessMaps *maps_of(const Maps *maps, int32_t pid)
{
    const uint32_t index = map_get(&maps->by_pid, (uint32_t)pid, 0);
    return index == NO_ID ? NULL : &maps->processes.at[index];
}

static size_t first_ending_after(const ProcessMaps *process, uint64_t address)
{
    size_t low = 0;
    BISECT(low, process->maps.count, process->maps.at[low].end <= address);
    return low;
}

bool maps_find(void *context, uint64_t address, UnwindMap *map)
{
    const ProcessMaps *process = context;
    const size_t index = process ? first_ending_after(process, address) : 0;
    if (!process || index == process->maps.count || process->maps.at[index].start > address)
        return false;
    *map = process->maps.at[index];
    return true;
}

/* What the new map leaves of the first and the last that it overlaps stays. */
static void overlay(ProcessMaps *process, UnwindMap map)
{
    const size_t first = first_ending_after(process, map.start), count = process->maps.count;
    size_t end = first, added = 0;
    while (end < count && process->maps.at[end].start < map.end)
        end++;
    UnwindMap parts[3];
    if (end > first && process->maps.at[first].start < map.start) {
        parts[added] = process->maps.at[first];
        parts[added++].end = map.start;
    }
    parts[added++] = map;
    if (end > first && process->maps.at[end - 1].end > map.end) {
        const UnwindMap last = process->maps.at[end - 1];
        parts[added++] =
            (UnwindMap){ map.end, last.end, last.offset + (map.end - last.start), last.file };
    }
    column_reserve(&process->maps, count + added);
    UnwindMap *all = process->maps.at;
    memmove(all + first + added, all + end, (count - end) * sizeof *all);
    memcpy(all + first, parts, added * sizeof *all);
    process->maps.count = first + added + (count - end);
}

/* ---- Threads ---- */

static ProcessMaps *add_thread(Maps *maps, int32_t pid, int32_t tid)
{
    if (!maps_of(maps, pid)) {
        if (!maps->vacant.count) {
            column_push(&maps->vacant, (uint32_t)maps->processes.count);
            column_push(&maps->processes, (ProcessMaps){ 0 });
        }
        map_put(&maps->by_pid, (uint32_t)pid, 0, maps->vacant.at[--maps->vacant.count]);
    }
    ProcessMaps *process = maps_of(maps, pid);
    process->threads += map_get(&maps->threads, (uint32_t)tid, (uint32_t)pid) == NO_ID;
    map_put(&maps->threads, (uint32_t)tid, (uint32_t)pid, 0);
    return process;
}

static void apply_comm(Maps *maps, const PerfRecord *record)
{
    Cursor body = record->body;
    const int32_t pid = (int32_t)cursor_u32(&body);
    ProcessMaps *process = add_thread(maps, pid, (int32_t)cursor_u32(&body));
    if (record->misc & MISC_COMM_EXEC) {
        process->maps.count = 0;
        process->is_in_exec = true;
    }
}

static void apply_fork(Maps *maps, TaskRecord fork)
{
    ProcessMaps *child = add_thread(maps, fork.pid, fork.tid);
    const ProcessMaps *parent = maps_of(maps, fork.parent_pid);
    if (parent && parent != child) {
        child->maps.count = 0;
        column_append(&child->maps, parent->maps.at, parent->maps.count);
    }
}

static void apply_exit(Maps *maps, TaskRecord exit)
{
    if (map_remove(&maps->threads, (uint32_t)exit.tid, (uint32_t)exit.pid) == NO_ID)
        return;
    ProcessMaps *process = maps_of(maps, exit.pid);
    if (--process->threads)
        return;
    column_free(&process->maps);
    const uint32_t index = map_remove(&maps->by_pid, (uint32_t)exit.pid, 0);
    column_push(&maps->vacant, index);
}

/* ---- Maps ---- */

static UnwindFile *file_of(Maps *maps, const MapRecord *map)
{
    const MappedFile mapped = binaries_note(maps->binaries, map);
    Buffer digits = { 0 };
    buffer_add_hex(&digits, mapped.build_id);
    UnwindFile *file =
        unwinder_file(maps->unwinder, mapped.path, buffer_text(&digits), mapped.place, map->inode);
    buffer_free(&digits);
    return file;
}

static void apply_mmap(Maps *maps, const PerfRecord *record)
{
    MapRecord map;
    if (!map_record_read(&map, record))
        return;
    UnwindFile *file = perf_path_is_anonymous(map.path) ? NULL : file_of(maps, &map);
    ProcessMaps *process = maps_of(maps, map.pid);
    overlay(process ? process : add_thread(maps, map.pid, map.pid),
            (UnwindMap){ map.start, map.start + map.size, map.offset, file });
}

void maps_apply(Maps *maps, const PerfRecord *record)
{
    switch (record->type) {
    case RECORD_MMAP2: apply_mmap(maps, record); break;
    case RECORD_COMM: apply_comm(maps, record); break;
    case RECORD_FORK: apply_fork(maps, task_record_read(record)); break;
    case RECORD_EXIT: apply_exit(maps, task_record_read(record)); break;
    default: break;
    }
}

void maps_free(Maps *maps)
{
    for (size_t i = 0; i < maps->processes.count; i++)
        column_free(&maps->processes.at[i].maps);
    column_free(&maps->processes);
    column_free(&maps->vacant);
    map_free(&maps->by_pid);
    map_free(&maps->threads);
}
