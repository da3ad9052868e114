/* Maps the locations of a Trace to functions, inline chains and source lines. Symbol tables are
 * read by symbols_new; DWARF and source files only when something is asked of them.
 *
 * Every function may be called from any thread. What they return stays where it is, unchanged,
 * until symbols_free. Those marked "slow" may read files, or wait for a thread that does. Names and
 * paths are the files' own bytes: pass them through utf8.h before showing them. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/progress.h"
#include "model/trace.h"
#include "symbols/options.h"

typedef struct Symbols Symbols;

/* `trace` and `options` must outlive the result. */
Symbols *symbols_new(const Trace *trace, const SymbolOptions *options, unsigned jobs);
void symbols_free(Symbols *symbols);

/* ---- Functions ---- */

/* Dense from 0, which is the unknown function of the unknown object. */
typedef uint32_t FunctionId;

/* The path of a source file as it was compiled; 0 is "unknown". Not dense. */
typedef uint32_t FileId;

/* The inlined copies of a function and its own body are one Function, and so are its copies in
 * several units. Other functions of an object that share a name are twins, and the name of each
 * ends in its place: "work (in b.c)". Code without a symbol is a Function for each entry of its
 * unwind table, "[libc.so.6] (at 0x26380)", and one more for the rest, "[libc.so.6]". */
typedef struct {
    Text name;           /* demangled and NUL-terminated */
    ObjectId object;     /* the first of the objects that stand for the same file */
    LocationId location; /* the first one in it, which has its flags and category */
    bool unknown;        /* it has no symbol */
    uint16_t place_size; /* how much of `name` is a twin's place */
} Function;

/* The function that holds the location, whatever was inlined there. Takes no lock. */
FunctionId symbols_function_of(const Symbols *symbols, LocationId location);

/* These take no lock. The count grows as inlined functions are found, and one of those may be a
 * twin that gives a function a longer name from then on. */
const Function *symbols_function(const Symbols *symbols, FunctionId function);
size_t symbols_function_count(const Symbols *symbols);

/* The name as the source has it. */
static inline Text function_bare_name(const Function *function)
{
    return text_head(function->name, function->name.size - function->place_size);
}

/* ---- Inline chains and lines ---- */

typedef struct {
    FunctionId function;
    FileId file;
    uint32_t line; /* of the instruction in the innermost frame, else of the call; 0 if unknown */
    bool inlined;
} Frame;

/* Resolves many locations at once, on all cores, so that the next two calls are quick for them.
 * NULL stands for all of the trace's. False if it was cancelled; `progress` may be NULL. Slow. */
bool symbols_resolve(Symbols *symbols, const LocationId *locations, size_t count,
                     const Progress *progress);

/* The number of frames at a location, at least 1; and one of them. Level 0 is the outermost, whose
 * function is symbols_function_of. Slow the first time for each location that has no name. */
size_t symbols_frame_count(Symbols *symbols, LocationId location);
Frame symbols_frame(Symbols *symbols, LocationId location, size_t level);

/* Whether those two would answer at once. Takes no lock. */
bool symbols_is_resolved(const Symbols *symbols, LocationId location);

/* Where a function is defined; file and line are 0 if that is unknown. Slow. */
Frame symbols_definition(Symbols *symbols, FunctionId function);

/* The source file that the symbol table gives for a static function; may be empty. Slow. */
Text symbols_unit(Symbols *symbols, FunctionId function);

/* NUL-terminated; empty for 0. */
Text symbols_file_path(const Symbols *symbols, FileId file);

/* Whether a frame-pointer walk that began at this location skipped its caller, because the
 * function had no frame of its own there. False without LOCATION_LEAF_ONLY or CFI. Slow. */
bool symbols_hides_caller(Symbols *symbols, LocationId location);

/* ---- What was found for each object ---- */

typedef enum {
    OBJECT_NOT_NEEDED, /* the trace names all its locations itself */
    OBJECT_FOUND,
    OBJECT_STRIPPED, /* found, but only exported functions have names, and some location has none */
    OBJECT_MISSING,
    OBJECT_CHANGED, /* what is there is not what was recorded, and is not used */
    OBJECT_DAMAGED,
} ObjectState;

/* A string that does not apply is empty. */
typedef struct {
    ObjectState state;
    const char *path;     /* the file in use */
    const char *problem;  /* one line with cause and remedy, from OBJECT_STRIPPED on */
    const char *searched; /* the places tried in vain, one a line, each with the reason */
} ObjectReport;

ObjectReport symbols_object(const Symbols *symbols, ObjectId object);

/* Why a function in this object has no source lines, in one line with the remedy. Slow. */
const char *symbols_why_no_lines(Symbols *symbols, ObjectId object);

/* What kept the object's debug information from being read, as far as that was tried so far, in one
 * line; or NULL. Slow. */
const char *symbols_debug_problem(Symbols *symbols, ObjectId object);

/* ---- Source text ---- */

/* A file that has changed since it was built or recorded has no text, but a `problem`. Only where
 * the user pointed at it is it read all the same, with a `warning`. */
typedef struct {
    const char *path;    /* where it was found; empty if it was not, or came with the trace */
    const char *problem; /* why there is no text, with the remedy; else NULL */
    const char *warning; /* such as "app.c is newer than app: lines may have moved"; else NULL */
    bool changed;        /* then no text may be quoted without the warning, or exported */
    Text text;
    const Text *lines; /* lines[0] is line 1, without its end */
    size_t line_count;
} SourceText;

/* Never NULL. `object` is the one whose code refers to the file. Slow. */
const SourceText *symbols_source(Symbols *symbols, FileId file, ObjectId object);

/* Takes `path`, a file or a directory above it, as the place to which `file` has moved, and expects
 * its neighbours to have moved with it. Later calls of symbols_source give new answers. Slow. */
bool symbols_locate_source(Symbols *symbols, FileId file, const char *path, Error *error);
