/* The JVM's compilers describe inlined code only at calls and safepoints, unless they are asked for
 * more. Through the environment that cannot be done without a line on the program's output. */
#pragma once

#include "record/child.h"

/* Adds the options that ask for it, if `program` is one of a JDK's own launchers. */
void jvm_add_launch_options(const char *program, Words *options);
