/* The file has one query a line, with its line ends as \n and its backslashes doubled. Queries are
 * appended, so that consoles that are open at once all keep theirs. */
#include "ui/panes/sql/history.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"

enum { KEPT_ENTRIES = 500, MAX_FILE_SIZE = 64 << 20, PRIVATE_MODE = 0600 };

static void encode(Text sql, Buffer *line)
{
    for (size_t i = 0; i < sql.size; i++) {
        if (sql.at[i] == '\n' || sql.at[i] == '\\')
            buffer_add_char(line, '\\');
        buffer_add_char(line, sql.at[i] == '\n' ? 'n' : sql.at[i]);
    }
    buffer_add_char(line, '\n');
}

static char *decode(Text line)
{
    char *sql = ALLOC(char, line.size + 1), *end = sql;
    for (size_t i = 0; i < line.size; i++) {
        const bool escaped = line.at[i] == '\\' && i + 1 < line.size;
        i += escaped;
        *end++ = escaped && line.at[i] == 'n' ? '\n' : line.at[i];
    }
    return sql;
}

static void rewrite_newest(const SqlHistory *history)
{
    Buffer lines = { 0 };
    for (size_t i = history->entries.count - KEPT_ENTRIES; i < history->entries.count; i++)
        encode(text_of(history->entries.at[i]), &lines);
    Draft draft;
    Error ignored;
    if (draft_open(&draft, history->path, PRIVATE_MODE, &ignored)) {
        fwrite(lines.at, 1, lines.count, draft.file);
        draft_commit(&draft, &ignored);
    }
    buffer_free(&lines);
}

void sql_history_load(SqlHistory *history)
{
    char *directory = file_user_directory(USER_STATE);
    Error ignored;
    if (directory && file_make_directories(directory, &ignored))
        history->path = alloc_printf("%s/sql_history", directory);
    free(directory);

    Buffer lines = { 0 };
    if (history->path && file_read(history->path, MAX_FILE_SIZE, &lines, &ignored))
        for (Text rest = buffer_text(&lines); rest.size;)
            column_push(&history->entries, decode(text_split(&rest, '\n')));
    buffer_free(&lines);
    history->position = history->entries.count;
    if (history->entries.count > 2 * KEPT_ENTRIES)
        rewrite_newest(history);
}

void sql_history_free(SqlHistory *history)
{
    for (size_t i = 0; i < history->entries.count; i++)
        free(history->entries.at[i]);
    column_free(&history->entries);
    buffer_free(&history->draft);
    free(history->path);
}

static void append_to_file(const char *path, Text sql)
{
    const int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK, PRIVATE_MODE);
    if (fd < 0)
        return;
    Buffer line = { 0 };
    encode(sql, &line);
    file_write(fd, line.at, line.count);
    buffer_free(&line);
    close(fd);
}

void sql_history_add(SqlHistory *history, Text sql)
{
    if (!history->entries.count || !text_is(sql, *column_last(&history->entries))) {
        column_push(&history->entries, alloc_printf("%.*s", TEXT_ARG(sql)));
        if (history->path)
            append_to_file(history->path, sql);
    }
    history->position = history->entries.count;
}

bool sql_history_step(SqlHistory *history, bool older, Text shown, Text *entry)
{
    const size_t count = history->entries.count;
    if (history->position == count) {
        const bool shows_newest = count && text_is(shown, history->entries.at[count - 1]);
        buffer_cut(&history->draft, 0);
        buffer_add(&history->draft, shows_newest ? TEXT("") : shown);
        history->position -= older && shows_newest;
    }
    if (history->position == (older ? 0 : count))
        return false;
    history->position = older ? history->position - 1 : history->position + 1;
    *entry = history->position == count ? buffer_text(&history->draft)
                                        : text_of(history->entries.at[history->position]);
    return true;
}
