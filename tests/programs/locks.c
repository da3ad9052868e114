/* Misuses locks in the way that its argument names, says "ready", and goes on until it is ended. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))

static pthread_mutex_t oven = PTHREAD_MUTEX_INITIALIZER, tray = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t menu = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t bell = PTHREAD_COND_INITIALIZER;
static struct {
    long plates;
    pthread_mutex_t lock;
} tables[3];
static pthread_barrier_t gate;
static volatile long sink;

typedef void *Routine(void *);

static pthread_t spawn(Routine *routine, const char *name, long argument)
{
    pthread_t thread;
    pthread_create(&thread, NULL, routine, (void *)argument);
    pthread_setname_np(thread, name);
    return thread;
}

static void ready(void)
{
    puts("ready");
    fflush(stdout);
}

/* ---- Deadlocks ---- */

KEEP static void *bake(void *unused)
{
    pthread_mutex_lock(&oven);
    pthread_barrier_wait(&gate);
    sink += pthread_mutex_lock(&tray);
    return unused;
}

KEEP static void *serve(void *unused)
{
    pthread_mutex_lock(&tray);
    pthread_barrier_wait(&gate);
    sink += pthread_mutex_lock(&oven);
    return unused;
}

KEEP static void *dine(void *seat)
{
    pthread_mutex_lock(&tables[(long)seat].lock);
    pthread_barrier_wait(&gate);
    sink += pthread_mutex_lock(&tables[((long)seat + 1) % 3].lock);
    return NULL;
}

KEEP static void *heat(void *unused)
{
    sink += pthread_mutex_lock(&oven);
    return unused;
}

KEEP static void *reprint(void *unused)
{
    pthread_rwlock_wrlock(&menu);
    pthread_barrier_wait(&gate);
    sink += pthread_mutex_lock(&oven);
    return unused;
}

KEEP static void *order(void *unused)
{
    pthread_mutex_lock(&oven);
    pthread_barrier_wait(&gate);
    sink += pthread_rwlock_rdlock(&menu);
    return unused;
}

/* ---- A lock that records no owner, and sleeps as Rust's does ---- */

static int till, safe;

KEEP void mutex_lock(int *lock)
{
    while (__atomic_exchange_n(lock, 2, __ATOMIC_ACQUIRE))
        syscall(SYS_futex, lock, FUTEX_WAIT_BITSET_PRIVATE, 2, NULL, NULL, FUTEX_BITSET_MATCH_ANY);
}

static void mutex_unlock(int *lock)
{
    __atomic_store_n(lock, 0, __ATOMIC_RELEASE);
    syscall(SYS_futex, lock, FUTEX_WAKE_PRIVATE, 1);
}

KEEP static void *pay(void *is_second)
{
    mutex_lock(is_second ? &safe : &till);
    pthread_barrier_wait(&gate);
    mutex_lock(is_second ? &till : &safe);
    sink++;
    return NULL;
}

/* ---- Contention, on `oven` or with an argument on `till` ---- */

KEEP static void scrub(void)
{
    sink += usleep(90000);
}

KEEP static void *clean(void *is_plain)
{
    for (;; usleep(10000)) {
        is_plain ? mutex_lock(&till) : (void)pthread_mutex_lock(&oven);
        scrub();
        is_plain ? mutex_unlock(&till) : (void)pthread_mutex_unlock(&oven);
    }
    return NULL;
}

KEEP static void *cook(void *is_plain)
{
    for (;; usleep(15000)) {
        is_plain ? mutex_lock(&till) : (void)pthread_mutex_lock(&oven);
        is_plain ? mutex_unlock(&till) : (void)pthread_mutex_unlock(&oven);
    }
    return NULL;
}

/* ---- Idleness ---- */

KEEP static void *doze(void *unused)
{
    pthread_mutex_lock(&tray);
    while (!pthread_cond_wait(&bell, &tray))
        continue;
    return unused;
}

KEEP static void *take_order(void *unused)
{
    pthread_mutex_lock(&oven);
    sink += pause();
    return unused;
}

KEEP static void *take_payment(void *unused)
{
    mutex_lock(&till);
    sink += pause();
    return unused;
}

static pthread_t begin(const char *fault)
{
    pthread_barrier_init(&gate, NULL, strcmp(fault, "three") == 0 ? 3 : 2);
    if (strcmp(fault, "cycle") == 0)
        return spawn(bake, "baker", 0), spawn(serve, "waiter", 0);
    if (strcmp(fault, "three") == 0)
        return spawn(dine, "ann", 0), spawn(dine, "bob", 1), spawn(dine, "eve", 2);
    if (strcmp(fault, "rwlock") == 0)
        return spawn(reprint, "printer", 0), spawn(order, "guest", 0);
    if (strcmp(fault, "ownerless") == 0)
        return spawn(pay, "ann", 0), spawn(pay, "bob", 1);
    if (strcmp(fault, "exited") == 0)
        return pthread_join(spawn(heat, "quitter", 0), NULL), spawn(heat, "baker", 0);
    if (strcmp(fault, "join") == 0 || strcmp(fault, "again") == 0)
        return heat(NULL), fault[0] == 'j' ? spawn(heat, "baker", 0) : 0;
    if (strcmp(fault, "fork") == 0 && !heat(NULL) && fork() == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        return spawn(heat, "baker", 0);
    }
    if (strcmp(fault, "convoy") == 0 || strcmp(fault, "ownerless-convoy") == 0) {
        for (int i = 0; i < 3; i++)
            spawn(cook, "cook", fault[0] == 'o');
        return spawn(clean, "cleaner", fault[0] == 'o');
    }
    for (int i = 0; i < 6 && strcmp(fault, "queue") == 0; i++)
        spawn(i % 2 ? take_order : take_payment, "waiter", 0);
    return spawn(doze, "dozer", 0), spawn(doze, "dozer", 0);
}

int main(int count, char **arguments)
{
    const pthread_t last = begin(count > 1 ? arguments[1] : "");
    ready();
    sink += last ? pthread_join(last, NULL) : heat(NULL) != NULL;
    return EXIT_SUCCESS;
}
