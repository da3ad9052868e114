/* What apps did, as tables that are computed once for a profile, when they are first asked for.
 * Reports, findings and the timeline all read these. Any thread may ask. */
#pragma once

#include "analysis/android/contention.h"
#include "analysis/android/frames.h"
#include "analysis/android/launches.h"
#include "analysis/android/transactions.h"
#include "analysis/profile.h"

AppTables *app_tables_new(void);
void app_tables_free(AppTables *tables);

/* They live as long as the profile. */
const AppLaunches *profile_launches(const Profile *profile);
const AppFrames *profile_frames(const Profile *profile);
const Transactions *profile_transactions(const Profile *profile);
const Contentions *profile_contentions(const Profile *profile);
