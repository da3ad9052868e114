/* Finds the lines of a trace in what surrounds them: atrace's preamble and compression, or the
 * sections of systrace's HTML page. */
#pragma once

#include "base/stream.h"

typedef enum {
    SECTION_EVENTS,
    SECTION_PROCESSES, /* rows of `ps` */
    SECTION_THREADS,   /* rows of `ps -T` */
    SECTION_JSON,
    SECTION_OTHER,
} Section;

typedef enum { PLACE_TEXT, PLACE_PAGE, PLACE_DATA_TAG, PLACE_SCRIPT_STRING } ContainerPlace;

typedef struct {
    Stream *stream;
    ContainerPlace place;
    Section section;
    bool at_section_start;
    uint64_t line_number;
    uint64_t json_bytes;
} Container;

bool container_is_page(Text head);

/* Where the text begins after atrace's "TRACE:" line, or 0 if there is none. */
size_t container_preamble_size(Text head);

bool container_open(Container *container, Stream *stream, Error *error);

/* The next line of events or of a listing, as `section` then says. */
bool container_next(Container *container, Text *line);

/* Where the text to come is nothing but events, appends whole lines of it as they are, about `size`
 * bytes. They are left for the caller to split and count, which it can do on any core. */
bool container_take_block(Container *container, size_t size, Buffer *block);
