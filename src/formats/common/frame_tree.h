/* Stacks from a table of frames that name their parents, in any order. */
#pragma once

#include "model/builder.h"

/* Gives the stack of each frame, to be freed. `parents` holds indexes of frames or NO_ID, and a
 * frame whose location is NO_ID is left out of stacks. A cycle is cut, and counted in a warning. */
IdColumn frame_tree_stacks(const IdColumn *parents, const IdColumn *locations, Builder *builder);
