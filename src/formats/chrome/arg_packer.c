#include "formats/chrome/arg_packer.h"

#include "base/alloc.h"

#define ROOT_KEY "args"

enum {
    MAX_PATH_SIZE = 512, /* a container with a longer key is kept as JSON text */
    KNOWN_MEMBERS = 1024,
};

/* Most arguments are members of `args` itself, and are found without spelling their path. */
typedef struct {
    char name[31];
    uint8_t size;
    ArgKey key;
} KnownMember;

struct ArgPacker {
    StringCache *strings;
    bool dftracer;
    Buffer path, scratch;
    KnownMember members[KNOWN_MEMBERS];
};

ArgPacker *arg_packer_new(StringCache *strings, bool dftracer)
{
    ArgPacker *packer = ALLOC(ArgPacker, 1);
    packer->strings = strings;
    packer->dftracer = dftracer;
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

/* Of the member that the path spells. */
static ArgKey find_dftracer_role(ArgPacker *packer, StringId id)
{
    static const struct {
        const char *name, *resolved;
        HashKind kind;
    } hashes[] = {
        { "fhash", "fname", HASH_FILE },      { "hhash", "hostname", HASH_HOST },
        { "cwd", "cwd_name", HASH_FILE },     { "cmd_hash", "cmd", HASH_COMMAND },
        { "exec_hash", "exec", HASH_STRING },
    };
    const Text name = text_from(buffer_text(&packer->path), strlen(ROOT_KEY "."));
    Text resolved = text_head(name, text_ends(name, "_hash") ? name.size - strlen("_hash") : 0);
    ArgKey key = { .id = id, .kind = HASH_FILE };
    for (size_t i = 0; i < COUNT_OF(hashes); i++) {
        if (text_is(name, hashes[i].name)) {
            resolved = text_of(hashes[i].resolved);
            key.kind = hashes[i].kind;
        }
    }
    key.role = resolved.size               ? ARG_ROLE_HASH
               : text_is(name, "fname")    ? ARG_ROLE_FILE_NAME
               : text_is(name, "hostname") ? ARG_ROLE_HOST_NAME
                                           : ARG_ROLE_NONE;
    if (resolved.size) {
        buffer_cut(&packer->scratch, 0);
        buffer_add(&packer->scratch, TEXT(ROOT_KEY "."));
        buffer_add(&packer->scratch, resolved);
        key.resolved = string_cache_intern(packer->strings, buffer_text(&packer->scratch));
    }
    return key;
}

static StringId intern_path(ArgPacker *packer)
{
    return string_cache_intern(packer->strings, buffer_text(&packer->path));
}

static ArgKey key_of_member(ArgPacker *packer, Text name)
{
    KnownMember *known = &packer->members[text_hash(name) % KNOWN_MEMBERS];
    if (known->key.id && text_equal(name, (Text){ known->name, known->size }))
        return known->key;
    add_to_path(packer, name);
    const StringId id = intern_path(packer);
    const ArgKey key = packer->dftracer ? find_dftracer_role(packer, id) : (ArgKey){ .id = id };
    if (name.size <= sizeof known->name) {
        memcpy(known->name, name.at, name.size);
        known->size = (uint8_t)name.size;
        known->key = key;
    }
    return key;
}

/* Moves to the next member or element, of this container or one around it. The path gains an
 * element's index, but not a member's name. */
static bool advance(ArgPacker *packer, ArgWalk *walk, Json *json, Text *name)
{
    for (; walk->depth; walk->depth--) {
        const size_t top = walk->depth - 1;
        buffer_cut(&packer->path, walk->open[top].path_size);
        if (walk->open[top].is_array && json_element(json)) {
            add_index_to_path(packer, walk->open[top].index++);
            return true;
        }
        if (!walk->open[top].is_array && json_member(json, name))
            return true;
    }
    return false;
}

static bool start(ArgPacker *packer, ArgWalk *walk, Json *json)
{
    walk->started = true;
    buffer_cut(&packer->path, 0);
    buffer_add(&packer->path, TEXT(ROOT_KEY));
    if (json_peek(json) != JSON_NULL)
        return true;
    json_skip(json);
    return false;
}

bool arg_packer_next(ArgPacker *packer, ArgWalk *walk, Json *json, ArgKey *key)
{
    Text name = { 0 };
    while (walk->started ? advance(packer, walk, json, &name) : start(packer, walk, json)) {
        const char byte = json_next_byte(json);
        const bool is_container = byte == '{' || byte == '[';
        const bool in_object = walk->depth && !walk->open[0].is_array;
        if (in_object && walk->depth == 1 && !is_container) {
            *key = key_of_member(packer, name);
            return true;
        }
        if (walk->depth && !walk->open[walk->depth - 1].is_array)
            add_to_path(packer, name);
        if (!is_container || walk->depth - in_object == MAX_ARG_DEPTH ||
            packer->path.count > MAX_PATH_SIZE) {
            *key = (ArgKey){ .id = intern_path(packer) };
            return true;
        }
        walk->open[walk->depth].path_size = packer->path.count;
        walk->open[walk->depth].index = 0;
        walk->open[walk->depth++].is_array = *json->at++ == '[';
    }
    return false;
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

static void pack_scalar(ArgPacker *packer, Json *json, ByteColumn *packed, StringId key)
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

/* A hash keeps its JSON type among the arguments, but is compared as text. */
StringId arg_packer_put(ArgPacker *packer, Json *json, ByteColumn *packed, const ArgKey *key)
{
    if (key->role && json_next_byte(json) == '"') {
        const StringId value =
            string_cache_intern(packer->strings, json_string(json, &packer->scratch));
        args_put_string(packed, key->id, value);
        return value;
    }
    const char *first = json->at;
    pack_scalar(packer, json, packed, key->id);
    const Text text = { first, (size_t)(json->at - first) };
    return key->role ? string_cache_intern(packer->strings, text) : 0;
}

void arg_packer_pack(ArgPacker *packer, Json *json, Batch *batch, ChromeEvent *event)
{
    const size_t first = batch->args.count;
    StringId resolved[MAX_REFERENCES];
    uint16_t hashes = 0;
    ArgWalk walk;
    walk.depth = walk.started = 0;
    for (ArgKey key; arg_packer_next(packer, &walk, json, &key);) {
        const StringId value = arg_packer_put(packer, json, &batch->args, &key);
        if (key.role == ARG_ROLE_HASH) {
            if (hashes == MAX_REFERENCES)
                continue;
            column_push(&batch->references, (HashReference){ 0, key.kind, value });
            resolved[hashes++] = key.resolved;
        }
        arg_key_find_host(&key, value, event);
    }
    if (batch->args.count == first)
        return;
    for (size_t i = 0; i < hashes; i++) {
        args_put_string(&batch->args, resolved[i], 0);
        batch->references.at[batch->references.count - hashes + i].offset =
            (uint32_t)(batch->args.count - sizeof(StringId));
    }
    args_end(&batch->args);
    event->references = hashes;
    event->args_offset = (uint32_t)first;
    event->flags |= EVENT_HAS_ARGS;
}
