/* Allocates with the forms of operator new, as a program or as a plugin. */
#include <new>

struct alignas(128) Crate {
    char room[1024];
};

static char *volatile last;
static Crate *volatile crate;

static __attribute__((noinline)) bool failure_throws()
{
    try {
        last = new char[1UL << 60];
    } catch (const std::bad_alloc &) {
        return true;
    }
    return false;
}

extern "C" __attribute__((noinline)) int by_new()
{
    if (!failure_throws())
        return 1;
    last = new char[300];
    delete[] last;
    crate = new Crate;
    delete crate;
    last = new (std::nothrow) char[20];
    crate = new Crate[2];
    return 0;
}

int main()
{
    return by_new();
}
