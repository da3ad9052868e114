/* The share file: an SQLite database with the events of an excerpt, the symbols and source that
 * they need, and the view. It is attached to a database of the trace, so most tables are copied by
 * one statement.
 */
#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "export/destination.h"
#include "export/restate.h"
#include "export/share_schema.h"
#include "export/share_writer.h"
#include "formats/share/words.h"
#include "sql/database.h"

static const struct {
    const char *table, *columns, *rows;
} copied[] = {
    { "metadata", "name, str_value, file", "_is_setting" },
    { "stats", "name, severity, value", "1" },
    { "args", "id, arg_set_id, key, value_type, int_value, real_value, string_value", "1" },
};

static void check(ShareWriter *writer, int status)
{
    if (status != SQLITE_OK && status != SQLITE_DONE && !writer->failed)
        writer->failed = !fail(writer->error, "%s", sqlite3_errmsg(writer->connection));
    writer->failed |= progress_cancelled(writer->export->request->progress);
}

static void run(ShareWriter *writer, const char *sql)
{
    if (!writer->failed)
        check(writer, sqlite3_exec(writer->connection, sql, NULL, NULL, NULL));
}

static void prepare_insert(ShareWriter *writer, const char *table, size_t count)
{
    Buffer sql = { 0 };
    buffer_printf(&sql, "INSERT INTO share.%s VALUES (?", table);
    for (size_t i = 1; i < count; i++)
        buffer_add(&sql, TEXT(", ?"));
    buffer_add_char(&sql, ')');
    sqlite3_finalize(writer->insert);
    writer->table = table;
    check(writer, sqlite3_prepare_v2(writer->connection, sql.at, -1, &writer->insert, NULL));
    buffer_free(&sql);
}

static int bind(sqlite3_stmt *statement, int position, SqlValue value)
{
    switch (value.type) {
    case SQL_INTEGER: return sqlite3_bind_int64(statement, position, value.integer);
    case SQL_REAL: return sqlite3_bind_double(statement, position, value.real);
    case SQL_TEXT:
        return sqlite3_bind_text64(statement, position, value.text.at, value.text.size,
                                   SQLITE_STATIC, SQLITE_UTF8);
    default: return sqlite3_bind_null(statement, position);
    }
}

void share_insert_row(ShareWriter *writer, const char *table, const SqlValue *values, size_t count)
{
    if (!writer->failed && (!writer->table || strcmp(writer->table, table) != 0))
        prepare_insert(writer, table, count);
    for (size_t i = 0; i < count && !writer->failed; i++)
        check(writer, bind(writer->insert, (int)i + 1, values[i]));
    if (!writer->failed)
        check(writer, sqlite3_step(writer->insert));
    sqlite3_reset(writer->insert);
}

static void write_fact(ShareWriter *writer, const char *name, SqlValue value)
{
    if (value.type != SQL_NULL)
        share_insert(writer, "info", sql_text(text_of(name)), value);
}

static void write_info(ShareWriter *writer)
{
    const TraceFacts *facts = &writer->trace->facts;
    Buffer view = { 0 };
    restate_view(writer->export, &view);
    write_fact(writer, "view", sql_known_text(text_trim(buffer_text(&view))));
    buffer_free(&view);

    write_fact(writer, "written_by", sql_text(TEXT("tracepane " PACKAGE_VERSION)));
    write_fact(writer, "original_file", sql_known_text(writer->export->title));
    write_fact(writer, "original_format", share_string(writer, facts->format));
    write_fact(writer, "architecture",
               sql_known_text(text_of(share_word(share_architectures, facts->arch))));
    write_fact(writer, "recorded_at", share_number(facts->recorded_at, 0));
    write_fact(writer, "has_lag", share_number(facts->has_lag, false));
    write_fact(writer, "has_no_clock", share_number(facts->has_no_clock, false));
    if (facts->default_metric != NO_ID)
        write_fact(writer, "default_metric",
                   share_string(writer, writer->trace->metrics.at[facts->default_metric].name));
    if (facts->has_time) {
        write_fact(writer, "start_ts", sql_integer(facts->start));
        write_fact(writer, "end_ts", sql_integer(facts->end));
    }
}

static void write_bookmarks(ShareWriter *writer)
{
    const Export *export = writer->export;
    const ExportRequest *request = export->request;
    Bookmarks kept = request->bookmarks ? (Bookmarks){ 0 }
                                        : bookmarks_load(request->profile->trace,
                                                         request->inputs.at, request->inputs.count);
    const Bookmarks *all = request->bookmarks ? request->bookmarks : &kept;
    Buffer flags = { 0 };
    size_t count = 0;
    for (size_t i = 0; i < all->list.count; i++, buffer_cut(&flags, 0))
        if (restate_bookmark(export, text_of(all->list.at[i].flags), &flags))
            share_insert(writer, "bookmark", sql_integer((int64_t)count++),
                         sql_text(text_trim(buffer_text(&flags))),
                         sql_text(text_of(all->list.at[i].note)));
    if (all->list.count)
        buffer_printf(export->remarks, ", %zu of %zu bookmark%s", count, all->list.count,
                      all->list.count == 1 ? "" : "s");
    buffer_free(&flags);
    bookmarks_free(&kept);
}

static void write_tasks(ShareWriter *writer)
{
    const Trace *trace = writer->trace;
    for (HostId id = 0; id < trace->hosts.count; id++)
        share_insert(writer, "host", sql_integer(id), share_string(writer, trace->hosts.at[id]));
    for (ProcessId id = 0; id < trace->processes.count; id++) {
        const Process *process = &trace->processes.at[id];
        share_insert(writer, "process", sql_integer(id), share_number(process->pid, NO_NUMBER),
                     share_string(writer, process->name), share_number(process->start, NO_NUMBER),
                     share_number(process->end, NO_NUMBER), share_number(process->parent, NO_ID),
                     share_number(process->uid, NO_NUMBER), share_string(writer, process->command),
                     sql_integer(process->host), share_number(process->rank, -1),
                     share_number(process->sort_index, 0));
    }
    for (ThreadId id = 0; id < trace->threads.count; id++) {
        const Thread *thread = &trace->threads.at[id];
        const bool is_main =
            thread->process != NO_ID && thread->tid == trace->processes.at[thread->process].pid;
        share_insert(writer, "thread", sql_integer(id), share_number(thread->tid, NO_NUMBER),
                     share_string(writer, thread->name), share_number(thread->start, NO_NUMBER),
                     share_number(thread->end, NO_NUMBER), share_number(thread->process, NO_ID),
                     sql_integer(is_main), share_number(thread->sort_index, 0));
    }
}

static void write_tracks(ShareWriter *writer)
{
    const Trace *trace = writer->trace;
    for (TrackId id = 0; id < trace->tracks.count; id++) {
        const Track *track = &trace->tracks.at[id];
        share_insert(
            writer, "track", sql_integer(id), share_string(writer, track->name),
            sql_known_text(text_of(share_word(share_track_kinds, track->kind))),
            share_string(writer, track->unit), share_number(track->parent, NO_ID),
            share_number(track->first, id), share_number(track->thread, NO_ID),
            share_number(track->process, NO_ID), share_number(track->cpu, NO_CPU),
            sql_integer(track->thread != NO_ID && trace->threads.at[track->thread].track == id));
    }
}

static void write_events(ShareWriter *writer)
{
    Buffer sql = { 0 };
    for (TraceTable table = 0; table < TRACE_SHARED_TABLES; table++) {
        share_create_events(writer->trace, table, &sql);
        if (table != TRACE_SAMPLES)
            share_copy_events(writer->trace, table, &sql);
    }
    run(writer, sql.at);
    buffer_free(&sql);
    share_write_samples(writer);
}

static void run_formatted(ShareWriter *writer, char *sql)
{
    if (!sql)
        exhausted("out of memory");
    run(writer, sql);
    sqlite3_free(sql);
}

/* The file is new and is thrown away on failure, so it needs no journal. "./" keeps a name from
 * being taken for a URI. */
static void fill(ShareWriter *writer, const char *path)
{
    run_formatted(
        writer,
        sqlite3_mprintf("ATTACH '%s%q' AS share; PRAGMA share.journal_mode = OFF; PRAGMA "
                        "share.synchronous = OFF;"
                        "PRAGMA share.locking_mode = EXCLUSIVE; PRAGMA share.page_size = 1024; "
                        "PRAGMA foreign_keys = OFF;"
                        "BEGIN; PRAGMA share.application_id = %d; PRAGMA share.user_version = %d",
                        path[0] == '/' ? "" : "./", path, SHARE_APPLICATION_ID, SHARE_VERSION));
    for (const char *const *sql = share_tables; *sql; sql++)
        run(writer, *sql);
    write_info(writer);
    write_bookmarks(writer);
    write_tasks(writer);
    write_tracks(writer);
    write_events(writer);
    for (size_t i = 0; i < COUNT_OF(copied); i++)
        run_formatted(writer,
                      sqlite3_mprintf("INSERT INTO share.%s SELECT %s FROM main.%s WHERE %s",
                                      copied[i].table, copied[i].columns, copied[i].table,
                                      copied[i].rows));
    for (const char *const *sql = share_indexes_and_views; *sql; sql++)
        run(writer, *sql);
    run(writer, "COMMIT");
    sqlite3_finalize(writer->insert);
}

static bool write_database(const Export *export, const char *path, Error *error)
{
    /* None of the tables that are copied asks for the profile. */
    const SqlSource source = { .trace = export->excerpt->trace,
                               .jobs = export->tree->profile->jobs };
    SqlDatabase *database = sql_database_open(&source, error);
    if (!database)
        return false;
    sql_database_watch(database, export->request->progress);
    ShareWriter writer = { export, source.trace, export->tree->profile->symbols,
                           sql_database_connection(database), .error = error };
    fail(error, "cancelled");
    fill(&writer, path);
    sql_database_close(database);
    return !writer.failed;
}

/* SQLite needs a file with a name, in which it can seek. */
static bool write_through_copy(const Export *export, Error *error)
{
    Draft copy;
    if (!draft_open_scratch(&copy, error))
        return false;
    bool written = write_database(export, copy.temporary_path, error);
    char bytes[64 << 10];
    for (ssize_t size = 1; written && size > 0;) {
        size = read(fileno(copy.file), bytes, sizeof bytes);
        written = size >= 0 || fail(error, "%s: %s", copy.temporary_path, strerror(errno));
        fwrite(bytes, 1, written ? (size_t)size : 0, export->file);
    }
    draft_discard(&copy);
    return written;
}

static bool write_share(const Export *export, Error *error)
{
    return export->path ? write_database(export, export->path, error)
                        : write_through_copy(export, error);
}

static bool is_share(Text head)
{
    return head_surely_is(head, "share");
}

const Exporter share_exporter = {
    .name = "sqlite",
    .extension = ".sqlite",
    .help = "a share file: events, symbols, source and this view",
    .is_binary = true,
    .has_events = true,
    .saves_view = true,
    .recognises = is_share,
    .write = write_share,
};
