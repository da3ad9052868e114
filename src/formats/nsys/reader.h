/* What the parts of the reader of Nsight Systems' exports share. */
#pragma once

#include "formats/common/db_file.h"

typedef struct {
    size_t start, size;
    StringId id; /* or 0, until it is used */
} NsysString;

typedef struct {
    DbFile file;
    Builder *builder;
    HostId host;

    /* The file's strings include the user's environment, so only those in use enter the trace. */
    Buffer texts;
    COLUMN(NsysString) strings;
    Map string_rows;

    Map hosts, processes, threads; /* by the parts of a global id that tell them */
    uint64_t skipped;
} NsysReader;

/* Like db_file_scan, but a table may be absent, and a column that it lacks reads as NULL. */
void nsys_scan(NsysReader *reader, const char *table, const char *columns,
               void (*visit)(void *context), void *context);

/* These take a cell of the current row. The first two read the id of a string. */
Text nsys_text(const NsysReader *reader, int column);
StringId nsys_string(NsysReader *reader, int column);
int64_t nsys_time(const NsysReader *reader, int column); /* or NO_NUMBER */

/* These read a global id, and make what it names on first use. NO_ID for NULL. */
ProcessId nsys_process(NsysReader *reader, int column);
ThreadId nsys_thread(NsysReader *reader, int column);

void nsys_read_slices(NsysReader *reader);
void nsys_read_samples(NsysReader *reader);
