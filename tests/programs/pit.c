/* A program to record, which works at the bottom of a deep stack.
 *
 *     pit DEPTH MILLISECONDS [PAGES]      it also touches that many new pages
 *
 * Each level takes some 100 bytes of stack. */
#include <stdint.h>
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
    /* The kernel's copy of a stack ends at the first page that was never touched, and it leaves a
     * gap of random size below the arguments and the environment. */
    for (uintptr_t at = (uintptr_t)argv; at < (uintptr_t)argv[0]; at += page)
        sink += *(volatile char *)at;
    for (long left = argc > 3 ? atol(argv[3]) : 0; left > 0; left--)
        *(char *)mmap(NULL, page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
    descend(atoi(argv[1]), atol(argv[2]));
    return 0;
}
