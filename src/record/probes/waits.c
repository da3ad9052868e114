/* Adds nothing yet. */
#include "record/probe.h"

const Probe waits_probe = { 0 };
