/* The files whose code the recorded processes have mapped. Each is held open from the moment that
 * it is seen: its path may be that of a container, and may soon be deleted. Any thread may use it.
 */
#pragma once

#include "base/buffer.h"
#include "record/changes.h"

/* The texts end with NUL, and last as long as the Binaries. */
typedef struct {
    Text path;     /* as the process knows it */
    Text build_id; /* its bytes; may be empty */
    Text place;    /* where this process can open it; empty if it was not found */
    int fd;        /* or -1 */
} MappedFile;

typedef struct Binaries Binaries;

Binaries *binaries_new(void);
void binaries_free(Binaries *binaries);

/* Says where a file is that no path of a map leads to. Call it before any is noted; `place` must
 * outlive the Binaries' use. */
void binaries_offer(Binaries *binaries, const char *place);

/* The map's file, which is sought if it is not yet held. */
MappedFile binaries_note(Binaries *binaries, const MapRecord *map);

/* False past the last one. */
bool binaries_get(Binaries *binaries, size_t index, MappedFile *file);
