#include "analysis/findings/survey.h"

void straggler_rule(Survey *survey)
{
    (void)survey;
}
