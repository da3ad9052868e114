/* Adds nothing yet. */
#include "record/probe.h"

const Probe heap_probe = { 0 };
