// Works for a fifth of a second in a thread that the C++ library starts.
#include <ctime>
#include <thread>

static void errand()
{
    while (std::clock() < CLOCKS_PER_SEC / 5)
        for (volatile int i = 0; i < 1000000; i = i + 1) {
        }
}

int main()
{
    std::thread(errand).join();
}
