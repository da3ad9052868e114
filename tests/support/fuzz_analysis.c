#include "support/fuzz_analysis.h"

#include "base/alloc.h"
#include "export/export.h"
#include "report/view.h"
#include "sql/engine/schema.h"
#include "sql/output.h"

#define NOWHERE "/dev/null"

/* The trace's own saved view is applied on top. */
static const char *const SELECTIONS[] = {
    "",
    "--invert --metric all",
    "--time 20%..70% --collapse-recursion",
    "--during '*' --merge '*a*' --no-inline",
    "--focus '*' --thread '*' --metric wall",
    "--time 50%..100% --base-time 0%..50% --normalize",
};

typedef struct {
    Profile *profile;
    Selection selection;
    OutputStyle style;
    FILE *sink;
} Subject;

static bool print_view(const Subject *subject, size_t index)
{
    const View *view = view_at(index);
    if (!view)
        return false;
    const Flag required = { .name = view->required };
    FlagValues flags = { 0 };
    if (view->required)
        column_push(&flags, (FlagValue){ &required, "*" });
    const ViewRequest request = { .profile = subject->profile,
                                  .selection = &subject->selection,
                                  .flags = &flags,
                                  .style = subject->style };
    Report report = { .view = view->name };
    Error refusal;
    if (view_build(view, &request, &report, &refusal))
        report_write(&report, &subject->style, subject->sink);
    report_free(&report);
    column_free(&flags);
    return true;
}

static bool write_export(const Subject *subject, size_t index)
{
    const ExportRequest request = { .profile = subject->profile, .selection = &subject->selection };
    Error refusal;
    if (exporter_at(index))
        export_file(exporter_at(index), &request, NOWHERE, &refusal);
    return exporter_at(index);
}

static bool query_table(const Subject *subject, size_t index)
{
    const SqlSchema *schema = sql_schema_at(index);
    if (!schema)
        return false;
    const SqlSource source = sql_source_of(subject->profile);
    Error refusal;
    SqlDatabase *database = sql_database_open(&source, &refusal);
    if (!database)
        abort();
    sql_database_select(database, &subject->selection);
    char *sql = alloc_printf("SELECT * FROM %s%s", schema->name, schema->select ? "(0)" : "");
    SqlScript *script = sql_script_open(database, text_of(sql));
    sql_output_script(script, &subject->style, subject->sink);
    sql_script_close(script);
    sql_database_close(database);
    free(sql);
    return true;
}

/* Each runs the analysis with that index, or gives false beyond the last. */
static bool (*const FAMILIES[])(const Subject *, size_t) = { print_view, write_export,
                                                             query_table };

static Subject subject_of(Trace *trace)
{
    static const SymbolOptions usual_places;
    return (Subject){ .profile = profile_new(trace, &usual_places, 1),
                      .style.width = 80,
                      .sink = fopen(NOWHERE, "we") };
}

static void choose_selection(Subject *subject, uint64_t choice)
{
    static const OutputFormat formats[] = { OUTPUT_TEXT, OUTPUT_JSON, OUTPUT_TEXT, OUTPUT_CSV,
                                            OUTPUT_TSV };
    const Trace *trace = subject->profile->trace;
    Error refusal;
    selection_free(&subject->selection);
    subject->selection = (Selection){ 0 };
    subject->style.format = formats[choice % COUNT_OF(formats)];
    if (!selection_parse(&subject->selection, text_of(SELECTIONS[choice % COUNT_OF(SELECTIONS)]),
                         &refusal))
        abort();
    selection_parse(&subject->selection, trace_text(trace, trace->facts.saved_view), &refusal);
}

static void subject_free(Subject *subject)
{
    selection_free(&subject->selection);
    profile_free(subject->profile);
    fclose(subject->sink);
}

void fuzz_analyse_once(Trace *trace, uint64_t choice)
{
    Subject subject = subject_of(trace);
    choose_selection(&subject, choice >> 32);
    /* An index beyond the last is folded until it fits. */
    size_t index = (uint8_t)(choice >> 8);
    for (size_t range = 64; !FAMILIES[choice % COUNT_OF(FAMILIES)](&subject, index %= range);)
        range /= 2;
    subject_free(&subject);
}

void fuzz_analyse_fully(Trace *trace)
{
    Subject subject = subject_of(trace);
    for (size_t choice = 0; choice < COUNT_OF(SELECTIONS); choice++) {
        choose_selection(&subject, choice);
        for (size_t family = 0; family < COUNT_OF(FAMILIES); family++)
            for (size_t index = 0; FAMILIES[family](&subject, index);)
                index++;
    }
    subject_free(&subject);
}
