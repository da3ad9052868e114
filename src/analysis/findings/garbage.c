#include "analysis/findings/survey.h"

void garbage_rule(Survey *survey)
{
    (void)survey;
}
