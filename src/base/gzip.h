/* Writing gzip. */
#pragma once

#include <stdio.h>

/* A file that compresses what it is given into `target`. Closing it ends the gzip member and leaves
 * `target` open, with any failure in its error flag. */
FILE *gzip_open(FILE *target);
