/* What producers mean by their slices, beyond what the format can say. */
#pragma once

#include "model/builder.h"

/* Gives a role to each slice of an input that has been read. */
void roles_assign(Builder *builder);
