/* The source that a share file holds: that of the functions with weight, or whole files. */
#pragma once

#include "export/share_writer.h"

typedef struct ShareSources ShareSources;

ShareSources *share_sources_new(ShareWriter *writer);

/* Notes a frame that the file has, at that location. */
void share_sources_use(ShareSources *self, Frame frame, const Location *location);

/* Writes the table, says so among the export's remarks, and frees `self`. */
void share_sources_finish(ShareSources *self);
