/* The file that holds an interpreter: a program, or libpython. */
#pragma once

#include <stdbool.h>

#include "record/runtimes/python/layout.h"

typedef struct {
    bool is_python;
    char name[40];       /* as "Python 3.12" */
    bool is_readable;    /* else only those two are known */
    PythonLayout layout; /* with the real offsets */

    /* As linked. */
    uint64_t runtime;
    uint64_t loop, loop_size;
    uint64_t loop_offset; /* in the file */
} PythonImage;

PythonImage python_image_read(const char *path);
