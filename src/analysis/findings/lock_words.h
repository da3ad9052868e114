/* The sentences and remedies of the findings on locks. */
#pragma once

#include "analysis/findings/survey.h"
#include "analysis/locks/deadlocks.h"
#include "analysis/locks/locks.h"

const char *deadlock_words(Survey *survey, const Deadlock *deadlock);
const char *deadlock_remedy(const Trace *trace, const Deadlock *deadlock);

const char *contention_words(Survey *survey, const Lock *lock);
const char *contention_remedy(const Trace *trace, const Lock *lock);

/* Of a lock whose `held_in` is known. */
const char *holding_place_words(Survey *survey, const Lock *lock);
