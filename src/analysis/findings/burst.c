#include "analysis/findings/survey.h"

void burst_rule(Survey *survey)
{
    (void)survey;
}
