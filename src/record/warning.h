/* What a recording lacks, as a note. `record` prints it, and it is among the file's warnings. */
#pragma once

#include "base/buffer.h"
#include "formats/perf/records.h"

/* The sentence names the cause and the remedy. */
void emit_warning(Buffer *out, int64_t time, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Its sentence; empty for any other record. */
Text warning_of(const PerfRecord *record);
