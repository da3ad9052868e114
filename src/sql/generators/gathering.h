/* The rows of any query, gathered by an aggregate so that a generator can take them as an argument:
 *
 *     _intervals(id, ts, dur, partition...)
 *     _readings(id, ts, value, partition...)
 *
 * A row is left out if its second or third value is NULL. */
#pragma once

#include "sql/engine/generator.h"

enum { MAX_PARTITION_COLUMNS = 16 };

/* For Generator.columns: p0 to p15. BLOB is the type that leaves a value as it is. */
#define PARTITION_COLUMNS SIXTEEN_COLUMNS("p", " BLOB")
#define SIXTEEN_COLUMNS(name, type)                   \
    EIGHT_COLUMNS(name, type, 0, 1, 2, 3, 4, 5, 6, 7) \
    EIGHT_COLUMNS(name, type, 8, 9, 10, 11, 12, 13, 14, 15)
#define EIGHT_COLUMNS(name, type, a, b, c, d, e, f, g, h) \
    FOUR_COLUMNS(name, type, a, b, c, d) FOUR_COLUMNS(name, type, e, f, g, h)
#define FOUR_COLUMNS(name, type, a, b, c, d) \
    "," name #a type "," name #b type "," name #c type "," name #d type

typedef struct {
    int64_t id; /* or NO_NUMBER */
    int64_t ts;
    union {
        int64_t end; /* one that had not ended lasts until the trace does */
        double value;
    };
    uint32_t partition;
    bool is_endless;
} GatheredRow;

typedef COLUMN(GatheredRow) GatheredRows;

/* Partitions are numbered in the order of their values, among which NULL is the least. */
typedef struct {
    GatheredRows rows; /* by partition and time, and then as they came */
    size_t width;      /* the number of partition columns */
    size_t partition_count;
    COLUMN(SqlValue) values; /* `width` for each partition */
    Map known;
    Arena arena;
    size_t holders; /* beside SQLite; each must release it */
} Gathering;

/* NULL, with the error set, if the argument is no result of `aggregate`. */
Gathering *gathering_in(Generation *generation, size_t argument, const char *aggregate);
void gathering_release(void *gathering);

/* As strcmp, for partitions of two gatherings. */
int gathering_compare(const Gathering *a, uint32_t in_a, const Gathering *b, uint32_t in_b);

/* Appends the partition's values to the columns from `first` on. */
void gathering_generate(const Gathering *gathering, uint32_t partition, Generation *generation,
                        size_t first);

/* The position after the rows that share their partition with the one at `first`. */
size_t gathered_partition_end(const GatheredRows *rows, size_t first);
