/* The inside of Shapes: a tree of steps, in which each path from the root is one shape. */
#pragma once

#include "formats/chrome/glance.h"
#include "formats/chrome/shapes.h"

enum {
    MAX_SHAPE_STEPS = 1024,
    TREE_STEPS = 4096,
    SHORT_STRINGS = 8192,
    STRING_SLOT_BITS = 15,
};

/* What a step does with the value after its lead. Each leaves any unusual value to the reader. */
typedef enum {
    ACTION_GIVE_UP, /* no other lead matched */
    ACTION_NONE,    /* the lead goes on in the next step */
    ACTION_END,
    ACTION_NAME,
    ACTION_CATEGORY,
    ACTION_ID,
    ACTION_TASK,
    ACTION_TIME,
    ACTION_FIELD, /* any other */
    ACTION_ARG_NUMBER,
    ACTION_ARG_STRING,
    ACTION_ARG_WITH_ROLE,
    ACTION_ARG_REPEATED, /* one with a role, which is likely to be what it was last time */
} Action;

typedef enum { VALUE_BARE = 1, VALUE_QUOTED = 2 } Quoting;

/* The first bytes of a packed argument. */
typedef struct {
    uint8_t bytes[7], size;
} ArgTag;

/* The value that a step met last. */
typedef struct {
    Pattern text; /* with the byte after it */
    size_t size;  /* 0 if there is none */
    union {
        int64_t task;
        struct {
            StringId string;
            uint8_t packed[16], packed_size;
        };
    };
} LastValue;

typedef struct Step {
    Pattern lead;       /* the text from one value to the next, such as `", "dur": ` */
    struct Step *next;  /* the first that can follow */
    struct Step *other; /* to try if the lead does not match */
    size_t size;        /* of the lead, which ends with the value's opening quote if it has one */
    uint8_t action;
    uint8_t quoting;
    uint8_t field;  /* unless it is an argument */
    uint8_t offset; /* of a task or a time, in ChromeEvent */
    uint8_t phase;  /* at the end */
    uint32_t flags; /* that a usual value gives the event; at the end, those of all steps */
    ArgKey key;
    ArgTag tag;       /* as a number or an interned string */
    ArgTag other_tag; /* as a string in place; or that of the string for which a hash stands */
    LastValue last;
} Step;

/* A string without escapes, found by its text alone. */
typedef struct {
    char bytes[GLANCE_SIZE - sizeof(StringId)]; /* up to and with the closing quote */
    StringId id;
} ShortString;

struct Shapes {
    /* Entries are handed out in turn, so that few strings take few lines of the processor's cache.
     */
    ShortString short_strings[SHORT_STRINGS];
    uint16_t string_slots[1 << STRING_SLOT_BITS]; /* by hash, an entry that is worth trying, or 0 */
    size_t strings_added;

    EventReader *reader;
    Step *first;
    size_t used;
    size_t refused; /* shapes that found no room */
    unsigned pause; /* lessons to leave out, after one that taught nothing */
    Step dead_end;  /* ends each list of steps, and matches any text */
    Step steps[TREE_STEPS];
};
