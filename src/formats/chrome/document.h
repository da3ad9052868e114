/* The file around the events: a bare list, one event a line, or an object that holds the list among
 * other members. It takes the text in order, as it comes, and knows where in the file it is. */
#pragma once

#include "formats/chrome/decoder.h"
#include "formats/chrome/importer.h"

typedef enum {
    PLACE_OUTSIDE, /* before a file, or after one that another may follow */
    PLACE_MEMBERS, /* in the object, between members */
    PLACE_EVENTS,
} Place;

typedef struct {
    const Input *input;
    Importer importer;
    Place place;
    bool in_object;
    bool list_is_open;     /* a bracket promised an end */
    bool has_event_list;   /* this is a trace, even if an empty one */
    uint64_t lines, bytes; /* consumed so far */
    int64_t time_base;     /* or 0 */
    int32_t rank;
    Buffer system_trace;
    Buffer scratch;
} Document;

typedef enum { OBJECT_UNDECIDED, OBJECT_EVENT, OBJECT_TRACE, OBJECT_OTHER } TopObject;

/* What the object at the start of `text` is, as far as the text shows. */
TopObject document_classify(Text text);

Document document_start(const Input *input, bool dftracer);

/* Takes a batch that was decoded from `text`, which holds `lines` line feeds. The document must be
 * among its events. */
void document_take_batch(Document *document, const Batch *batch, Text text, size_t lines);

/* Consumes what it can of a text that is padded for the decoder, and returns its size. The rest
 * must be offered again with more after it, unless this is the `last` text. */
size_t document_take_text(Document *document, Text text, bool last, Decoder *decoder, Batch *batch);

/* Frees the document's memory. Fails if it held nothing to show. */
bool document_finish(Document *document, Error *error);

/* ---- members.c ---- */

/* Uses a member of the top-level object other than the list of events. */
void document_take_member(Document *document, Text key, Json *value);
