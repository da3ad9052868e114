/* A NOTE_COPY says where the recorder has put a file that no build id would find. Its body is
 *
 *     u64 inode, the file's path and the copy's, each with a NUL. */
#pragma once

/* The variants. */
enum {
    COPY_OF_MAPPED_FILE,
    COPY_OF_PERF_MAP, /* of the note's process; it has no inode or path */
};
