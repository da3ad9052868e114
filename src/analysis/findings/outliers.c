#include "analysis/findings/survey.h"

void outliers_rule(Survey *survey)
{
    (void)survey;
}
