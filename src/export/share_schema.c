/* Version 2 of the share file. SQLite keeps these comments, so `.schema` explains the file. */
#include "export/share_schema.h"

#include "sql/tables/stored.h"

const char *const share_tables[] = {
    "CREATE TABLE share.info (name TEXT PRIMARY KEY, value)",
    "CREATE TABLE share.metadata (name TEXT, str_value TEXT, file TEXT)",
    "CREATE TABLE share.stats (name TEXT, severity TEXT, value INTEGER)",
    "CREATE TABLE share.bookmark (id INTEGER PRIMARY KEY, flags TEXT, note TEXT)",

    "CREATE TABLE share.host (id INTEGER PRIMARY KEY, name TEXT)",
    "CREATE TABLE share.process (\n"
    "  upid INTEGER PRIMARY KEY, -- 0 is the idle task\n"
    "  pid INTEGER, name TEXT, start_ts INTEGER, end_ts INTEGER,\n"
    "  parent_upid INTEGER REFERENCES process, uid INTEGER, cmdline TEXT,\n"
    "  host_id INTEGER REFERENCES host, job_rank INTEGER, sort_index INTEGER)",
    "CREATE TABLE share.thread (\n"
    "  utid INTEGER PRIMARY KEY, -- 0 is the idle task\n"
    "  tid INTEGER, name TEXT, start_ts INTEGER, end_ts INTEGER,\n"
    "  upid INTEGER REFERENCES process, is_main_thread INTEGER, sort_index INTEGER)",
    "CREATE TABLE share.track (\n"
    "  id INTEGER PRIMARY KEY, name TEXT, type TEXT, unit TEXT,\n"
    "  parent_id INTEGER REFERENCES track,\n"
    "  original_id INTEGER REFERENCES track, -- if this one holds slices that overlap there\n"
    "  utid INTEGER REFERENCES thread, upid INTEGER REFERENCES process, cpu INTEGER,\n"
    "  is_thread_stack INTEGER)",

    "CREATE TABLE share.object (id INTEGER PRIMARY KEY, name TEXT, path TEXT, build_id TEXT)",
    "CREATE TABLE share.function (\n"
    "  id INTEGER PRIMARY KEY,\n"
    "  name TEXT, -- NULL for an object's code that has no symbol\n"
    "  object_id INTEGER REFERENCES object, file TEXT, line INTEGER, col INTEGER,\n"
    "  is_symbol INTEGER -- named by a symbol table or DWARF, not by the recording\n)",
    "CREATE TABLE share.frame (\n"
    "  id INTEGER PRIMARY KEY, function_id INTEGER REFERENCES function, address INTEGER,\n"
    "  file TEXT, line INTEGER, is_inlined INTEGER, category TEXT, marks TEXT)",
    "CREATE TABLE share.callsite (\n"
    "  id INTEGER PRIMARY KEY,\n"
    "  parent_id INTEGER REFERENCES callsite, -- the caller, whose id is smaller\n"
    "  frame_id INTEGER REFERENCES frame)",
    "CREATE TABLE share.source (\n"
    "  path TEXT PRIMARY KEY, text TEXT -- lines that were left out are empty\n)",
    "CREATE TABLE share.metric (\n"
    "  id INTEGER PRIMARY KEY, name TEXT, unit TEXT, interval INTEGER, is_derived INTEGER,\n"
    "  is_traced INTEGER -- every event was recorded; 2 if only as costs of calls\n)",
    "CREATE TABLE share.slice_source (slice_name TEXT PRIMARY KEY, file TEXT, line INTEGER)",
    "CREATE TABLE share.args (\n"
    "  id INTEGER PRIMARY KEY, arg_set_id INTEGER, -- the rows of a set are neighbours\n"
    "  key TEXT, value_type TEXT, int_value INTEGER, real_value REAL, string_value TEXT)",
    NULL,
};

/* What the tables of events have around their described columns. */
static const struct {
    const char *before, *after, *also_copied;
} events[TRACE_SHARED_TABLES] = {
    [TRACE_SAMPLES] = { .before = ", ts INTEGER, utid INTEGER REFERENCES thread,\n"
                                  "  metric_id INTEGER REFERENCES metric, callsite_id INTEGER "
                                  "REFERENCES callsite,\n"
                                  "  weight INTEGER, -- of all its sample_count samples together\n"
                                  "  sample_count INTEGER, cpu INTEGER, state TEXT, lag_ms REAL, "
                                  "arg_set_id INTEGER" },
    [TRACE_SLICES] = { .before = " /* in time order, parents first */" },
    [TRACE_STATES] = { .after = ",\n  io_wait INTEGER, blocked_function TEXT,\n"
                                "  waker_utid INTEGER REFERENCES thread, irq_context INTEGER",
                       .also_copied = ", io_wait, blocked_function, waker_utid, irq_context" },
};

static const char *declaration(const StoredColumn *column)
{
    switch (column->type) {
    case HOLDS_DURATION: return "INTEGER /* nanoseconds; -1 if it never ended */";
    case HOLDS_THREAD: return "INTEGER REFERENCES thread";
    case HOLDS_TRACK: return "INTEGER REFERENCES track";
    case HOLDS_SLICE: return "INTEGER REFERENCES slice";
    case HOLDS_REAL: return "REAL";
    default: return sql_stored_type(column) == SQL_TEXT ? "TEXT" : "INTEGER";
    }
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

bool share_has_column(const Trace *trace, const StoredColumn *column)
{
    return column->name && (!(column->flags & COL_PRIVATE) || stored_column(trace, column)->count);
}

void share_create_events(const Trace *trace, TraceTable table, Buffer *sql)
{
    buffer_printf(sql, "CREATE TABLE share.%s (\n  id INTEGER PRIMARY KEY%s",
                  stored_tables[table].name, or_empty(events[table].before));
    EACH_COLUMN (column, table)
        if (share_has_column(trace, column))
            buffer_printf(sql, ",\n  %s %s", column->name, declaration(column));
    buffer_printf(sql, "%s);", or_empty(events[table].after));
}

void share_copy_events(const Trace *trace, TraceTable table, Buffer *sql)
{
    buffer_printf(sql, "INSERT INTO share.%s SELECT id", stored_tables[table].name);
    const SqlColumns columns = sql_stored_columns(table);
    for (size_t i = 0; i < columns.count; i++)
        if (share_has_column(trace, columns.at[i].stored))
            buffer_printf(sql, ", %s", columns.at[i].name);
    buffer_printf(sql, "%s FROM main.%s;", or_empty(events[table].also_copied),
                  stored_tables[table].name);
}

const char *const share_indexes_and_views[] = {
    "CREATE INDEX share.args_by_set ON args (arg_set_id)",
    "CREATE VIEW share.thread_track AS SELECT id, name, type, parent_id, utid FROM track\n"
    "  WHERE utid IS NOT NULL AND type != 'counter'",
    "CREATE VIEW share.process_track AS SELECT id, name, type, parent_id, upid FROM track\n"
    "  WHERE utid IS NULL AND upid IS NOT NULL AND type != 'counter'",
    "CREATE VIEW share.counter_track AS SELECT id, name, parent_id, type, unit FROM track\n"
    "  WHERE type = 'counter'",
    "CREATE VIEW share.function_weight AS\n"
    "  WITH RECURSIVE leaf AS (SELECT metric_id, callsite_id, sum(weight) AS weight FROM sample\n"
    "                          GROUP BY 1, 2),\n"
    "  path(leaf_id, callsite_id) AS (\n"
    "    SELECT callsite_id, callsite_id FROM leaf UNION\n"
    "    SELECT leaf_id, parent_id FROM path JOIN callsite ON callsite.id = callsite_id),\n"
    "  member AS (SELECT leaf_id, function_id, max(leaf_id = callsite_id) AS is_leaf FROM path\n"
    "    JOIN callsite ON callsite.id = callsite_id JOIN frame ON frame.id = frame_id GROUP BY 1, "
    "2)\n"
    "  SELECT metric.name AS metric, function.name AS name, object.name AS object,\n"
    "         sum(weight * is_leaf) AS self, sum(weight) AS total\n"
    "  FROM member JOIN leaf ON leaf.callsite_id = leaf_id JOIN metric ON metric.id = metric_id\n"
    "  JOIN function ON function.id = function_id LEFT JOIN object ON object.id = object_id\n"
    "  GROUP BY metric_id, function_id",
    NULL,
};
