/* Table functions that compute their rows. The modules are built on them. Each use
 * computes them anew and nothing is indexed, so SQL must keep one out of a join's inner loop: by
 * storing its rows, or with `LIMIT -1` in a subquery. */
#pragma once

#include <sqlite3.h>

#include "base/arena.h"
#include "sql/engine/data.h"

enum { GENERATOR_MAX_ARGUMENTS = 16, GENERATOR_MAX_COLUMNS = 40 };

typedef struct {
    ByteColumn types; /* SqlType */
    IntColumn bits;   /* of a number; or a position in Generation.texts */
} GeneratedColumn;

/* One use of a generator. */
typedef struct Generation Generation;
struct Generation {
    SqlData *data;
    sqlite3_value **arguments; /* only during `fill` */
    size_t argument_count;
    Error error;

    GeneratedColumn columns[GENERATOR_MAX_COLUMNS]; /* the first has a cell for every row */
    COLUMN(Text) texts;
    Arena arena;

    /* `fill` may set these, to give the rows in batches. `resume` adds one; false if it was the
     * last. */
    bool (*resume)(Generation *generation);
    void *state;
    void (*free_state)(void *state);
};

typedef struct {
    const char *name;
    const char *columns; /* as in CREATE TABLE, but that one without a type is an integer */
    size_t least_arguments;
    bool (*fill)(Generation *generation); /* false with the error set */
} Generator;

/* Lists that end with a generator without a name: one for each subject in generators/. */
extern const Generator sql_interval_generators[];
extern const Generator sql_intersection_generators[];
extern const Generator sql_slice_generators[];
extern const Generator sql_app_generators[];
extern const Generator sql_tree_generators[];

int sql_generators_register(sqlite3 *connection, SqlData *data);

/* Appends cells to the columns from `first` on; a column that gets none is NULL. Text is copied,
 * and the integer NO_NUMBER becomes NULL. */
void generate_cells(Generation *generation, size_t first, const SqlValue *cells, size_t count);

#define GENERATE(generation, ...)                                    \
    generate_cells(generation, 0, (const SqlValue[]){ __VA_ARGS__ }, \
                   sizeof((const SqlValue[]){ __VA_ARGS__ }) / sizeof(SqlValue))

static inline SqlValue generated_id(uint32_t id)
{
    return id == NO_ID ? sql_null() : sql_integer(id);
}

static inline SqlValue generated_length(int64_t from, int64_t to)
{
    return sql_integer(wrapping_subtract(to, from));
}

static inline SqlValue generated_string(const Generation *generation, StringId string)
{
    return sql_known_text(trace_text(generation->data->trace, string));
}

static inline bool generation_has_batch(const Generation *generation)
{
    enum { BATCH = 1024 };
    return generation->columns[0].types.count >= BATCH;
}

/* False, with the error set, once the query is cancelled. Ask where the rows may be many. */
static inline bool generation_may_go_on(Generation *generation)
{
    return !progress_cancelled(generation->data->progress) ||
           fail(&generation->error, "interrupted");
}
