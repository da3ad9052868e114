/* The syntax of a line of strace's log, but for a call's arguments:
 *
 *     [TID | TID<COMM> | [pid TID]] [TIME] NAME(ARGUMENTS) = RESULT [ERRNO (text)] [<SECONDS>] */
#pragma once

#include "base/buffer.h"
#include "model/ids.h"

typedef enum { LINE_CALL, LINE_RESUMED, LINE_SIGNAL, LINE_EXIT, LINE_SUPERSEDED } StraceLineKind;

typedef enum { STAMP_NONE, STAMP_OF_DAY, STAMP_SECONDS } StampKind;

typedef struct {
    int64_t value; /* nanoseconds */
    StampKind kind;
    bool is_coarse; /* it has less than microseconds */
} Stamp;

typedef struct {
    StraceLineKind kind;
    int32_t tid; /* or 0 */
    Text comm;
    Stamp stamp;
    Text name; /* of the call or signal */
    Text rest; /* what follows the name and its bracket; of LINE_SUPERSEDED, the other tid */
} StraceLine;

/* The line without blanks at its end, colours and no-break spaces, which it gets from a terminal or
 * a web page: strace escapes all such bytes of its own. The result may lie in `scratch`. */
Text strace_line_plain(Text text, Buffer *scratch);

/* Looks only at how the line begins. */
bool strace_line_parse(Text text, StraceLine *line);

typedef struct {
    Text arguments;
    bool is_unfinished;  /* then nothing else is known */
    int64_t result, dur; /* or NO_NUMBER */
    Text error;
    Text opened; /* what follows the result, such as "</etc/passwd>" */
} StraceEnding;

/* False if the text does not end as a call's line does. */
bool strace_ending_parse(Text rest, StraceEnding *ending);

/* Takes a number in C's notation off the text. Those of 64 bits wrap. */
bool strace_take_number(Text *text, int64_t *number);
