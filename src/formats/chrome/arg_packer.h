/* Turns an event's JSON arguments into the model's flat, packed list. One thread owns a packer. */
#pragma once

#include "base/json.h"
#include "formats/chrome/batch.h"

enum {
    /* Other strings are stored in place: they are no larger than an id, or unlikely to repeat. */
    MIN_INTERNED_SIZE = 17,
    MAX_INTERNED_SIZE = 512,
    MAX_ARG_DEPTH = 24, /* a container below this is kept as JSON text */
    MAX_REFERENCES = 8,
};

/* What an argument means in DFTracer's dialect. */
typedef enum { ARG_ROLE_NONE, ARG_ROLE_HASH, ARG_ROLE_FILE_NAME, ARG_ROLE_HOST_NAME } ArgRole;

typedef struct {
    StringId id;
    StringId resolved; /* the key of the string that a hash stands for */
    ArgRole role;
    HashKind kind;
} ArgKey;

typedef struct ArgPacker ArgPacker;

ArgPacker *arg_packer_new(StringCache *strings, bool dftracer);
void arg_packer_free(ArgPacker *packer);

/* Packs the next value into the batch, as the arguments of `event`. In DFTracer's dialect it also
 * sets the event's host and adds the references of its hashes. */
void arg_packer_pack(ArgPacker *packer, Json *json, Batch *batch, ChromeEvent *event);

/* The parts of that. A zeroed walk stands before an event's arguments. */
typedef struct {
    struct {
        size_t path_size, index;
        bool is_array;
    } open[MAX_ARG_DEPTH + 1];
    size_t depth;
    bool started;
} ArgWalk;

/* Moves to the next value that has a key of its own, which the caller must consume. False after the
 * last. */
bool arg_packer_next(ArgPacker *packer, ArgWalk *walk, Json *json, ArgKey *key);

/* Packs a value. If its key has a role, returns the value as a string. */
StringId arg_packer_put(ArgPacker *packer, Json *json, ByteColumn *packed, const ArgKey *key);

/* Gives the event the host that such a string may tell. */
static inline void arg_key_find_host(const ArgKey *key, StringId value, ChromeEvent *event)
{
    if (key->role == ARG_ROLE_HOST_NAME) {
        event->host = value;
        event->flags &= ~(uint32_t)EVENT_HASHED_HOST;
    } else if (key->role == ARG_ROLE_HASH && key->kind == HASH_HOST && !event->host) {
        event->host = value;
        event->flags |= EVENT_HASHED_HOST;
    }
}
