/* I/O that holds a job up: too many small transfers or metadata calls, a slow file, or else just
 * that nothing hides it. */
#include "analysis/io/io.h"
#include "analysis/findings/survey.h"
#include "analysis/io/io_cost.h"
#include "analysis/selection/pattern.h"
#include "base/alloc.h"
#include "base/numbers.h"

enum {
    LEAST_COST = 50 * 1000 * 1000,
    LEAST_PART = 10, /* of the elapsed time */
    MANY_CALLS = 1000,
    SLOWER = 4,        /* times than the other files */
    CALLS_A_FILE = 10, /* from which metadata calls are repeats */
    PIECES_A_FILE = 2, /* below which it is the files that are small */
};

static const char FEWER_FILES[] = "keep the data in fewer, larger files";

typedef struct {
    Survey *survey;
    IoCost cost;
    int64_t elapsed, least;
} Case;

static Finding finding_of(const Case *io, const char *kind, const IoPart *part)
{
    const int64_t cost = io_cost_of_part(&io->cost, part);
    return (Finding){ .kind = kind,
                      .cost = cost,
                      .unit = UNIT_NANOSECONDS,
                      .share = units_share(cost, io->elapsed),
                      .evidence = EVIDENCE_THREADS };
}

static const char *tell_cost(const Case *io, const Finding *finding)
{
    return survey_printf(io->survey, "%s of %s", units_duration(finding->cost).text,
                         units_duration(io->elapsed).text);
}

/* Ties go by name, since the order of parts depends on how the cores shared the work. */
static bool costs_more(const IoPart *part, const IoPart *other)
{
    return part->exposed != other->exposed ? part->exposed > other->exposed
                                           : name_order(part->name, other->name) < 0;
}

static IoPart costliest(const IoParts *parts)
{
    IoPart best = { 0 };
    for (size_t i = 0; i < parts->count; i++)
        if (parts->at[i].calls && costs_more(&parts->at[i], &best))
            best = parts->at[i];
    return best;
}

static bool is_most_of(const IoPart *part, const IoPart *whole)
{
    return part->exposed > whole->exposed / 2;
}

/* Such as ", mostly on a.log"; nothing unless one file has most of that part, whatever the other
 * parts of `all` do with it. */
static const char *tell_main_file(const Case *io, const IoParts *files, const IoPart *part,
                                  const IoParts *all)
{
    IoPart file = costliest(files);
    for (size_t i = 0; i < all->count; i++)
        file.exposed -= text_equal(all->at[i].name, part->name) ? 0 : all->at[i].exposed;
    return is_most_of(&file, part)
               ? survey_printf(io->survey, ", mostly on %s",
                               survey_name(io->survey, text_base_name(file.name)))
               : "";
}

/* Each of these three returns what its finding costs, or 0 if it has none. */

static int64_t find_small_transfers(const Case *io)
{
    const IoPart small = costliest(&io->cost.small);
    Finding finding = finding_of(io, "small-io", &small);
    if (small.calls < MANY_CALLS || finding.cost < io->least)
        return 0;
    const bool reads = small.kind == IO_READ;
    const bool files_are_small = small.calls < (int64_t)io->cost.files.count * PIECES_A_FILE;
    finding.remedy = files_are_small ? FEWER_FILES
                     : reads         ? "read larger blocks, and take the pieces from memory"
                                     : "gather the pieces in memory, and write larger blocks";
    selection_add_name(&finding.lead.narrowing, STEP_DURING, small.name);
    survey_add(io->survey, finding, "Small %s cost %s: %s calls of %s move %s each on average%s",
               reads ? "reads" : "writes", tell_cost(io, &finding), units_count(small.calls).text,
               survey_name(io->survey, small.name), units_bytes(small.bytes / small.calls).text,
               tell_main_file(io, &io->cost.small_files, &small, &io->cost.small));
    return finding.cost;
}

static const char *metadata_remedy(const Case *io, const IoPart *top)
{
    const size_t files = io->cost.files.count;
    if (top->failures > top->calls / 2)
        return "shorten the search paths, or remember what is missing";
    if (!files)
        return NULL;
    return top->calls / (int64_t)files >= CALLS_A_FILE
               ? "keep files open and remember the answers, instead of asking again"
               : FEWER_FILES;
}

static int64_t find_metadata_storm(const Case *io)
{
    const IoParts *operations = &io->cost.operations;
    IoPart all = { 0 }, top = { 0 };
    for (size_t i = 0; i < operations->count; i++) {
        const IoPart *part = &operations->at[i];
        if (part->kind != IO_METADATA)
            continue;
        io_part_add(&all, part);
        top = costs_more(part, &top) ? *part : top;
    }
    Finding finding = finding_of(io, "metadata", &all);
    if (all.calls < MANY_CALLS || top.calls < MANY_CALLS / CALLS_A_FILE || finding.cost < io->least)
        return 0;
    finding.remedy = metadata_remedy(io, &top);
    survey_add(io->survey, finding, "%s metadata calls cost %s, above all %s calls of %s%s",
               units_count(saturating_add(all.calls, all.on_streams)).text, tell_cost(io, &finding),
               units_count(saturating_add(top.calls, top.on_streams)).text,
               survey_name(io->survey, top.name),
               top.failures > top.calls / 2
                   ? survey_printf(io->survey, ", of which %s fail", units_count(top.failures).text)
                   : "");
    return finding.cost;
}

static int64_t rate_of(int64_t bytes, int64_t duration)
{
    return round_to_int(units_share(bytes, duration) * 1e9);
}

/* A file that is slow for being moved in smaller pieces than the rest is not itself to blame. */
static int64_t find_slow_file(const Case *io)
{
    const IoPart file = costliest(&io->cost.files);
    IoPart rest = { 0 };
    for (const IoPart *other = io->cost.files.at; other < io->cost.files.at + io->cost.files.count;
         other++)
        if (other->bytes && !text_equal(other->name, file.name))
            io_part_add(&rest, other);
    Finding finding = finding_of(io, "slow-file", &file);
    const int64_t rate = rate_of(file.bytes, file.duration),
                  usual = rate_of(rest.bytes, rest.duration);
    if (finding.cost < io->least || !file.bytes || rest.bytes < file.bytes ||
        rate >= usual / SLOWER ||
        units_share(file.bytes, file.calls) * SLOWER < units_share(rest.bytes, rest.calls))
        return 0;
    finding.remedy = "see whether it is on slower storage than the others, or contended";
    io_select_file(&finding.lead.narrowing, io->survey->trace, file.name);
    survey_add(io->survey, finding, "The file %s costs %s: it moves %s/s, and the others %s/s",
               survey_name(io->survey, text_base_name(file.name)), tell_cost(io, &finding),
               units_bytes(rate).text, units_bytes(usual).text);
    return finding.cost;
}

static const char *exposure_remedy(const Case *io, IoClass kind)
{
    if (kind == IO_SYNC)
        return "flush less often, or from another thread";
    if (!io->cost.computes)
        return NULL;
    return kind == IO_READ    ? "read ahead while computing, or keep what is read again in memory"
           : kind == IO_WRITE ? "write from another thread while computing, or less often"
                              : NULL;
}

/* Such as " in rank 3", or nothing. */
static const char *tell_process(const Case *io)
{
    if (io->cost.process == NO_ID)
        return "";
    const Process *process = &io->survey->trace->processes.at[io->cost.process];
    return process->rank >= 0 ? survey_printf(io->survey, " in rank %lld", (long long)process->rank)
           : process->pid != NO_NUMBER
               ? survey_printf(io->survey, " in process %lld", (long long)process->pid)
               : "";
}

static const char *tell_files(const Case *io)
{
    const char *file = tell_main_file(io, &io->cost.files, &io->cost.whole, &(IoParts){ 0 });
    return *file ? survey_printf(io->survey, "%s,", file) : "";
}

static void tell_exposure(const Case *io)
{
    Survey *survey = io->survey;
    const IoPart top = costliest(&io->cost.operations);
    Finding finding = finding_of(io, "io", &io->cost.whole);
    /* Tracers also record calls such as fork and wait, which are no I/O. */
    if (finding.cost < io->least || top.kind == IO_OTHER)
        return;
    finding.remedy = exposure_remedy(io, top.kind);
    selection_add_name(&finding.lead.narrowing, STEP_DURING, top.name);
    const char *moved =
        survey_printf(survey, ", which %s %s", top.kind == IO_READ ? "reads" : "writes",
                      units_bytes(top.bytes).text);
    survey_add(survey, finding, "I/O%s%s takes %s%s; %s of it is %s%s",
               io->cost.computes ? " that no computation hides" : "", tell_files(io),
               tell_cost(io, &finding), tell_process(io),
               units_percent(units_share(top.exposed, io->cost.whole.exposed)).text,
               survey_name(survey, top.name), top.bytes ? moved : "");
}

void io_rule(Survey *survey)
{
    SliceChoice choice;
    Error error;
    if (!io_present(survey->trace) ||
        !slice_choice_open(&choice, survey->profile, &survey->tree->selection, survey->progress,
                           &error))
        return;
    const Interval bounds = choice.scope.bounds;
    Case io = { survey, .elapsed = bounds.end - bounds.start };
    io.least = MAX(io.elapsed / LEAST_PART, LEAST_COST);
    io.cost = io_cost_of(&choice, io.least, survey->profile->jobs, survey->progress);
    if (io.cost.whole.exposed > 0) {
        int64_t explained = find_small_transfers(&io);
        explained = saturating_add(explained, find_metadata_storm(&io));
        explained = explained ? explained : find_slow_file(&io);
        if (explained <= io_cost_of_part(&io.cost, &io.cost.whole) / 2)
            tell_exposure(&io);
    }
    io_cost_free(&io.cost);
    slice_choice_free(&choice);
}
