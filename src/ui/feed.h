/* Where the browser's traces come from: a thread that delivers one, or one after another. */
#pragma once

#include "analysis/profile.h"

typedef struct Feed Feed;

typedef struct {
    void *context;
    const char *title; /* names the input in the header */

    /* Runs on a thread of its own, and calls feed_deliver at least once or fails. It must return
     * soon after `progress` is cancelled, which happens when the user leaves. */
    bool (*run)(void *context, Feed *feed, Progress *progress, Error *error);

    /* Only a live source has this: it writes the trace that was last taken to a file. It is called
     * from another thread, during `run` or after it. */
    bool (*save)(void *context, const char *path, Error *error);
} TraceSource;

/* Takes over the profile, which replaces any that the browser has not shown yet. */
void feed_deliver(Feed *feed, Profile *profile);

/* False while the last profile is still waiting, as in a frozen view: making another is a waste. */
bool feed_is_hungry(Feed *feed);

/* The browser's side. A byte is written to `wake_fd` whenever there is news. */
Feed *feed_start(const TraceSource *source, int wake_fd);

/* Both cancel the source. The second waits for it, and frees the feed. */
void feed_cancel(Feed *feed);
void feed_stop(Feed *feed);

/* The newest profile, for the caller to free; or NULL. */
Profile *feed_take(Feed *feed);
const Progress *feed_progress(const Feed *feed);

/* Whether `run` has returned; `failure` is then its message, or NULL. */
bool feed_has_ended(Feed *feed, const char **failure);
