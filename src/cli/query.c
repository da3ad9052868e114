/* `tracepane query FILE... SQL`: runs SQL on a trace and prints the results. */
#include <sys/stat.h>
#include <unistd.h>

#include "base/stream.h"
#include "cli/command.h"
#include "cli/module_manual.h"
#include "model/units.h"
#include "sql/front/library.h"
#include "sql/output.h"

#define MAX_SQL_SIZE ((size_t)256 << 20)

static const Flag flags[] = {
    { "file", 'f', "FILE.sql", "read the SQL from a file; - is standard input" },
    { "query-file", 'q', "FILE.sql", "the same, as trace_processor spells it" },
    { "query-string", 'Q', "SQL", "the SQL, when it is not the last word" },
    SQL_MODULES_FLAG,
    { "list-modules", 0, NULL, "list the modules, or describe those that follow" },
    { 0 },
};

/* The trace becomes a profile only if some table needs symbols or a call tree. */
typedef struct {
    const Options *options;
    Trace *trace;
    Profile *profile;
} Subject;

static Profile *profile_on_demand(void *context)
{
    Subject *subject = context;
    const LoadOptions *load = &subject->options->load;
    if (!subject->profile) {
        subject->profile = profile_new(subject->trace, &load->symbols, load->jobs);
        subject->profile->command = options_command(subject->options, subject->options->operands.at,
                                                    subject->options->operands.count);
    }
    return subject->profile;
}

static Status read_sql_file(const char *path, Buffer *sql)
{
    Error error;
    Stream *stream = stream_open(path, NULL, &error);
    const bool read = stream && stream_read_all(stream, MAX_SQL_SIZE, sql, &error);
    if (stream)
        stream_close(stream);
    return read ? STATUS_OK : command_fail(STATUS_BAD_INPUT, "%s: %s", path, error.message);
}

/* A mistyped path should be reported as one, so SQL needs a blank or some punctuation. */
static bool is_sql(const char *word)
{
    struct stat status;
    return stat(word, &status) != 0 && (!*word || strpbrk(word, " \t\n;("));
}

/* Takes the SQL off the operands, if that is where it is. */
static Status find_sql(Options *options, Buffer *sql)
{
    WordList *operands = &options->operands;
    const char *path = flag_value(&options->flags, "file");
    path = path ? path : flag_value(&options->flags, "query-file");
    if (path && strcmp(path, "-") != 0)
        return read_sql_file(path, sql);

    const char *text = flag_value(&options->flags, "query-string");
    if (!path && !text && operands->count && is_sql(*column_last(operands)))
        text = operands->at[--operands->count];
    if (text) {
        buffer_add(sql, text_of(text));
        return STATUS_OK;
    }
    for (size_t i = 0; i < operands->count; i++)
        if (strcmp(operands->at[i], "-") == 0)
            return command_fail(STATUS_USAGE, "the trace and the SQL cannot both come from "
                                              "standard input: give the SQL as the last word");
    if (!path && isatty(STDIN_FILENO))
        return command_fail(STATUS_USAGE, "query needs SQL: as the last word, with -f FILE.sql or "
                                          "on standard input");
    return read_sql_file("-", sql);
}

static Status report_failure(const SqlFailure *failure)
{
    fflush(stdout);
    command_fail(STATUS_BAD_INPUT, "%s line %zu: %s", *failure->path ? failure->path : "SQL",
                 failure->line, failure->error.message);
    Buffer place = { 0 };
    sql_output_place(failure, &place);
    fputs(buffer_string(&place), stderr);
    buffer_free(&place);
    return STATUS_BAD_INPUT;
}

/* Results have no room for them, and a sum over a trace that lost events should not look whole. */
static void report_losses(const Trace *trace)
{
    for (size_t i = 0; i < trace->warnings.count; i++) {
        const Warning *warning = &trace->warnings.at[i];
        if (warning->severity != WARNING_NOTE)
            command_fail(STATUS_OK, "warning: %s (%s)", trace_string(trace, warning->message),
                         units_count((int64_t)warning->count).text);
    }
}

static Status run_sql(Subject *subject, Text sql, OutputFormat usual_format)
{
    const Options *options = subject->options;
    const SqlSource source = { subject->trace, options->load.jobs, profile_on_demand, subject };
    Error error;
    SqlDatabase *database = sql_database_open(&source, &error);
    if (!database || !sql_database_find_modules(database, &options->flags, &error)) {
        sql_database_close(database);
        return command_fail(STATUS_BAD_INPUT, "%s", error.message);
    }
    sql_database_select(database, &options->selection);

    OutputStyle style = options->style;
    style.format = options->format_given ? style.format : usual_format;
    SqlScript *script = sql_script_open(database, sql);
    sql_output_script(script, &style, stdout);
    const SqlFailure *failure = sql_script_failure(script);
    const Status status = failure ? report_failure(failure) : STATUS_OK;
    sql_script_close(script);
    sql_database_close(database);
    return status;
}

static Status load_and_run(Options *options, Text sql)
{
    Subject subject = { .options = options };
    /* This saves reading the input again, which a pipe does not allow. */
    options->load.keeps_kernel_events = text_find(sql, "ftrace_event") != TEXT_NOT_FOUND;
    subject.trace = options_load_trace(options, options->operands.at, options->operands.count);
    if (!subject.trace)
        return STATUS_BAD_INPUT;
    report_losses(subject.trace);
    const Status status = run_sql(&subject, sql, OUTPUT_CSV);
    if (subject.profile)
        profile_free(subject.profile);
    else
        trace_free(subject.trace);
    return status;
}

static Status list_items(Subject *subject, const PathList *modules)
{
    Buffer sql = { 0 };
    buffer_add(&sql, TEXT("SELECT * FROM module_items WHERE module IN (''"));
    for (size_t i = 0; i < modules->count; i++) {
        buffer_add(&sql, TEXT(", CAST(x'"));
        buffer_add_hex(&sql, text_of(modules->at[i]));
        buffer_add(&sql, TEXT("' AS TEXT)"));
    }
    buffer_add_char(&sql, ')');
    const Status status = run_sql(subject, buffer_text(&sql), OUTPUT_CSV);
    buffer_free(&sql);
    return status;
}

static void print_manuals(const PathList *folders, const PathList *modules, size_t width)
{
    SqlListing listing = { 0 };
    sql_listing_add_modules(&listing, folders);
    for (size_t i = 0; i < modules->count; i++) {
        fputs(i ? "\n" : "", stdout);
        module_manual_print(&listing, text_of(modules->at[i]), width, stdout);
    }
    sql_listing_free(&listing);
}

/* The list needs no trace, but one is often still on the command line. */
static bool is_trace(const PathList *folders, const char *word)
{
    PathList modules = { 0 };
    sql_library_list(folders, text_of(word), &modules);
    const bool is_module = modules.count;
    path_list_free(&modules);
    return !is_module && access(word, F_OK) == 0;
}

static Status list_modules(const Options *options)
{
    Trace none = { 0 };
    Subject subject = { options, .trace = &none };
    PathList folders = { 0 }, modules = { 0 };
    Error error;
    bool are_known = sql_library_find_folders(&options->flags, &folders, &error);
    for (size_t i = 0; are_known && i < options->operands.count; i++) {
        const char *word = options->operands.at[i];
        are_known = is_trace(&folders, word) ||
                    sql_library_match(&folders, text_of(word), &modules, &error);
    }
    Status status = STATUS_OK;
    if (!are_known)
        status = command_fail(STATUS_BAD_INPUT, "%s", error.message);
    else if (!modules.count)
        status = run_sql(&subject, TEXT("SELECT name, summary FROM modules"), OUTPUT_TEXT);
    else if (options->style.format == OUTPUT_TEXT)
        print_manuals(&folders, &modules, options->style.width);
    else
        status = list_items(&subject, &modules);
    path_list_free(&folders);
    path_list_free(&modules);
    return status;
}

static Status run(Options *options)
{
    if (flag_value(&options->flags, "list-modules"))
        return list_modules(options);
    Buffer sql = { 0 };
    Status status = find_sql(options, &sql);
    if (status == STATUS_OK)
        status = load_and_run(options, buffer_text(&sql));
    buffer_free(&sql);
    return status;
}

const Command query_command = {
    .name = "query",
    .usage = "FILE... SQL",
    .help = "run SQL and print the results, as CSV unless --format says otherwise",
    .flags = flags,
    .run = run,
};
