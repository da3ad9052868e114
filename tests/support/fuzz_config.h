/* The fuzz target for the config file. */
#pragma once

#include "base/text.h"

/* Applies the bytes as a config. False if a line was wrong. */
bool fuzz_config(Text bytes);
