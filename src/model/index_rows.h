/* The part of trace_index that groups rows, and summarises them in blocks. */
#pragma once

#include "model/trace.h"

void index_group_rows(Trace *trace, unsigned jobs);
