/* The thread of a TraceSource, and the slot through which it hands profiles over. */
#include "ui/feed.h"

#include <pthread.h>
#include <unistd.h>

#include "base/alloc.h"

struct Feed {
    TraceSource source;
    Progress progress;
    pthread_t thread;
    int wake_fd;
    Profile *_Atomic waiting;
    atomic_bool ended;
    bool failed; /* with `error`, valid once `ended` */
    Error error;
};

static void wake_browser(const Feed *feed)
{
    (void)!write(feed->wake_fd, "", 1);
}

void feed_deliver(Feed *feed, Profile *profile)
{
    Profile *unseen = atomic_exchange(&feed->waiting, profile);
    wake_browser(feed);
    if (unseen)
        profile_free(unseen);
}

bool feed_is_hungry(Feed *feed)
{
    return !feed->waiting;
}

static void *run_source(void *argument)
{
    Feed *feed = argument;
    feed->failed = !feed->source.run(feed->source.context, feed, &feed->progress, &feed->error);
    feed->ended = true;
    wake_browser(feed);
    return NULL;
}

Feed *feed_start(const TraceSource *source, int wake_fd)
{
    Feed *feed = ALLOC(Feed, 1);
    feed->source = *source;
    feed->wake_fd = wake_fd;
    if (pthread_create(&feed->thread, NULL, run_source, feed) != 0)
        exhausted("cannot start a thread");
    return feed;
}

void feed_cancel(Feed *feed)
{
    feed->progress.cancelled = true;
}

void feed_stop(Feed *feed)
{
    feed_cancel(feed);
    pthread_join(feed->thread, NULL);
    if (feed->waiting)
        profile_free(feed->waiting);
    free(feed);
}

Profile *feed_take(Feed *feed)
{
    return atomic_exchange(&feed->waiting, NULL);
}

const Progress *feed_progress(const Feed *feed)
{
    return &feed->progress;
}

bool feed_has_ended(Feed *feed, const char **failure)
{
    const bool ended = feed->ended;
    *failure = ended && feed->failed ? feed->error.message : NULL;
    return ended;
}
