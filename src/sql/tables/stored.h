/* How SQL shows the columns that model/tables.h describes. */
#pragma once

#include "model/tables.h"
#include "sql/engine/schema.h"

/* The named columns of a table, in their order. */
SqlColumns sql_stored_columns(TraceTable table);

SqlType sql_stored_type(const StoredColumn *column);

/* A cell that means something by itself: not arguments, nor of the scheduler or the CPU clock.
 * In an optional column, 0 is NULL. */
SqlValue sql_stored_value(const Trace *trace, const StoredColumn *column, size_t row);

/* For SqlColumn.via: the stored row of a sample in SQL; a row of states, if it is a running one;
 * a slice's arg_set_id. */
uint32_t sql_to_sample(SqlData *data, uint32_t row);
uint32_t sql_if_running(SqlData *data, uint32_t row);
uint32_t sql_to_slice_args(SqlData *data, uint32_t slice);
