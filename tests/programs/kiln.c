/* A small program whose code the tests of symbols and disassembly take apart: it has inlined calls,
 * a loop, a direct and an indirect call, a call through the PLT, and a local function. */
#include <stdlib.h>

#define SEPARATE __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))

volatile unsigned heat;

INLINED unsigned glow(unsigned value)
{
    return value * value + heat; /* line: glow */
}

INLINED unsigned stoke(unsigned value)
{
    return glow(value) ^ heat; /* line: stoke */
}

SEPARATE void fire(unsigned rounds)
{
    while (rounds--)
        heat = stoke(rounds); /* line: fire */
}

static SEPARATE void cool(unsigned rounds)
{
    while (rounds--)
        heat--; /* line: cool */
}

void (*volatile finish)(unsigned) = cool;

int main(int argc, char **argv)
{
    const unsigned rounds = argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 1;
    fire(rounds); /* line: main */
    finish(rounds);
    return 0;
}
