/* No recording says which step needs which, so the path is found backwards from the end: a process
 * waited for its child that ended last, and could start that child once the one before had ended.
 */
#include "analysis/steps/steps.h"

#include "base/alloc.h"
#include "base/sort.h"

/* How long it may take a parent to notice an end and start the next child. */
enum { REACTION = 20 * 1000 * 1000 };

/* A process, and the part of the path that is still to be explained by it or its descendants. */
typedef struct {
    uint32_t node;
    Interval time;
} Claim;

typedef struct {
    Steps *steps;
    COLUMN(Claim) claims;
    IdColumn children; /* of the claim in hand, in the order of their ends */
    IdColumn earliest; /* by position there: of the children from it on, the first to start */
} Walk;

static Interval life_of(const Walk *walk, uint32_t node)
{
    return walk->steps->times.at[node].life;
}

static int64_t busy_of(const Walk *walk, uint32_t node)
{
    return walk->steps->times.at[node].busy;
}

/* A parent did not wait for a child that outlived it. Of those that end together, as at the end of
 * the stretch, the longest comes last. */
static void list_children(Walk *walk, uint32_t node)
{
    const ProcessTree *tree = &walk->steps->tree;
    const ProcessNode *parent = &tree->nodes.at[node];
    IdColumn *children = &walk->children;
    children->count = 0;
    EACH_CHILD (child, tree, node) {
        const ProcessNode *own = &tree->nodes.at[child];
        if (interval_length(life_of(walk, child)) &&
            (!parent->has_ended || (own->has_ended && own->end <= parent->end)))
            column_push(children, child);
    }
    if (children->count > 1) {
        SORT_BY(children, i, -life_of(walk, children->at[i]).start, 1);
        SORT_BY(children, i, life_of(walk, children->at[i]).end, 1);
    }
    column_resize(&walk->earliest, children->count);
    for (size_t i = children->count; i-- > 0;) {
        const uint32_t own = children->at[i];
        const uint32_t later = i + 1 < children->count ? walk->earliest.at[i + 1] : own;
        walk->earliest.at[i] = life_of(walk, later).start < life_of(walk, own).start ? later : own;
    }
}

/* Whether `last` only waited while `other` worked, and then did what remained, as the later stages
 * of a pipeline do. */
static bool waited_for(const Walk *walk, uint32_t last, uint32_t other)
{
    const Interval own = life_of(walk, last), its = life_of(walk, other);
    const int64_t together = its.end - MAX(own.start, its.start), after = own.end - its.end;
    return together > after / 8 && busy_of(walk, other) >= interval_length(its) / 8 &&
           busy_of(walk, other) > busy_of(walk, last) - after &&
           busy_of(walk, last) - after <= together / 2 &&
           (after - REACTION) / 2 <= busy_of(walk, last);
}

/* The position of the busiest earlier child that the one there waited for; or its own. */
static size_t find_feeder(const Walk *walk, size_t position)
{
    enum { MOST_STAGES = 16 };
    const uint32_t last = walk->children.at[position];
    const Interval life = life_of(walk, last);
    size_t feeder = position;
    for (size_t i = position; i-- > 0 && position - i <= MOST_STAGES;) {
        const uint32_t other = walk->children.at[i];
        if (life_of(walk, other).start <= life.start + REACTION && waited_for(walk, last, other) &&
            (feeder == position || busy_of(walk, other) > busy_of(walk, walk->children.at[feeder])))
            feeder = i;
    }
    return feeder;
}

/* Hands the time from `start` to the end of what is left of a claim to a child. */
static void hand_down(Walk *walk, Claim *claim, uint32_t child, int64_t start)
{
    start = MAX(start, claim->time.start);
    if (start < claim->time.end)
        column_push(&walk->claims, (Claim){ child, { start, claim->time.end } });
    claim->time.end = MIN(claim->time.end, start);
}

static void keep(Walk *walk, Claim *claim, int64_t start)
{
    const Interval time = { MAX(start, claim->time.start), claim->time.end };
    if (time.start >= time.end)
        return;
    column_push(&walk->steps->path, (PathPiece){ time, claim->node });
    walk->steps->times.at[claim->node].critical += interval_length(time);
    claim->time.end = time.start;
}

/* A child may also start because one that still runs has come far enough, as under cargo. That
 * shows as a long gap since the last end, in which the parent was idle. */
static uint32_t find_running(const Walk *walk, const Claim *claim, size_t ended, int64_t last_end)
{
    const StepTimes *own = &walk->steps->times.at[claim->node];
    const int64_t gap = claim->time.end - last_end;
    if (ended == walk->children.count || gap <= REACTION || own->cpu - own->alone >= gap / 2)
        return NO_ID;
    const uint32_t child = walk->earliest.at[ended];
    return life_of(walk, child).start < claim->time.end - REACTION ? child : NO_ID;
}

static void explain(Walk *walk, Claim claim)
{
    list_children(walk, claim.node);
    const uint32_t *children = walk->children.at;
    for (size_t ended = walk->children.count; interval_length(claim.time) > 0;) {
        while (ended && life_of(walk, children[ended - 1]).end > claim.time.end)
            ended--;
        const int64_t last_end = ended ? life_of(walk, children[ended - 1]).end : claim.time.start;
        const uint32_t running = find_running(walk, &claim, ended, last_end);
        if (running != NO_ID) {
            hand_down(walk, &claim, running, life_of(walk, running).start);
            continue;
        }
        keep(walk, &claim, last_end);
        if (!ended)
            break;
        ended--;
        for (size_t feeder; (feeder = find_feeder(walk, ended)) != ended; ended = feeder)
            hand_down(walk, &claim, children[ended], life_of(walk, children[feeder]).end);
        hand_down(walk, &claim, children[ended], life_of(walk, children[ended]).start);
    }
}

void steps_find_path(Steps *steps)
{
    Walk walk = { .steps = steps };
    column_push(&walk.claims, (Claim){ 0, steps->time });
    while (walk.claims.count)
        explain(&walk, walk.claims.at[--walk.claims.count]);
    SORT_BY(&steps->path, i, steps->path.at[i].time.start, 1);
    column_free(&walk.claims);
    column_free(&walk.children);
    column_free(&walk.earliest);
}
