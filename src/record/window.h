/* The latest records of a running program, in bounded memory.
 *
 * Samples mean nothing without the maps and names that came before them, however long ago. So the
 * window takes a snapshot of its processes now and then, like the key frames of a film, and keeps
 * the last one before its start with the few changes that followed. */
#pragma once

#include "record/snapshot.h"

typedef struct {
    int64_t time;    /* when the records were taken from the kernel */
    Buffer snapshot; /* in place of records, if the slice is one */
    Buffer records;
} WindowSlice;

/* Start with the first three fields, and call window_watch. */
typedef struct {
    int64_t length; /* in nanoseconds */
    size_t limit;   /* bytes of records inside that time, beyond which it is shortened */
    SnapshotFunction *take_snapshot;

    COLUMN(WindowSlice) slices;
    size_t expired; /* how many slices at the start hold only changes */
    size_t size;    /* of the records of the others */
    COLUMN(pid_t) processes;
    int64_t snapshot_time;
    size_t size_since_snapshot;
} Window;

/* Takes the first snapshot. */
void window_watch(Window *window, const pid_t *pids, size_t count, int64_t now);

/* `records` are whole ones, and may be none. */
void window_add(Window *window, Text records, int64_t now);

/* Gives the content, a part at a time, for as long as `sink` returns true. */
bool window_replay(const Window *window, bool (*sink)(void *context, Text records), void *context);
void window_free(Window *window);
