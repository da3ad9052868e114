#include "symbols/options.h"

#include "base/alloc.h"

void origin_rules_add(OriginRules *rules, Text pattern, bool is_own)
{
    column_push(rules, (OriginRule){ alloc_printf("%.*s", TEXT_ARG(pattern)), is_own });
}

void origin_rules_free(OriginRules *rules)
{
    for (size_t i = 0; i < rules->count; i++)
        free(rules->at[i].pattern);
    column_free(rules);
}
