/* In a comparison, what changed most, told at the user's own function and line. */
#include "analysis/calls/comparison.h"
#include "analysis/calls/tally.h"
#include "analysis/findings/changed_waits.h"
#include "analysis/findings/charge_words.h"
#include "base/alloc.h"

enum { MOST_CHANGES = 3 };

/* Two runs of one program differ by more than sampling explains, so a change must also reach these
 * shares of the whole and of the function's own weight. */
static const double OF_WHOLE = 0.03, OF_FUNCTION = 0.15;

static int64_t size_of(const Blame *blame, FunctionId function)
{
    return llabs(blame_amount(blame, function));
}

static int64_t larger_side(const Weight *weights)
{
    return MAX(llabs(weights[SIDE_NEW].value), llabs(weights[SIDE_BASE].value));
}

/* Among many functions, some pass the tables' test by chance. Two thirds of the change must. */
static bool is_noise(const CallTree *tree, const Weight *weights)
{
    const int64_t third = (weights[SIDE_NEW].value - weights[SIDE_BASE].value) / 3;
    Weight nearer[SIDE_COUNT] = { weights[SIDE_NEW], weights[SIDE_BASE] };
    nearer[third > 0 ? SIDE_NEW : SIDE_BASE].value -= llabs(third);
    return change_is_noise(tree, nearer);
}

static bool has_changed(const Blame *blame, FunctionId function)
{
    const Weight *weights = blame_weights(blame, function);
    const int64_t size = size_of(blame, function);
    return units_share(size, larger_side(blame->sums)) >= OF_WHOLE &&
           units_share(size, larger_side(weights)) >= OF_FUNCTION &&
           !is_noise(blame->tree, weights);
}

/* Where only one side has a binary's symbols, its functions seem to take the place of its unnamed
 * code, or the other way round. */
static bool is_renamed(const Blame *blame, const IdColumn *changed, FunctionId function)
{
    const FunctionInfo info = call_tree_function(blame->tree, function);
    const Weight *weights = blame_weights(blame, function);
    if (weights[SIDE_NEW].value && weights[SIDE_BASE].value)
        return false;
    const size_t side = weights[SIDE_NEW].value ? SIDE_NEW : SIDE_BASE;
    for (size_t i = 0; i < changed->count && info.object.size; i++) {
        const FunctionInfo other = call_tree_function(blame->tree, changed->at[i]);
        if (other.unknown != info.unknown && text_equal(other.object, info.object) &&
            !blame_weights(blame, changed->at[i])[side].value)
            return true;
    }
    return false;
}

/* The caller frees them. */
static IdColumn changed_functions(const Blame *blame)
{
    IdColumn seeming = { 0 }, changed = { 0 };
    for (FunctionId function = 0; function < blame->tree->function_count; function++)
        if (has_changed(blame, function))
            column_push(&seeming, function);
    for (size_t i = 0; i < seeming.count; i++)
        if (!is_renamed(blame, &seeming, seeming.at[i]))
            column_push(&changed, seeming.at[i]);
    column_free(&seeming);
    return changed;
}

static const char *describe(Survey *survey, const Blame *blame, FunctionId function)
{
    const Weight *weights = blame_weights(blame, function);
    const int64_t now = weights[SIDE_NEW].value, before = weights[SIDE_BASE].value;
    const Unit unit = blame->tree->measures[0].unit;
    const char *whole = charged_whole(survey, blame), *way = now > before ? "grew" : "shrank";
    if (blame->tree->measures[SIDE_BASE].is_normalized)
        return survey_printf(survey, "%s from %s to %s of the %s", way,
                             units_percent(units_share(before, blame->sums[SIDE_BASE].value)).text,
                             units_percent(units_share(now, blame->sums[SIDE_NEW].value)).text,
                             whole);
    const char *of = unit == UNIT_NANOSECONDS || unit == UNIT_BYTES ? "of " : "";
    if (!before || !now)
        return survey_printf(survey, now ? "is new, with %s %s%s" : "no longer takes %s %s%s",
                             units_amount(now + before, unit).text, of, whole);
    return survey_printf(survey, "%s from %s to %s %s%s (%s)", way, units_amount(before, unit).text,
                         units_amount(now, unit).text, of, whole,
                         units_growth(units_growth_of(now - before, before)).text);
}

static void add_finding(Survey *survey, const Blame *blame, FunctionId function)
{
    const Charge charge = blame_charge(blame, function);
    Finding finding = charged_finding(survey, blame, &charge, "change");
    finding.cost = size_of(blame, function);
    finding.share = MIN(units_share(finding.cost, larger_side(blame->sums)), 1);
    survey_add(survey, finding, "%s %s%s%s", charged_name(survey, function),
               describe(survey, blame, function), charged_place(survey, blame, &charge),
               charged_total(survey, blame, function));
}

void change_rule(Survey *survey)
{
    if (survey->tree->measures[SIDE_NEW].metric == NO_ID)
        return;
    Blame blame = blame_new(survey->tree);
    IdColumn changed = changed_functions(&blame);
    for (size_t told = 0; told < MOST_CHANGES && changed.count; told++) {
        size_t most = 0;
        for (size_t i = 1; i < changed.count; i++)
            if (size_of(&blame, changed.at[i]) > size_of(&blame, changed.at[most]))
                most = i;
        add_finding(survey, &blame, changed.at[most]);
        changed.at[most] = changed.at[--changed.count];
    }
    column_free(&changed);
    blame_free(&blame);
    tell_of_changed_waits(survey);
}
