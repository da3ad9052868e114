/* Linked in by tests/coverage. gcov writes its counts at exit(), which a browser that passes on a
 * hangup and the process that writes the cache never call. */

/* NOLINTBEGIN(bugprone-reserved-identifier): gcov and the linker choose these names. */
void __gcov_dump(void);
int __real_raise(int number);
int __wrap_raise(int number);
void __real__exit(int status);
void __wrap__exit(int status);

int __wrap_raise(int number)
{
    __gcov_dump();
    return __real_raise(number);
}

void __wrap__exit(int status)
{
    __gcov_dump();
    __real__exit(status);
}
/* NOLINTEND(bugprone-reserved-identifier) */
