/* One line of ftrace text: its columns, and the events that its text stands for. */
#pragma once

#include "formats/ftrace/player.h"

typedef struct {
    int64_t ts;
    int32_t tid;
    int32_t pid; /* or NO_PID */
    uint32_t cpu;
    bool in_interrupt;
    Text task; /* empty if unknown */
    Text event;
    Text fields;
} FtraceLine;

/* Splits "task-tid (pid) [cpu] flags seconds: event: fields". */
bool ftrace_line_parse(Text text, FtraceLine *line);

/* Adds the line's events, or counts it in `tally`. */
void ftrace_line_decode(const FtraceLine *line, StringCache *strings, EventList *events,
                        KernelTally *tally);
