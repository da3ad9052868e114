/* `--fail-above`: the verdict on a comparison; and whether a selection chose anything. */
#pragma once

#include "cli/command.h"

/* STATUS_REGRESSION if it grew by more than `threshold`, a valid percentage; STATUS_BAD_INPUT if
 * either side is damaged or empty, or a step chose nothing. Says why on standard error. */
Status gate_judge(const CallTree *tree, const char *threshold);

/* Fails, and names the step, if one matches nothing or the steps leave nothing for such a file. */
bool gate_check_export(Profile *profile, const Selection *selection, const Exporter *exporter,
                       Error *error);
