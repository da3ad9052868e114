/* Share files, which `export --to sqlite` writes: detection, and the facts about the recording. */
#include "base/alloc.h"
#include "base/utf8.h"
#include "formats/share/reader.h"

static Match detect(Text head)
{
    return db_file_detect(head) && db_application_id(head) == SHARE_APPLICATION_ID ? MATCH_SURE
                                                                                   : MATCH_NO;
}

static void include_time(TraceFacts *facts, int64_t ts)
{
    if (ts != NO_NUMBER)
        facts_include_time(facts, ts, ts);
}

static void read_fact(void *context)
{
    enum { NAME, VALUE };
    ShareReader *reader = context;
    DbFile *file = &reader->file;
    TraceFacts *facts = &reader->trace->facts;
    const Text name = db_text(file, NAME);
    if (text_is(name, "view"))
        facts->saved_view = db_string_id(file, VALUE);
    else if (text_is(name, "default_metric"))
        reader->default_metric = db_string_id(file, VALUE);
    else if (text_is(name, "architecture"))
        facts->arch = share_value(share_architectures, db_text(file, VALUE));
    else if (text_is(name, "recorded_at"))
        facts->recorded_at = db_bounded(file, VALUE, TIME_LIMIT, 0);
    else if (text_is(name, "has_no_clock"))
        facts->has_no_clock |= db_integer(file, VALUE, 0) != 0;
    else if (text_is(name, "has_lag"))
        facts->has_lag |= db_integer(file, VALUE, 0) != 0;
    else if (text_is(name, "start_ts") || text_is(name, "end_ts"))
        include_time(facts, share_time(file, VALUE));
    else if (text_is(name, "original_file"))
        builder_setting(reader->builder, "original file", db_text(file, VALUE));
    else if (text_is(name, "original_format"))
        builder_setting(reader->builder, "original format", db_text(file, VALUE));
}

static void read_setting(void *context)
{
    enum { NAME, VALUE };
    ShareReader *reader = context;
    builder_setting(reader->builder, db_text(&reader->file, NAME).at,
                    db_text(&reader->file, VALUE));
}

static void read_warning(void *context)
{
    enum { MESSAGE, SEVERITY, COUNT };
    ShareReader *reader = context;
    DbFile *file = &reader->file;
    builder_warn_text(reader->builder, share_value(share_severities, db_text(file, SEVERITY)),
                      (uint64_t)db_bounded(file, COUNT, INT64_MAX, 1), db_text(file, MESSAGE));
}

typedef struct {
    DbFile *file;
    Buffer lines;
} BookmarkLines;

static void read_bookmark(void *context)
{
    enum { FLAGS, NOTE };
    BookmarkLines *self = context;
    utf8_add_safe(&self->lines, db_text(self->file, FLAGS));
    buffer_add_char(&self->lines, '\t');
    utf8_add_safe(&self->lines, db_text(self->file, NOTE));
    buffer_add_char(&self->lines, '\n');
}

static void read_bookmarks(ShareReader *reader)
{
    BookmarkLines bookmarks = { .file = &reader->file };
    if (db_file_has_column(&reader->file, "bookmark", "note"))
        db_file_scan(&reader->file, "bookmark", "flags, note", read_bookmark, &bookmarks);
    reader->trace->facts.saved_bookmarks =
        builder_string(reader->builder, buffer_text(&bookmarks.lines));
    buffer_free(&bookmarks.lines);
}

static bool read_tables(ShareReader *reader, Error *error)
{
    DbFile *file = &reader->file;
    const uint32_t version = reader->version = db_user_version(buffer_text(&file->image));
    builder_warn(reader->builder, WARNING_ERROR, version > SHARE_VERSION,
                 "the share file has version %u, and this tracepane knows %d: update it to see all",
                 version, SHARE_VERSION);
    if (!db_file_scan(file, "info", "name, value", read_fact, reader))
        return fail(error, version > SHARE_VERSION ? "this share file needs a newer tracepane"
                                                   : "this share file is damaged or cut off");
    db_file_scan(file, "metadata", "name, str_value", read_setting, reader);
    db_file_scan(file, "stats", "name, severity, value", read_warning, reader);
    read_bookmarks(reader);
    share_read_tasks(reader);
    share_read_args(reader);
    share_read_samples(reader);
    share_read_events(reader);
    builder_warn(reader->builder, WARNING_ERROR, file->bad_references,
                 "references to rows that the share file lacks");
    builder_warn(reader->builder, WARNING_ERROR, reader->orphans,
                 "events without a time, thread or track were skipped");
    return true;
}

static bool read_share(Input *input, Error *error)
{
    input->builder->trace->facts.is_shared = true;
    ShareReader reader = { .builder = input->builder,
                           .trace = input->builder->trace,
                           .host = input->host,
                           .first_track = (TrackId)input->builder->trace->tracks.count };
    const bool read =
        db_file_open(&reader.file, input, "share file", error) && read_tables(&reader, error);
    db_file_close(&reader.file);
    Map *maps[] = { &reader.hosts,  &reader.processes, &reader.threads,
                    &reader.tracks, &reader.arg_sets,  &reader.slices };
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_free(maps[i]);
    return read;
}

const Format share_format = { .name = "share", .detect = detect, .read = read_share };
