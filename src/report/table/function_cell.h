/* A function's name in a table. */
#pragma once

#include "analysis/calls/call_tree.h"
#include "report/table/table.h"

/* What only stands in for a function, such as "(self)", has no profile. */
static inline Origin function_origin(const FunctionInfo *function)
{
    return function->profile ? origin_at_hand(function->profile, function->id) : ORIGIN_OWN;
}

static inline Cell function_cell(const CallTree *tree, FunctionId id)
{
    const FunctionInfo info = call_tree_function(tree, id);
    const Function *function = symbols_function(info.profile->symbols, info.id);
    return (Cell){ .text = function->name, .place_size = function->place_size };
}
