/* The files behind the paths that the user named. */
#pragma once

#include "base/file.h"
#include "formats/format.h"

enum { MAX_DIRECTORY_DEPTH = 32 }; /* below one that was named */

typedef struct {
    char *path;
    const Format *directory_format; /* if the input is a directory as a whole */
    bool named;                     /* by the user, rather than found in a directory */
    bool is_copy;                   /* of another input; it is not read */
    uint64_t size;                  /* 0 if unknown */
    uint64_t stamp;                 /* changes whenever the contents may have; 0 for a pipe */
    PathList siblings;              /* further files of it, which count in `size` and `stamp` */
} InputPath;

typedef COLUMN(InputPath) InputList;

/* Lists each path, or what lies below it in natural order, and fails if that is nothing. Copies
 * come last: a file that is listed again under any name, and a backup found beside its original. */
bool input_list_make(InputList *inputs, const char *const *paths, size_t count, Error *error);

/* The same for what an archive holds. The error does not name it. */
bool input_list_members(InputList *inputs, const char *archive, Error *error);
void input_list_free(InputList *inputs);

/* What messages call it. */
const char *input_name(const InputPath *path);

/* Whether a file that could not be read is a zip or tar archive. */
bool input_is_archive(const InputPath *path);

/* Their stored bytes. */
uint64_t inputs_size(const InputPath *inputs, size_t count);

/* The stamp of a file, or of the files up to `levels` below a directory; 0 if there are none. */
uint64_t input_stamp(const char *path, unsigned levels);
