#include "analysis/android/tables.h"

#include <pthread.h>

#include "base/alloc.h"

typedef enum { LAUNCHES, FRAMES, TRANSACTIONS, CONTENTIONS, TABLE_COUNT } Which;

struct AppTables {
    pthread_mutex_t locks[TABLE_COUNT];
    bool is_ready[TABLE_COUNT];
    AppLaunches launches;
    AppFrames frames;
    Transactions transactions;
    Contentions contentions;
};

AppTables *app_tables_new(void)
{
    AppTables *tables = ALLOC(AppTables, 1);
    for (Which which = 0; which < TABLE_COUNT; which++)
        pthread_mutex_init(&tables->locks[which], NULL);
    return tables;
}

void app_tables_free(AppTables *tables)
{
    for (Which which = 0; which < TABLE_COUNT; which++)
        pthread_mutex_destroy(&tables->locks[which]);
    column_free(&tables->launches);
    app_frames_free(&tables->frames);
    column_free(&tables->transactions);
    column_free(&tables->contentions);
    free(tables);
}

static void compute(AppTables *tables, const Trace *trace, Which which)
{
    switch (which) {
    case LAUNCHES: tables->launches = launches_find(trace); break;
    case FRAMES: tables->frames = app_frames_find(trace); break;
    case TRANSACTIONS: tables->transactions = transactions_find(trace); break;
    default: tables->contentions = contentions_find(trace); break;
    }
}

static const AppTables *with(const Profile *profile, Which which)
{
    AppTables *tables = profile->apps;
    pthread_mutex_lock(&tables->locks[which]);
    if (!tables->is_ready[which])
        compute(tables, profile->trace, which);
    tables->is_ready[which] = true;
    pthread_mutex_unlock(&tables->locks[which]);
    return tables;
}

const AppLaunches *profile_launches(const Profile *profile)
{
    return &with(profile, LAUNCHES)->launches;
}

const AppFrames *profile_frames(const Profile *profile)
{
    return &with(profile, FRAMES)->frames;
}

const Transactions *profile_transactions(const Profile *profile)
{
    return &with(profile, TRANSACTIONS)->transactions;
}

const Contentions *profile_contentions(const Profile *profile)
{
    return &with(profile, CONTENTIONS)->contentions;
}
