/* The text of `tracepane query --list-modules NAME`: a module's comments, and those of its items.
 */
#pragma once

#include "sql/front/listing.h"

void module_manual_print(const SqlListing *listing, Text module, size_t width, FILE *file);
