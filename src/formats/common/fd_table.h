/* What is known of one process's descriptors, and of its working directory, at one time. Whatever
 * may have changed unseen is not known. Calls come in time order, and times are positive. */
#pragma once

#include "formats/common/file_names.h"

typedef enum { ANSWER_UNKNOWN, ANSWER_NO, ANSWER_YES } Answer;

typedef struct {
    int64_t since;
    int32_t fd;
    FileId file;            /* or NO_ID */
    uint8_t is_open;        /* Answer */
    uint8_t closes_on_exec; /* Answer */
} Descriptor;

/* Of a zeroed table, nothing is known. */
typedef struct {
    COLUMN(Descriptor) list;
    Map by_fd;
    int64_t changed;   /* when any descriptor last did */
    int64_t listed;    /* when it was known that all others are closed */
    int64_t doubted;   /* until when descriptors may have been opened unseen */
    int64_t forgotten; /* until when anything may have happened unseen */
} FdTable;

Descriptor fd_table_get(const FdTable *table, int32_t fd);
void fd_table_put(FdTable *table, Descriptor descriptor);

/* A descriptor of which only that much is known, from that time on. */
static inline Descriptor descriptor_without_file(int32_t fd, Answer is_open, int64_t since)
{
    return (Descriptor){ since, fd, NO_ID, (uint8_t)is_open, ANSWER_UNKNOWN };
}

/* Its file, which is a new one without a name if none is known. NO_ID if it is closed. */
FileId fd_table_use(FdTable *table, int32_t fd, FileNames *names, int64_t now);

/* The lowest that is closed, from `least` up, which the kernel gives out next; -1 if unknown. */
int32_t fd_table_next_free(const FdTable *table, int32_t least);

/* A copy that was made at some time from `since` on. */
FdTable fd_table_copy(const FdTable *table, int64_t since, int64_t now);

void fd_table_execute(FdTable *table, int64_t now);
void fd_table_free(FdTable *table);
