/* The answer behind the view of why, for a pane that draws more than its table. */
#pragma once

#include "analysis/why/why.h"
#include "report/report.h"

const Why *why_of_report(const Report *report);
