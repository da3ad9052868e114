/* All that is known about one load object, wherever it comes from: an ELF file, the kernel's list
 * of symbols or a JIT compiler. Hold `lock` around every call once other threads can see the image.
 */
#pragma once

#include "symbols/cfi.h"
#include "symbols/debug_info.h"
#include "symbols/jit.h"
#include "symbols/kallsyms.h"
#include "symbols/symbols.h"

/* What the images of one trace share. */
typedef struct {
    const Trace *trace;
    unsigned jobs;
    Locator locator;
    pthread_mutex_t kernel_lock;
    bool kernel_sought;
    Kallsyms kallsyms;
} ImageContext;

typedef struct Image {
    pthread_mutex_t lock;
    struct Image *replaced; /* the one before, whose strings may still be in use; or NULL */
    ImageContext *context;
    const Object *object;
    ObjectReport report;

    bool opened;
    Binary binary;
    JitCode jit;
    const char *list_path; /* of the kallsyms or JIT file that gave the symbols instead */
    SymbolTable symbols;
    RangeTable unnamed; /* see image_unnamed_function */
    bool unnamed_read;
    uint64_t bias; /* added to an address of the kernel or a module */

    DwarfFile dwarf;
    DebugInfo *debug_info;
    Cfi cfi;

    /* What Symbols has made of this image's frames, by their origins and the addresses of their
     * paths. */
    Map functions, files;
    Arena kept; /* frames and messages */
    const char *why_no_lines, *debug_problem;
} Image;

void image_context_init(ImageContext *context, const Trace *trace, const SymbolOptions *options);
void image_context_free(ImageContext *context);

Image *image_new(ImageContext *context, const Object *object);
void image_free(Image *image);

/* Finds the files and reads their symbols, unless that was done. */
void image_open(Image *image);

/* An opened image of the same object, from the files as they are now. It takes over `image`. */
Image *image_replace(Image *image);

/* Asks debuginfod for what is missing. If that gives true, the symbols have changed. */
bool image_fetch(Image *image);

/* Sets `report`. `incomplete` says that some location found no symbol. */
void image_judge(Image *image, bool incomplete);

/* The address in `symbols` and in DWARF of a location's address; false if it has none. */
bool image_address(const Image *image, uint64_t recorded, uint64_t *address);

/* The extent of the function at an address that has no symbol, by the unwind table; or NULL. */
const Range *image_unnamed_function(Image *image, uint64_t address);

/* Opens the DWARF on first use. NULL if there is none. The first of these may ask debuginfod, and
 * so change the symbols. */
DebugInfo *image_debug_info(Image *image);
DebugInfo *image_debug_info_at_hand(Image *image);

/* As debug_info_frames, for any kind of image. */
void image_frames(Image *image, uint64_t address, DebugFrames *frames);

/* As symbols_debug_problem. */
const char *image_debug_problem(Image *image);

const char *image_why_no_lines(Image *image);

/* Always fails, saying why there are no instructions to show. */
bool image_why_no_code(const Image *image, Error *error);
