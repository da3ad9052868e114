#include "formats/gprofng/packets.h"

#include "base/alloc.h"

enum { HEADER = 4, ALIGNMENT = 4, BLOCK = 16384 };

void packets_read(const Experiment *experiment, const char *file, PacketHandler *handle,
                  void *context)
{
    Error error;
    char *path = experiment_path(experiment, file);
    Stream *stream = stream_open_regular(path, experiment->input->progress, &error);
    free(path);
    experiment_warn(experiment, file, !stream, "is missing");
    if (!stream)
        return;

    uint64_t damaged = 0;
    for (Text held; (held = stream_peek(stream, HEADER)).size;) {
        Cursor header = cursor_on(held, experiment->big_endian);
        const uint16_t size = cursor_u16(&header), type = cursor_u16(&header);
        if (size >= HEADER && size % ALIGNMENT == 0 &&
            (held = stream_peek(stream, size)).size >= size) {
            handle(context, type, text_head(held, size), text_from(held, size));
            stream_skip(stream, size);
            continue;
        }
        /* Each thread writes blocks of its own, and leaves the rest of its last one empty. */
        damaged += size != 0;
        stream_skip(stream, BLOCK - stream_position(stream) % BLOCK);
    }
    damaged += stream_position(stream) % BLOCK != 0 && !damaged;
    experiment_warn(experiment, file, damaged, "is cut off or damaged; the rest of it was read");
    stream_close(stream);
}
