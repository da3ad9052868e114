/* The files that a traced program works on. A name may be learnt long after the file was first
 * used, and so may that of the directory to which it is relative. */
#pragma once

#include "model/builder.h"

/* Stands for the part of a name that is not known. */
#define UNKNOWN_PART "..."

typedef uint32_t FileId;

typedef struct {
    FileId directory; /* of a relative path, or NO_ID */
    StringId path;    /* as the program gave it, or 0 */
    StringId name;
    uint32_t real_parts; /* how many at the name's end are known to be no symbolic links */
    bool is_cut, is_no_link, is_final;
} TracedFile;

/* Start with the builder. */
typedef struct {
    Builder *builder;
    COLUMN(TracedFile) files;
    Buffer joined;
} FileNames;

typedef struct {
    Text text;
    bool is_cut; /* only its start is known */
} TracedPath;

/* One of which no more is known than `stand_in`, which may be NULL. */
FileId file_names_add(FileNames *names, const char *stand_in);

/* `directory` may be NO_ID. `is_no_link` is about the path's last part. */
FileId file_names_add_path(FileNames *names, FileId directory, TracedPath path, bool is_no_link);

/* Gives a file the kernel's name for it, unless it has a final one. */
void file_names_learn(FileNames *names, FileId file, Text name);

/* Makes all names final. */
void file_names_settle(FileNames *names);
void file_names_free(FileNames *names);

static inline bool file_name_is_final(const FileNames *names, FileId file)
{
    return file == NO_ID || names->files.at[file].is_final;
}

/* 0 if nothing is known. */
static inline StringId file_name(const FileNames *names, FileId file)
{
    return file == NO_ID ? 0 : names->files.at[file].name;
}
