/* The file is a header, the events' ids, their attributes, the records, and feature sections. */
#include "record/writer.h"

#include <unistd.h>

#include "base/file.h"
#include "record/emit.h"

enum { ENTRY_SIZE = sizeof(struct perf_event_attr) + SECTION_SIZE };

static bool put(PerfWriter *writer, Text bytes)
{
    writer->size += bytes.size;
    return file_write(writer->fd, bytes.at, bytes.size);
}

static void emit_header(const PerfWriter *writer, uint64_t data_size, uint64_t features,
                        Buffer *out)
{
    const uint64_t entries_size = writer->stored.count * ENTRY_SIZE;
    buffer_add(out, text_of(HOST_IS_BIG_ENDIAN ? PERF_MAGIC_BIG_ENDIAN : PERF_MAGIC));
    emit_u64(out, FILE_HEADER_SIZE);
    emit_u64(out, ENTRY_SIZE);
    emit_u64(out, writer->data_offset - entries_size);
    emit_u64(out, entries_size);
    emit_u64(out, writer->data_offset);
    emit_u64(out, data_size);
    emit_padded(out, TEXT(""), SECTION_SIZE);
    emit_u64(out, features);
    emit_padded(out, TEXT(""), FILE_HEADER_SIZE - out->count);
}

/* Probes turn the samples of tracepoints into notes. But a record of a loss has the id of whichever
 * event came next, and perf must know that: so their ids go to the first event. */
static void list_stored_events(PerfWriter *writer)
{
    for (size_t i = 0; i < writer->events->events.count; i++) {
        const OpenEvent *event = &writer->events->events.at[i];
        const bool is_stored = event->attr.type != PERF_TYPE_TRACEPOINT;
        if (is_stored)
            column_push(&writer->stored, (StoredEvent){ .event = event });
        StoredEvent *owner = is_stored ? column_last(&writer->stored) : writer->stored.at;
        for (size_t k = 0; k < event->ids.count; k++)
            emit_u64(&owner->ids, event->ids.at[k]);
    }
}

bool perf_writer_begin(PerfWriter *writer)
{
    list_stored_events(writer);
    Buffer ids = { 0 }, entries = { 0 }, header = { 0 };
    for (size_t i = 0; i < writer->stored.count; i++) {
        const OpenEvent *event = writer->stored.at[i].event;
        const Text own_ids = buffer_text(&writer->stored.at[i].ids);
        buffer_add(&entries, (Text){ (const char *)&event->attr, sizeof event->attr });
        emit_u64(&entries, FILE_HEADER_SIZE + ids.count);
        emit_u64(&entries, own_ids.size);
        buffer_add(&ids, own_ids);
    }
    writer->data_offset = FILE_HEADER_SIZE + ids.count + entries.count;
    emit_header(writer, 0, 0, &header);
    buffer_add(&header, buffer_text(&ids));
    buffer_add(&header, buffer_text(&entries));
    const bool written = put(writer, buffer_text(&header));
    buffer_free(&ids);
    buffer_free(&entries);
    buffer_free(&header);
    return written;
}

bool perf_writer_add(PerfWriter *writer, Text records)
{
    writer->plain_size += records.size;
    if (!writer->compressor)
        return put(writer, records);
    buffer_cut(&writer->packed, 0);
    for (; records.size; records = text_from(records, COMPRESSED_SLICE)) {
        const size_t start = emit_begin(&writer->packed, RECORD_COMPRESSED, 0);
        compressor_run(writer->compressor, text_head(records, COMPRESSED_SLICE), &writer->packed);
        emit_end(&writer->packed, start);
    }
    return put(writer, buffer_text(&writer->packed));
}

bool perf_writer_end_round(PerfWriter *writer)
{
    const struct perf_event_header round = { .type = RECORD_FINISHED_ROUND, .size = sizeof round };
    return put(writer, (Text){ (const char *)&round, sizeof round });
}

/* The header goes last, so that a file whose sections did not fit still reads as unfinished. */
bool perf_writer_finish(PerfWriter *writer)
{
    if (!perf_writer_end_round(writer))
        return false;
    Buffer features = { 0 }, header = { 0 };
    emit_header(writer, writer->size - writer->data_offset, perf_writer_features(writer, &features),
                &header);
    const bool written = put(writer, buffer_text(&features)) &&
                         pwrite(writer->fd, header.at, header.count, 0) == (ssize_t)header.count;
    buffer_free(&features);
    buffer_free(&header);
    return written;
}

void perf_writer_free(PerfWriter *writer)
{
    for (size_t i = 0; i < writer->stored.count; i++)
        buffer_free(&writer->stored.at[i].ids);
    column_free(&writer->stored);
    buffer_free(&writer->packed);
}
