/* What `nsys export --type sqlite` writes: its strings, processes and threads. */
#include "formats/nsys/reader.h"
#include "formats/share/words.h"

/* A global id is a machine, a pid and a tid. */
enum { ID_BITS = 24, ID_MASK = (1 << ID_BITS) - 1 };

/* The names of the tables may lie anywhere in the file, so this takes every database that is not
 * ours, and gives one of another kind a clear refusal. */
static Match detect(Text head)
{
    return db_file_detect(head) && db_application_id(head) != SHARE_APPLICATION_ID ? MATCH_SURE
                                                                                   : MATCH_NO;
}

void nsys_scan(NsysReader *reader, const char *table, const char *columns,
               void (*visit)(void *context), void *context)
{
    if (!db_file_has_column(&reader->file, table, "1"))
        return;
    Buffer present = { 0 }, name = { 0 };
    for (Text rest = text_of(columns); rest.size;) {
        const Text column = text_trim(text_split(&rest, ','));
        buffer_cut(&name, 0);
        buffer_printf(&name, "[%.*s]", TEXT_ARG(column));
        buffer_printf(&present, "%s%s", present.count ? ", " : "",
                      db_file_has_column(&reader->file, table, name.at) ? name.at : "NULL");
    }
    db_file_scan(&reader->file, table, present.at, visit, context);
    buffer_free(&present);
    buffer_free(&name);
}

static void read_string(void *context)
{
    enum { ID, VALUE };
    NsysReader *reader = context;
    const Text text = db_text(&reader->file, VALUE);
    db_define(&reader->file, ID, &reader->string_rows, (uint32_t)reader->strings.count);
    column_push(&reader->strings, (NsysString){ reader->texts.count, text.size, 0 });
    buffer_add(&reader->texts, text);
}

static NsysString *string_at(const NsysReader *reader, int column)
{
    const int64_t id = db_integer(&reader->file, column, NO_NUMBER);
    const uint32_t row = id == NO_NUMBER ? NO_ID : map_get(&reader->string_rows, (uint64_t)id, 0);
    return row == NO_ID ? NULL : &reader->strings.at[row];
}

Text nsys_text(const NsysReader *reader, int column)
{
    const NsysString *string = string_at(reader, column);
    return string ? text_head(text_from(buffer_text(&reader->texts), string->start), string->size)
                  : TEXT("");
}

StringId nsys_string(NsysReader *reader, int column)
{
    NsysString *string = string_at(reader, column);
    if (string && !string->id)
        string->id = builder_string(reader->builder, nsys_text(reader, column));
    return string ? string->id : 0;
}

int64_t nsys_time(const NsysReader *reader, int column)
{
    const int64_t time = db_integer(&reader->file, column, NO_NUMBER);
    return time == NO_NUMBER ? time : time_clamp(time);
}

static HostId host_of(NsysReader *reader, uint64_t machine)
{
    if (map_get(&reader->hosts, machine, 0) == NO_ID)
        map_put(&reader->hosts, machine, 0,
                reader->hosts.used ? builder_new_host(reader->builder, 0) : reader->host);
    return map_get(&reader->hosts, machine, 0);
}

ProcessId nsys_process(NsysReader *reader, int column)
{
    const int64_t id = db_integer(&reader->file, column, NO_NUMBER);
    if (id == NO_NUMBER)
        return NO_ID;
    const uint64_t key = (uint64_t)id >> ID_BITS;
    if (map_get(&reader->processes, key, 0) == NO_ID)
        map_put(&reader->processes, key, 0,
                builder_process(reader->builder, host_of(reader, key >> ID_BITS), key & ID_MASK));
    return map_get(&reader->processes, key, 0);
}

ThreadId nsys_thread(NsysReader *reader, int column)
{
    const int64_t id = db_integer(&reader->file, column, NO_NUMBER);
    if (id == NO_NUMBER)
        return NO_ID;
    if (map_get(&reader->threads, (uint64_t)id, 0) == NO_ID)
        map_put(&reader->threads, (uint64_t)id, 0,
                builder_thread(reader->builder, nsys_process(reader, column), id & ID_MASK));
    return map_get(&reader->threads, (uint64_t)id, 0);
}

/* The lists of names cover the whole machine, so these make nothing. */
static Process *known_process(const NsysReader *reader, int column)
{
    const uint64_t id = (uint64_t)db_integer(&reader->file, column, NO_NUMBER);
    const ProcessId process = map_get(&reader->processes, id >> ID_BITS, 0);
    return process == NO_ID ? NULL : &reader->builder->trace->processes.at[process];
}

static void name_process(void *context)
{
    enum { ID, NAME };
    NsysReader *reader = context;
    Process *process = known_process(reader, ID);
    if (process)
        process->name = db_string_id(&reader->file, NAME);
}

static void rank_process(void *context)
{
    enum { ID, RANK };
    NsysReader *reader = context;
    Process *process = known_process(reader, ID);
    if (process)
        process->rank = (int32_t)db_bounded(&reader->file, RANK, INT32_MAX, -1);
}

static void name_thread(void *context)
{
    enum { ID, NAME };
    NsysReader *reader = context;
    const ThreadId thread =
        map_get(&reader->threads, (uint64_t)db_integer(&reader->file, ID, NO_NUMBER), 0);
    if (thread != NO_ID)
        reader->builder->trace->threads.at[thread].name = nsys_string(reader, NAME);
}

static void name_device(void *context)
{
    NsysReader *reader = context;
    Buffer key = { 0 };
    buffer_printf(&key, "GPU %d", (int)db_bounded(&reader->file, 0, INT32_MAX, 0));
    builder_setting(reader->builder, key.at, db_text(&reader->file, 1));
    buffer_free(&key);
}

static bool read_tables(NsysReader *reader, Error *error)
{
    if (!db_file_has_column(&reader->file, "StringIds", "id, value"))
        return fail(error, "this SQLite database is no share file, nor an export of Nsight "
                           "Systems; `tracepane export --to sqlite` writes the former");
    nsys_scan(reader, "StringIds", "id, value", read_string, reader);
    nsys_read_slices(reader);
    nsys_read_samples(reader);
    nsys_scan(reader, "PROCESSES", "globalPid, name", name_process, reader);
    nsys_scan(reader, "MPI_RANKS", "globalTid, rank", rank_process, reader);
    nsys_scan(reader, "ThreadNames", "globalTid, nameId", name_thread, reader);
    nsys_scan(reader, "TARGET_INFO_GPU", "id, name", name_device, reader);
    builder_warn(reader->builder, WARNING_ERROR, reader->skipped,
                 "events without a time, thread or process were skipped");
    return true;
}

static bool read_nsys(Input *input, Error *error)
{
    NsysReader reader = { .builder = input->builder, .host = input->host };
    const bool read =
        db_file_open(&reader.file, input, "SQLite database", error) && read_tables(&reader, error);
    db_file_close(&reader.file);
    buffer_free(&reader.texts);
    column_free(&reader.strings);
    map_free(&reader.string_rows);
    map_free(&reader.hosts);
    map_free(&reader.processes);
    map_free(&reader.threads);
    return read;
}

const Format nsys_format = { .name = "nsys", .detect = detect, .read = read_nsys };
