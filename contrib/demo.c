/* A small program to profile: a shop whose servers stall while it counts its visitors.
 *
 *     cc -O1 -g -pthread -o demo demo.c && tracepane record -- ./demo
 *
 * It does two jobs, each first in a slow way and then in a fast one. count_distinct_slowly spends
 * nearly all its time on one line, and holds a lock that the servers need. sum_by_columns runs the
 * same additions as sum_by_rows, but waits for memory. An argument scales the work. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

/* Keeps a function a frame of its own, so that the profile looks like the source. */
#define SEPARATE __attribute__((noinline))

enum { VISITS = 40000, SIDE = 2048, SERVERS = 3 };

static pthread_mutex_t visits_lock = PTHREAD_MUTEX_INITIALIZER;
static uint32_t visits[VISITS];
static uint32_t grid[SIDE][SIDE];
static atomic_bool is_closed;

SEPARATE static void make_data(void)
{
    uint32_t random = 1;
    for (size_t i = 0; i < VISITS; i++) {
        random = random * 1664525 + 1013904223;
        visits[i] = random >> 16;
    }
    for (size_t row = 0; row < SIDE; row++)
        for (size_t column = 0; column < SIDE; column++)
            grid[row][column] = visits[(row + column) % VISITS];
}

/* The servers: each notes a visit forty times a second. */

SEPARATE static void add_visit(uint32_t visitor)
{
    pthread_mutex_lock(&visits_lock);
    visits[visitor % VISITS] = visitor;
    pthread_mutex_unlock(&visits_lock);
}

static void *serve(void *unused)
{
    prctl(PR_SET_NAME, "server");
    for (uint32_t visitor = 0; !is_closed; visitor++) {
        usleep(25000);
        add_visit(visitor);
    }
    return unused;
}

/* Job 1: how many different visitors came? */

SEPARATE static bool is_listed(const uint32_t *list, size_t count, uint32_t visitor)
{
    size_t i = 0;
    while (i < count && list[i] != visitor) /* the hot line: a search of the whole list */
        i++;
    return i < count;
}

SEPARATE static uint64_t count_distinct_slowly(void)
{
    static uint32_t seen[VISITS];
    size_t count = 0;
    for (size_t i = 0; i < VISITS; i++)
        if (!is_listed(seen, count, visits[i]))
            seen[count++] = visits[i];
    return count;
}

SEPARATE static int compare_visitors(const void *left, const void *right)
{
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

SEPARATE static uint64_t count_distinct_by_sorting(void)
{
    static uint32_t sorted[VISITS];
    memcpy(sorted, visits, sizeof sorted);
    qsort(sorted, VISITS, sizeof *sorted, compare_visitors);
    uint64_t count = 1;
    for (size_t i = 1; i < VISITS; i++)
        count += sorted[i] != sorted[i - 1];
    return count;
}

/* Job 2: what is the sum of a grid? */

SEPARATE static uint64_t sum_by_columns(void)
{
    uint64_t sum = 0;
    for (size_t column = 0; column < SIDE; column++)
        for (size_t row = 0; row < SIDE; row++)
            sum += grid[row][column]; /* each step is to another cache line, and another page */
    return sum;
}

SEPARATE static uint64_t sum_by_rows(void)
{
    uint64_t sum = 0;
    for (size_t row = 0; row < SIDE; row++)
        for (size_t column = 0; column < SIDE; column++)
            sum += grid[row][column];
    return sum;
}

/* Each job is repeated for a fixed time, so that any machine gives enough samples. */

static double cpu_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

SEPARATE static bool count_visitors(double seconds)
{
    uint64_t slow, fast;
    const double end = cpu_seconds() + seconds;
    do {
        pthread_mutex_lock(&visits_lock);
        slow = count_distinct_slowly();
        fast = count_distinct_by_sorting();
        pthread_mutex_unlock(&visits_lock);
        usleep(30000);
    } while (slow == fast && cpu_seconds() < end);
    printf("%llu different visitors\n", (unsigned long long)fast);
    return slow == fast;
}

SEPARATE static bool sum_grid(double seconds)
{
    uint64_t slow, fast;
    const double end = cpu_seconds() + seconds;
    do {
        slow = sum_by_columns();
        fast = sum_by_rows();
    } while (slow == fast && cpu_seconds() < end);
    printf("the grid's sum is %llu\n", (unsigned long long)fast);
    return slow == fast;
}

int main(int argc, char **argv)
{
    const double scale = argc > 1 ? atof(argv[1]) : 1;
    make_data();
    pthread_t servers[SERVERS];
    for (size_t i = 0; i < SERVERS; i++)
        if (pthread_create(&servers[i], NULL, serve, NULL) != 0)
            return EXIT_FAILURE;
    const bool counts_agree = count_visitors(1.3 * scale);
    const bool sums_agree = sum_grid(0.7 * scale);
    is_closed = true;
    for (size_t i = 0; i < SERVERS; i++)
        pthread_join(servers[i], NULL);
    return counts_agree && sums_agree ? EXIT_SUCCESS : EXIT_FAILURE;
}
