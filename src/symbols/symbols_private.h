/* The inside of Symbols, shared by the files that implement symbols.h. Locks are taken in this
 * order: sources, one image, `lock`. */
#pragma once

#include "symbols/image.h"
#include "symbols/source_store.h"
#include "symbols/twins.h"

typedef struct {
    size_t count;
    Frame at[]; /* outermost first */
} FrameChain;

struct Symbols {
    const Trace *trace;
    unsigned jobs;
    ImageContext context;
    IdColumn same_file;       /* by object: the first object that stands for the same file */
    _Atomic(Image *) *images; /* by object, made on first use */
    IdColumn function_of;     /* by location */
    _Atomic(const FrameChain *) *chains; /* by location, once resolved */
    SourceStore sources;

    pthread_mutex_t lock; /* for adding to what follows */
    FunctionTable functions;
    Twins twins;
    StringPool *paths; /* FileIds go on from the trace's StringIds with these */
};

/* The object's image, locked. It is a new one if a file of the last has been rewritten. */
Image *symbols_lock_image(Symbols *symbols, ObjectId object);

static inline void symbols_unlock_image(Image *image)
{
    pthread_mutex_unlock(&image->lock);
}

/* Fills `function_of`. */
void symbols_name_locations(Symbols *symbols);

/* Appends a symbol's name as it is shown. */
void symbols_add_name(Buffer *buffer, const Symbol *symbol);

/* Finds or adds the function of that name, which was inlined at the location. */
FunctionId symbols_intern_inlined(Symbols *symbols, Image *image, Text name, Definition definition,
                                  LocationId location);

/* The symbol at a location of the image's file, or NULL. */
const Symbol *symbols_symbol_at(const Symbols *symbols, const Image *image, LocationId location);

/* The id of a path from one of the image's frames; 0 for NULL. */
FileId symbols_file_id(Symbols *symbols, Image *image, const char *path);

/* Whether the location is an address in code that may be on disk. */
static inline bool location_has_code(const Trace *trace, const Location *location)
{
    return location->flags & LOCATION_ADDRESS && location->object &&
           trace->objects.at[location->object].kind != OBJECT_NAMED;
}
