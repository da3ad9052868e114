/* Prints the results of a script as they come: as trace_processor's CSV, or text, TSV or JSON. */
#pragma once

#include "report/report.h"
#include "sql/script.h"

/* Runs the script to its end or its failure. Results are set apart by an empty line; in JSON each
 * is one object. Stops early, without a failure, if the file can take no more. */
void sql_output_script(SqlScript *script, const OutputStyle *style, FILE *file);

/* Appends the line that is at fault, and below it a caret at the place. */
void sql_output_place(const SqlFailure *failure, Buffer *lines);
