/* The bytes of an input, read in chunks, with gzip, zstd and xz undone, a byte order mark dropped,
 * and the UTF-16 that one announces turned into UTF-8. Damage, a read error or a cancellation
 * simply ends the stream. */
#pragma once

#include "base/buffer.h"
#include "base/codec.h"
#include "base/progress.h"

/* stream_line refuses a line of this size or more. */
#define STREAM_LINE_LIMIT ((size_t)64 << 20)

typedef struct Stream Stream;

/* Opens what the user named: a file, a pipe, or "-" for standard input. Reading advances
 * `progress`, which may be NULL. Errors do not repeat the path. */
Stream *stream_open(const char *path, Progress *progress, Error *error);

/* The same for a path that a trace names or a directory holds: only a regular file will do. */
Stream *stream_open_regular(const char *path, Progress *progress, Error *error);

/* A stream on bytes that outlive it. */
Stream *stream_on_text(Text bytes, Error *error);
void stream_close(Stream *stream);

/* Makes a regular file end after `size` stored bytes, as if it were cut off there. */
void stream_limit(Stream *stream, uint64_t size);

/* Decompresses everything from the current position on. */
bool stream_push_codec(Stream *stream, CodecKind kind, Error *error);

/* At least `size` bytes, or all that are left, without consuming them. Like every Text from a
 * stream, they are valid until the next call that reads. */
Text stream_peek(Stream *stream, size_t size);

/* These return how many bytes they consumed, which is fewer than asked only at the end. A
 * seekable stream skips without reading, so the bytes can be left to stream_read_at. */
size_t stream_read(Stream *stream, void *bytes, size_t size);
uint64_t stream_skip(Stream *stream, uint64_t size);

/* The next line, without its LF or CRLF. False at the end. */
bool stream_line(Stream *stream, Text *line);

/* Whether the last line had no line end: in what a program wrote, a sign that it was cut off. */
bool stream_ended_mid_line(const Stream *stream);

/* Appends the rest to `buffer`. Fails if that is more than `limit` bytes. */
bool stream_read_all(Stream *stream, size_t limit, Buffer *buffer, Error *error);

/* Bytes consumed so far, after decompression. */
uint64_t stream_position(const Stream *stream);

/* Ends the stream because its input is past a limit, so that what was read must not be used. */
void stream_refuse(Stream *stream, const char *cause);

/* That cause, or NULL. */
const char *stream_refusal(const Stream *stream);

/* Why the stream ended before its input did, or NULL. The first cause that was noted counts. */
const char *stream_damage(const Stream *stream);
void stream_note_damage(Stream *stream, const char *cause);

/* Whether stream_size and stream_read_at work: the input is a regular file, stored as it is. */
bool stream_is_seekable(const Stream *stream);

/* Makes any stream from which nothing was consumed seekable, through a temporary file. */
bool stream_make_seekable(Stream *stream, Error *error);

uint64_t stream_size(const Stream *stream);

/* Reads at any offset, from any thread. It moves neither the position nor the progress. If it
 * gives fewer bytes than asked, errno is the cause, or 0 at the end of the file. */
size_t stream_read_at(const Stream *stream, uint64_t offset, void *bytes, size_t size);
