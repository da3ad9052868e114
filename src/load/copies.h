/* Tells the files that would count one recording twice. */
#pragma once

#include <stdbool.h>

/* Whether `path` is a backup, a draft or a compressed copy of a file beside it. */
bool is_copy_of_neighbour(const char *path);
