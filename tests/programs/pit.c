/* A program to record, which works at the bottom of a deep stack.
 *
 *     pit DEPTH MILLISECONDS [PAGES]      it also touches that many new pages
 *
 * Each level takes some 100 bytes of stack. */
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static volatile long sink;

__attribute__((noinline)) void toil(long milliseconds)
{
    while (clock() < milliseconds * (CLOCKS_PER_SEC / 1000))
        for (int i = 0; i < 99999; i++)
            sink += i;
}

__attribute__((noinline)) void descend(int depth, long milliseconds)
{
    volatile char room[72] = { 0 };
    if (depth > 1)
        descend(depth - 1, milliseconds);
    else
        toil(milliseconds);
    sink += room[0];
}

int main(int argc, char **argv)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    for (long left = argc > 3 ? atol(argv[3]) : 0; left > 0; left--)
        *(char *)mmap(NULL, page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
    descend(atoi(argv[1]), atol(argv[2]));
    return 0;
}
