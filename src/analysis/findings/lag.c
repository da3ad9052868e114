#include "analysis/findings/survey.h"

void lag_rule(Survey *survey)
{
    (void)survey;
}
