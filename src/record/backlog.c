/* The thread swaps the waiting records for its own spent buffer, so it holds the lock briefly. */
#include "record/backlog.h"

#include <pthread.h>

#include "base/alloc.h"
#include "record/host.h"

/* Past this, the kernel's buffers fill, and it counts what is lost. */
enum { MOST_WAITING = 128 << 20 };

struct Backlog {
    ChainMaker maker;
    pthread_t thread;
    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t changed;
    Buffer waiting, unwound;
    size_t settled;
    bool has_round, is_busy, is_stopping;
};

static void *work(void *context)
{
    Backlog *backlog = context;
    Buffer taken = { 0 }, unwound = { 0 };
    pthread_mutex_lock(&backlog->lock);
    while (!backlog->is_stopping) {
        if (!backlog->has_round) {
            pthread_cond_wait(&backlog->changed, &backlog->lock);
            continue;
        }
        const Buffer spent = taken;
        const size_t settled = backlog->settled;
        taken = backlog->waiting;
        backlog->waiting = spent;
        backlog->has_round = false;
        backlog->is_busy = true;
        pthread_mutex_unlock(&backlog->lock);
        pthread_cond_broadcast(&backlog->changed);

        chain_maker_run(&backlog->maker, buffer_text(&taken), settled, &unwound);

        pthread_mutex_lock(&backlog->lock);
        buffer_add(&backlog->unwound, buffer_text(&unwound));
        buffer_cut(&unwound, 0);
        buffer_cut(&taken, 0);
        backlog->is_busy = false;
        pthread_cond_broadcast(&backlog->changed);
    }
    pthread_mutex_unlock(&backlog->lock);
    buffer_free(&taken);
    buffer_free(&unwound);
    return NULL;
}

static void backlog_free(Backlog *backlog)
{
    chain_maker_close(&backlog->maker);
    buffer_free(&backlog->waiting);
    buffer_free(&backlog->unwound);
    pthread_cond_destroy(&backlog->changed);
    pthread_mutex_destroy(&backlog->lock);
    free(backlog);
}

Backlog *backlog_start(ChainMaker maker, Error *error)
{
    Backlog *backlog = ALLOC(Backlog, 1);
    backlog->maker = maker;
    pthread_mutex_init(&backlog->lock, NULL);
    pthread_cond_init(&backlog->changed, NULL);
    if (host_start_thread(&backlog->thread, work, backlog, error))
        return backlog;
    backlog_free(backlog);
    return NULL;
}

void backlog_stop(Backlog *backlog)
{
    pthread_mutex_lock(&backlog->lock);
    backlog->is_stopping = true;
    pthread_mutex_unlock(&backlog->lock);
    pthread_cond_broadcast(&backlog->changed);
    pthread_join(backlog->thread, NULL);
    backlog_free(backlog);
}

Buffer *backlog_begin_round(Backlog *backlog)
{
    pthread_mutex_lock(&backlog->lock);
    while (backlog->waiting.count > MOST_WAITING)
        pthread_cond_wait(&backlog->changed, &backlog->lock);
    return &backlog->waiting;
}

static void collect(Backlog *backlog, Buffer *out)
{
    buffer_add(out, buffer_text(&backlog->unwound));
    buffer_cut(&backlog->unwound, 0);
}

void backlog_end_round(Backlog *backlog, size_t settled, Buffer *out)
{
    backlog->settled = settled;
    backlog->has_round = true;
    collect(backlog, out);
    pthread_mutex_unlock(&backlog->lock);
    pthread_cond_broadcast(&backlog->changed);
}

void backlog_flush(Backlog *backlog, Buffer *out)
{
    backlog_end_round(backlog, backlog_begin_round(backlog)->count, out);
    pthread_mutex_lock(&backlog->lock);
    while (backlog->has_round || backlog->is_busy)
        pthread_cond_wait(&backlog->changed, &backlog->lock);
    collect(backlog, out);
    pthread_mutex_unlock(&backlog->lock);
}
