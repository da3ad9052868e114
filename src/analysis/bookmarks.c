/* The file is a log of lines "+FLAGS\tNOTE" and "-FLAGS\tNOTE". It is only appended to, so that
 * browsers that are open at once all keep theirs. */
#include "analysis/bookmarks.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/md5.h"
#include "base/utf8.h"

enum { HEAD_SIZE = 64 << 10, TELLING_INPUTS = 16, MAX_FILE_SIZE = 64 << 20, PRIVATE_MODE = 0600 };

/* A file is known by its size and its start: it may be moved, and a new recording under its name is
 * another. A directory is known by its path. */
static bool identify(const char *path, Buffer *identity)
{
    char *directory = file_is_directory(path) ? file_real_path(path) : NULL;
    if (directory) {
        buffer_add(identity, text_of(directory));
        free(directory);
        return true;
    }
    const int fd = strcmp(path, "-") == 0 ? -1 : file_open_regular(path);
    if (fd < 0)
        return false;
    char head[HEAD_SIZE];
    struct stat status;
    const ssize_t size = fstat(fd, &status) == 0 ? read(fd, head, sizeof head) : -1;
    close(fd);
    if (size >= 0) {
        buffer_printf(identity, "%lld ", (long long)status.st_size);
        buffer_add(identity, (Text){ head, (size_t)size });
    }
    return size >= 0;
}

static char *path_for(const char *const *inputs, size_t count)
{
    Buffer identity = { 0 }, name = { 0 };
    buffer_printf(&identity, "%zu ", count);
    bool is_known = count > 0;
    for (size_t i = 0; is_known && i < MIN(count, (size_t)TELLING_INPUTS); i++)
        is_known = identify(inputs[i], &identity);
    const Md5 sum = md5_of(buffer_text(&identity));
    buffer_add_hex(&name, (Text){ (const char *)sum.bytes, sizeof sum.bytes });
    char *state = file_user_directory(USER_STATE);
    char *path = is_known && state ? alloc_printf("%s/bookmarks/%s", state, name.at) : NULL;
    free(state);
    buffer_free(&identity);
    buffer_free(&name);
    return path;
}

static char *safe_copy(Text text)
{
    Buffer safe = { 0 };
    utf8_add_safe(&safe, text_trim(text));
    char *copy = alloc_string(buffer_string(&safe));
    buffer_free(&safe);
    return copy;
}

static void bookmark_free(Bookmark *bookmark)
{
    free(bookmark->flags);
    free(bookmark->note);
}

/* Takes over the bookmark. */
static void apply(Bookmarks *self, bool adds, Bookmark bookmark)
{
    size_t kept = 0;
    for (size_t i = 0; i < self->list.count; i++) {
        Bookmark *old = &self->list.at[i];
        if (strcmp(old->flags, bookmark.flags) == 0 && strcmp(old->note, bookmark.note) == 0)
            bookmark_free(old);
        else
            self->list.at[kept++] = *old;
    }
    self->list.count = kept;
    if (adds)
        column_push(&self->list, bookmark);
    else
        bookmark_free(&bookmark);
}

static Bookmark parse(Text line)
{
    const Text flags = text_split(&line, '\t');
    return (Bookmark){ safe_copy(flags), safe_copy(line) };
}

Bookmarks bookmarks_load(const Trace *trace, const char *const *inputs, size_t count)
{
    Bookmarks self = { .path = path_for(inputs, count) };
    /* Among other inputs, the times and ids of a share file mean something else. */
    for (Text rest = trace_text(trace, count > 1 ? 0 : trace->facts.saved_bookmarks); rest.size;)
        column_push(&self.list, parse(text_split(&rest, '\n')));
    Buffer log = { 0 };
    Error none_yet;
    if (self.path && file_read(self.path, MAX_FILE_SIZE, &log, &none_yet)) {
        for (Text rest = buffer_text(&log); rest.size;) {
            const Text line = text_split(&rest, '\n');
            apply(&self, text_starts(line, "+"), parse(text_from(line, 1)));
        }
    }
    buffer_free(&log);
    return self;
}

Bookmarks bookmarks_copy(const Bookmarks *bookmarks)
{
    Bookmarks copy = { 0 };
    for (size_t i = 0; i < bookmarks->list.count; i++)
        column_push(&copy.list, (Bookmark){ alloc_string(bookmarks->list.at[i].flags),
                                            alloc_string(bookmarks->list.at[i].note) });
    return copy;
}

void bookmarks_free(Bookmarks *bookmarks)
{
    for (size_t i = 0; i < bookmarks->list.count; i++)
        bookmark_free(&bookmarks->list.at[i]);
    column_free(&bookmarks->list);
    free(bookmarks->path);
    bookmarks->path = NULL;
}

static bool append(const char *path, const char *line, Error *error)
{
    char *directory = alloc_printf("%.*s", (int)text_find_last(text_of(path), '/'), path);
    const bool has_directory = file_make_directories(directory, error);
    free(directory);
    if (!has_directory)
        return false;
    const int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK, PRIVATE_MODE);
    const bool written = (fd >= 0 && file_write(fd, line, strlen(line))) ||
                         fail(error, "cannot write %s: %s", path, strerror(errno));
    if (fd >= 0)
        close(fd);
    return written;
}

static bool change(Bookmarks *self, bool adds, Text flags, Text note, Error *error)
{
    const Bookmark bookmark = { safe_copy(flags), safe_copy(note) };
    char *line = alloc_printf("%c%s\t%s\n", adds ? '+' : '-', bookmark.flags, bookmark.note);
    apply(self, adds, bookmark);
    const bool saved = self->path
                           ? append(self->path, line, error)
                           : fail(error, "the input is no file, or there is no home directory");
    free(line);
    return saved;
}

bool bookmarks_add(Bookmarks *bookmarks, Text flags, Text note, Error *error)
{
    return change(bookmarks, true, flags, note, error);
}

bool bookmarks_remove(Bookmarks *bookmarks, size_t index, Error *error)
{
    const Bookmark old = bookmarks->list.at[index];
    return change(bookmarks, false, text_of(old.flags), text_of(old.note), error);
}
