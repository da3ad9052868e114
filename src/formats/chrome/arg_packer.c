/* Flattening arguments. Nearly all are members of `args` itself with a short name, so those names
 * are looked up in a small table instead of being joined to a path and interned. */
#include "formats/chrome/arg_packer.h"

#include "base/alloc.h"

#define ROOT_KEY "args"

enum {
    /* A container beyond either limit is kept as JSON text. */
    MAX_DEPTH = 24,
    MAX_PATH_SIZE = 512,
    /* Other strings are stored in place: they are no larger than an id, or unlikely to repeat. */
    MIN_INTERNED_SIZE = 17,
    MAX_INTERNED_SIZE = 512,
    KEY_SLOT_BITS = 9,
    MAX_SLOT_NAME_SIZE = 15,
    MAX_REFERENCES = 8,
};

typedef enum { ROLE_PLAIN, ROLE_HASH, ROLE_FILE_NAME, ROLE_HOST_NAME } Role;

typedef struct Key {
    uint64_t words[2]; /* the name, padded with zeros, and its size in the last byte */
    StringId id;
    StringId resolved; /* the key of the string that a hash stands for */
    Role role;
    HashKind kind;
    Lead lead;        /* that it had last time */
    struct Key *next; /* that followed it last time, though the slot may have a new tenant */
} Key;

typedef struct {
    StringId key, hash;
    HashKind kind;
} Hash;

struct ArgPacker {
    StringCache *strings;
    bool dftracer;
    Buffer path, scratch;
    Hash hashes[MAX_REFERENCES]; /* of the current event */
    uint16_t hash_count;
    Key start; /* stands before the first */
    Key keys[1 << KEY_SLOT_BITS];
};

ArgPacker *arg_packer_new(StringCache *strings, bool dftracer)
{
    ArgPacker *packer = ALLOC(ArgPacker, 1);
    packer->strings = strings;
    packer->dftracer = dftracer;
    packer->start.next = &packer->start;
    return packer;
}

void arg_packer_free(ArgPacker *packer)
{
    buffer_free(&packer->path);
    buffer_free(&packer->scratch);
    free(packer);
}

static void add_to_path(ArgPacker *packer, Text name)
{
    buffer_add_char(&packer->path, '.');
    const bool escaped = text_find_char(name, '\\') != TEXT_NOT_FOUND;
    buffer_add(&packer->path, escaped ? json_unescape(name, &packer->scratch) : name);
}

static void start_path(ArgPacker *packer)
{
    buffer_cut(&packer->path, 0);
    buffer_add(&packer->path, TEXT(ROOT_KEY));
}

static StringId intern_path(ArgPacker *packer)
{
    return string_cache_intern(packer->strings, buffer_text(&packer->path));
}

static StringId intern_key(ArgPacker *packer, Text name)
{
    start_path(packer);
    add_to_path(packer, name);
    return intern_path(packer);
}

static void give_dftracer_role(ArgPacker *packer, Text name, Key *key)
{
    static const struct {
        const char *name, *resolved;
        HashKind kind;
    } hashes[] = {
        { "fhash", "fname", HASH_FILE },      { "hhash", "hostname", HASH_HOST },
        { "cwd", "cwd_name", HASH_FILE },     { "cmd_hash", "cmd", HASH_COMMAND },
        { "exec_hash", "exec", HASH_STRING },
    };
    Text resolved = text_head(name, text_ends(name, "_hash") ? name.size - strlen("_hash") : 0);
    key->kind = HASH_FILE;
    for (size_t i = 0; i < COUNT_OF(hashes); i++) {
        if (text_is(name, hashes[i].name)) {
            resolved = text_of(hashes[i].resolved);
            key->kind = hashes[i].kind;
        }
    }
    if (resolved.size)
        key->resolved = intern_key(packer, resolved);
    key->role = resolved.size               ? ROLE_HASH
                : text_is(name, "fname")    ? ROLE_FILE_NAME
                : text_is(name, "hostname") ? ROLE_HOST_NAME
                                            : ROLE_PLAIN;
}

static void describe_key(ArgPacker *packer, Text name, Key *key)
{
    *key = (Key){ .id = intern_key(packer, name), .next = key };
    if (packer->dftracer)
        give_dftracer_role(packer, name, key);
}

static uint64_t low_bytes(uint64_t word, size_t count)
{
    return count >= 8 ? word : word & ((UINT64_C(1) << 8 * count) - 1);
}

/* Valid until the next call. */
static Key *find_key(ArgPacker *packer, Text name)
{
    if (name.size > MAX_SLOT_NAME_SIZE) {
        Key *key = &packer->keys[text_hash(name) % COUNT_OF(packer->keys)];
        describe_key(packer, name, key);
        return key;
    }
    const uint64_t first = low_bytes(json_load_word(name.at), name.size);
    const uint64_t second = low_bytes(json_load_word(name.at + 8), MAX(name.size, 8) - 8) |
                            (uint64_t)(name.size + 1) << 56;
    Key *key = &packer->keys[(first + second * 31) * 0x9E3779B97F4A7C15u >> (64 - KEY_SLOT_BITS)];
    if (key->words[0] != first || key->words[1] != second) {
        describe_key(packer, name, key);
        key->words[0] = first;
        key->words[1] = second;
    }
    return key;
}

static bool parse_unsigned(Text text, uint64_t *value)
{
    *value = 0;
    for (size_t i = 0; i < text.size; i++) {
        const unsigned digit = (unsigned)(text.at[i] - '0');
        if (digit > 9 || __builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, digit, value))
            return false;
    }
    return text.size;
}

static void pack_number(Json *json, ByteColumn *packed, StringId key)
{
    Json again = *json;
    const Text text = json_skip(json);
    uint64_t large;
    int64_t integer;
    double real;
    if (parse_unsigned(text, &large))
        args_put_number(packed, key, large > INT64_MAX ? ARG_UINT : ARG_INT, (int64_t)large);
    else if (text_to_int(text, &integer))
        args_put_number(packed, key, ARG_INT, integer);
    else if (json_real(&again, &real))
        args_put_real(packed, key, real);
    else
        args_put_text(packed, key, text);
}

static inline void pack_scalar(ArgPacker *packer, Json *json, ByteColumn *packed, StringId key)
{
    int64_t integer;
    if (json_next_byte(json) == '"') {
        const Text text = json_string(json, &packer->scratch);
        if (text.size >= MIN_INTERNED_SIZE && text.size <= MAX_INTERNED_SIZE)
            args_put_string(packed, key, string_cache_intern(packer->strings, text));
        else
            args_put_text(packed, key, text);
    } else if (json_digits(json, &integer)) {
        args_put_number(packed, key, ARG_INT, integer);
    } else {
        switch (json_peek(json)) {
        case JSON_NUMBER: pack_number(json, packed, key); break;
        case JSON_BOOL: args_put_number(packed, key, ARG_BOOL, json_true(json)); break;
        case JSON_NULL:
            json_skip(json);
            args_put_null(packed, key);
            break;
        default: args_put_text(packed, key, json_skip(json));
        }
    }
}

static bool at_container(Json *json)
{
    const char byte = json_next_byte(json);
    return byte == '{' || byte == '[';
}

static void add_index_to_path(ArgPacker *packer, size_t index)
{
    char digits[24], *first = digits + sizeof digits;
    *--first = ']';
    do
        *--first = (char)('0' + index % 10);
    while (index /= 10);
    *--first = '[';
    buffer_add(&packer->path, (Text){ first, (size_t)(digits + sizeof digits - first) });
}

/* Packs any value under the key that `path` spells. */
static void pack_nested(ArgPacker *packer, Json *json, ByteColumn *packed)
{
    struct {
        size_t path_size, index;
        bool is_array;
    } open[MAX_DEPTH];
    size_t depth = 0;
    do {
        if (at_container(json) && depth < MAX_DEPTH && packer->path.count <= MAX_PATH_SIZE) {
            open[depth].path_size = packer->path.count;
            open[depth].index = 0;
            open[depth++].is_array = *json->at++ == '[';
        } else {
            pack_scalar(packer, json, packed, intern_path(packer));
        }
        for (Text name; depth; depth--) {
            buffer_cut(&packer->path, open[depth - 1].path_size);
            if (open[depth - 1].is_array && json_element(json)) {
                add_index_to_path(packer, open[depth - 1].index++);
                break;
            }
            if (!open[depth - 1].is_array && json_member(json, &name)) {
                add_to_path(packer, name);
                break;
            }
        }
    } while (depth);
}

/* A hash keeps its JSON type among the arguments, but is compared as text. */
static void pack_with_role(ArgPacker *packer, Json *json, ByteColumn *packed, const Key *key,
                           ChromeEvent *event)
{
    StringId value;
    if (json_next_byte(json) == '"') {
        value = string_cache_intern(packer->strings, json_string(json, &packer->scratch));
        args_put_string(packed, key->id, value);
    } else {
        const char *start = json->at;
        pack_scalar(packer, json, packed, key->id);
        value = string_cache_intern(packer->strings, (Text){ start, (size_t)(json->at - start) });
    }
    if (key->role == ROLE_HOST_NAME) {
        event->host = value;
        event->flags &= ~(uint32_t)EVENT_HASHED_HOST;
    } else if (key->role == ROLE_HASH && packer->hash_count < MAX_REFERENCES) {
        packer->hashes[packer->hash_count++] = (Hash){ key->resolved, value, key->kind };
        if (key->kind == HASH_HOST && !event->host) {
            event->host = value;
            event->flags |= EVENT_HASHED_HOST;
        }
    }
}

/* Packs the containers that come next, and moves to the value of the member after them. NULL at the
 * end of the object. */
static Key *scan_to_scalar(ArgPacker *packer, Json *json, ByteColumn *packed)
{
    const char *start = json->at;
    for (Text name; json_member(json, &name); start = json->at) {
        if (!at_container(json)) {
            Key *key = find_key(packer, name);
            lead_learn(&key->lead, start, json);
            return key;
        }
        start_path(packer);
        add_to_path(packer, name);
        pack_nested(packer, json, packed);
    }
    return NULL;
}

static void pack_members(ArgPacker *packer, Json *json, ByteColumn *packed, ChromeEvent *event)
{
    for (Key *key = &packer->start;;) {
        const char *start = json->at;
        if (start < json->end && *start == '}') {
            json->at++;
            return;
        }
        if (lead_take(&key->next->lead, json) && !at_container(json)) {
            key = key->next;
        } else {
            json->at = start;
            Key *found = scan_to_scalar(packer, json, packed);
            if (!found)
                return;
            key = key->next = found;
        }
        if (key->role == ROLE_PLAIN)
            pack_scalar(packer, json, packed, key->id);
        else
            pack_with_role(packer, json, packed, key, event);
    }
}

static void add_references(const ArgPacker *packer, Batch *batch)
{
    for (const Hash *hash = packer->hashes; hash < packer->hashes + packer->hash_count; hash++) {
        args_put_string(&batch->args, hash->key, 0);
        const uint32_t offset = (uint32_t)(batch->args.count - sizeof(StringId));
        column_push(&batch->references, (HashReference){ offset, hash->kind, hash->hash });
    }
}

void arg_packer_pack(ArgPacker *packer, Json *json, Batch *batch, ChromeEvent *event)
{
    const size_t start = batch->args.count;
    packer->hash_count = 0;
    if (json_next_byte(json) == '{') {
        json->at++;
        pack_members(packer, json, &batch->args, event);
    } else if (json_peek(json) == JSON_NULL) {
        json_skip(json);
    } else {
        start_path(packer);
        pack_nested(packer, json, &batch->args);
    }
    if (batch->args.count == start)
        return;
    add_references(packer, batch);
    args_end(&batch->args);
    event->references = packer->hash_count;
    event->args_offset = (uint32_t)start;
    event->flags |= EVENT_HAS_ARGS;
}
