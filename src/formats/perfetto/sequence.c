/* A writer's incremental state. */
#include "formats/perfetto/sequence.h"

#include "formats/perfetto/fields.h"

enum { ENTRY_IID = 1, ENTRY_TEXT = 2, ENTRY_FIELDS };

void sequence_clear(Sequence *sequence)
{
    SequenceState *state = &sequence->state;
    map_free(&state->interned);
    for (size_t i = 0; i < DIRECT_TABLES; i++)
        column_free(&state->direct[i].strings);
    column_free(&state->messages);
    buffer_free(&state->message_bytes);
    map_free(&state->sum_of_track);
    column_free(&state->sums);
    column_free(&state->counted);
    column_free(&state->counter_uuids);
    column_free(&state->double_counter_uuids);
    *state = (SequenceState){ 0 };
}

/* The shortcut grows only as far as the number of entries justifies. */
static void put_direct(SequenceState *state, InternedTable table, uint64_t iid, StringId string)
{
    enum { SLOTS_AN_ENTRY = 16 };
    DirectTable *direct = &state->direct[table - 1];
    direct->entries++;
    if (iid < direct->strings.count || iid / SLOTS_AN_ENTRY < direct->entries)
        column_put(&direct->strings, iid, string + 1);
    else
        map_put(&state->interned, iid, table, string);
}

bool interned_entry_decode(InternedEntry *entry, uint32_t table, Text bytes, StringCache *strings)
{
    WireField fields[ENTRY_FIELDS] = { 0 };
    if (!fields_gather(bytes, fields, ENTRY_FIELDS))
        return false;
    *entry = (InternedEntry){ fields[ENTRY_IID].value, bytes, table, NO_ID };
    switch (table) {
    case INTERNED_SOURCE_LOCATION:
    case INTERNED_FRAME:
    case INTERNED_CALLSTACK:
    case INTERNED_MAPPING:
    case INTERNED_GPU_COUNTERS:
    case INTERNED_GPU_KERNEL: return true;
    case INTERNED_CATEGORY:
    case INTERNED_NAME:
    case INTERNED_ANNOTATION_NAME:
    case INTERNED_FUNCTION:
    case INTERNED_BUILD_ID:
    case INTERNED_PATH:
    case INTERNED_SOURCE_PATH:
    case INTERNED_LOG_BODY:
    case INTERNED_RENDER_STAGE:
    case INTERNED_GPU_ARGUMENT:
    case INTERNED_KERNEL_SYMBOL:
    case INTERNED_ANNOTATION_VALUE:
        entry->string = string_cache_intern(strings, fields[ENTRY_TEXT].bytes);
        return true;
    default: return false;
    }
}

void sequence_intern(Sequence *sequence, const InternedEntry *entry)
{
    SequenceState *state = &sequence->state;
    if (entry->string == NO_ID) {
        map_put(&state->interned, entry->iid, entry->table, (uint32_t)state->messages.count);
        column_push(&state->messages, (InternedMessage){ state->message_bytes.count,
                                                         (uint32_t)entry->bytes.size, NO_ID });
        buffer_add(&state->message_bytes, entry->bytes);
    } else if (entry->table <= DIRECT_TABLES) {
        put_direct(state, entry->table, entry->iid, entry->string);
    } else {
        map_put(&state->interned, entry->iid, entry->table, entry->string);
    }
}

InternedMessage *sequence_message(const Sequence *sequence, InternedTable table, uint64_t iid)
{
    const uint32_t index = map_get(&sequence->state.interned, iid, table);
    return index == NO_ID ? NULL : &sequence->state.messages.at[index];
}

Text sequence_message_bytes(const Sequence *sequence, const InternedMessage *message)
{
    const Text all = buffer_text(&sequence->state.message_bytes);
    return text_head(text_from(all, message->offset), message->size);
}

double sequence_add(Sequence *sequence, uint32_t track, double value)
{
    SequenceState *state = &sequence->state;
    const uint32_t index = map_intern(&state->sum_of_track, 0, track, state->sums.count);
    if (index == state->sums.count)
        column_push(&state->sums, 0);
    return state->sums.at[index] += value;
}
