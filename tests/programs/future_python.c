/* Exports what tells a Python of a version that does not exist. */
#include <time.h>

/* NOLINTBEGIN(bugprone-reserved-identifier) */
const unsigned long Py_Version = 0x036300F0;
char _PyRuntime[4096];

void PyCMethod_New(void)
{
}

void _PyEval_EvalFrameDefault(void)
{
    while (clock() < CLOCKS_PER_SEC / 20)
        for (volatile int i = 0; i < 100000; i++)
            continue;
}
/* NOLINTEND(bugprone-reserved-identifier) */

int main(void)
{
    _PyEval_EvalFrameDefault();
    return 0;
}
