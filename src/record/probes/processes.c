/* Adds nothing yet. */
#include "record/probe.h"

const Probe processes_probe = { 0 };
