#include "analysis/findings/survey.h"

void io_rule(Survey *survey)
{
    (void)survey;
}
