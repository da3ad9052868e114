#include "formats/chrome/batch.h"

void chrome_batch_clear(Batch *batch)
{
    batch->rows.count = batch->origins.count = batch->events.count = 0;
    batch->references.count = batch->args.count = 0;
    batch->malformed.count = batch->repaired.count = batch->unsupported = 0;
    arena_reset(&batch->repaired_text);
}

void chrome_batch_free(Batch *batch)
{
    column_free(&batch->rows);
    column_free(&batch->origins);
    column_free(&batch->events);
    column_free(&batch->references);
    column_free(&batch->args);
    arena_free(&batch->repaired_text);
}

ChromeEvent chrome_batch_row_event(const Batch *batch, const SliceRow *row)
{
    const Origin *origin = &batch->origins.at[row->track];
    return (ChromeEvent){ .ts = row->ts,
                          .dur = row->dur,
                          .pid = origin->pid,
                          .tid = origin->tid,
                          .flags = origin->flags | (row->args ? EVENT_HAS_ARGS : 0),
                          .args_offset = row->args ? (row->args - 1) * ARGS_ALIGNMENT : 0,
                          .name = row->name,
                          .category = row->category,
                          .host = origin->host,
                          .references = (uint16_t)origin->references,
                          .phase = PHASE_COMPLETE };
}
