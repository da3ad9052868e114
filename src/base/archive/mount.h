/* Lets a path lead through a zip or tar archive, as in "ci.zip/run/perf.data". base/file.h and
 * base/stream.h turn here when the system finds no such path, so no reader knows of archives.
 * Nothing is unpacked by name: a member is a stretch of the archive or, if that is compressed as a
 * whole, of a nameless temporary copy. Any thread may call these. */
#pragma once

#include <sys/stat.h>

#include "base/file.h"
#include "base/stream.h"

/* The path of an archive that comes from there. */
#define STANDARD_INPUT "standard input"

enum { ARCHIVE_HEAD = 512 }; /* the bytes by which one is known */

bool archive_begins(Text head);

/* Opens the archive at `path` ahead of its members, so that it can be cancelled and closed.
 * `damage` gets why members may be missing, or an empty message. Errors do not repeat the path. */
bool mount_open(const char *path, Progress *progress, Error *damage, Error *error);

/* Takes over the stream of a pipe, which cannot be opened again. */
void mount_adopt(const char *path, Stream *stream);
bool mount_is_adopted(const char *path);

/* Gives back the archive's temporary space, unless its members will be needed later. Fails if they
 * have expanded too far, all together. */
bool mount_close(const char *path, Error *error);

/* Whether a call on `path` that has just failed is worth another try here. Keeps errno. */
bool mount_may_have(const char *path);

/* These are like their namesakes in base/file.h and base/stream.h, and set errno if they fail. */
bool mount_stat(const char *path, bool follows_links, struct stat *status);
bool mount_list(const char *directory, PathList *paths);
char *mount_real_path(const char *path);
Stream *mount_stream(const char *path, Progress *progress, Error *error);
