/* Doubts about the data, as findings of their own kind. */
#pragma once

#include "analysis/findings/findings.h"

#define DOUBT "doubt"

/* Adds the advice on a tree to its findings: before them where it spoils the first, else after. */
void doubts_add(Findings *findings, const CallTree *tree);

static inline bool finding_is_doubt(const Finding *finding)
{
    return strcmp(finding->kind, DOUBT) == 0;
}
