/* `--fail-above`: the verdict on a comparison. */
#pragma once

#include "cli/command.h"

/* STATUS_REGRESSION if it grew by more than `threshold`, a valid percentage; STATUS_BAD_INPUT if
 * either side is damaged or empty, or a step chose nothing. Says why on standard error. */
Status gate_judge(const CallTree *tree, const char *threshold);
