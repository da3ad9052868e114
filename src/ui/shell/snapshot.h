/* Shared ownership of a Profile and the trees made from it, so that a job can finish with a trace
 * that the browser has already replaced. Counted on the input thread only. */
#pragma once

#include "analysis/calls/call_tree.h"

typedef struct Snapshot Snapshot;

struct Snapshot {
    Profile *profile;
    CallTree *tree;  /* NULL in the snapshot that owns the profile */
    Snapshot *owner; /* of the profile; NULL in that one */
    unsigned references;
};

/* Both take over their last argument, and give one reference. */
Snapshot *snapshot_of_profile(Profile *profile);
Snapshot *snapshot_of_tree(Snapshot *owner, CallTree *tree);

/* Both accept NULL. */
Snapshot *snapshot_hold(Snapshot *snapshot);
void snapshot_release(Snapshot *snapshot);
