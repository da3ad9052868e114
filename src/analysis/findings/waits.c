#include "analysis/findings/survey.h"

void waits_rule(Survey *survey)
{
    (void)survey;
}
