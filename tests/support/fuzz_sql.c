#include "support/fuzz_sql.h"

#include "base/alloc.h"
#include "model/builder.h"
#include "sql/parse/assist.h"
#include "sql/script.h"

enum { STEPS_IN_A_ROUND = 1000, MOST_ROUNDS = 200, LONGEST_VALUE = 1 << 16 };

static void assist(Text bytes)
{
    SqlListing listing = { 0 };
    sql_listing_add_script(&listing, bytes);
    SqlCompletion completion = sql_complete(&listing, bytes, text_hash(bytes) % (bytes.size + 1));
    column_free(&completion.words);
    sql_listing_free(&listing);
}

static int has_run_too_long(void *rounds)
{
    return ++*(unsigned *)rounds > MOST_ROUNDS;
}

static void check_place(const SqlFailure *failure, Text bytes)
{
    if (failure->is_elsewhere || failure->offset > bytes.size || !*failure->error.message ||
        failure->caret > strlen(failure->excerpt))
        abort();
}

static bool run(SqlDatabase *database, Text bytes)
{
    /* Without attached databases, a script can write no file. */
    sqlite3 *connection = sql_database_connection(database);
    unsigned rounds = 0;
    sqlite3_limit(connection, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_limit(connection, SQLITE_LIMIT_LENGTH, LONGEST_VALUE);
    sqlite3_progress_handler(connection, STEPS_IN_A_ROUND, has_run_too_long, &rounds);
    SqlScript *script = sql_script_open(database, bytes);
    while (sql_script_next_result(script))
        while (sql_script_next_row(script))
            continue;
    const SqlFailure *failure = sql_script_failure(script);
    if (failure)
        check_place(failure, bytes);
    const bool accepted = !failure;
    sql_script_close(script);
    sqlite3_progress_handler(connection, 0, NULL, NULL);
    return accepted;
}

/* Some pragmas change the whole process. */
static bool has_pragma(Text bytes)
{
    for (; bytes.size; bytes = text_from(bytes, 1))
        if (sql_is_same_name(text_head(bytes, 6), TEXT("pragma")))
            return true;
    return false;
}

bool fuzz_sql(Text bytes)
{
    static const SymbolOptions usual_places;
    assist(bytes);
    if (has_pragma(bytes))
        return false;
    Profile *profile = profile_new(builder_finish(builder_new(), 1), &usual_places, 1);
    const SqlSource source = sql_source_of(profile);
    Error error;
    SqlDatabase *database = sql_database_open(&source, &error);
    if (!database)
        abort();
    const bool accepted = run(database, bytes);
    sql_database_close(database);
    profile_free(profile);
    return accepted;
}
