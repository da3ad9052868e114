/* One line of the function_graph tracer, of whose columns any may be switched off:
 *
 *     100.000002 |   0)   cat-412    |  d..1. | + 11.500 us   |    rw_verify_area();
 */
#pragma once

#include "formats/systrace/line.h"

typedef enum {
    GRAPH_ENTRY,
    GRAPH_LEAF, /* an entry and its exit */
    GRAPH_EXIT,
    GRAPH_COMMENT, /* another event, or a marker */
    GRAPH_SWITCH,  /* the CPU's next lines are another task's */
    GRAPH_ORNAMENT,
} GraphLineKind;

typedef struct {
    int32_t tid; /* NO_PID if the line names none */
    Text name;
} GraphTask;

typedef struct {
    GraphLineKind kind;
    int64_t ts, dur; /* or NO_NUMBER */
    int32_t cpu;     /* or NO_CPU */
    uint32_t indent;
    GraphTask task;
    GraphTask previous; /* of a switch */
    Text name;          /* of the function, which an exit may lack; or the comment */
    Text arguments, result;
} GraphLine;

bool graph_line_parse(Text text, GraphLine *line);

/* The same for trace-cmd's funcgraph_entry and funcgraph_exit. False for any other event. */
bool graph_line_of_event(const FtraceLine *event, GraphLine *line);
