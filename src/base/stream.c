#include "base/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/archive/mount.h"
#include "base/file.h"
#include "base/stream_layer.h"

enum {
    MAX_WRAPPERS = 3,
    DIRECT_READ = 32 << 10, /* reads of this size bypass the buffer */
    COPY_STEP = 1 << 20,
    CANCEL_POLL_MS = 50,
};

struct Stream {
    StreamLayer *top;
    Progress *progress;
    int fd; /* or -1 for `memory` */
    Text memory;
    StreamPart part;    /* of `fd`, if it has an `expansion` */
    bool random_access; /* to the bottom layer */
    bool transformed;
    bool mid_line;
    bool refused;
    uint64_t size, read_offset, position;
    Error damage;
};

void stream_note_damage(Stream *stream, const char *cause)
{
    if (!stream->damage.message[0])
        fail(&stream->damage, "%s", cause);
}

void stream_refuse(Stream *stream, const char *cause)
{
    if (!stream->refused)
        fail(&stream->damage, "%s", cause);
    stream->refused = stream->top->ended = true;
}

const char *stream_refusal(const Stream *stream)
{
    return stream->refused ? stream->damage.message : NULL;
}

static ssize_t copy_from(Text text, uint64_t offset, void *bytes, size_t size)
{
    text = text_head(text_from(text, (size_t)offset), size);
    memcpy(bytes, text.at, text.size);
    return (ssize_t)text.size;
}

static ssize_t read_part(const Stream *stream, uint64_t offset, void *bytes, size_t size)
{
    const StreamPart *part = &stream->part;
    if (offset < part->before.size)
        return copy_from(part->before, offset, bytes, size);
    offset -= part->before.size;
    if (offset >= part->size)
        return copy_from((Text){ part->after, part->after_size }, offset - part->size, bytes, size);
    return pread(stream->fd, bytes, (size_t)MIN(size, part->size - offset),
                 (off_t)(part->offset + offset));
}

static ssize_t read_stored(const Stream *stream, uint64_t offset, void *bytes, size_t size)
{
    if (offset >= stream->size)
        return 0;
    size = (size_t)MIN(size, stream->size - offset);
    if (stream->part.expansion)
        return read_part(stream, offset, bytes, size);
    return stream->fd >= 0 ? pread(stream->fd, bytes, size, (off_t)offset)
                           : copy_from(stream->memory, offset, bytes, size);
}

/* A pipe may stay silent for ever, which must not keep a cancellation waiting. */
static ssize_t read_piped(const Stream *stream, void *bytes, size_t size)
{
    struct pollfd input = { .fd = stream->fd, .events = POLLIN };
    if (poll(&input, 1, CANCEL_POLL_MS) > 0)
        return read(stream->fd, bytes, size);
    errno = EAGAIN;
    return -1;
}

static size_t read_source(StreamLayer *layer, char *bytes, size_t room)
{
    Stream *stream = layer->stream;
    while (!progress_cancelled(stream->progress)) {
        const ssize_t got = stream->random_access
                                ? read_stored(stream, stream->read_offset, bytes, room)
                                : read_piped(stream, bytes, room);
        if (got >= 0) {
            stream->read_offset += (size_t)got;
            progress_advance(stream->progress, (size_t)got);
            return (size_t)got;
        }
        if (errno != EINTR && errno != EAGAIN) {
            stream_note_damage(stream, strerror(errno));
            break;
        }
    }
    return 0;
}

static StreamLayer *push_layer(Stream *stream, size_t (*produce)(StreamLayer *, char *, size_t))
{
    StreamLayer *layer = ALLOC(StreamLayer, 1);
    *layer = (StreamLayer){ .produce = produce, .below = stream->top, .stream = stream };
    stream->transformed = stream->top;
    stream->top = layer;
    return layer;
}

static void free_layers(Stream *stream)
{
    while (stream->top) {
        StreamLayer *layer = stream->top;
        stream->top = layer->below;
        buffer_free(&layer->held);
        codec_free(layer->codec);
        if (layer->converter)
            iconv_close(layer->converter);
        free(layer);
    }
}

bool stream_push_codec(Stream *stream, CodecKind kind, Error *error)
{
    Codec *codec = codec_new(kind, error);
    if (!codec)
        return false;
    StreamLayer *layer = push_layer(stream, stream_layer_decompress);
    layer->codec = codec;
    layer->kind = kind;
    layer->expansion = stream->part.expansion;
    return true;
}

static bool find_wrapper(Stream *stream, CodecKind *kind)
{
    static const CodecKind wrappers[] = { CODEC_GZIP, CODEC_ZSTD, CODEC_XZ };
    const Text start = stream_peek(stream, 8);
    for (size_t i = 0; i < COUNT_OF(wrappers); i++)
        if (codec_begins(*kind = wrappers[i], start))
            return true;
    return false;
}

/* UCS-2 is UTF-16 without surrogates. It is built into glibc, whereas UTF-16 is a module that the
 * static program cannot count on. */
static void push_utf16(Stream *stream, bool big_endian)
{
    iconv_t converter = iconv_open("UTF-8", big_endian ? "UCS-2BE" : "UCS-2LE");
    if (converter == (iconv_t)-1) {
        stream_refuse(stream, "iconv cannot convert UTF-16 here");
        return;
    }
    StreamLayer *layer = push_layer(stream, stream_layer_transcode);
    layer->converter = converter;
    layer->big_endian = big_endian;
}

static void undo_text_encoding(Stream *stream)
{
    const Text start = stream_peek(stream, 3);
    if (text_starts(start, "\xEF\xBB\xBF")) {
        stream->top->start += 3;
        stream->transformed = true;
    } else if (text_starts(start, "\xFE\xFF") || text_starts(start, "\xFF\xFE")) {
        stream->top->start += 2;
        push_utf16(stream, start.at[0] == '\xFE');
    }
}

static Stream *start_reading(Stream *stream, Error *error)
{
    push_layer(stream, read_source);
    CodecKind kind;
    for (unsigned i = 0; i < MAX_WRAPPERS && find_wrapper(stream, &kind); i++) {
        if (!stream_push_codec(stream, kind, error)) {
            stream_close(stream);
            return NULL;
        }
    }
    undo_text_encoding(stream);
    return stream;
}

static Stream *open_descriptor(int fd, Progress *progress, Error *error)
{
    if (fd < 0) {
        fail(error, "%s", errno == EINVAL ? "not a regular file" : strerror(errno));
        return NULL;
    }
    Stream *stream = ALLOC(Stream, 1);
    stream->fd = fd;
    stream->progress = progress;
    /* Files in /proc and /sys claim to be empty, and are read like pipes. */
    struct stat status;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_size &&
        lseek(fd, 0, SEEK_CUR) == 0) {
        stream->random_access = true;
        stream->size = (uint64_t)status.st_size;
        posix_fadvise(fd, 0, 0, POSIX_FADV_SEQUENTIAL);
    }
    return start_reading(stream, error);
}

Stream *stream_open(const char *path, Progress *progress, Error *error)
{
    const int fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                          : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0 && mount_may_have(path))
        return mount_stream(path, progress, error);
    return open_descriptor(fd, progress, error);
}

Stream *stream_open_regular(const char *path, Progress *progress, Error *error)
{
    if (access(path, F_OK) != 0 && mount_may_have(path))
        return mount_stream(path, progress, error);
    return open_descriptor(file_open_regular(path), progress, error);
}

Stream *stream_on_part(const Stream *whole, const StreamPart *part, Progress *progress,
                       Error *error)
{
    const int fd = fcntl(whole->fd, F_DUPFD_CLOEXEC, 0);
    if (fd < 0)
        return open_descriptor(fd, progress, error);
    Stream *stream = ALLOC(Stream, 1);
    *stream = (Stream){ .progress = progress,
                        .fd = fd,
                        .part = *part,
                        .random_access = true,
                        .size = part->before.size + part->size + part->after_size };
    stream->part.offset += whole->part.offset;
    return start_reading(stream, error);
}

Stream *stream_on_text(Text bytes, Error *error)
{
    Stream *stream = ALLOC(Stream, 1);
    *stream = (Stream){ .fd = -1, .memory = bytes, .random_access = true, .size = bytes.size };
    return start_reading(stream, error);
}

void stream_close(Stream *stream)
{
    if (!stream)
        return;
    free_layers(stream);
    if (stream->fd >= 0)
        close(stream->fd);
    free(stream);
}

void stream_limit(Stream *stream, uint64_t size)
{
    stream->size = MIN(stream->size, size);
}

Text stream_peek(Stream *stream, size_t size)
{
    return stream_layer_peek(stream->top, size);
}

static void consume(Stream *stream, size_t size)
{
    stream->top->start += size;
    stream->position += size;
}

size_t stream_read(Stream *stream, void *bytes, size_t size)
{
    StreamLayer *layer = stream->top;
    size_t done = 0;
    while (done < size) {
        size_t got;
        if (layer->start == layer->held.count && size - done >= DIRECT_READ && !layer->ended) {
            got = layer->produce(layer, (char *)bytes + done, size - done);
            layer->ended |= !got;
            stream->position += got;
        } else {
            const Text held = text_head(stream_peek(stream, 1), size - done);
            memcpy((char *)bytes + done, held.at, held.size);
            consume(stream, got = held.size);
        }
        if (!got)
            break;
        done += got;
    }
    return done;
}

static uint64_t skip_stored(Stream *stream, uint64_t size)
{
    const size_t held = (size_t)MIN(size, stream_peek(stream, 0).size);
    consume(stream, held);
    if (stream->top->ended || progress_cancelled(stream->progress))
        return held;
    const uint64_t unread = MIN(size - held, stream->size - MIN(stream->size, stream->read_offset));
    stream->read_offset += unread;
    stream->position += unread;
    progress_advance(stream->progress, unread);
    return held + unread;
}

uint64_t stream_skip(Stream *stream, uint64_t size)
{
    if (stream_is_seekable(stream))
        return skip_stored(stream, size);
    uint64_t done = 0;
    for (size_t held; done < size && (held = stream_peek(stream, 1).size);) {
        const size_t step = (size_t)MIN(held, size - done);
        consume(stream, step);
        done += step;
    }
    return done;
}

/* The next line, or as much of it as the limit allows. */
static bool take_line(Stream *stream, Text *line)
{
    size_t searched = 0, end = TEXT_NOT_FOUND;
    Text held;
    while ((held = stream_peek(stream, searched + 1)).size > searched &&
           (end = text_find_char(text_from(held, searched), '\n')) == TEXT_NOT_FOUND &&
           held.size < STREAM_LINE_LIMIT)
        searched = held.size;

    const bool terminated = end != TEXT_NOT_FOUND;
    *line = terminated ? text_head(held, searched + end) : held;
    consume(stream, line->size + terminated);
    if (held.size)
        stream->mid_line = !terminated;
    return held.size;
}

bool stream_line(Stream *stream, Text *line)
{
    const bool found = take_line(stream, line);
    if (line->size >= STREAM_LINE_LIMIT) {
        stream_refuse(stream, "a line has 64 MiB or more, too much to be part of a trace");
        consume(stream, stream_peek(stream, 0).size);
        return false;
    }
    while (line->size && line->at[line->size - 1] == '\r')
        line->size--;
    return found;
}

bool stream_ended_mid_line(const Stream *stream)
{
    return stream->mid_line;
}

bool stream_read_all(Stream *stream, size_t limit, Buffer *buffer, Error *error)
{
    const size_t start = buffer->count;
    for (size_t got = 1; got;) {
        const size_t step = MIN(COPY_STEP, MAX(buffer->count - start, DIRECT_READ));
        column_reserve(buffer, buffer->count + step + 1);
        got = stream_read(stream, buffer->at + buffer->count, step);
        buffer->count += got;
        buffer->at[buffer->count] = '\0';
        if (buffer->count - start > limit)
            return fail(error, "larger than %zu MiB, the limit for this kind of file", limit >> 20);
    }
    return true;
}

uint64_t stream_position(const Stream *stream)
{
    return stream->position;
}

const char *stream_damage(const Stream *stream)
{
    return stream->damage.message[0] ? stream->damage.message : NULL;
}

bool stream_is_seekable(const Stream *stream)
{
    return stream->random_access && !stream->transformed;
}

static int copy_to_file(Stream *stream, Error *error)
{
    const int fd = file_temporary(NULL, error);
    if (fd < 0)
        return -1;
    for (Text held; (held = stream_peek(stream, COPY_STEP)).size; consume(stream, held.size)) {
        if (!file_write(fd, held.at, held.size)) {
            fail(error, "cannot write a temporary copy: %s; set TMPDIR", strerror(errno));
            close(fd);
            return -1;
        }
    }
    if (stream->refused) {
        close(fd);
        fail(error, "%s", stream->damage.message);
        return -1;
    }
    return fd;
}

int stream_into_file(Stream *stream)
{
    Error ignored;
    const int fd = copy_to_file(stream, &ignored);
    stream_close(stream);
    if (fd >= 0)
        lseek(fd, 0, SEEK_SET);
    return fd;
}

bool stream_make_seekable(Stream *stream, Error *error)
{
    if (stream_is_seekable(stream))
        return true;
    const int fd = copy_to_file(stream, error);
    if (fd < 0)
        return false;
    free_layers(stream);
    if (stream->fd >= 0)
        close(stream->fd);
    stream->fd = fd;
    stream->part = (StreamPart){ 0 };
    stream->random_access = true;
    stream->size = stream->position;
    stream->position = stream->read_offset = 0;
    if (stream->progress && stream->progress->total)
        stream->progress->total += stream->size;
    push_layer(stream, read_source);
    return true;
}

uint64_t stream_size(const Stream *stream)
{
    return stream->size;
}

size_t stream_read_at(const Stream *stream, uint64_t offset, void *bytes, size_t size)
{
    size_t done = 0;
    while (done < size) {
        errno = 0;
        const ssize_t got = read_stored(stream, offset + done, (char *)bytes + done, size - done);
        if (got > 0)
            done += (size_t)got;
        else if (got == 0 || errno != EINTR)
            break;
    }
    return done;
}
