/* The source map of a script, which leads to the text that it was compiled from. */
#pragma once

#include "base/file.h"
#include "record/runtimes/node/source_text.h"

typedef struct {
    SourcePlace generated;
    uint32_t source, line, name; /* the first and the last may be out of range */
} MapSegment;

/* A zeroed value maps nothing. */
typedef struct {
    PathList sources, names;
    COLUMN(MapSegment) segments;
} SourceMap;

/* Reads the map that the script's last comment names or holds, or else PATH.map. Files are sought
 * below `root`, which is no part of the sources' paths. */
SourceMap source_map_open(const char *root, const char *path, Text script);
void source_map_free(SourceMap *map);

typedef struct {
    const char *file; /* NULL if the place is not mapped */
    uint32_t line;
} OriginalLine;

OriginalLine source_map_line(const SourceMap *map, SourcePlace place);

/* What an identifier of `size` bytes that ends before that place was called; or NULL. */
const char *source_map_name(const SourceMap *map, SourcePlace end, size_t size);
