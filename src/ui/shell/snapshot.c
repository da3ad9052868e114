/* Reference counts. */
#include "ui/shell/snapshot.h"

#include "base/alloc.h"

Snapshot *snapshot_of_profile(Profile *profile)
{
    Snapshot *snapshot = ALLOC(Snapshot, 1);
    *snapshot = (Snapshot){ .profile = profile, .references = 1 };
    return snapshot;
}

Snapshot *snapshot_of_tree(Snapshot *owner, CallTree *tree)
{
    Snapshot *snapshot = snapshot_of_profile(owner->profile);
    snapshot->tree = tree;
    snapshot->owner = snapshot_hold(owner);
    return snapshot;
}

Snapshot *snapshot_hold(Snapshot *snapshot)
{
    if (snapshot)
        snapshot->references++;
    return snapshot;
}

void snapshot_release(Snapshot *snapshot)
{
    if (!snapshot || --snapshot->references)
        return;
    if (snapshot->owner) {
        call_tree_free(snapshot->tree);
        snapshot_release(snapshot->owner);
    } else {
        profile_free(snapshot->profile);
    }
    free(snapshot);
}
