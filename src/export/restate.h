/* The flags of a screen, as they must read in the trace of an excerpt, where times count from
 * another start and ids are renumbered. Both append flags, each after a blank. */
#pragma once

#include "export/export.h"

/* The request's view, which goes with the excerpt's own selection. */
void restate_view(const Export *export, Buffer *flags);

/* False if what the bookmark shows lies outside the excerpt. */
bool restate_bookmark(const Export *export, Text original, Buffer *flags);
