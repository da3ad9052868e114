/* Adds nothing yet. */
#include "record/probe.h"

const Probe locks_probe = { 0 };
