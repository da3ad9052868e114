#include "base/mapping.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/alloc.h"

/* The handler reads these without the lock, so they are reused and never freed. */
typedef struct Guard {
    _Atomic uintptr_t start; /* 0 if unused */
    _Atomic size_t size;
    struct Guard *next;
} Guard;

static _Atomic(Guard *) guards;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct sigaction earlier;
static size_t page_size;

static bool is_guarded(uintptr_t address)
{
    for (const Guard *guard = guards; guard; guard = guard->next) {
        const uintptr_t start = guard->start;
        if (start && address - start < guard->size)
            return true;
    }
    return false;
}

static void on_fault(int number, siginfo_t *fault, void *context)
{
    (void)context;
    if (fault->si_code != BUS_ADRERR) {
        sigaction(number, &earlier, NULL);
        raise(number);
        return;
    }
    const uintptr_t address = (uintptr_t)fault->si_addr;
    if (!is_guarded(address) ||
        mmap((char *)fault->si_addr - address % page_size, page_size, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
        exhausted("a file in use, such as the trace's cache, was cut short or cannot be read: "
                  "open the trace again");
}

static void lock_guards(void)
{
    pthread_mutex_lock(&lock);
}

static void unlock_guards(void)
{
    pthread_mutex_unlock(&lock);
}

static void install(void)
{
    pthread_atfork(lock_guards, unlock_guards, unlock_guards); /* a child writes the cache */
    page_size = (size_t)sysconf(_SC_PAGESIZE);
    sigaction(SIGBUS, &(struct sigaction){ .sa_sigaction = on_fault, .sa_flags = SA_SIGINFO },
              &earlier);
}

void mapping_catch_faults(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install);
}

static Guard *find(uintptr_t start)
{
    Guard *guard = guards;
    while (guard && guard->start != start)
        guard = guard->next;
    return guard;
}

void mapping_guard(Text bytes)
{
    mapping_catch_faults();
    lock_guards();
    Guard *guard = find(0);
    if (!guard) {
        guard = ALLOC(Guard, 1);
        guard->next = guards;
        guards = guard;
    }
    guard->size = bytes.size;
    guard->start = (uintptr_t)bytes.at;
    unlock_guards();
}

void mapping_unguard(const void *start)
{
    lock_guards();
    Guard *guard = find((uintptr_t)start);
    if (guard)
        guard->start = 0;
    unlock_guards();
}
