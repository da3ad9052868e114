/* All of a pprof profile but its samples: the tables that they refer to. */
#pragma once

#include "formats/format.h"
#include "proto/pprof.pb-c.h"

/* The fields of Profile. */
enum {
    PPROF_SAMPLE_TYPE = 1,
    PPROF_SAMPLE = 2,
    PPROF_MAPPING = 3,
    PPROF_LOCATION = 4,
    PPROF_FUNCTION = 5,
    PPROF_STRING = 6,
    PPROF_START = 9,
    PPROF_DURATION = 10,
    PPROF_PERIOD_TYPE = 11,
    PPROF_PERIOD = 12,
    PPROF_COMMENT = 13,
    PPROF_DEFAULT_TYPE = 14,
    PPROF_LAST_FIELD = 15,
};

typedef struct {
    MetricId metric;
    int64_t factor;
} PprofColumn;

typedef struct {
    Builder *builder;
    IdColumn strings;
    COLUMN(PprofColumn) columns; /* one for each of a sample's values */
    size_t count_column;         /* the value that counts samples, or SIZE_MAX */
    Map locations;               /* by the file's id: where its frames begin */
    IdColumn frames;             /* a list for each location, outermost first, ended by NO_ID */
    uint64_t bad_references;
} PprofTables;

void pprof_tables_read(PprofTables *tables, Builder *builder, Text profile);
void pprof_tables_free(PprofTables *tables);

StringId pprof_string(PprofTables *tables, int64_t index);
