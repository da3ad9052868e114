/* What the pane of `report gpu` must know of it. */
#pragma once

#include "report/view.h"

/* With more devices than this, people get the tables `outliers` and `step_outliers` in place of
 * `rows` and `steps`. */
enum { GPU_FEW_DEVICES = 8 };
