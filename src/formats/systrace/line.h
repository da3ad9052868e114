/* One line of ftrace text: its columns, and the events that its text stands for. */
#pragma once

#include "formats/ftrace/player.h"

typedef struct {
    int64_t ts;
    int32_t tid;
    int32_t pid; /* or NO_PID */
    uint32_t cpu;
    bool in_interrupt;
    bool has_ticks; /* its time is a whole number, on a clock whose unit the kernel does not know */
    Text task;      /* empty if unknown */
    Text event;
    Text fields;
} FtraceLine;

/* Splits "task-tid (pid) [cpu] flags seconds: event: fields". */
bool ftrace_line_parse(Text text, FtraceLine *line);

/* Splits "task-tid (pid)" alone. */
bool ftrace_task_parse(Text text, FtraceLine *line);

/* Adds the line's events, or counts it in `tally`. False for a kind of event that it does not know.
 */
bool ftrace_line_decode(const FtraceLine *line, StringCache *strings, EventList *events,
                        KernelTally *tally);
