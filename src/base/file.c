#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/archive/mount.h"
#include "base/stream_part.h"

enum { READ_STEP = 64 << 10, PRIVATE_MODE = S_IRUSR | S_IWUSR };

static bool is_regular(const struct stat *status)
{
    if (!S_ISREG(status->st_mode))
        errno = S_ISDIR(status->st_mode) ? EISDIR : EINVAL;
    return S_ISREG(status->st_mode);
}

static int open_member(const char *path)
{
    Error ignored;
    Stream *member = mount_stream(path, NULL, &ignored);
    return member ? stream_into_file(member) : -1;
}

int file_open_regular(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return mount_may_have(path) ? open_member(path) : -1;
    if (!is_regular(&status))
        return -1;
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd >= 0 && (fstat(fd, &status) != 0 || !is_regular(&status))) {
        close(fd);
        return -1;
    }
    return fd;
}

bool file_read(const char *path, size_t limit, Buffer *buffer, Error *error)
{
    const int fd = file_open_regular(path);
    if (fd < 0)
        return fail(error, "%s", errno == EINVAL ? "not a regular file" : strerror(errno));
    const size_t start = buffer->count;
    ssize_t got;
    do {
        column_reserve(buffer, buffer->count + READ_STEP + 1);
        got = read(fd, buffer->at + buffer->count, READ_STEP);
        buffer->count += got > 0 ? (size_t)got : 0;
        buffer->at[buffer->count] = '\0';
    } while ((got > 0 || (got < 0 && errno == EINTR)) && buffer->count - start <= limit);
    const int cause = errno;
    close(fd);
    if (got > 0)
        return fail(error, "larger than the limit of %zu KiB", limit >> 10);
    return got == 0 || fail(error, "%s", strerror(cause));
}

bool file_stat(const char *path, struct stat *status)
{
    return stat(path, status) == 0 || (mount_may_have(path) && mount_stat(path, true, status));
}

bool file_is_directory(const char *path)
{
    struct stat status;
    return file_stat(path, &status) && S_ISDIR(status.st_mode);
}

bool file_is_link(const char *path)
{
    struct stat status;
    return (lstat(path, &status) == 0 ||
            (mount_may_have(path) && mount_stat(path, false, &status))) &&
           S_ISLNK(status.st_mode);
}

char *file_real_path(const char *path)
{
    char *real = realpath(path, NULL);
    if (!real && errno == ENOMEM)
        exhausted("out of memory");
    return !real && mount_may_have(path) ? mount_real_path(path) : real;
}

static int compare_paths(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

static bool list_unsorted(const char *directory, PathList *paths)
{
    DIR *listing = opendir(directory);
    if (!listing && errno == ENOMEM)
        exhausted("out of memory");
    if (!listing)
        return mount_may_have(directory) && mount_list(directory, paths);
    const char *slash = text_ends(text_of(directory), "/") ? "" : "/";
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            column_push(paths, alloc_printf("%s%s%s", directory, slash, entry->d_name));
    closedir(listing);
    return true;
}

bool file_list(const char *directory, PathList *paths, Error *error)
{
    const size_t start = paths->count;
    if (!list_unsorted(directory, paths))
        return fail(error, "%s", strerror(errno));
    if (paths->count > start)
        qsort(paths->at + start, paths->count - start, sizeof *paths->at, compare_paths);
    return true;
}

void path_list_free(PathList *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        free(paths->at[i]);
    column_free(paths);
}

bool file_make_directories(const char *path, Error *error)
{
    char *prefix = alloc_printf("%s/", path);
    int cause = ENOTDIR;
    for (char *slash = strchr(prefix + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(prefix, 0700) != 0 && errno != EEXIST && errno != ENOENT)
            cause = errno;
        *slash = '/';
    }
    free(prefix);
    struct stat status;
    return (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) ||
           fail(error, "cannot create %s: %s", path, strerror(cause));
}

static const char *temporary_directory(void)
{
    const char *directory = getenv("TMPDIR");
    return directory && *directory ? directory : "/tmp";
}

int file_temporary(const char *directory, Error *error)
{
    if (!directory || !*directory)
        directory = temporary_directory();
    char *path = alloc_printf("%s/tracepane.XXXXXX", directory);
    const int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    else
        fail(error, "cannot create a temporary file in %s: %s", directory, strerror(errno));
    free(path);
    return fd;
}

bool file_write(int fd, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t written = write(fd, (const char *)bytes + done, size - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

char *file_user_directory(UserDirectory which)
{
    static const struct {
        const char *variable, *under_home;
    } places[] = {
        [USER_CONFIG] = { "XDG_CONFIG_HOME", ".config" },
        [USER_STATE] = { "XDG_STATE_HOME", ".local/state" },
        [USER_CACHE] = { "XDG_CACHE_HOME", ".cache" },
    };
    const char *base = getenv(places[which].variable), *home = getenv("HOME");
    if (base && base[0] == '/')
        return alloc_printf("%s/tracepane", base);
    return home && *home ? alloc_printf("%s/%s/tracepane", home, places[which].under_home) : NULL;
}

/* The temporary paths of open drafts, since a signal or a lack of memory ends the program from
 * anywhere. Once that has begun, no thread frees them. */
static char *_Atomic open_drafts[8];
static atomic_bool exiting;

static void replace_open_draft(char *old, char *new)
{
    for (size_t i = 0; i < COUNT_OF(open_drafts); i++)
        if (atomic_compare_exchange_strong(&open_drafts[i], &(char *){ old }, new))
            return;
}

__attribute__((destructor)) static void remove_open_drafts(void)
{
    exiting = true;
    for (size_t i = 0; i < COUNT_OF(open_drafts); i++) {
        const char *path = open_drafts[i];
        if (path)
            unlink(path);
    }
}

static void end_without_drafts(int number)
{
    remove_open_drafts();
    signal(number, SIG_DFL);
    raise(number);
}

/* A signal that is ignored or caught does not end the program at once, and is left alone. */
static void replace_handlers(sighandler_t old, sighandler_t new)
{
    static const int numbers[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXCPU };
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction action;
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler == old)
            signal(numbers[i], new);
    }
}

static void watch_draft(char *path)
{
    replace_open_draft(NULL, path);
    replace_handlers(SIG_DFL, end_without_drafts);
}

/* Frees the path. */
static void unwatch_draft(char *path)
{
    replace_open_draft(path, NULL);
    if (!exiting)
        free(path);
    for (size_t i = 0; i < COUNT_OF(open_drafts); i++)
        if (open_drafts[i])
            return;
    replace_handlers(end_without_drafts, SIG_DFL);
}

static void draft_forget(Draft *draft)
{
    if (draft->temporary_path)
        unwatch_draft(draft->temporary_path);
    free(draft->path);
    *draft = (Draft){ 0 };
}

/* The name is watched before the file exists, so that no signal can come between the two. */
static bool draft_create(Draft *draft, unsigned mode)
{
    for (unsigned attempt = 0; !attempt || errno == EEXIST; attempt++) {
        char *path = alloc_printf("%s.%d-%u" DRAFT_SUFFIX, draft->path, getpid(), attempt);
        watch_draft(path);
        const int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode), cause = errno;
        if (fd >= 0) {
            draft->temporary_path = path;
            if (!(draft->file = fdopen(fd, "w")))
                exhausted("out of memory");
            return true;
        }
        unwatch_draft(path);
        errno = cause;
    }
    return false;
}

/* The old file's mode, less all rights of those who may not read a file of mode `most`. */
static void inherit_mode(Draft *draft, const struct stat *old, unsigned most)
{
    const bool same_group = fchown(fileno(draft->file), (uid_t)-1, old->st_gid) == 0;
    draft->inherits_mode = true;
    draft->mode = old->st_mode & (S_IRWXU | (most & S_IRGRP && same_group ? S_IRWXG : 0) |
                                  (most & S_IROTH ? S_IRWXO : 0));
}

bool draft_open(Draft *draft, const char *path, unsigned mode, Error *error)
{
    /* Write through a symbolic link instead of replacing it, and never replace a device. */
    char *target = file_real_path(path);
    *draft = (Draft){ .path = target ? target : alloc_string(path) };
    struct stat old;
    const bool replaces = stat(path, &old) == 0;
    if ((replaces && !is_regular(&old)) || !draft_create(draft, replaces ? PRIVATE_MODE : mode)) {
        fail(error, "cannot write %s: %s", path,
             errno == EINVAL ? "not a regular file" : strerror(errno));
        draft_forget(draft);
        return false;
    }
    if (replaces)
        inherit_mode(draft, &old, mode);
    return true;
}

bool draft_open_scratch(Draft *draft, Error *error)
{
    *draft = (Draft){ .path = alloc_printf("%s/tracepane", temporary_directory()) };
    if (draft_create(draft, PRIVATE_MODE))
        return true;
    fail(error, "cannot create a temporary file in %s: %s", temporary_directory(), strerror(errno));
    draft_forget(draft);
    return false;
}

bool draft_commit(Draft *draft, Error *error)
{
    const int earlier = errno;
    int cause = fflush(draft->file) != 0 ? errno : 0;
    if (!cause && ferror(draft->file))
        cause = earlier ? earlier : EIO;
    if (draft->inherits_mode) /* A file system without modes refuses, which is no failure. */
        fchmod(fileno(draft->file), draft->mode);
    if (fclose(draft->file) != 0 && !cause)
        cause = errno;
    if (!cause && rename(draft->temporary_path, draft->path) != 0)
        cause = errno;
    if (cause) {
        fail(error, "cannot write %s: %s", draft->path, strerror(cause));
        unlink(draft->temporary_path);
    }
    draft_forget(draft);
    return !cause;
}

void draft_discard(Draft *draft)
{
    if (draft->file) {
        fclose(draft->file);
        unlink(draft->temporary_path);
    }
    draft_forget(draft);
}
