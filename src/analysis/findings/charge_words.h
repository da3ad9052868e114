/* The words in which rules tell what a function is charged with. */
#pragma once

#include "analysis/calls/blame.h"
#include "analysis/findings/survey.h"

/* A function as the subject of a sentence. */
const char *charged_name(Survey *survey, FunctionId function);

/* The end of such a sentence: ", mostly in memcpy, called at app.c:42". It may be empty. */
const char *charged_place(Survey *survey, const Blame *blame, const Charge *charge);

/* What follows that, where the function's row of the call tree shows much more than its charge:
 * "; 80.1% with all that it calls". Otherwise it is empty. */
const char *charged_total(Survey *survey, const Blame *blame, FunctionId function);

/* What the charges add up to, such as "CPU time". */
const char *charged_whole(Survey *survey, const Blame *blame);

/* A finding whose evidence is the line of that charge, under the metric of its tree. */
Finding charged_finding(Survey *survey, const Blame *blame, const Charge *charge, const char *kind);
