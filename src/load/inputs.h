/* The files behind the paths that the user named. */
#pragma once

#include "base/file.h"
#include "formats/format.h"

typedef struct {
    char *path;
    const Format *directory_format; /* if the input is a directory as a whole */
    bool named;                     /* by the user, rather than found in a directory */
    uint64_t size;                  /* 0 if unknown */
    uint64_t stamp;                 /* changes whenever the contents may have; 0 for a pipe */
} InputPath;

typedef COLUMN(InputPath) InputList;

/* Appends `path`, or what lies below it in natural order. Fails if that is nothing. */
bool input_list_add(InputList *inputs, const char *path, Error *error);
void input_list_free(InputList *inputs);

/* Their stored bytes. */
uint64_t inputs_size(const InputPath *inputs, size_t count);

/* The stamp of a file, or of the files up to `levels` below a directory; 0 if there are none. */
uint64_t input_stamp(const char *path, unsigned levels);
