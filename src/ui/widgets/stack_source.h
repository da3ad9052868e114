/* Going from a sample's stack to its source. */
#pragma once

#include "ui/browser.h"

/* Shows the line at which a function stands in a stack, once `job` has found it. NO_ID stands for
 * the leaf. */
void stack_source_show(Job *job, Pane *pane, StackId stack, FunctionId function);
