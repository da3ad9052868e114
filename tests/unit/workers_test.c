/* Threads that serve one crew after another, and passes in portions. */
#include "base/portions.h"

#include <stdatomic.h>

#include "support/unit.h"

enum { JOBS = 5, TASKS = 40 };

typedef struct {
    _Atomic unsigned runs[TASKS];
    _Atomic bool is_busy[JOBS], has_clashed;
    bool nests;
} Tally;

static bool all_ran_once(bool nests);

static void count_run(void *context, size_t index, unsigned worker)
{
    Tally *tally = context;
    if (worker >= JOBS || atomic_exchange(&tally->is_busy[worker], true)) {
        tally->has_clashed = true;
        return;
    }
    tally->runs[index] += !tally->nests || all_ran_once(false);
    tally->is_busy[worker] = false;
}

static bool all_ran_once(bool nests)
{
    Tally tally = { .nests = nests };
    workers_run(JOBS, TASKS, count_run, &tally);
    for (size_t i = 0; i < TASKS; i++)
        if (tally.runs[i] != 1)
            return false;
    return !tally.has_clashed;
}

TEST(each_task_runs_once_with_a_worker_of_its_own_even_within_another)
{
    for (int round = 0; round < 50; round++)
        assert_true(all_ran_once(round % 2));
}

TEST(portions_cover_the_rows_in_order)
{
    for (size_t rows = 0; rows < 3000000; rows = 3 * rows + 1) {
        assert_in_range(portions_of(rows, 0, JOBS).count, rows > 1000000 ? JOBS : 1, JOBS);
        assert_int_equal(portions_of(rows, rows, JOBS).count, 1);
        const Portions portions = portions_fine(rows, 0, JOBS);
        size_t end = 0;
        for (size_t index = 0; index < portions.count; index++) {
            const Portion portion = portions_at(portions, index);
            assert_true(portion.first == end && end % PORTION_GRAIN == 0);
            assert_true(portion.end > portion.first || !rows);
            end = portion.end;
        }
        assert_int_equal(end, rows);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_task_runs_once_with_a_worker_of_its_own_even_within_another),
        cmocka_unit_test(portions_cover_the_rows_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
