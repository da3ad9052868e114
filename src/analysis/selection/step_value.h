/* The little languages in the values of steps: times, lists of tasks and numbers, code places. */
#pragma once

#include "analysis/selection/scope.h"

/* Stands for the id of a thread or process that was recorded without one. */
#define UNKNOWN_TASK "none"

/* "START..END", as times on the trace's clock, cut to the trace. `trace` may be NULL, to check the
 * syntax alone. */
bool time_range_parse(Text text, const Trace *trace, Interval *range);
void time_range_print(Buffer *text, const Trace *trace, Interval range);

typedef enum { TASK_THREADS, TASK_PROCESSES } TaskKind;

/* Sets the byte of each thread or process that "12,14.2" names. `trace` may be NULL likewise. */
bool task_list_parse(Text text, const Trace *trace, TaskKind kind, uint8_t *chosen);
void task_list_print(Buffer *text, const Trace *trace, TaskKind kind, const uint32_t *ids,
                     size_t count);

/* For lists such as "0,2-5". */
bool number_list_is_valid(Text text);
bool number_list_has(Text text, int64_t number);

/* Adds a bit for each SampleState that is named. */
bool state_list_parse(Text text, uint32_t *states);

/* "FILE:N" and "[OBJECT:]0xADDRESS". */
bool line_parse(Text text, Text *file, uint32_t *line);
bool address_parse(Text text, Text *object, uint64_t *address);
