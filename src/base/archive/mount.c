#include "base/archive/mount.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/archive/listing.h"
#include "base/stream_part.h"

enum { MOST_NESTED = 4 };

typedef struct Mount {
    struct Mount *next;
    struct stat status; /* of the archive, which is known by that under any name */
    Stream *stream;     /* NULL if it is refused */
    Listing listing;
    Error fault;  /* why it is refused, or else its damage */
    bool is_kept; /* until the program ends */
} Mount;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Mount *mounts;
static Expansion expansion; /* of all together, or archives in archives would multiply the limit */

bool archive_begins(Text head)
{
    return zip_begins(head) || tar_begins(head);
}

/* ---- One archive ---- */

static bool check_limits(const Mount *mount, Error *error)
{
    const Listing *listing = &mount->listing;
    if (listing->members.count > MAX_MEMBERS)
        return fail(error, "the archive has more than %d members", MAX_MEMBERS);
    uint64_t stored = 0, expanded = 0;
    for (size_t i = 0; i < listing->members.count; i++) {
        const Member *member = &listing->members.at[i];
        stored += member->stored_size;
        expanded += member->is_cut_off ? 0 : MIN(member->size, UINT64_MAX / MAX_MEMBERS);
    }
    /* Members that share their bytes expand without bound. */
    const uint64_t size = stream_size(mount->stream);
    return codec_check_ratio(CODEC_GZIP, size, expanded, error) &&
           (stored / 2 <= size || fail(error, "the archive is damaged: its members overlap"));
}

static bool read_listing(Mount *mount)
{
    Stream *stream = mount->stream;
    const bool is_zip = zip_begins(stream_peek(stream, 4));
    if (!stream_make_seekable(stream, &mount->fault))
        return false;
    (is_zip ? zip_list : tar_list)(stream, &mount->listing);
    if (!check_limits(mount, &mount->fault))
        return false;
    listing_arrange(&mount->listing);
    const char *damage = stream_damage(stream) ? stream_damage(stream) : mount->listing.damage;
    fail(&mount->fault, "%s", damage ? damage : "");
    return true;
}

/* A child may have lost the descriptors, and the thread that held the lock. */
static void forget_mounts(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    mounts = NULL;
}

static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, forget_mounts);
}

static Mount *add_mount(const struct stat *status, Stream *stream, bool is_outermost)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    if (!mounts)
        expansion.stored = expansion.expanded = 0;
    Mount *mount = ALLOC(Mount, 1);
    *mount = (Mount){ .next = mounts, .status = *status, .stream = stream, .is_kept = true };
    const bool is_listed = read_listing(mount);
    if (is_outermost)
        expansion.stored +=
            (uint64_t)(S_ISREG(status->st_mode) ? status->st_size : (off_t)stream_size(stream));
    if (!is_listed) {
        stream_close(stream);
        mount->stream = NULL;
    }
    return mounts = mount;
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino &&
           (!S_ISREG(a->st_mode) ||
            (a->st_size == b->st_size && a->st_ctim.tv_sec == b->st_ctim.tv_sec &&
             a->st_ctim.tv_nsec == b->st_ctim.tv_nsec));
}

static Mount *mount_of(const struct stat *status)
{
    Mount *mount = mounts;
    while (mount && !is_same_file(&mount->status, status))
        mount = mount->next;
    return mount;
}

/* ---- Members ---- */

/* A place in an archive. `mount` is NULL if there is none. */
typedef struct {
    Mount *mount;
    Text inner;
} Spot;

static mode_t mode_of(const Member *member)
{
    switch (member->kind) {
    case MEMBER_SYMBOLIC_LINK:
    case MEMBER_HARD_LINK: return S_IFLNK;
    case MEMBER_SPECIAL: return S_IFIFO;
    default: return S_IFREG;
    }
}

static bool stat_spot(Spot spot, bool follows_links, struct stat *status)
{
    errno = ENOTDIR;
    if (!spot.mount || !spot.mount->stream)
        return false;
    errno = ENOENT;
    const Member *member = listing_find(&spot.mount->listing, spot.inner, follows_links);
    if (!member && !listing_has_directory(&spot.mount->listing, spot.inner))
        return false;
    *status = spot.mount->status;
    status->st_ino = status->st_ino * 31 + text_hash(member ? member->name : spot.inner);
    status->st_mode = (member ? mode_of(member) : S_IFDIR) | S_IRUSR;
    if (member) {
        status->st_size = (off_t)MIN(member->size, INT64_MAX / MAX_MEMBERS);
        status->st_mtim = (struct timespec){ .tv_sec = (time_t)member->modified };
    }
    return true;
}

/* Between gzip's header and trailer, deflated bytes get its fast decoder and its checks. */
static void wrap_as_gzip(const Member *member, StreamPart *part)
{
    part->before = TEXT("\x1F\x8B\x08\0\0\0\0\0\0\xFF");
    const uint64_t trailer = member->size << 32 | member->checksum;
    for (; !member->is_cut_off && part->after_size < sizeof trailer; part->after_size++)
        part->after[part->after_size] = (char)(trailer >> 8 * part->after_size);
}

static Stream *open_spot(Spot spot, Progress *progress, Error *error)
{
    struct stat status;
    if (!stat_spot(spot, true, &status)) {
        const int cause = errno;
        fail(error, "%s",
             spot.mount && !spot.mount->stream ? spot.mount->fault.message : strerror(cause));
        errno = cause;
        return NULL;
    }
    const Member *member = listing_find(&spot.mount->listing, spot.inner, true);
    if (!S_ISREG(status.st_mode) || member->kind == MEMBER_UNREADABLE) {
        fail(error, "%s",
             S_ISREG(status.st_mode)   ? member->why_not
             : S_ISLNK(status.st_mode) ? "a link to no file of the archive"
                                       : "not a regular file");
        errno = EINVAL;
        return NULL;
    }
    StreamPart part = { member->offset, member->stored_size, .expansion = &expansion };
    if (member->kind == MEMBER_DEFLATED)
        wrap_as_gzip(member, &part);
    return stream_on_part(spot.mount->stream, &part, progress, error);
}

/* ---- Paths ---- */

static bool stat_outside(const char *path, struct stat *status)
{
    return (strcmp(path, STANDARD_INPUT) ? stat(path, status) : fstat(STDIN_FILENO, status)) == 0;
}

/* The archive that is the file `path`, which lies at `spot` or else in no other; or NULL. */
static Mount *enter(const char *path, Spot spot, const struct stat *status, Progress *progress)
{
    Mount *known = mount_of(status);
    if (known || !S_ISREG(status->st_mode))
        return known;
    Error ignored;
    Stream *stream =
        spot.mount ? open_spot(spot, progress, &ignored) : stream_open(path, progress, &ignored);
    if (stream && archive_begins(stream_peek(stream, ARCHIVE_HEAD)))
        return add_mount(status, stream, !spot.mount);
    stream_close(stream);
    return NULL;
}

/* Opens the archives on the way. `path` is itself one only if a slash follows. Needs the lock. */
static Spot find_spot(const char *path, Progress *progress)
{
    Spot spot = { 0 };
    char *prefix = alloc_string(path);
    size_t start = 0, nested = 0;
    for (char *slash = prefix; *slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        const size_t end = (size_t)(slash - prefix);
        spot.inner = (Text){ path + start, end - start };
        struct stat status;
        if (!(spot.mount ? stat_spot(spot, true, &status) : stat_outside(prefix, &status)))
            break;
        if (S_ISDIR(status.st_mode))
            continue;
        spot.mount = ++nested > MOST_NESTED ? NULL : enter(prefix, spot, &status, progress);
        start = end + 1;
        if (!spot.mount)
            break;
    }
    free(prefix);
    spot.inner = text_of(path + start);
    return spot;
}

static Mount *find_archive(const char *path, Progress *progress)
{
    char *top = alloc_printf("%s/", path);
    const Spot spot = find_spot(top, progress);
    free(top);
    return spot.inner.size ? NULL : spot.mount;
}

bool mount_open(const char *path, Progress *progress, Error *damage, Error *error)
{
    pthread_mutex_lock(&lock);
    const Mount *latest = mounts;
    Mount *mount = find_archive(path, progress);
    if (mount && mounts != latest)
        mount->is_kept = false;
    const bool is_open = mount && mount->stream;
    if (mount)
        *(is_open ? damage : error) = mount->fault;
    else
        fail(error, "archives nest more than %d deep", MOST_NESTED);
    pthread_mutex_unlock(&lock);
    return is_open;
}

void mount_adopt(const char *path, Stream *stream)
{
    struct stat status = { 0 };
    stat_outside(path, &status);
    pthread_mutex_lock(&lock);
    add_mount(&status, stream, true);
    pthread_mutex_unlock(&lock);
}

bool mount_is_adopted(const char *path)
{
    struct stat status;
    pthread_mutex_lock(&lock);
    const bool is_adopted = stat_outside(path, &status) && mount_of(&status);
    pthread_mutex_unlock(&lock);
    return is_adopted;
}

bool mount_close(const char *path, Error *error)
{
    pthread_mutex_lock(&lock);
    Mount *mount = find_archive(path, NULL), **link = &mounts;
    if (mount && !mount->is_kept) {
        while (*link != mount)
            link = &(*link)->next;
        *link = mount->next;
        stream_close(mount->stream);
        listing_free(&mount->listing);
        free(mount);
    }
    pthread_mutex_unlock(&lock);
    return expansion_is_modest(&expansion, error);
}

bool mount_may_have(const char *path)
{
    return errno == ENOTDIR || (errno == ENOENT && text_starts(text_of(path), STANDARD_INPUT));
}

bool mount_stat(const char *path, bool follows_links, struct stat *status)
{
    pthread_mutex_lock(&lock);
    const bool exists = stat_spot(find_spot(path, NULL), follows_links, status);
    pthread_mutex_unlock(&lock);
    return exists;
}

bool mount_list(const char *directory, PathList *paths)
{
    char *prefix = alloc_printf("%s%s", directory, text_ends(text_of(directory), "/") ? "" : "/");
    TextColumn names = { 0 };
    struct stat status;
    pthread_mutex_lock(&lock);
    const Spot spot = find_spot(prefix, NULL);
    const bool exists = stat_spot(spot, true, &status);
    if (exists)
        listing_entries(&spot.mount->listing, spot.inner, &names);
    for (size_t i = 0; i < names.count; i++)
        column_push(paths, alloc_printf("%s%.*s", prefix, TEXT_ARG(names.at[i])));
    pthread_mutex_unlock(&lock);
    column_free(&names);
    free(prefix);
    return exists;
}

/* Who asks means to come back later, as for the copy of a binary. */
char *mount_real_path(const char *path)
{
    struct stat status;
    pthread_mutex_lock(&lock);
    const Spot spot = find_spot(path, NULL);
    const bool exists = stat_spot(spot, true, &status);
    if (exists)
        spot.mount->is_kept = true;
    pthread_mutex_unlock(&lock);
    if (!exists)
        return NULL;
    char *archive = alloc_printf("%.*s", (int)(spot.inner.at - path - 1), path);
    char *real = file_real_path(archive);
    char *whole = alloc_printf("%s/%s", real ? real : archive, spot.inner.at);
    free(archive);
    free(real);
    return whole;
}

Stream *mount_stream(const char *path, Progress *progress, Error *error)
{
    pthread_mutex_lock(&lock);
    Stream *stream = open_spot(find_spot(path, NULL), progress, error);
    pthread_mutex_unlock(&lock);
    return stream;
}
