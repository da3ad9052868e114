/* What `record` and `top` share. */
#pragma once

#include "cli/options.h"
#include "record/settings.h"

/* On success `command`, for the caller to free, ends with NULL; with -p it holds nothing else. */
bool record_read_options(const Options *options, RecordSettings *settings, WordList *command,
                         Error *error);
