/* Screens that the user wants to come back to, each with a note. Those of a share file come with
 * its trace; the user's own are kept in the state directory, by the content of the input. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "model/trace.h"

/* Neither holds a control character. */
typedef struct {
    char *flags; /* of the selection and the screen, quoted as for a shell */
    char *note;  /* may be empty */
} Bookmark;

typedef struct {
    COLUMN(Bookmark) list; /* the oldest first */
    char *path;            /* NULL for a pipe or a live recording, and for a user without a home */
} Bookmarks;

/* `inputs` are the paths that the user named. */
Bookmarks bookmarks_load(const Trace *trace, const char *const *inputs, size_t count);
Bookmarks bookmarks_copy(const Bookmarks *bookmarks); /* of the list only */
void bookmarks_free(Bookmarks *bookmarks);

/* Both change the list even if they fail to save that. Bookmarks with the same flags and note are
 * one. */
bool bookmarks_add(Bookmarks *bookmarks, Text flags, Text note, Error *error);
bool bookmarks_remove(Bookmarks *bookmarks, size_t index, Error *error);
