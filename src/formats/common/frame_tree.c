/* Each frame is visited once: the walk up from it stops at the first that has a stack. */
#include "formats/common/frame_tree.h"

#define UNVISITED NO_ID
#define ON_PATH (NO_ID - 1)

IdColumn frame_tree_stacks(const IdColumn *parents, const IdColumn *locations, Builder *builder)
{
    IdColumn stacks = { 0 }, path = { 0 };
    for (size_t i = 0; i < parents->count; i++)
        column_push(&stacks, UNVISITED);
    uint64_t cycles = 0;
    for (uint32_t leaf = 0; leaf < parents->count; leaf++) {
        uint32_t frame = leaf;
        for (; frame != NO_ID && stacks.at[frame] == UNVISITED; frame = parents->at[frame]) {
            stacks.at[frame] = ON_PATH;
            column_push(&path, frame);
        }
        const bool cycle = frame != NO_ID && stacks.at[frame] == ON_PATH;
        cycles += cycle;
        StackId stack = frame == NO_ID || cycle ? EMPTY_STACK : stacks.at[frame];
        while (path.count) {
            frame = path.at[--path.count];
            if (locations->at[frame] != NO_ID)
                stack = builder_stack(builder, stack, locations->at[frame]);
            stacks.at[frame] = stack;
        }
    }
    builder_warn(builder, WARNING_ERROR, cycles, "stacks that lead back to themselves were cut");
    column_free(&path);
    return stacks;
}
