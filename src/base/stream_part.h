/* A Stream on a stretch of another, as for a member of an archive. */
#pragma once

#include "base/stream.h"

/* What several streams have decompressed, and from how many bytes on disk. */
typedef struct {
    _Atomic uint64_t stored, expanded;
} Expansion;

bool expansion_is_modest(const Expansion *expansion, Error *error);

typedef struct {
    uint64_t offset, size;
    Text before; /* static bytes that seem to precede the stretch */
    char after[8];
    size_t after_size;
    Expansion *expansion; /* which the stream adds to, and is refused by */
} StreamPart;

/* `whole` is a seekable file, and may be closed first. */
Stream *stream_on_part(const Stream *whole, const StreamPart *part, Progress *progress,
                       Error *error);

/* A nameless file with all that a fresh stream gives, or -1. Closes the stream. */
int stream_into_file(Stream *stream);
