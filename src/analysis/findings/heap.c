#include "analysis/findings/survey.h"

void heap_rule(Survey *survey)
{
    (void)survey;
}
