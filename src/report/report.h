/* What `tracepane report VIEW` prints: facts, tables and notes, and the list of views. */
#pragma once

#include <stdio.h>

#include "analysis/calls/outline.h"
#include "report/table/table.h"

typedef enum { OUTPUT_TEXT, OUTPUT_TSV, OUTPUT_JSON, OUTPUT_CSV } OutputFormat;

typedef struct {
    OutputFormat format;
    size_t limit; /* rows of each table; 0 means a readable number in text, and otherwise all */
    size_t width; /* of text */
    bool ascii;
    bool color;
    const char *table; /* the key of the only table to write, or NULL */
} OutputStyle;

enum { USUAL_TEXT_ROWS = 30 };

/* A named value: a member of the JSON object and, if it has a title, a line of the text. */
typedef struct {
    TableColumn column;
    Cell cell;
} Fact;

typedef struct {
    const char *view;
    Buffer heading; /* whole lines that open the text output; they must be safe for a terminal */
    Buffer closing; /* likewise, after the tables */
    COLUMN(Fact) facts;
    COLUMN(Table *) tables; /* TSV has the first only */
    COLUMN(Text) notes;     /* what the reader should know, each with its remedy */
    CallTree *tree;
    Outline *outline;
    Arena strings;
} Report;

typedef struct {
    Profile *profile;
    const Selection *selection;
    const FlagValues *flags; /* those that the view declares; may be NULL */
    OutputStyle style;
    const Progress *progress; /* may be NULL */
} ViewRequest;

typedef struct {
    const char *name;
    const char *help;
    const Flag *flags;    /* may be NULL */
    const char *required; /* the name of a flag that must be given, or NULL */
    bool (*build)(const ViewRequest *request, Report *report, Error *error);
} View;

/* NULL beyond the last, and for an unknown name. */
const View *view_at(size_t index);
const View *view_find(const char *name);

/* The report takes over the table. Text in facts and notes is copied; keys and titles are not. */
void report_add_table(Report *report, Table *table);
void report_add_fact(Report *report, TableColumn column, Cell cell);
void report_add_note(Report *report, const char *format, ...) __attribute__((format(printf, 2, 3)));
void report_free(Report *report);

/* Computes the request's tree, which the report keeps, and adds its heading and its facts: metric,
 * unit and total. NULL on failure. */
const CallTree *report_add_tree(const ViewRequest *request, Report *report, Error *error);
const CallTree *report_add_flat_tree(const ViewRequest *request, Report *report, Error *error);

/* Adds a note for each thing that makes a tree less useful than it could be: too few samples,
 * missing symbols, missing call stacks and so on. */
void report_add_advice(Report *report, const CallTree *tree);

/* The same, without the trace's own warnings. */
void report_add_tree_advice(Report *report, const CallTree *tree);

/* The parts of that which name the inputs that a metric leaves out, and all that limits the base of
 * a comparison. */
void report_advise_on_inputs(Report *report, const Trace *trace, MetricId metric);
void report_advise_on_base(Report *report, const CallTree *tree);

/* Only the part of that which is about the samples themselves. */
void report_advise_on_samples(Report *report, const CallTree *tree);

/* The same for one function, such as callers that are unsure. Slow. */
void report_add_function_advice(Report *report, const CallTree *tree, FunctionId function);

/* The function that a value of --function names. NO_ID on failure. */
FunctionId report_find_function(const CallTree *tree, Text pattern, Error *error);

/* NULL if the report has no table with that key. */
Table *report_find_table(const Report *report, const char *key);

void report_write(const Report *report, const OutputStyle *style, FILE *file);
