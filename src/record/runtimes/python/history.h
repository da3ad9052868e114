/* What one thread was lately found to do, and which of that belongs to a sample.
 *
 * The kernel copies the native stack at one moment, and we read Python's at another. But the loop
 * keeps the address of its instruction in a register, so a sample can vouch for a reading. */
#pragma once

#include "record/runtimes/python/walk.h"
#include "record/runtimes/witness.h"

typedef struct {
    int64_t since, until; /* it was the same at all readings between those */
    bool holds_gil;       /* else its frames could not move */
    bool is_frozen;       /* the thread was off the CPU, so it stands for no sample */
    bool was_used, was_moved;
    PythonStack stack;
} PythonReading;

typedef COLUMN(PythonReading) PythonHistory;

/* Copies the stack. Forgets what no sample from `needed_from` on can have a use for. */
void python_history_add(PythonHistory *history, const PythonReading *reading, int64_t needed_from);
void python_history_free(PythonHistory *history);

/* The thread was off the CPU between those times. */
void python_history_freeze(PythonHistory *history, int64_t from, int64_t to);

/* The stack that it had at the readings before and after then, without the GIL; or NULL. */
const PythonStack *python_history_around(const PythonHistory *history, int64_t time);

typedef struct {
    int64_t time;
    bool is_wait;          /* the thread left the CPU */
    Witness *witness;      /* of its native stack */
    uint64_t longest_call; /* see PythonLayout */
    int64_t interval;      /* between two readings */
} PythonQuestion;

typedef struct {
    const PythonStack *stack; /* NULL if none will do */
    bool is_joined;           /* the thread was at this very instruction */
} PythonAnswer;

/* Questions come in the order of their times. */
PythonAnswer python_history_ask(PythonHistory *history, const PythonQuestion *question);
