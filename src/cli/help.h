/* --help, written from the tables of commands, views and flags. */
#pragma once

#include "cli/options.h"

/* For the command that was named, or for the whole program. */
void help_print(const Options *options, FILE *file);
