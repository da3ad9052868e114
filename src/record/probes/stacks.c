/* Adds nothing yet. */
#include "record/probe.h"

const Probe stacks_probe = { 0 };
