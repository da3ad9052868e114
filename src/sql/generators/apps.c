/* The tables of analysis/android, for the android.* modules. */
#include "analysis/android/marks.h"
#include "analysis/android/tables.h"
#include "sql/engine/generator.h"

/* Other traces need not be indexed to learn that they have none. */
static const Profile *profile_with_apps(const Generation *generation)
{
    return generation->data->trace->apps.slices.count ? sql_data_profile(generation->data) : NULL;
}

static bool list_launches(Generation *generation)
{
    const Profile *profile = profile_with_apps(generation);
    const AppLaunches launches = profile ? *profile_launches(profile) : (AppLaunches){ 0 };
    for (size_t i = 0; i < launches.count; i++) {
        const AppLaunch *launch = &launches.at[i];
        GENERATE(generation, sql_integer(launch->id), sql_integer(launch->ts),
                 sql_integer(launch->dur), generated_string(generation, launch->package),
                 sql_known_text(text_of(launch_kind_name(launch->kind))),
                 generated_id(launch->has_resumed ? launch->thread : NO_ID));
    }
    return true;
}

static bool list_frames(Generation *generation)
{
    const Profile *profile = profile_with_apps(generation);
    const AppFrames frames = profile ? *profile_frames(profile) : (AppFrames){ 0 };
    const Trace *trace = generation->data->trace;
    for (size_t i = 0; i < frames.all.count; i++) {
        const AppFrame *frame = &frames.all.at[i];
        GENERATE(generation, sql_integer(frame->token), sql_integer(frame->ts),
                 sql_integer(frame->dur), generated_id(frame->process), generated_id(frame->ui),
                 generated_id(frame->render), generated_id(frame->actual),
                 generated_id(frame->expected), generated_id(slice_own_thread(trace, frame->ui)),
                 generated_id(slice_own_thread(trace, frame->render)),
                 sql_integer(frame->actual_count), sql_integer(frame->render_count),
                 sql_integer(frame->late_start), sql_integer(frame->ui_time),
                 sql_integer(frame->render_time), sql_integer(frame->overrun));
    }
    return true;
}

static bool list_frame_slices(Generation *generation)
{
    static const char *const kinds[] = {
        [APP_EXPECTED_FRAME] = "expected", [APP_ACTUAL_FRAME] = "actual", [APP_UI_FRAME] = "ui",
        [APP_WHOLE_FRAME] = "ui",          [APP_RENDER_FRAME] = "render",
    };
    const Trace *trace = generation->data->trace;
    for (size_t i = 0; i < trace->apps.slices.count; i++) {
        const AppSlice *mark = &trace->apps.slices.at[i];
        if (role_is_of_frame(mark->role) && mark->number != NO_NUMBER)
            GENERATE(generation, sql_integer(mark->slice), sql_text(text_of(kinds[mark->role])),
                     sql_integer(mark->number), sql_integer(trace->slices.ts.at[mark->slice]),
                     sql_integer(trace->slices.dur.at[mark->slice]),
                     generated_id(mark_thread(trace, mark)),
                     generated_id(mark_process(trace, mark)));
    }
    return true;
}

static bool list_transactions(Generation *generation)
{
    if (!trace_may_have(generation->data->trace, SLICE_REMOTE_CALL))
        return true;
    const Transactions *all = profile_transactions(sql_data_profile(generation->data));
    for (size_t i = 0; i < all->count; i++) {
        const Transaction *it = &all->at[i];
        GENERATE(generation, sql_integer(it->call), sql_integer(it->reply), sql_integer(it->client),
                 sql_integer(it->server), generated_string(generation, it->method),
                 sql_integer(it->is_sync));
    }
    return true;
}

static bool list_monitor_waits(Generation *generation)
{
    const Profile *profile = profile_with_apps(generation);
    const Contentions all = profile ? *profile_contentions(profile) : (Contentions){ 0 };
    for (size_t i = 0; i < all.count; i++) {
        const Monitor *monitor = all.at[i].monitor;
        if (!monitor)
            continue;
        GENERATE(generation, sql_integer(all.at[i].slice), generated_id(all.at[i].waiter),
                 generated_id(all.at[i].owner), sql_integer(monitor->owner_number),
                 generated_string(generation, monitor->owner), sql_integer(monitor->waiters),
                 generated_string(generation, monitor->holding.method),
                 generated_string(generation, monitor->holding.short_method),
                 generated_string(generation, monitor->holding.source),
                 generated_string(generation, monitor->waiting.method),
                 generated_string(generation, monitor->waiting.short_method),
                 generated_string(generation, monitor->waiting.source));
    }
    return true;
}

const Generator sql_app_generators[] = {
    { "_launches", "id, ts, dur, package TEXT, kind TEXT, resumed_utid", .fill = list_launches },
    { "_frames",
      "token, ts, dur, upid, ui_id, render_id, actual_id, expected_id, ui_utid, render_utid, "
      "actual_count, render_count, late_start, ui_time, render_time, overrun",
      .fill = list_frames },
    { "_frame_slices", "id, kind TEXT, token, ts, dur, utid, upid", .fill = list_frame_slices },
    { "_transactions", "call_id, reply_id, client_utid, server_utid, method TEXT, is_sync",
      .fill = list_transactions },
    { "_monitor_waits",
      "id, waiter_utid, owner_utid, owner_number, owner_name TEXT, waiters, owner_method TEXT, "
      "owner_short_method TEXT, owner_source TEXT, waiter_method TEXT, waiter_short_method TEXT, "
      "waiter_source TEXT",
      .fill = list_monitor_waits },
    { 0 },
};
