/* In a comparison, the user's functions that wait for longer or shorter than in the base. */
#pragma once

#include "analysis/findings/survey.h"

void tell_of_changed_waits(Survey *survey);
