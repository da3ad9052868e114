/* The queue gives back every event once, in time order, and equal times in order of arrival. */
#include "base/event_queue.h"

#include "support/unit.h"

typedef struct {
    QueuedEvent previous;
    uint64_t count, sum;
    uint64_t misplaced;
    uint64_t stop_after;
} Check;

static bool check(void *context, const QueuedEvent *events, size_t count)
{
    Check *seen = context;
    for (size_t i = 0; i < count; i++) {
        const QueuedEvent *event = &events[i], *previous = &seen->previous;
        const bool follows = event->ts > previous->ts || (event->ts == previous->ts &&
                                                          event->payload[0] > previous->payload[0]);
        seen->misplaced += seen->count++ && !follows;
        seen->sum += event->payload[0];
        seen->previous = *event;
    }
    return seen->count < seen->stop_after;
}

/* Times advance by `step` for each event, give or take `scatter`. */
static EventQueue make_queue(uint64_t count, int64_t step, uint64_t scatter)
{
    EventQueue queue = { 0 };
    uint64_t seed = count;
    QueuedEvent events[777];
    for (uint64_t made = 0; made < count;) {
        size_t size = 0;
        for (; size < sizeof events / sizeof *events && made < count; size++, made++)
            events[size] =
                (QueuedEvent){ (int64_t)made * step - (int64_t)random_below(&seed, scatter),
                               { made } };
        event_queue_add(&queue, events, size);
    }
    return queue;
}

/* Writers take turns, and each has a clock of its own, which advances by less than `step`. */
static EventQueue make_turns(uint64_t count, uint64_t writers, uint64_t turn, uint64_t step)
{
    EventQueue queue = { 0 };
    int64_t *clocks = calloc(writers, sizeof *clocks), *clock = clocks;
    for (uint64_t made = 0, seed = turn; made < count; made++) {
        if (!random_below(&seed, turn))
            clock = &clocks[random_below(&seed, writers)];
        *clock += random_below(&seed, 5000) ? (int64_t)random_below(&seed, step)
                                            : (int64_t)(step - 1) * 1000;
        event_queue_add(&queue, &(QueuedEvent){ *clock, { made } }, 1);
    }
    free(clocks);
    return queue;
}

static void assert_drains_in_order(EventQueue queue, unsigned jobs, uint64_t count)
{
    Check seen = { .stop_after = UINT64_MAX };
    event_queue_drain(&queue, jobs, &(EventConsumer){ &seen, check, NULL });
    assert_int_equal(seen.count, count);
    assert_int_equal(seen.sum, count * (count - 1) / 2);
    assert_int_equal(seen.misplaced, 0);
}

TEST(any_disorder_comes_back_sorted_and_stable)
{
    static const struct {
        uint64_t count;
        int64_t step;
        uint64_t scatter;
    } shapes[] = {
        { 0, 1, 1 },          { 1, 1, 1 },      { 32768, 1, 50 },
        { 32769, 0, 1 },      { 250000, 1, 1 }, { 70000, -3, 1 },
        { 250000, 1, 40000 }, { 70000, 0, 5 },  { 70000, 0, UINT64_C(1) << 39 },
    };
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        for (unsigned jobs = 1; jobs <= 3; jobs += 2)
            assert_drains_in_order(make_queue(shapes[i].count, shapes[i].step, shapes[i].scatter),
                                   jobs, shapes[i].count);
}

TEST(ascending_runs_are_merged)
{
    enum { COUNT = 150000 };
    static const struct {
        uint64_t writers, turn, step;
    } shapes[] = {
        { 8, 1500, 1000 }, { 8, 1500, 2 },      { 3, 40000, 2 },
        { 2000, 60, 3 },   { 50, 16, 1 << 30 }, { 4, 3000, 1 << 30 },
    };
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        assert_drains_in_order(make_turns(COUNT, shapes[i].writers, shapes[i].turn, shapes[i].step),
                               1 + (unsigned)i % 3, COUNT);
}

TEST(times_may_crowd_together_far_from_others)
{
    enum { COUNT = 20000 };
    for (uint64_t crowd = 10; crowd <= COUNT; crowd *= 40) {
        EventQueue queue = { 0 };
        for (uint64_t made = 0, seed = 1; made < COUNT; made++) {
            const int64_t ts = (int64_t)(made / crowd << 45 | random_below(&seed, 1000));
            event_queue_add(&queue, &(QueuedEvent){ made ? ts : INT64_MIN, { made } }, 1);
        }
        assert_drains_in_order(queue, 1, COUNT);
    }
}

TEST(the_consumer_can_stop_early)
{
    EventQueue queue = make_queue(100000, 1, 30000);
    Check seen = { .stop_after = 1 };
    event_queue_drain(&queue, 2, &(EventConsumer){ &seen, check, NULL });
    assert_in_range(seen.count, 1, 50000);
    assert_int_equal(queue.chunks.count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_disorder_comes_back_sorted_and_stable),
        cmocka_unit_test(ascending_runs_are_merged),
        cmocka_unit_test(times_may_crowd_together_far_from_others),
        cmocka_unit_test(the_consumer_can_stop_early),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
