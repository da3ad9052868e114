/* Where a thread's time went, in one flat list whose parts add up; over one stretch or many. */
#pragma once

#include "analysis/android/tables.h"
#include "analysis/place.h"

typedef enum {
    SPENT_RUNNING,
    SPENT_IN_SLICE, /* and no state was recorded */
    SPENT_COLLECTING,
    SPENT_RUNNABLE,
    SPENT_ON_CALL, /* to another process */
    SPENT_ON_LOCK,
    SPENT_ON_IO,
    SPENT_BLOCKED,
    SPENT_SLEEPING,
    SPENT_IDLE,   /* asleep outside any slice */
    SPENT_UNSEEN, /* neither a state nor a slice was recorded, or the thread did not exist yet */
    SPENT_KINDS,
} SpentKind;

typedef struct {
    SpentKind kind;
    StringId name;  /* of the innermost slice, without its numbers, or of a lock's owner; or 0 */
    ThreadId other; /* that served the longest call or held the lock; or NO_ID */
    int64_t time;
    int64_t longest;
    Place place; /* of the longest stretch */
} Spent;

/* Set `profile`, and leave the rest zero. */
typedef struct {
    const Profile *profile;
    int64_t total;
    int64_t by_kind[SPENT_KINDS];
    COLUMN(Spent) parts;
    COLUMN(Spent) work; /* by the name of any slice around it, the time of the first two kinds */
    Map positions;
} Spending;

void spending_add(Spending *spending, ThreadId thread, Interval time);
void spending_free(Spending *spending);

/* The part that best explains the whole: the largest of the largest kind or, if that is work, the
 * innermost slice that has a third of it, or else a fifth. Its time is 0 if nothing was spent. */
Spent spending_largest(const Spending *spending);

/* The work in and below the slices of a name, or NULL. */
const Spent *spending_work_named(const Spending *spending, StringId name);

/* Whether the longest stretch of some work is inside a slice with the name of `outer`. */
bool spent_lies_in(const Trace *trace, const Spent *spent, const Spent *outer);

/* Whether it says more than that the thread worked, or had nothing to do. */
static inline bool spent_is_telling(const Spent *spent)
{
    return spent->time && spent->kind != SPENT_IDLE &&
           (spent->name || spent->kind > SPENT_IN_SLICE);
}

/* One word, for programs. */
const char *spent_kind_name(SpentKind kind);

/* Appends a phrase such as "inflate" or "calling system_server", with names that are cut to
 * `width` cells. */
void spent_describe(const Trace *trace, const Spent *spent, size_t width, Buffer *words);

/* Whether that phrase is just the name of a slice. */
bool spent_is_only_named(const Trace *trace, const Spent *spent);

/* Makes a phrase begin a sentence, unless it begins with the name of that part. */
void spent_capitalize(const Trace *trace, const Spent *spent, Buffer *words);

/* The `width` at which a sentence fits two lines, if the rest of it has so many cells. */
size_t spent_room(size_t taken);
