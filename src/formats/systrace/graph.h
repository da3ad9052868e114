/* Makes slices of the function_graph tracer's lines. Their durations have nanoseconds, but their
 * times only microseconds, or are missing. So calls nest by their indentation, keep their
 * durations, and start as near to their printed times as that allows. */
#pragma once

#include "formats/systrace/graph_line.h"

/* A line of a call, and later the call. */
typedef struct {
    int64_t ts, dur; /* NO_NUMBER while unknown */
    int64_t inner;   /* the sum of its children; while placing, of those still to be placed */
    int64_t room;    /* while placing: where its children that are placed begin */
    uint32_t parent;
    uint32_t indent;
    int32_t tid; /* or NO_PID */
    uint32_t cpu;
    StringId name, arguments, result;
    uint8_t kind; /* GraphLineKind; GRAPH_ENTRY until it has ended */
    bool is_unfinished;
} GraphCall;

typedef struct {
    bool has_switched;
    int32_t first_tid, tid;
    ThreadId threads[2]; /* plus one: for a task that is never named, and for the idle one */
} GraphCpu;

/* All but `player` starts as zeros. */
typedef struct {
    Player *player;
    COLUMN(GraphCall) lines;
    COLUMN(GraphCpu) cpus;
    uint32_t switched_cpu; /* the latest, for lines that name none */
    Map names;             /* tid: the StringId that it last had */
    ByteColumn args;
} Graph;

/* Takes the lines in the file's order. Adds the events that comments stand for. */
void graph_add(Graph *graph, const GraphLine *line, EventList *events);

/* Queues the calls as events, which the Player must hand to graph_play with the Graph. */
void graph_finish(Graph *graph, EventQueue *queue);
size_t graph_play(void *graph, const SystemEvent *event, size_t count);

void graph_free(Graph *graph);
