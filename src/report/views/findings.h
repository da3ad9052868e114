/* The findings, for the summary and for the browser. */
#pragma once

#include "analysis/findings/findings.h"
#include "report/view.h"

/* Adds the table of a tree's first findings, without doubts, and their sentences to the heading. */
void findings_add_first(const ViewRequest *request, Report *report, size_t count);

/* The same for all findings of these kinds, which have blanks between them. */
void findings_add_kinds(const ViewRequest *request, Report *report, const char *kinds);

/* Those of a report of the view of findings; the Nth is row N of its table. */
const Findings *findings_of_report(const Report *report);
