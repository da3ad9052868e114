/* What a pattern is compiled to. */
#pragma once

#include "base/column.h"
#include "sql/engine/regexp.h"

typedef enum {
    /* These take a character. */
    OP_CHARACTER,
    OP_SET, /* the ranges from `x` up to `y` */
    OP_NOT_SET,

    OP_MATCH,
    OP_JUMP,  /* by `x` */
    OP_FORK,  /* by `x` and, with less priority, by `y` */
    OP_MARK,  /* notes the position as mark `x` */
    OP_PLACE, /* `x` is one of ^ $ b B < > */
} RegexpOp;

/* Jumps are relative, so that code can be moved and copied. */
typedef struct {
    RegexpOp op;
    int32_t x, y;
    bool ignores_case;
} RegexpStep;

typedef struct {
    uint32_t first, last;
} RegexpRange;

enum { MARK_START, MARK_GROUP_START, MARK_GROUP_END, MARK_COUNT };

/* One way in which a match may go on. */
typedef struct {
    int32_t step;
    const char *marks[MARK_COUNT];
} RegexpPath;

typedef COLUMN(RegexpPath) RegexpPaths;

struct Regexp {
    COLUMN(RegexpStep) steps;
    COLUMN(RegexpRange) ranges;

    /* Room for regexp_find. */
    RegexpPaths paths, next_paths, forks;
    IntColumn visits; /* by step: the last round that came there */
    int64_t round;
};
