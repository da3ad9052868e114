/* Files on disk: safe opening, the user's directories, and writes that replace a file whole. A path
 * that is only read may lead through an archive (base/archive/mount.h). */
#pragma once

#include <stdio.h>
#include <sys/stat.h>

#include "base/buffer.h"
#include "base/error.h"

typedef COLUMN(char *) PathList;

/* A descriptor for reading, or -1 with errno set. A FIFO or device is refused without being
 * opened (EINVAL), so a path from a trace cannot hang the program. */
int file_open_regular(const char *path);

/* Appends a regular file of at most `limit` bytes to `buffer`. Errors do not repeat the path. */
bool file_read(const char *path, size_t limit, Buffer *buffer, Error *error);

/* As stat, which sets errno if it fails. */
bool file_stat(const char *path, struct stat *status);
bool file_is_directory(const char *path);
bool file_is_link(const char *path);

/* The absolute path without links, to be freed; NULL if there is no such file. */
char *file_real_path(const char *path);

/* Appends the paths of a directory's entries, hidden ones too, in natural order. */
bool file_list(const char *directory, PathList *paths, Error *error);
void path_list_free(PathList *paths);

/* Creates a directory and its parents, private to the user. */
bool file_make_directories(const char *path, Error *error);

/* A nameless file for reading and writing in `directory`, or in $TMPDIR if that is NULL; or -1. */
int file_temporary(const char *directory, Error *error);

/* Writes everything, or fails with errno set. */
bool file_write(int fd, const void *bytes, size_t size);

typedef enum { USER_CONFIG, USER_STATE, USER_CACHE } UserDirectory;

/* tracepane's folder in that XDG directory, to be freed; NULL if the user has no home. */
char *file_user_directory(UserDirectory which);

#define CACHE_SUFFIX ".tpcache"
#define DRAFT_SUFFIX ".draft"

/* A new version of `path`, written under a temporary name beside it. It is removed if the program
 * ends first, be that by a signal such as Ctrl-C's. */
typedef struct {
    FILE *file;
    char *path;
    char *temporary_path;
    bool inherits_mode;
    unsigned mode;
} Draft;

/* A new file gets `mode`, less the umask. One that replaces another gets that one's mode and group,
 * but stays closed to those whom `mode` does not let read. */
bool draft_open(Draft *draft, const char *path, unsigned mode, Error *error);

/* A private file in $TMPDIR, for a library that needs a name. It can only be discarded. */
bool draft_open_scratch(Draft *draft, Error *error);

/* Puts the draft in place if every write succeeded; else removes it and leaves the old file. */
bool draft_commit(Draft *draft, Error *error);
void draft_discard(Draft *draft);
