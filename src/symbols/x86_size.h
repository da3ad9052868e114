/* The size of an x86 instruction follows from its form, whether or not a decoder knows what it
 * does. Capstone lacks many recent ones, and one wrong size would garble all that follows. */
#pragma once

#include "base/text.h"

typedef struct {
    size_t size;    /* 0 if the code ends too soon */
    bool is_vector; /* it has a VEX, EVEX or XOP prefix */
} X86Size;

X86Size x86_size(Text code, bool is_64_bit);
