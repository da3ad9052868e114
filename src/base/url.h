/* The paths in file: URLs, by which script engines name their source. */
#pragma once

#include "base/text.h"

/* The path of a file:/// URL, with its %XX undone; a copy of anything else. To be freed. */
char *url_to_path(Text url);
