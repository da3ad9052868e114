/* The part of the rule for the heap that finds leaks. */
#pragma once

#include "analysis/findings/survey.h"

/* Adds findings of the kind "leak", the largest first. */
void tell_of_leaks(Survey *survey);
