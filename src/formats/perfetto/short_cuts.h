/* Short cuts for the two things that come by the million. Each takes what is of the usual form off
 * the front of a cursor, and leaves anything else, and the last few bytes, to the plain decoders.
 */
#pragma once

#include "formats/perfetto/packets.h"

/* Packets that have a TrackEvent, and besides only times, flags and who wrote them. */
void take_usual_packets(Cursor *file, Piece *piece);

/* The events of a bundle that begin or end an atrace slice. Returns the latest time, or 0. */
int64_t take_usual_markers(Cursor *bundle, EventList *events, StringCache *strings);
