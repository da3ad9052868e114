#include "analysis/findings/survey.h"

void hot_rule(Survey *survey)
{
    (void)survey;
}
