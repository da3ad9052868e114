#include "analysis/findings/survey.h"

void compilation_rule(Survey *survey)
{
    (void)survey;
}
