/* What a view has found: facts, tables and notes. */
#pragma once

#include <stdio.h>

#include "analysis/calls/outline.h"
#include "report/table/table.h"

/* A report for a pane is drawn, not written. */
typedef enum { OUTPUT_TEXT, OUTPUT_TSV, OUTPUT_JSON, OUTPUT_CSV, OUTPUT_PANE } OutputFormat;

typedef struct {
    OutputFormat format;
    size_t limit; /* rows of each table; 0 means a readable number in text, and otherwise all */
    size_t width; /* of text */
    bool ascii;
    bool color;
    const char *table; /* the key of the only table to write, or NULL */
} OutputStyle;

enum { USUAL_TEXT_ROWS = 30 };

/* How many rows of a table have to be in order. */
static inline size_t output_row_limit(const OutputStyle *style)
{
    return style->limit ? style->limit : style->format == OUTPUT_TEXT ? USUAL_TEXT_ROWS : SIZE_MAX;
}

/* A named value: a member of the JSON object and, if it has a title, a line of the text. */
typedef struct {
    TableColumn column;
    Cell cell;
} Fact;

typedef struct {
    const char *view;
    COLUMN(Fact) facts;
    COLUMN(Table *) tables; /* TSV has the first only */
    COLUMN(Text) notes;     /* what the reader should know, each with its remedy */

    /* Whole lines for people, before and after the tables. They must be safe for a terminal, and
     * say nothing that the facts and tables do not: see report_tell. */
    Buffer heading, closing;

    const CallTree *tree;
    CallTree *own_tree; /* the same, unless it is the request's */
    Outline *outline;
    Arena strings;
} Report;

/* The report takes over the table. Text in facts and notes is copied; keys and titles are not. */
void report_add_table(Report *report, Table *table);
void report_add_fact(Report *report, TableColumn column, Cell cell);

/* Adds a fact without a title, and gives it in words for the heading or closing. They live as long
 * as the report. */
const char *report_tell(Report *report, const char *key, CellType type, Unit unit, Cell cell);

/* The same for text, which comes back safe for a terminal. */
const char *report_tell_text(Report *report, const char *key, Text text);

/* NULL if there is none with that key. */
const Fact *report_find_fact(const Report *report, const char *key);

void report_add_note(Report *report, const char *format, ...) __attribute__((format(printf, 2, 3)));
void report_free(Report *report);

/* Adds a note for each thing that makes a tree less useful than it could be: too few samples,
 * missing symbols, missing call stacks and so on. */
void report_add_advice(Report *report, const CallTree *tree);

/* The same, without the trace's own warnings. */
void report_add_tree_advice(Report *report, const CallTree *tree);

/* The parts of that which name the inputs that a metric leaves out, and all that limits the base of
 * a comparison. */
void report_advise_on_inputs(Report *report, const Trace *trace, MetricId metric);
#define IS_LEFT_OUT "is left out" /* follows the path in such a note */
void report_advise_on_base(Report *report, const CallTree *tree);

/* Only the parts of that which are about the samples themselves, and about missing symbols. */
void report_advise_on_samples(Report *report, const CallTree *tree);
void report_advise_on_symbols(Report *report, const CallTree *tree);

/* The same for one function, such as callers that are unsure. Slow. */
void report_add_function_advice(Report *report, const CallTree *tree, FunctionId function);

/* NULL if the report has no table with that key. */
Table *report_find_table(const Report *report, const char *key);

void report_write(const Report *report, const OutputStyle *style, FILE *file);
