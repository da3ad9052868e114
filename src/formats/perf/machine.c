/* Replays the records of forks, exits, names and memory maps. */
#include "formats/perf/machine.h"

#include "base/alloc.h"
#include "base/sort.h"
#include "symbols/jit.h"

/* ---- Histories ---- */

static History *history_of(const Histories *histories, int32_t number)
{
    const uint32_t index = map_get(&histories->by_number, (uint32_t)number, 0);
    return index == NO_ID ? NULL : &histories->list.at[index];
}

static void begin_era(Histories *histories, int32_t number, Era era)
{
    if (!history_of(histories, number)) {
        map_put(&histories->by_number, (uint32_t)number, 0, (uint32_t)histories->list.count);
        column_push(&histories->list, (History){ 0 });
    }
    History *history = history_of(histories, number);
    column_push(history, era);
}

/* How many eras had begun by then. */
static size_t eras_until(const History *history, Moment moment)
{
    size_t low = 0;
    BISECT(low, history ? history->count : 0, moment_has_come(history->at[low].since, moment));
    return low;
}

static Space space_at(const History *history, Moment moment)
{
    const size_t count = eras_until(history, moment);
    return count ? history->at[count - 1].space : 0;
}

static uint32_t id_at(const History *history, Moment moment)
{
    const size_t count = eras_until(history, moment);
    return history ? history->at[count ? count - 1 : 0].id : NO_ID;
}

static void histories_free(Histories *histories)
{
    for (size_t i = 0; i < histories->list.count; i++)
        column_free(&histories->list.at[i]);
    column_free(&histories->list);
    map_free(&histories->by_number);
}

/* ---- Memory maps ---- */

bool perf_path_is_anonymous(Text path)
{
    static const char *const prefixes[] = {
        "//anon", "/dev/zero", "/anon_hugepage", "/SYSV", "/memfd:", "[anon:", "[heap]", "[stack",
    };
    if (text_starts(path, "/memfd:/")) /* a library that was loaded from memory */
        return false;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts(path, prefixes[i]))
            return true;
    return path.size == 0;
}

static MappingId add_mapping(PerfMachine *machine, const Mapping *mapping)
{
    column_push(&machine->mappings, *mapping);
    return (MappingId)machine->mappings.count;
}

static uint64_t last_address(uint64_t start, uint64_t length)
{
    return length - 1 > UINT64_MAX - start ? UINT64_MAX : start + length - 1;
}

static Space with_mapping(PerfMachine *machine, Space space, const Mapping *mapping,
                          uint64_t length)
{
    if (length == 0)
        return space;
    return spaces_map(&machine->spaces, space, mapping->start, last_address(mapping->start, length),
                      add_mapping(machine, mapping));
}

/* The code in simpleperf's symbol maps has no mmap record. */
static Space first_space(PerfMachine *machine, int32_t pid)
{
    const SimpleperfFiles *files = &machine->header->files;
    const SimpleperfFile *file = simpleperf_files_find(files, &files->by_pid, (uint32_t)pid);
    if (!file)
        return 0;
    const EmbeddedSymbol *last = column_last(&file->symbols);
    const Mapping code = {
        .start = file->symbols.at[0].address,
        .pid = pid,
        .kind = MAPPING_ANONYMOUS,
    };
    return with_mapping(machine, 0, &code, last->address + last->length - code.start);
}

/* ---- Processes and threads ---- */

static Builder *builder_of(const PerfMachine *machine)
{
    return machine->header->builder;
}

static Process *process_at(const PerfMachine *machine, ProcessId id)
{
    return &builder_of(machine)->trace->processes.at[id];
}

static Thread *thread_at(const PerfMachine *machine, ThreadId id)
{
    return &builder_of(machine)->trace->threads.at[id];
}

static Era current_process(PerfMachine *machine, int32_t pid, Moment now)
{
    if (!history_of(&machine->processes, pid)) {
        const ProcessId id =
            pid ? builder_process(builder_of(machine), machine->host, pid) : IDLE_PROCESS;
        begin_era(&machine->processes, pid, (Era){ now, id, first_space(machine, pid) });
    }
    const History *history = history_of(&machine->processes, pid);
    return *column_last(history);
}

static ThreadId current_thread(PerfMachine *machine, int32_t pid, int32_t tid, Moment now)
{
    if (tid == 0)
        return IDLE_THREAD;
    const ProcessId process = current_process(machine, pid, now).id;
    const ThreadId known = id_at(history_of(&machine->threads, tid), now);
    if (known != NO_ID && thread_at(machine, known)->process == process)
        return known;
    const ThreadId thread = builder_new_thread(builder_of(machine), process, tid);
    begin_era(&machine->threads, tid, (Era){ now, thread, 0 });
    return thread;
}

static void name_thread(PerfMachine *machine, ThreadId id, StringId name)
{
    if (id == IDLE_THREAD)
        return;
    Thread *thread = thread_at(machine, id);
    Process *process = process_at(machine, thread->process);
    thread->name = name;
    if (thread->tid == process->pid)
        process->name = name;
}

static void replay_comm(PerfMachine *machine, const PerfRecord *record, Moment now)
{
    Cursor body = record->body;
    const int32_t pid = (int32_t)cursor_u32(&body);
    const int32_t tid = (int32_t)cursor_u32(&body);
    const ThreadId thread = current_thread(machine, pid, tid, now);
    name_thread(machine, thread, builder_string(builder_of(machine), cursor_string(&body)));

    /* When another thread calls exec, the main one exits and lends it its tid. */
    if (record->misc & MISC_COMM_EXEC) {
        const ProcessId process = thread_at(machine, thread)->process;
        thread_at(machine, thread)->end = NO_NUMBER;
        process_at(machine, process)->end = NO_NUMBER;
        column_push(&machine->execs, (Exec){ now.time, process });
    }
}

typedef struct {
    int32_t pid, parent_pid, tid, parent_tid;
    int64_t time; /* NO_NUMBER in a record that the recorder made up for what already ran */
} TaskChange;

static TaskChange read_task_change(Cursor body)
{
    TaskChange change = { .pid = (int32_t)cursor_u32(&body) };
    change.parent_pid = (int32_t)cursor_u32(&body);
    change.tid = (int32_t)cursor_u32(&body);
    change.parent_tid = (int32_t)cursor_u32(&body);
    const uint64_t time = cursor_u64(&body);
    change.time = time && time < TIME_LIMIT ? (int64_t)time : NO_NUMBER;
    return change;
}

static void fork_process(PerfMachine *machine, const TaskChange *fork, bool copy_maps, Moment now)
{
    const Era parent = current_process(machine, fork->parent_pid, now);
    const bool reused = history_of(&machine->processes, fork->pid) && fork->time != NO_NUMBER;
    Era child = current_process(machine, fork->pid, now);
    if (reused)
        child.id = builder_new_process(builder_of(machine), machine->host, fork->pid);
    if (copy_maps && (reused || !child.space))
        child.space = parent.space;
    child.since = now;
    begin_era(&machine->processes, fork->pid, child);
    process_at(machine, child.id)->parent = parent.id == IDLE_PROCESS ? NO_ID : parent.id;
    process_at(machine, child.id)->start = fork->time;
}

static void replay_fork(PerfMachine *machine, const PerfRecord *record, Moment now)
{
    const TaskChange fork = read_task_change(record->body);
    if (fork.pid == 0 || fork.tid == 0)
        return;
    if (fork.pid != fork.parent_pid && fork.pid == fork.tid)
        fork_process(machine, &fork, !(record->misc & MISC_FORK_WITHOUT_MAPS), now);
    if (fork.time != NO_NUMBER && fork.tid != fork.pid) {
        const ProcessId process = current_process(machine, fork.pid, now).id;
        const ThreadId fresh = builder_new_thread(builder_of(machine), process, fork.tid);
        begin_era(&machine->threads, fork.tid, (Era){ now, fresh, 0 });
    }
    const ThreadId child = current_thread(machine, fork.pid, fork.tid, now);
    const ThreadId parent = id_at(history_of(&machine->threads, fork.parent_tid), now);
    if (parent != NO_ID && !thread_at(machine, child)->name)
        name_thread(machine, child, thread_at(machine, parent)->name);
    thread_at(machine, child)->start = fork.time;
    if (fork.time != NO_NUMBER)
        column_push(&machine->births, (Birth){ child, parent });
}

static void replay_exit(PerfMachine *machine, const PerfRecord *record, Moment now)
{
    const TaskChange exit = read_task_change(record->body);
    if (exit.tid == 0)
        return;
    const ThreadId id = current_thread(machine, exit.pid, exit.tid, now);
    Thread *thread = thread_at(machine, id);
    thread->end = exit.time;
    if (exit.tid == exit.pid)
        process_at(machine, thread->process)->end = exit.time;
}

static void map_in_process(PerfMachine *machine, const Mapping *mapping, uint64_t length,
                           Moment now)
{
    const Era era = current_process(machine, mapping->pid, now);
    begin_era(&machine->processes, mapping->pid,
              (Era){ now, era.id, with_mapping(machine, era.space, mapping, length) });
}

static void map_in_kernel(PerfMachine *machine, const Mapping *mapping, uint64_t length, Moment now)
{
    const Space space = with_mapping(machine, space_at(&machine->modules, now), mapping, length);
    column_push(&machine->modules, (Era){ .since = now, .space = space });
}

static void replay_kernel_map(PerfMachine *machine, Mapping *mapping, uint64_t length, Moment now)
{
    const Text path = builder_text(builder_of(machine), mapping->path);
    if (text_starts(path, KERNEL_MAP_NAME) || text_starts(text_base_name(path), "vmlinu")) {
        mapping->kind = MAPPING_KERNEL;
        machine->kernel = add_mapping(machine, mapping);
        machine->kernel_last = last_address(mapping->start, length);
    } else {
        const bool is_module = text_starts(path, "/") || text_starts(path, "[");
        mapping->kind =
            is_module || machine->header->is_simpleperf ? MAPPING_MODULE : MAPPING_KERNEL;
        map_in_kernel(machine, mapping, length, now);
    }
}

/* Reads what MMAP2 has and MMAP has not. Returns the protection. */
static uint32_t read_file_identity(PerfMachine *machine, Cursor *body, uint16_t misc,
                                   Mapping *mapping)
{
    enum { IDENTITY_SIZE = 24, DEVICE_SIZE = 8, RESERVED = 3 };
    Cursor identity = cursor_part(body, IDENTITY_SIZE, 1);
    if (misc & MISC_MMAP_BUILD_ID) {
        const size_t size = cursor_u8(&identity);
        cursor_skip(&identity, RESERVED);
        mapping->build_id = perf_build_id(builder_of(machine), cursor_bytes(&identity, size));
    } else {
        cursor_skip(&identity, DEVICE_SIZE);
        mapping->inode = cursor_u64(&identity);
    }
    const uint32_t protection = cursor_u32(body);
    cursor_skip(body, sizeof(uint32_t));
    return protection;
}

static void replay_jit_dump(PerfMachine *machine, const Mapping *dump, Moment now)
{
    if (map_get(&machine->jit_dumps, (uint32_t)dump->pid, 0) != dump->path)
        column_push(&machine->dumps, (JitDump){ now.time, dump->pid, dump->path });
    map_put(&machine->jit_dumps, (uint32_t)dump->pid, 0, dump->path);
    const Mapping aliases = {
        .start = JIT_FIRST_ALIAS,
        .path = builder_string(builder_of(machine), TEXT("//anon")),
        .pid = dump->pid,
        .kind = MAPPING_ANONYMOUS,
    };
    map_in_process(machine, &aliases, JIT_FIRST_ALIAS, now);
}

static void replay_mmap(PerfMachine *machine, const PerfRecord *record, Moment now)
{
    Cursor body = record->body;
    Mapping mapping = { .pid = (int32_t)cursor_u32(&body) };
    cursor_skip(&body, sizeof(uint32_t));
    mapping.start = cursor_u64(&body);
    const uint64_t length = cursor_u64(&body);
    mapping.offset = cursor_u64(&body);
    const uint32_t protection = record->type == RECORD_MMAP2
                                    ? read_file_identity(machine, &body, record->misc, &mapping)
                                    : 0;
    const Text path = cursor_string(&body);
    /* A guest's maps bear the pid of its virtual machine, whose own they would replace. */
    const unsigned mode = record->misc & MISC_MODE_MASK;
    if (body.failed || mode == MISC_GUEST_KERNEL || mode == MISC_GUEST_USER)
        return;
    mapping.path = builder_string(builder_of(machine), path);
    const StringId listed = map_get(&machine->header->build_ids, mapping.path, 0);
    if (!mapping.build_id && listed != NO_ID)
        mapping.build_id = listed;

    if (mode == MISC_KERNEL) {
        replay_kernel_map(machine, &mapping, length, now);
        return;
    }
    if (protection & PROTECTION_JIT)
        mapping.kind = MAPPING_JAVA_JIT;
    else if (perf_path_is_anonymous(path))
        mapping.kind = MAPPING_ANONYMOUS;
    else if (text_starts(text_base_name(path), "jit-") && text_ends(path, ".dump"))
        replay_jit_dump(machine, &mapping, now);
    map_in_process(machine, &mapping, length, now);
}

static void replay_ksymbol(PerfMachine *machine, const PerfRecord *record, Moment now)
{
    Cursor body = record->body;
    Mapping mapping = { .start = cursor_u64(&body), .kind = MAPPING_BPF };
    const uint32_t length = cursor_u32(&body);
    cursor_skip(&body, sizeof(uint16_t));
    const uint16_t flags = cursor_u16(&body);
    mapping.path = builder_string(builder_of(machine), cursor_string(&body));
    if (!(flags & KSYMBOL_UNREGISTER))
        map_in_kernel(machine, &mapping, length, now);
}

/* ---- Holding and replaying ---- */

typedef void Replay(PerfMachine *machine, const PerfRecord *record, Moment now);

static Replay *const replays[] = {
    [RECORD_MMAP] = replay_mmap, [RECORD_MMAP2] = replay_mmap, [RECORD_COMM] = replay_comm,
    [RECORD_FORK] = replay_fork, [RECORD_EXIT] = replay_exit,  [RECORD_KSYMBOL] = replay_ksymbol,
};

void perf_machine_hold(PerfMachine *machine, const PerfRecord *record, uint64_t number)
{
    if (record->type >= COUNT_OF(replays) || !replays[record->type])
        return;
    Cursor body = record->body;
    const HeldRecord held = {
        number,       machine->bodies.count, (uint16_t)cursor_left(&body), (uint16_t)record->type,
        record->misc,
    };
    column_push(&machine->held, held);
    column_append(&machine->bodies, body.at, held.size);
    const PerfOrigin origin = perf_events_origin(&machine->header->events, &body);
    column_push(&machine->held_times, origin.time);
}

static void map_foreign(PerfMachine *machine, unsigned mode, Text name)
{
    const Mapping all = { .path = builder_string(builder_of(machine), name),
                          .kind = MAPPING_FOREIGN };
    machine->foreign[mode] =
        spaces_map(&machine->spaces, 0, 0, UINT64_MAX, add_mapping(machine, &all));
}

void perf_machine_replay(PerfMachine *machine)
{
    const PerfHeader *header = machine->header;
    const PerfEvent *first = header->events.list.at;
    machine->in_time_order =
        !header->is_simpleperf && first->fields & FIELD_TIME && first->options & ATTR_SAMPLE_ID_ALL;
    for (size_t i = 0; !machine->in_time_order && i < machine->held.count; i++)
        machine->held_times.at[i] = 0;

    const Text bodies = { (const char *)machine->bodies.at, machine->bodies.count };
    IdColumn order = sort_order(machine->held_times.at, machine->held.count, 1);
    for (size_t i = 0; i < order.count; i++) {
        const HeldRecord *held = &machine->held.at[order.at[i]];
        const Text body = text_head(text_from(bodies, held->offset), held->size);
        const PerfRecord record = {
            .type = held->type,
            .misc = held->misc,
            .body = cursor_on(body, header->big_endian),
        };
        replays[held->type](machine, &record,
                            (Moment){ machine->held_times.at[order.at[i]], held->number });
    }
    column_free(&order);
    map_foreign(machine, MISC_HYPERVISOR, TEXT("[hypervisor]"));
    map_foreign(machine, MISC_GUEST_KERNEL, TEXT("[guest kernel]"));
    map_foreign(machine, MISC_GUEST_USER, TEXT("[guest]"));
}

void perf_machine_free(PerfMachine *machine)
{
    column_free(&machine->held);
    column_free(&machine->held_times);
    column_free(&machine->bodies);
    histories_free(&machine->processes);
    histories_free(&machine->threads);
    column_free(&machine->births);
    column_free(&machine->execs);
    column_free(&machine->spaces);
    column_free(&machine->mappings);
    column_free(&machine->modules);
    column_free(&machine->dumps);
    map_free(&machine->jit_dumps);
}

/* ---- Questions ---- */

Space perf_machine_user_space(const PerfMachine *machine, int32_t pid, Moment moment)
{
    return space_at(history_of(&machine->processes, pid), moment);
}

static void narrow_to_era(PerfTask *task, const History *history, Moment moment)
{
    const size_t count = eras_until(history, moment);
    if (count && moment_has_come(task->since, history->at[count - 1].since))
        task->since = history->at[count - 1].since;
    if (history && count < history->count && moment_has_come(history->at[count].since, task->until))
        task->until = history->at[count].since;
}

PerfTask perf_machine_task(const PerfMachine *machine, int32_t pid, int32_t tid, Moment moment)
{
    const History *process = history_of(&machine->processes, pid),
                  *thread = history_of(&machine->threads, tid);
    PerfTask task = {
        .pid = pid,
        .tid = tid,
        .thread = perf_machine_find_thread(machine, tid, moment),
        .user_space = space_at(process, moment),
        .kernel_space = space_at(&machine->modules, moment),
        .since = { INT64_MIN, 0 },
        .until = { INT64_MAX, UINT64_MAX },
    };
    narrow_to_era(&task, process, moment);
    narrow_to_era(&task, thread, moment);
    narrow_to_era(&task, &machine->modules, moment);
    return task;
}

MappingId perf_machine_kernel_mapping(const PerfMachine *machine, Space space, uint64_t address)
{
    const MappingId module = spaces_find(&machine->spaces, space, address).mapping;
    if (module || !machine->kernel)
        return module;
    const uint64_t first = machine->mappings.at[machine->kernel - 1].start;
    return address >= first && address <= machine->kernel_last ? machine->kernel : 0;
}

ThreadId perf_machine_find_thread(const PerfMachine *machine, int32_t tid, Moment moment)
{
    return tid == 0 ? IDLE_THREAD : id_at(history_of(&machine->threads, tid), moment);
}

void perf_machine_order_ids(const PerfMachine *machine, int32_t *pid, int32_t *tid)
{
    const int32_t first = *pid, second = *tid;
    const bool first_is_process = history_of(&machine->processes, first);
    const bool second_is_process = history_of(&machine->processes, second);
    /* Where that does not tell, a process is older than its threads. */
    if (first_is_process == second_is_process ? second < first : second_is_process) {
        *pid = second;
        *tid = first;
    }
}

ThreadId perf_machine_thread(const PerfMachine *machine, int32_t pid, int32_t tid, Moment moment)
{
    const ThreadId known = perf_machine_find_thread(machine, tid, moment);
    if (known != NO_ID)
        return known;
    ProcessId process = id_at(history_of(&machine->processes, pid), moment);
    if (process == NO_ID)
        process = builder_process(builder_of(machine), machine->host, pid);
    return builder_thread(builder_of(machine), process, tid);
}
