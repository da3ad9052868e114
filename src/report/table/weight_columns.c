/* Chooses and computes the columns of weights. */
#include "report/table/weight_columns.h"

#include "analysis/calls/comparison.h"
#include "analysis/calls/tally.h"
#include "base/alloc.h"
#include "report/table/shown_weight.h"

typedef enum { VALUE, SHARE, COUNT, CHANGE, GROWTH, NOISE, NOISE_MARK, RATIO } Quantity;

struct WeightColumn {
    Quantity quantity;
    bool inclusive;
    size_t measure;
    size_t divisor; /* the other measure of a ratio */
};

static const struct {
    MetricRole dividend, divisor;
    const char *key, *title;
} RATIOS[] = {
    { MEASURES_CYCLES, MEASURES_INSTRUCTIONS, "cpi", "CPI" },
    { MEASURES_CACHE_MISSES, MEASURES_CACHE_REFERENCES, "cache_miss_rate", "Miss/ref" },
    { MEASURES_BRANCH_MISSES, MEASURES_BRANCHES, "branch_miss_rate", "Miss/branch" },
    { MEASURES_L1_LOAD_MISSES, MEASURES_L1_LOADS, "l1_miss_rate", "Miss/load" },
    { MEASURES_ALLOCATED_BYTES, MEASURES_ALLOCATED_OBJECTS, "bytes_per_allocation", "B/alloc" },
    { MEASURES_LIVE_BYTES, MEASURES_LIVE_OBJECTS, "bytes_per_object", "B/object" },
};

typedef struct {
    Table *table;
    WeightColumns result;
} Maker;

static void add(Maker *maker, WeightColumn what, const char *key, const char *title, unsigned flags)
{
    static const CellType types[] = {
        [VALUE] = CELL_AMOUNT,    [SHARE] = CELL_SHARE,  [COUNT] = CELL_AMOUNT,
        [CHANGE] = CELL_CHANGE,   [GROWTH] = CELL_SHARE, [NOISE] = CELL_BOOL,
        [NOISE_MARK] = CELL_TEXT, [RATIO] = CELL_REAL,
    };
    const Unit unit = maker->result.tree->measures[what.measure].unit;
    const bool is_weight = what.quantity == VALUE || what.quantity == CHANGE;
    const int64_t interval = is_weight ? shown_interval(maker->result.tree, what.measure) : 0;
    if (interval) {
        maker->table->interval = interval;
        flags |= COLUMN_TICKS;
    }
    table_add_column(maker->table,
                     (TableColumn){ key, title, types[what.quantity],
                                    what.quantity == COUNT ? UNIT_COUNT : unit, .flags = flags });
    column_push(&maker->result.columns, what);
}

static const char *side_key(bool inclusive)
{
    return inclusive ? "total" : "self";
}

static const char *side_title(bool inclusive)
{
    return inclusive ? "Total" : "Self";
}

static bool is_shown(const Maker *maker, size_t measure, bool inclusive)
{
    const MetricShow show = maker->result.tree->measures[measure].show;
    return maker->result.layout == LAYOUT_TOTAL || show != (inclusive ? SHOW_SELF : SHOW_TOTAL);
}

/* Keys of the first metric are plain, and those of the others end in its name. */
static void add_weight(Maker *maker, size_t index, bool inclusive, bool leads)
{
    Table *table = maker->table;
    const CallTree *tree = maker->result.tree;
    const Text name = tree->measures[index].name;
    const char *suffix = index ? table_printf(table, ":%.*s", TEXT_ARG(name)).at : "";
    const char *title = side_title(inclusive);
    if (tree->measure_count > 1 && maker->result.layout == LAYOUT_TOTAL)
        title = name.at;
    else if (tree->measure_count > 1)
        title = table_printf(table, "%s %.*s", title, TEXT_ARG(name)).at;

    const unsigned flags = is_shown(maker, index, inclusive) ? 0 : COLUMN_DATA_ONLY;
    const char *key = side_key(inclusive);
    add(maker, (WeightColumn){ VALUE, inclusive, index, 0 },
        table_printf(table, "%s%s", key, suffix).at, title, flags);
    const WeightLayout layout = maker->result.layout;
    if (!index && !flags && layout != LAYOUT_LINES && (leads || layout == LAYOUT_FLAT))
        add(maker, (WeightColumn){ SHARE, inclusive, index, 0 },
            table_printf(table, "%s_share", key).at, "%",
            COLUMN_SHOWN_ONLY | (leads && tree->measure_count == 1 ? 0 : COLUMN_OPTIONAL));
}

static void add_counts(Maker *maker, size_t index)
{
    const Measure *measure = &maker->result.tree->measures[index];
    const char *prefix = measure->is_base ? "base_" : "";
    const char *suffix = index && !measure->is_base
                             ? table_printf(maker->table, ":%.*s", TEXT_ARG(measure->name)).at
                             : "";
    static const char *const keys[] = { "self_samples", "total_samples", "samples" };
    const bool total_only = maker->result.layout == LAYOUT_TOTAL;
    for (size_t i = total_only ? 2 : 0; i < (total_only ? 3 : 2); i++)
        add(maker, (WeightColumn){ COUNT, i > 0, index, 0 },
            table_printf(maker->table, "%s%s%s", prefix, keys[i], suffix).at, "Samples",
            COLUMN_DATA_ONLY);
}

static size_t find_measure(const CallTree *tree, MetricRole role)
{
    for (size_t i = 0; i < tree->measure_count; i++) {
        const Measure *measure = &tree->measures[i];
        if (measure->metric != NO_ID &&
            measure->profile->trace->metrics.at[measure->metric].role == role)
            return i;
    }
    return NO_ID;
}

static void add_ratios(Maker *maker, bool inclusive)
{
    for (size_t i = 0; i < COUNT_OF(RATIOS); i++) {
        const size_t dividend = find_measure(maker->result.tree, RATIOS[i].dividend);
        const size_t divisor = find_measure(maker->result.tree, RATIOS[i].divisor);
        if (dividend != NO_ID && divisor != NO_ID)
            add(maker, (WeightColumn){ RATIO, inclusive, dividend, divisor }, RATIOS[i].key,
                RATIOS[i].title, 0);
    }
}

static void add_comparison(Maker *maker, bool inclusive, bool leads)
{
    Table *table = maker->table;
    const char *key = side_key(inclusive);
    const unsigned flags = leads ? 0 : COLUMN_DATA_ONLY;
    add(maker, (WeightColumn){ CHANGE, inclusive, SIDE_NEW, 0 },
        table_printf(table, "%s_change", key).at,
        table_printf(table, "%s +/-", side_title(inclusive)).at, leads ? 0 : COLUMN_OPTIONAL);
    if (leads) {
        add(maker, (WeightColumn){ GROWTH, inclusive, SIDE_NEW, 0 }, "growth", "%",
            maker->result.layout == LAYOUT_LINES ? COLUMN_DATA_ONLY : COLUMN_OPTIONAL);
        add(maker, (WeightColumn){ NOISE, inclusive, SIDE_NEW, 0 }, "noise", "", COLUMN_DATA_ONLY);
        add(maker, (WeightColumn){ NOISE_MARK, inclusive, SIDE_NEW, 0 }, "noise_mark", "",
            COLUMN_SHOWN_ONLY);
    }
    add(maker, (WeightColumn){ VALUE, inclusive, SIDE_BASE, 0 },
        table_printf(table, "base_%s", key).at, "Base", flags);
    add(maker, (WeightColumn){ VALUE, inclusive, SIDE_NEW, 0 }, key, "New", flags);
}

/* Whether total comes before self for a measure. */
static bool total_leads(const WeightColumns *columns, size_t measure)
{
    const MetricShow show = columns->tree->measures[measure].show;
    return columns->layout == LAYOUT_TOTAL || show == SHOW_TOTAL ||
           (show == SHOW_BOTH && columns->layout != LAYOUT_FLAT);
}

WeightColumns weight_columns_add(Table *table, const CallTree *tree, WeightLayout layout)
{
    Maker maker = { table, { .tree = tree, .layout = layout } };
    for (size_t i = 0; i < (tree->compared ? 1 : tree->measure_count); i++) {
        const bool inclusive = total_leads(&maker.result, i);
        for (int second = 0; second < (layout == LAYOUT_TOTAL ? 1 : 2); second++) {
            if (tree->compared)
                add_comparison(&maker, inclusive != second, !second);
            else
                add_weight(&maker, i, inclusive != second, !second);
        }
    }
    if (!tree->compared)
        add_ratios(&maker, total_leads(&maker.result, 0));
    for (size_t i = 0; i < tree->measure_count; i++)
        add_counts(&maker, i);
    return maker.result;
}

void weight_columns_free(WeightColumns *columns)
{
    column_free(&columns->columns);
}

static Cell quotient(int64_t dividend, int64_t divisor)
{
    return divisor ? REAL_CELL(units_share(dividend, divisor)) : MISSING_CELL;
}

Cell weight_columns_cell(const WeightColumns *columns, size_t column, const Weight *self,
                         const Weight *total)
{
    const CallTree *tree = columns->tree;
    const WeightColumn *what = &columns->columns.at[column];
    const Weight *weights = what->inclusive ? total : self;
    const int64_t value = weights[what->measure].value;
    const int64_t change = tree->compared ? wrapping_subtract(value, weights[SIDE_BASE].value) : 0;
    switch (what->quantity) {
    case VALUE: return INTEGER_CELL(value);
    case SHARE: return REAL_CELL(units_share(value, tree->measures[what->measure].sum.value));
    case COUNT: return INTEGER_CELL(weights[what->measure].count);
    case CHANGE: return INTEGER_CELL(change);
    case GROWTH:
        return weights[SIDE_BASE].value || (change && !total[SIDE_BASE].value)
                   ? REAL_CELL(units_growth_of(change, weights[SIDE_BASE].value))
                   : MISSING_CELL;
    case NOISE: return INTEGER_CELL(change_is_noise(tree, weights));
    case NOISE_MARK:
        return TEXT_CELL(change && change_is_noise(tree, weights) ? TEXT("~") : TEXT(""));
    case RATIO: return quotient(value, weights[what->divisor].value);
    }
    return MISSING_CELL;
}

bool weight_columns_dim(const WeightColumns *columns, const Weight *self, const Weight *total)
{
    return change_is_noise(columns->tree, total_leads(columns, 0) ? total : self);
}
