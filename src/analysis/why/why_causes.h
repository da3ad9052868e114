/* The tree behind a Why: stretches of time are added to causes, which merge when they are the same
 * thing, and the tree is then pruned and put into words. */
#pragma once

#include "analysis/why/why.h"
#include "base/buffer.h"
#include "base/map.h"

typedef uint32_t CauseId;

enum { ROOT_CAUSE = 0 };

/* One stretch of time, and what it was spent on. */
typedef struct {
    WhyKind kind;
    uint64_t key; /* stretches with equal keys, kinds and parents add up */
    int64_t start, end;
    Place target;

    ThreadId thread;   /* the CPU's holder, the server or the waker; NO_ID if unknown */
    ProcessId known;   /* that of the thread which waited for it */
    StringId name;     /* of the slice, the server's work or the kernel function */
    StringId protocol; /* of WHY_REMOTE: the category of the call */
    StateClass state;  /* of WHY_STATE */
    uint32_t cpu;      /* of WHY_CPU */
    bool by_interrupt; /* of WHY_WAKER */
    bool for_io;       /* of WHY_FUNCTION */

    /* Of WHY_WAKER: the lock that it waited for, or NULL. With `is_holder` no waker is known, and
     * `thread` is the one that held it. */
    const LockWait *lock;
    bool is_holder;

    /* Of WHY_DEVICE: the words around `name`, or NULL. Its thread follows them. */
    const char *before, *after;
} Blame;

typedef struct {
    Blame longest;
    int64_t dur;
    int64_t last_end;
    uint32_t count;
    CauseId first_child, next_sibling; /* ROOT_CAUSE for none */
    bool several_threads, several_cpus;
} Cause;

typedef struct {
    const Trace *trace;
    COLUMN(Cause) all;
    Map by_key;
    Map counted; /* (slice, cause) */
} Causes;

Causes causes_new(const Trace *trace);
void causes_free(Causes *causes);

CauseId causes_add(Causes *causes, CauseId parent, const Blame *blame);

/* Appends "for the lock `table`", and its holder if that stands for the waker. */
void blame_describe_lock(Buffer *text, const Trace *trace, const Blame *blame);

/* Appends the words of a WHY_DEVICE. */
void blame_describe_device(Buffer *text, const Trace *trace, const Blame *blame);

/* Fills `lines` and `by_state`, leaving out what is too small a part of `why->dur` to matter. */
void causes_write(const Causes *causes, Why *why);

/* After that, fills `verdict`, a sentence that starts with `subject`. `asked` may be NO_ID. */
void causes_judge(const Causes *causes, Text subject, SliceId asked, Why *why);
