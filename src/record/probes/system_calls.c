/* Adds nothing yet. */
#include "record/probe.h"

const Probe system_calls_probe = { 0 };
