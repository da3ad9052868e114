/* What other tables take from Trace.system_facts. */
#pragma once

#include "sql/engine/schema.h"

/* For SqlSchema.open: the tracks or the slices, with what the functions below need. */
size_t sql_open_with_track_facts(SqlData *data, const SqlSchema *schema);

/* For SqlColumn.via: from a track to the fact that describes it, or to that of its GPU. */
uint32_t sql_to_counter_fact(SqlData *data, uint32_t track);
uint32_t sql_to_gpu_fact(SqlData *data, uint32_t track);

/* For a row that is a fact: the argument `key`, if it has the column's type; and its arg_set_id. */
SqlValue sql_fact_arg(const SqlCell *cell);
SqlValue sql_fact_args(const SqlCell *cell);

typedef enum { SQL_MONOTONIC, SQL_REALTIME } SqlClock;

/* What the clock showed at a time of the trace, by the latest snapshot until then or else the
 * first. It is never more than at the next, since a clock may stop. False if no snapshot has it. */
bool sql_read_clock(SqlData *data, SqlClock clock, int64_t ts, int64_t *reading);
