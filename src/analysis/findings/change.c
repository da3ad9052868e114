#include "analysis/findings/survey.h"

void change_rule(Survey *survey)
{
    (void)survey;
}
