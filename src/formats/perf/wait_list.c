/* The known waits are a fair sample of their class, whether every nth switch was taken or the
 * thread was looked at now and then. So the shares of stacks come out right, also where a few long
 * waits hide among many short ones. */
#include "formats/perf/wait_list.h"

#include "base/alloc.h"

enum { LONGEST_SHORT_WAIT = 10 * 1000 * 1000 };

static unsigned class_of(const Wait *wait)
{
    return wait_class(wait->length / MAX(wait->count, 1));
}

/* Waits for a CPU have examples of their own. */
static uint64_t group_of(const Wait *wait)
{
    return (uint64_t)wait->thread << 1 | !!(wait->cause.state & TASK_PREEMPTED);
}

/* The short waits of one place spread over several classes, but a long one may be a hang. */
static uint32_t find_example(const Map *examples, const Wait *wait)
{
    const unsigned own = class_of(wait), last = wait_class(LONGEST_SHORT_WAIT);
    uint32_t example = map_get(examples, group_of(wait), own);
    if (example == NO_ID && own < last)
        example = map_get(examples, group_of(wait), own + 1);
    if (example == NO_ID && own && own <= last)
        example = map_get(examples, group_of(wait), own - 1);
    return example;
}

void wait_list_borrow(WaitList *list)
{
    Map examples = { 0 };
    for (size_t i = 0; i < list->count; i++)
        if (list->at[i].cause.is_known)
            map_intern(&examples, group_of(&list->at[i]), class_of(&list->at[i]), i);
    for (uint32_t i = 0; i < list->count; i++) {
        Wait *wait = &list->at[i];
        if (wait->cause.is_known) {
            map_put(&examples, group_of(wait), class_of(wait), i);
        } else if (wait->cause.state & (TASK_SLEEPING | TASK_PREEMPTED)) {
            const uint32_t example = find_example(&examples, wait);
            wait->cause = example == NO_ID ? wait->cause : list->at[example].cause;
        }
    }
    map_free(&examples);
}
