/* Following the tree of shapes: the loop in which loading a JSON trace spends its time. The zeros
 * after the text match no lead and are no digits, so only long strings need to watch for its end.
 */
#include "base/alloc.h"
#include "base/varint.h"
#include "formats/chrome/shape_steps.h"

#define LIKELY(condition) __builtin_expect(!!(condition), 1)

enum {
    /* A longer value is left to event_read, which keeps account of what is read in vain. */
    MAX_VALUE_SIZE = 8 << 10,
    MAX_PACKED_STEP = 32,
    PACKING_ROOM = (MAX_SHAPE_STEPS + MAX_REFERENCES + 1) * MAX_PACKED_STEP,
};

typedef struct {
    const Step *step;
    StringId value;
} Hash;

/* An event under way. The functions that take a value return where it ends, at the closing quote if
 * it has one, or NULL if they decline. */
typedef struct {
    Comparer *compare;
    Shapes *shapes;
    Batch *batch;
    EventDraft *draft;
    uint8_t *packed; /* the end of the batch's arguments, with PACKING_ROOM for the whole event */
    Hash *hashes;
    size_t hash_count;
    uint32_t unusual; /* the flags of the steps whose values were left to the reader */
} Reading;

JSON_INLINE bool begins(const Reading *reading, const char *at, const Pattern *pattern)
{
    return (reading->compare(at, pattern->bytes) | pattern->ignored) == UINT32_MAX;
}

/* ---- Numbers ---- */

JSON_INLINE bool ends_number(const Step *step, char byte)
{
    static const uint8_t ends[256] = {
        [','] = VALUE_BARE, ['}'] = VALUE_BARE,  [']'] = VALUE_BARE,  ['\n'] = VALUE_BARE,
        [' '] = VALUE_BARE, ['\r'] = VALUE_BARE, ['"'] = VALUE_QUOTED
    };
    return ends[(uint8_t)byte] == step->quoting;
}

JSON_INLINE const char *take_integer(const Step *step, const char *at, int64_t *value)
{
    uint64_t number;
    const size_t digits = glance_digits(at, &number);
    if (!LIKELY(digits) || !LIKELY(ends_number(step, at[digits])))
        return NULL;
    *value = (int64_t)number;
    return at + digits;
}

JSON_INLINE int64_t *number_of(const Reading *reading, const Step *step)
{
    return (int64_t *)(void *)((char *)reading->draft->event + step->offset);
}

JSON_INLINE const char *take_time(const Reading *reading, const Step *step, const char *at)
{
    static const uint8_t scales[] = { 0, 100, 10, 1 };
    uint64_t time;
    const size_t digits = glance_digits(at, &time);
    at += digits;
    time *= 1000;
    if (!LIKELY(ends_number(step, *at))) {
        const uint64_t word = json_load_word(at + 1);
        const unsigned places = json_count_digits(word);
        if (*at != '.' || !places || places > THOUSANDTHS || !ends_number(step, at[1 + places]))
            return NULL;
        time += json_digits_value(word, places) * scales[places];
        at += 1 + places;
    }
    if (!LIKELY(digits) || !LIKELY(time <= INT64_MAX))
        return NULL;
    *number_of(reading, step) = (int64_t)time;
    return at;
}

JSON_INLINE bool repeats(const Reading *reading, const LastValue *last, const char *at)
{
    return begins(reading, at, &last->text) && last->size;
}

JSON_INLINE void remember(LastValue *last, const char *at, const char *end)
{
    last->size = (size_t)(end - at);
    pattern_set(&last->text, at, last->size + 1);
}

JSON_INLINE const char *take_task(const Reading *reading, Step *step, const char *at)
{
    LastValue *last = &step->last;
    if (!LIKELY(repeats(reading, last, at))) {
        const char *end = take_integer(step, at, &last->task);
        if (!end)
            return NULL;
        remember(last, at, end);
    }
    *number_of(reading, step) = last->task;
    return at + last->size;
}

/* ---- Strings ---- */

JSON_INLINE const char *take_string(const Reading *reading, const char *at, Text *text)
{
    const char *stop = json_find_string_stop(at, reading->draft->end + SHAPES_PADDING - 1);
    *text = (Text){ at, (size_t)(stop - at) };
    return LIKELY(*stop == '"') ? stop : NULL;
}

/* The words of a string below 8 bytes begin in its lead, which is always the same. */
JSON_INLINE uint16_t *slot_of(Shapes *shapes, const char *at, size_t size)
{
    const char *last = at + size - sizeof(uint64_t);
    const size_t before = MAX(size, sizeof(uint64_t)) - sizeof(uint64_t);
    const uint64_t ends = json_load_word(last - before) * 0x9E3779B1 + json_load_word(last);
    const uint64_t sum = (ends ^ ends >> 32) + json_load_word(last - before / 2) * 0x5EED;
    return &shapes->string_slots[sum * 0x9E3779B97F4A7C15u >> (64 - STRING_SLOT_BITS)];
}

static void keep_short_string(Shapes *shapes, uint16_t *slot, const char *at, StringId id)
{
    if (!*slot)
        *slot = (uint16_t)(1 + shapes->strings_added++ % (SHORT_STRINGS - 1));
    ShortString *entry = &shapes->short_strings[*slot];
    memcpy(entry->bytes, at, sizeof entry->bytes);
    entry->id = id;
}

JSON_INLINE const char *take_interned(const Reading *reading, const char *at, StringId *id)
{
    const uint32_t quotes = reading->compare(at, (const char *)glance_constants.quotes);
    Shapes *shapes = reading->shapes;
    uint16_t *slot = NULL;
    if (LIKELY(quotes << sizeof(StringId))) {
        const size_t size = (uint32_t)__builtin_ctz(quotes);
        slot = slot_of(shapes, at, size);
        const ShortString *known = &shapes->short_strings[*slot];
        if (LIKELY(!(~reading->compare(at, (const char *)known) & (quotes ^ (quotes - 1))))) {
            *id = known->id;
            return at + size;
        }
    }
    Text text;
    const char *end = take_string(reading, at, &text);
    if (!end)
        return NULL;
    *id = string_cache_intern(shapes->reader->strings, text);
    if (slot)
        keep_short_string(shapes, slot, at, *id);
    return end;
}

JSON_INLINE const char *take_name(const Reading *reading, const char *at)
{
    const char *end = take_interned(reading, at, &reading->draft->event->name);
    if (LIKELY(end))
        reading->draft->name = (Text){ at - 1, (size_t)(end - at) + 2 };
    return end;
}

JSON_INLINE const char *take_id(const Reading *reading, const Step *step, const char *at)
{
    int64_t ignored;
    if (step->quoting == VALUE_QUOTED)
        return take_string(reading, at, &reading->draft->id);
    const char *end = take_integer(step, at, &ignored);
    if (LIKELY(end))
        reading->draft->id = (Text){ at, (size_t)(end - at) };
    return end;
}

/* ---- Arguments ---- */

JSON_INLINE void put_tag(Reading *reading, const ArgTag *tag)
{
    const size_t size = tag->size;
    memcpy(reading->packed, tag, sizeof *tag);
    reading->packed += size;
}

JSON_INLINE void put_id(Reading *reading, const ArgTag *tag, StringId id)
{
    put_tag(reading, tag);
    memcpy(reading->packed, &id, sizeof id);
    reading->packed += sizeof id;
}

/* As put_varint, but with no branch on the length of sizes and offsets, which is unpredictable. */
JSON_INLINE uint8_t *put_varint_evenly(uint8_t *at, uint64_t value)
{
    if (HOST_IS_BIG_ENDIAN || value < 0x80 || value >> 56)
        return put_varint(at, value);
    uint64_t word = (value & 0x0FFFFFFF) | (value >> 28) << 32;
    word += (word & 0x0FFFC0000FFFC000) * 3;
    word += word & 0x3F803F803F803F80;
    const unsigned zeros = (unsigned)__builtin_clzll(word);
    word |= EACH_BYTE(0x80) >> 8 >> (zeros & ~7u);
    memcpy(at, &word, sizeof word);
    return at + sizeof word - zeros / 8;
}

JSON_INLINE const char *pack_integer(Reading *reading, const Step *step, const char *at)
{
    int64_t value = 0;
    const char *end = take_integer(step, at, &value);
    if (!LIKELY(end)) {
        if (*at != '-' || !(end = take_integer(step, at + 1, &value)))
            return NULL;
        value = -value;
    }
    put_tag(reading, &step->tag);
    reading->packed = put_varint_evenly(reading->packed, zigzag(value));
    return end;
}

JSON_INLINE const char *pack_string(Reading *reading, const Step *step, const char *at)
{
    Text text;
    const char *end = take_string(reading, at, &text);
    if (!LIKELY(end) || !LIKELY(text.size <= MAX_INTERNED_SIZE))
        return NULL;
    if (text.size >= MIN_INTERNED_SIZE) {
        put_id(reading, &step->tag, string_cache_intern(reading->shapes->reader->strings, text));
    } else {
        put_tag(reading, &step->other_tag);
        *reading->packed = (uint8_t)text.size;
        memcpy(reading->packed + 1, at, MIN_INTERNED_SIZE - 1);
        reading->packed += 1 + text.size;
    }
    return end;
}

JSON_INLINE void play_role(Reading *reading, const Step *step, StringId value)
{
    arg_key_find_host(&step->key, value, reading->draft->event);
    if (step->key.role == ARG_ROLE_HASH)
        reading->hashes[reading->hash_count++] = (Hash){ step, value };
}

JSON_INLINE const char *pack_with_role(Reading *reading, const Step *step, const char *at)
{
    StringId value = 0;
    const char *end = take_interned(reading, at, &value);
    if (LIKELY(end)) {
        put_id(reading, &step->tag, value);
        play_role(reading, step, value);
    }
    return end;
}

JSON_INLINE const char *pack_repeated(Reading *reading, const Step *step, const char *at)
{
    const LastValue *last = &step->last;
    if (!LIKELY(repeats(reading, last, at)))
        return NULL;
    memcpy(reading->packed, last->packed, sizeof last->packed);
    reading->packed += last->packed_size;
    play_role(reading, step, last->string);
    return at + last->size;
}

JSON_INLINE void open_packing(Reading *reading)
{
    ByteColumn *args = &reading->batch->args;
    column_reserve(args, args->count + PACKING_ROOM);
    reading->packed = args->at + args->count;
}

JSON_INLINE void pack_any(Reading *reading, Step *step, const char *at, Json *json)
{
    ByteColumn *args = &reading->batch->args;
    const size_t first = args->count = (size_t)(reading->packed - args->at);
    const StringId value = arg_packer_put(reading->shapes->reader->packer, json, args, &step->key);
    open_packing(reading);
    play_role(reading, step, value);
    LastValue *last = &step->last;
    const char *end = json->at - (step->quoting == VALUE_QUOTED);
    if (step->action == ACTION_ARG_REPEATED && json->status == JSON_OK && end - at < GLANCE_SIZE &&
        args->count - first <= sizeof last->packed) {
        remember(last, at, end);
        last->string = value;
        last->packed_size = (uint8_t)(args->count - first);
        memcpy(last->packed, args->at + first, sizeof last->packed);
    }
}

/* Ends the list that began at `first`, as arg_packer_pack does. */
JSON_INLINE void end_args(Reading *reading, size_t first)
{
    Batch *batch = reading->batch;
    ChromeEvent *event = reading->draft->event;
    const uint8_t *all = batch->args.at;
    if (reading->hash_count) {
        column_reserve(&batch->references, batch->references.count + MAX_REFERENCES);
        HashReference *references = batch->references.at + batch->references.count;
        batch->references.count += reading->hash_count;
        event->references = (uint16_t)reading->hash_count;
        for (size_t i = 0; i < reading->hash_count; i++) {
            const Hash hash = reading->hashes[i];
            put_id(reading, &hash.step->other_tag, 0);
            const uint32_t offset = (uint32_t)(reading->packed - sizeof(StringId) - all);
            references[i] = (HashReference){ offset, hash.step->key.kind, hash.value };
        }
    }
    const size_t size = (size_t)(reading->packed - all);
    if (size == first)
        return;
    memset(reading->packed, 0, ARGS_ALIGNMENT);
    batch->args.count = size + ARGS_ALIGNMENT - size % ARGS_ALIGNMENT;
    event->args_offset = (uint32_t)first;
    event->flags |= EVENT_HAS_ARGS;
}

/* ---- Events ---- */

/* Leaves a value to the reader. It must be a string just if the shape's was, and an argument must
 * not be a container. */
JSON_INLINE const char *take_any(Reading *reading, Step *step, const char *at)
{
    const bool quoted = step->quoting == VALUE_QUOTED;
    const size_t left = (size_t)(reading->draft->end - at);
    Json json = { at - quoted, at + MIN(left, (size_t)MAX_VALUE_SIZE), JSON_OK };
    const char first = json_next_byte(&json);
    if ((first == '"') != quoted)
        return NULL;
    reading->unusual |= step->flags;
    if (step->action < ACTION_ARG_NUMBER)
        event_read_value(reading->shapes->reader, &json, step->field, reading->draft);
    else if (first != '{' && first != '[')
        pack_any(reading, step, at, &json);
    else
        return NULL;
    return json.status == JSON_OK ? json.at - quoted : NULL;
}

JSON_INLINE bool finish(Reading *reading, const Step *step, size_t first_arg)
{
    EventDraft *draft = reading->draft;
    draft->event->phase = step->phase;
    draft->event->flags |= step->flags & ~reading->unusual;
    end_args(reading, first_arg);
    return LIKELY(chrome_batch_add_row(reading->batch, draft->event)) ||
           (!event_carries_profile(draft) &&
            event_finish(reading->shapes->reader, reading->batch, draft));
}

/* Returns the end of the event, or NULL. */
JSON_INLINE const char *read_event(Reading *reading, const char *at, size_t first_arg)
{
    for (Step *step = reading->shapes->first;; step = step->next) {
        while (!LIKELY(begins(reading, at, &step->lead)))
            step = step->other;
        at += step->size;
        const char *end = NULL;
        switch ((Action)step->action) {
        case ACTION_GIVE_UP: return NULL;
        case ACTION_NONE: continue;
        case ACTION_END: return finish(reading, step, first_arg) ? at : NULL;
        case ACTION_NAME: end = take_name(reading, at); break;
        case ACTION_CATEGORY:
            end = take_interned(reading, at, &reading->draft->event->category);
            break;
        case ACTION_ID: end = take_id(reading, step, at); break;
        case ACTION_TASK: end = take_task(reading, step, at); break;
        case ACTION_TIME: end = take_time(reading, step, at); break;
        case ACTION_FIELD: break;
        case ACTION_ARG_NUMBER: end = pack_integer(reading, step, at); break;
        case ACTION_ARG_STRING: end = pack_string(reading, step, at); break;
        case ACTION_ARG_WITH_ROLE: end = pack_with_role(reading, step, at); break;
        case ACTION_ARG_REPEATED: end = pack_repeated(reading, step, at); break;
        default: __builtin_unreachable();
        }
        if (!LIKELY(end) && !(end = take_any(reading, step, at)))
            return NULL;
        at = end;
    }
}

JSON_INLINE size_t read_events(Comparer *compare, Shapes *shapes, Text text, size_t offset,
                               size_t limit, Batch *batch)
{
    Hash hashes[MAX_REFERENCES];
    if (offset < SHAPES_MARGIN)
        return offset;
    const char *at = text.at + offset;
    for (const char *stop = text.at + MIN(limit, text.size); at < stop;) {
        EventDraft draft;
        draft.name = draft.id = draft.scope = draft.frame = draft.args = (Text){ 0 };
        draft.event = chrome_batch_open_event(batch);
        draft.end = text.at + text.size;
        draft.bad_args = false;
        Reading reading = {
            .compare = compare, .shapes = shapes, .batch = batch, .draft = &draft, .hashes = hashes
        };
        const size_t args = batch->args.count, references = batch->references.count;
        open_packing(&reading);
        const char *end = read_event(&reading, at, args);
        if (!LIKELY(end)) {
            batch->args.count = args;
            batch->references.count = references;
            break;
        }
        at = end;
    }
    return (size_t)(at - text.at);
}

#ifdef __x86_64__
__attribute__((target("avx2,bmi,bmi2"))) static size_t
read_events_avx2(Shapes *shapes, Text text, size_t offset, size_t limit, Batch *batch)
{
    return read_events(glance_compare_avx2, shapes, text, offset, limit, batch);
}
#endif

size_t shapes_read(Shapes *shapes, Text text, size_t offset, size_t limit, Batch *batch)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
        __builtin_cpu_supports("bmi2"))
        return read_events_avx2(shapes, text, offset, limit, batch);
#endif
    return read_events(glance_compare, shapes, text, offset, limit, batch);
}
