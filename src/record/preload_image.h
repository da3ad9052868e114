/* The bytes of the library in `preload/`, which the build puts into the program. */
#pragma once

#include <stddef.h>

extern const unsigned char preload_image[];
extern const size_t preload_image_size;
