/* Reads from a stack what it waits for, and which of the user's lines asked for that. */
#pragma once

#include "analysis/profile.h"
#include "formats/common/wait_calls.h"

typedef struct {
    const Profile *profile;
    Map calls;
    ByteColumn known; /* by FunctionId: one more than its Awaited, or 0 */
} WaitReader;

WaitReader wait_reader_new(const Profile *profile);
void wait_reader_free(WaitReader *reader);

typedef struct {
    Awaited awaited;
    StackId stack; /* the part that ends in the frame that told this; else all of it */
} StackWait;

/* Unless the thread is known to be off the CPU, only a leaf that waits counts. */
StackWait wait_of_stack(WaitReader *reader, StackId stack, bool is_off_cpu);

/* The user's frame that waits. Where that has no name it is the library function that it called,
 * without a line; and NO_ID if there is none either. Slow. */
Frame wait_caller(WaitReader *reader, StackWait wait);
