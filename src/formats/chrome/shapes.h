/* A producer writes its events in a few shapes: the same text, with other values in its holes. Once
 * a shape is learnt, an event is read by comparing the text between its values, and no key is
 * looked at. The result is always that of event_read. */
#pragma once

#include "formats/chrome/event_reader.h"

enum {
    SHAPES_PADDING = 64, /* so many zeros must follow any text that is given here */
    SHAPES_MARGIN = 32,  /* no event that is closer to the start of a text is read by its shape */
};

typedef struct Shapes Shapes;

/* The reader must outlive them. */
Shapes *shapes_new(EventReader *reader);
void shapes_free(Shapes *shapes);

/* `text` is an event that event_read took, after what separates it from the one before. */
void shapes_learn(Shapes *shapes, Text text);

/* Adds events of known shapes to the batch, from `offset` until one ends at `limit` or later.
 * Returns where the last one ended. */
size_t shapes_read(Shapes *shapes, Text text, size_t offset, size_t limit, Batch *batch);
