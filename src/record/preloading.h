/* Whether a command will load a library that LD_PRELOAD names. */
#pragma once

#include "base/error.h"

/* Fails with the reason if it will not. A command that cannot be found or read passes. */
bool preloading_check(const char *command, Error *error);
