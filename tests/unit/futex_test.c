/* What the memory around a futex says, as glibc and Rust leave it. */
#include "support/unit.h"

#include <linux/futex.h>

#include "record/futex.h"

enum {
    AT = 0x1000,
    TID = 812,
    GLIBC = FUTEX_WAIT_BITSET_PRIVATE | FUTEX_CLOCK_REALTIME,
    RUST = FUTEX_WAIT_BITSET_PRIVATE,
};

static void expect_lock(FutexWait wait, LockKind kind, int32_t holder)
{
    FutexLock lock;
    assert_true(futex_may_be_lock(&wait) && futex_lock(&wait, &lock));
    assert_int_equal(lock.kind, kind);
    assert_int_equal(lock.address, AT);
    assert_int_equal(lock.holder, holder);
}

static void expect_none(FutexWait wait)
{
    FutexLock lock;
    assert_false(futex_may_be_lock(&wait) && futex_lock(&wait, &lock));
}

static void a_mutex_names_its_owner(void **state)
{
    (void)state;
    expect_lock((FutexWait){ AT, FUTEX_WAIT_PRIVATE, 2, .words = { [3] = 2, 0, TID, 1 } },
                LOCK_MUTEX, TID);
    const uint32_t robust = TID | FUTEX_WAITERS;
    expect_lock((FutexWait){ AT, FUTEX_WAIT, robust, .words = { [3] = robust, 1, TID, 1, 16 } },
                LOCK_MUTEX, TID);
    expect_lock(
        (FutexWait){ AT, FUTEX_LOCK_PI_PRIVATE, 0, .words = { [3] = robust, 1, TID, 1, 32 } },
        LOCK_MUTEX, TID);
}

static void what_follows_another_lock_is_no_owner(void **state)
{
    (void)state;
    expect_lock((FutexWait){ AT, RUST, 2, .words = { [3] = 2, 0, TID, 1 } }, LOCK_UNCERTAIN, 0);
    expect_lock((FutexWait){ AT, FUTEX_WAIT_PRIVATE, 2, .words = { [3] = 2, 1, TID, 0x7f3a } },
                LOCK_UNCERTAIN, 0);
}

static void readers_and_writers_wait_for_one_lock(void **state)
{
    (void)state;
    expect_lock((FutexWait){ AT + 8, GLIBC, 3, .words = { [1] = 11, 0, 3, 1, 0, 0, TID } },
                LOCK_READ_WRITE, TID);
    expect_lock((FutexWait){ AT + 12, GLIBC, 3, .words = { 3, 0, 1, 3, 0, 0, TID } },
                LOCK_READ_WRITE, TID);
    expect_lock((FutexWait){ AT + 8, GLIBC, 2, .words = { [1] = 10, 0, 2, 1 } }, LOCK_UNCERTAIN, 0);
    expect_lock((FutexWait){ AT, RUST, 0x7fffffff, .words = { [3] = 0x7fffffff } }, LOCK_UNCERTAIN,
                0);
    expect_lock((FutexWait){ AT + 4, RUST, 2, .words = { [2] = 0x80000001, 2 } }, LOCK_UNCERTAIN,
                0);
}

static void a_join_names_its_thread(void **state)
{
    (void)state;
    expect_lock(
        (FutexWait){ AT, FUTEX_WAIT_BITSET | FUTEX_CLOCK_REALTIME, TID, .words = { [3] = TID } },
        LOCK_THREAD, TID);
}

static void conditions_are_no_locks(void **state)
{
    (void)state;
    expect_none((FutexWait){ AT, GLIBC, .expected = 0 });
    expect_none((FutexWait){ AT, RUST, 7, .words = { [3] = 7 } });
    expect_none((FutexWait){ AT, FUTEX_WAKE_PRIVATE, .expected = 2 });
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mutex_names_its_owner),
        cmocka_unit_test(what_follows_another_lock_is_no_owner),
        cmocka_unit_test(readers_and_writers_wait_for_one_lock),
        cmocka_unit_test(a_join_names_its_thread),
        cmocka_unit_test(conditions_are_no_locks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
