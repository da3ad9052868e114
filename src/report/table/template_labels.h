/* Labels for a list in which many names are instances of one template, as kernels are. */
#pragma once

#include "base/arena.h"
#include "base/text.h"

/* Replaces each name by one without signature or scopes. Where names have the same template, the
 * arguments with which they all begin become "...", so that they differ early. */
void template_labels_make(Text *names, size_t count, Arena *strings);
