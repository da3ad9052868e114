#include "analysis/findings/survey.h"

void starvation_rule(Survey *survey)
{
    (void)survey;
}
