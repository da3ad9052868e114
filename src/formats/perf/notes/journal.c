#include "formats/perf/notes/journal.h"

bool journal_next(JournalReader *reader)
{
    Cursor *rest = &reader->rest;
    if (!cursor_left(rest))
        return false;
    const uint64_t head = cursor_varint(rest), step = cursor_varint(rest);
    if (head & 1) {
        reader->pid = (int32_t)cursor_varint(rest);
        reader->tid = (int32_t)cursor_varint(rest);
    }
    reader->type = head >> 1 & ((1u << JOURNAL_TYPE_BITS) - 1);
    reader->fields = cursor_part(rest, head >> (JOURNAL_TYPE_BITS + 1), 1);
    if (rest->failed || step >= (uint64_t)(TIME_LIMIT - reader->time)) {
        builder_warn(reader->notes->builder, WARNING_ERROR, 1,
                     "records of wakers or system calls are malformed, and were read in part");
        return false;
    }
    reader->time += (int64_t)step;
    return true;
}
