/* What was running: load objects, locations in them, and stacks of locations. */
#pragma once

#include "model/ids.h"

typedef enum { ARCH_UNKNOWN, ARCH_X86_64, ARCH_X86, ARCH_ARM64, ARCH_ARM } Arch;

/* The kind decides what the address of a location in the object means. */
typedef enum {
    OBJECT_NAMED,  /* no code can be found: its locations carry their names, if they have any */
    OBJECT_FILE,   /* an ELF file or the vDSO; an offset in the file */
    OBJECT_LINKED, /* an ELF file; an address relative to its first loadable segment */
    OBJECT_KERNEL, /* the address at run time; `base` is where the symbol `anchor` was */
    OBJECT_MODULE, /* the address at run time; `base` is where the module was loaded */
    OBJECT_JIT,    /* the address at run time, in the process whose pid is `base` */
} ObjectKind;

typedef struct {
    uint64_t base;
    StringId path;     /* on the recording machine */
    StringId name;     /* as shown: the base name, or "[kernel]" */
    StringId build_id; /* lower-case hexadecimal */
    StringId copy;     /* a path to try first, such as the recorder's archived copy */
    StringId anchor;
    uint32_t kind;  /* ObjectKind */
    uint64_t inode; /* of the mapped file, or 0: tells a rebuilt file where there is no build id */
} Object;

enum {
    LOCATION_ADDRESS = 1 << 0,      /* `address` is known */
    LOCATION_INLINED = 1 << 1,      /* the file itself gave this frame as inlined into its parent */
    LOCATION_KERNEL = 1 << 2,       /* kernel mode */
    LOCATION_SCRIPT_LABEL = 1 << 3, /* not JavaScript, but kept in "JavaScript only" */
    LOCATION_HIDDEN = 1 << 4,       /* a runtime's own frame, which views leave out unless asked */
    LOCATION_MARK = 1 << 5,         /* not code: a note such as "[incomplete stack]" */
    LOCATION_LEAF_ONLY = 1 << 6, /* a frame-pointer walk began here, and may have missed a caller */
    LOCATION_RESOLVED = 1 << 7,  /* named by symbols earlier: name and object make its function */
};

/* Of a location, where the recording says so. */
typedef enum { LANGUAGE_UNKNOWN, LANGUAGE_JAVASCRIPT } Language;

/* An address in an object, or a name with file and line, or both. For a caller, the address lies
 * inside the call instruction. A name from the file wins over any symbol table; it may be mangled.
 * Named locations belong to one function if name, object, file and first_line are equal. */
typedef struct {
    uint64_t address;
    ObjectId object;
    StringId name;
    StringId file;
    uint32_t line;       /* from 1; 0 if unknown */
    uint32_t first_line; /* of the function */
    uint32_t column;     /* of the function: tells apart those on one line of a minified script */
    StringId category;   /* 0 inherits the caller's */
    uint16_t flags;
    uint16_t language; /* Language */
} Location;

/* A prefix tree: a stack is its parent, whose id is smaller, and one more frame. */
typedef struct {
    IdColumn parent;
    IdColumn location;
    IdColumn depth; /* number of frames */
} Stacks;

/* A source file that the trace carries with it. */
typedef struct {
    StringId path;
    StringId text;
} EmbeddedSource;
