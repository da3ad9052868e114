/* A tree of the latest ends of intervals. */
#include "sql/engine/reach.h"

#include "base/alloc.h"

void reach_build(Reach *reach, ReachEnd *end, const void *context)
{
    size_t leaves = 1;
    while (leaves * REACH_BLOCK < reach->positions)
        leaves *= 2;
    column_resize(&reach->tree, 2 * leaves);
    int64_t *tree = reach->tree.at;
    for (size_t block = 0; block < leaves; block++)
        tree[leaves + block] = INT64_MIN;
    for (uint32_t position = 0; position < reach->positions; position++) {
        const int64_t time = end(context, position);
        int64_t *latest = &tree[leaves + position / REACH_BLOCK];
        *latest = MAX(*latest, time);
    }
    for (size_t node = leaves - 1; node > 0; node--)
        tree[node] = MAX(tree[2 * node], tree[2 * node + 1]);
}

void reach_free(Reach *reach)
{
    column_free(&reach->tree);
    *reach = (Reach){ 0 };
}

uint32_t reach_next(const Reach *reach, uint32_t position, int64_t time)
{
    if (position >= reach->positions)
        return reach->positions;
    const int64_t *tree = reach->tree.at;
    const size_t leaves = reach->tree.count / 2;
    size_t node = leaves + position / REACH_BLOCK;
    while (tree[node] < time) {
        while (node % 2 == 1)
            node /= 2;
        if (node == 0)
            return reach->positions;
        node++;
    }
    while (node < leaves)
        node = tree[2 * node] < time ? 2 * node + 1 : 2 * node;
    return MAX(position, (uint32_t)((node - leaves) * REACH_BLOCK));
}
