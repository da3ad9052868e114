/* MD5, by which DWARF 5 names the content of a source file. It is no defence against forgery. */
#pragma once

#include "base/text.h"

typedef struct {
    uint8_t bytes[16];
} Md5;

Md5 md5_of(Text text);
