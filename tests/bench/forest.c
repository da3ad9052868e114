/* A program with common paths and a long tail of rare ones: each function has a usual callee, and
 * one time in eight takes another. Each call allocates, which gives a heap tracer an event.
 *
 *     forest FUNCTIONS ROUNDS WORK */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEEPEST = 32, ROOTS = 8, MOST_FUNCTIONS = 1024 };

typedef uint64_t Tree(uint64_t value, unsigned depth);

static Tree *const trees[MOST_FUNCTIONS];
static long functions, work;
static void *volatile block;

/* Applies `each` to the numbers of five digits in base 4. */
#define TIMES_4(each, n) each(n##0) each(n##1) each(n##2) each(n##3)
#define TIMES_16(each, n) \
    TIMES_4(each, n##0) TIMES_4(each, n##1) TIMES_4(each, n##2) TIMES_4(each, n##3)
#define TIMES_64(each, n) \
    TIMES_16(each, n##0) TIMES_16(each, n##1) TIMES_16(each, n##2) TIMES_16(each, n##3)
#define TIMES_256(each, n) \
    TIMES_64(each, n##0) TIMES_64(each, n##1) TIMES_64(each, n##2) TIMES_64(each, n##3)
#define EVERY(each) TIMES_256(each, 0) TIMES_256(each, 1) TIMES_256(each, 2) TIMES_256(each, 3)

static inline __attribute__((always_inline)) uint64_t grow(uint64_t value, unsigned depth,
                                                           uint64_t number)
{
    for (long i = 0; i < work; i++)
        value = (value ^ value >> 29) * (0x9E3779B97F4A7C15u + 2 * number);
    block = malloc(value % 256 + 1);
    free(block);
    const uint64_t callee = (number * 31 + (value >> 61 == 0)) % (uint64_t)functions;
    return depth ? trees[callee](value, depth - 1) * value | 1 : value;
}

#define DEFINE(n)                                            \
    static uint64_t tree_##n(uint64_t value, unsigned depth) \
    {                                                        \
        return grow(value, depth, 1##n);                     \
    }
#define NAME(n) tree_##n,

EVERY(DEFINE)

static Tree *const trees[MOST_FUNCTIONS] = { EVERY(NAME) };

int main(int argc, char **argv)
{
    functions = argc == 4 ? atol(argv[1]) : 0;
    if (functions < 1 || functions > MOST_FUNCTIONS) {
        fputs("usage: forest FUNCTIONS ROUNDS WORK\n", stderr);
        return 2;
    }
    work = atol(argv[3]);
    uint64_t value = 1;
    for (long round = atol(argv[2]); round > 0; round--)
        value = trees[round / DEEPEST % ROOTS % functions](value + (uint64_t)round,
                                                           (unsigned)(round % DEEPEST));
    return !value;
}
