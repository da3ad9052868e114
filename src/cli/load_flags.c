#include "cli/load_flags.h"

#include <math.h>

#include "analysis/selection/step_value.h"
#include "base/alloc.h"
#include "base/file.h"
#include "base/numbers.h"
#include "base/pages.h"
#include "base/process_memory.h"

enum { LEAST_MEMORY = 32 << 20 };

const Flag load_flags[] = {
    { "memory", 0, "SIZE", "keep what exceeds this, such as 2G, on disk" },
    { "cache-dir", 0, "DIR", "keep the cache there; also $TRACEPANE_CACHE_DIR" },
    { "cache-size", 0, "SIZE", "limit the cache; also $TRACEPANE_CACHE_SIZE" },
    { "cut", 0, NULL, "load only what --time, --pid and --tid select" },
    { 0 },
};

/* "2G", "1.5 GiB" or "4096". Units are powers of 1024. */
static bool parse_size(Text text, uint64_t *size)
{
    static const char units[] = "kmgt";
    text = text_trim(text);
    text.size -= text_ends(text, "iB") ? 2 : text_ends(text, "B") || text_ends(text, "b");
    const char *unit = text.size ? strchr(units, text.at[text.size - 1] | ' ') : NULL;
    double number;
    if (!text_to_real(text_trim(text_head(text, text.size - (unit != NULL))), &number) ||
        number <= 0)
        return false;
    *size = (uint64_t)round_to_int(ldexp(number, unit ? 10 * (int)(unit - units + 1) : 0));
    return *size;
}

static const char *flag_or_variable(const Options *options, const char *flag, const char *variable)
{
    const char *value = flag_value(&options->flags, flag);
    value = value ? value : getenv(variable);
    return value && *value ? value : NULL;
}

static bool set_memory_budget(const Options *options, Error *error)
{
    const char *given = flag_value(&options->flags, "memory");
    uint64_t budget = process_memory_allowance() / 4 * 3;
    if (given && (!parse_size(text_of(given), &budget) || budget < LEAST_MEMORY))
        return fail(error, "--memory %s: expected a size from 32M, such as 2G", given);
    pages_set_budget((size_t)MIN(budget, SIZE_MAX), options->load.symbols.cache_directory);
    return true;
}

/* The N of "TID.N" is left to the selection. */
static void add_ids(IntColumn *ids, Text list)
{
    while (list.size) {
        Text item = text_split(&list, ',');
        int64_t id;
        column_push(ids, text_to_int(text_split(&item, '.'), &id) ? id : NO_NUMBER);
    }
}

/* The cut spans all regions; the selection then picks them out exactly. */
static bool add_region(LoadCut *cut, Text region, Error *error)
{
    const Trace endless = { .facts = { .end = TIME_LIMIT - 1, .has_time = true } };
    const Text times = text_split(&region, '@');
    Interval range;
    if (text_find_char(times, '%') != TEXT_NOT_FOUND || !time_range_parse(times, &endless, &range))
        return fail(error, "--cut needs times such as 1.5s..2s, as the length is not yet known");
    cut->from = MIN(cut->from, range.start);
    cut->to = MAX(cut->to, range.end);
    return true;
}

static bool plan_cut(const Selection *selection, LoadCut *cut, Error *error)
{
    const bool by_time = selection_has(selection, STEP_TIME);
    *cut = (LoadCut){ .active = true,
                      .from = by_time ? TIME_LIMIT : 0,
                      .to = by_time ? 0 : TIME_LIMIT };
    if (selection->base_time && by_time && !add_region(cut, text_of(selection->base_time), error))
        return false;
    for (size_t i = 0; i < selection->steps.count; i++) {
        const Step *step = &selection->steps.at[i];
        if (step->kind == STEP_PID || step->kind == STEP_TID)
            add_ids(step->kind == STEP_PID ? &cut->pids : &cut->tids, text_of(step->value));
        else if (step->kind == STEP_TIME && !add_region(cut, text_of(step->value), error))
            return false;
    }
    return by_time || cut->pids.count || cut->tids.count ||
           fail(error, "--cut needs --time, --pid or --tid");
}

bool load_flags_apply(Options *options, Error *error)
{
    LoadOptions *load = &options->load;
    load->cache_directory = flag_or_variable(options, "cache-dir", "TRACEPANE_CACHE_DIR");
    load->symbols.cache_directory = load->cache_directory ? alloc_string(load->cache_directory)
                                                          : file_user_directory(USER_CACHE);
    const char *limit = flag_or_variable(options, "cache-size", "TRACEPANE_CACHE_SIZE");
    if (limit && !parse_size(text_of(limit), &load->cache_limit))
        return fail(error, "--cache-size %s: expected a size such as 50G", limit);
    return set_memory_budget(options, error) && (!flag_value(&options->flags, "cut") ||
                                                 plan_cut(&options->selection, &load->cut, error));
}

void load_flags_free(Options *options)
{
    free(options->load.symbols.cache_directory);
    column_free(&options->load.cut.pids);
    column_free(&options->load.cut.tids);
}
