/* Fetches files by build id from the servers in $DEBUGINFOD_URLS. Without that variable nothing is
 * loaded and nothing is sent. */
#pragma once

#include "base/error.h"

typedef enum { FETCH_EXECUTABLE, FETCH_DEBUG_FILE, FETCH_SOURCE } FetchKind;

bool debuginfod_is_enabled(void);

/* The path of a local copy, to be freed; or NULL. `source` is used by FETCH_SOURCE only. */
char *debuginfod_fetch(FetchKind kind, const char *build_id, const char *source, Error *error);
