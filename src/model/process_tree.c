/* Parents come from a file, and may form cycles. None of those can be reached from a root. */
#include "model/process_tree.h"

#include "base/alloc.h"
#include "base/sort.h"

enum { LEAST_STEPS = 2, MOST_CPUS = 1 << 16 };

/* Lists of children, the latest first. */
typedef struct {
    IdColumn first, next;
} Family;

static bool has_commands(const Trace *trace)
{
    for (ProcessId id = 0; id < trace->processes.count; id++)
        if (trace->processes.at[id].command)
            return true;
    return false;
}

/* Where lines were read, one of which only the name is known has ended before the recording: a
 * window in memory keeps such remains. */
static bool is_bygone(const Process *process, bool has_lines)
{
    return has_lines && !process->command && process->start == NO_NUMBER &&
           process->end == NO_NUMBER;
}

static Family family_of(const Trace *trace, bool has_lines)
{
    Family family = { 0 };
    IdColumn order = { 0 };
    for (ProcessId id = 0; id < trace->processes.count; id++) {
        column_push(&family.first, NO_ID);
        column_push(&family.next, NO_ID);
        if (trace->processes.at[id].parent != NO_ID &&
            !is_bygone(&trace->processes.at[id], has_lines))
            column_push(&order, id);
    }
    SORT_BY(&order, i, trace->processes.at[order.at[i]].start, 1);
    for (size_t i = 0; i < order.count; i++) {
        const ProcessId id = order.at[i], parent = trace->processes.at[id].parent;
        family.next.at[id] = family.first.at[parent];
        family.first.at[parent] = id;
    }
    column_free(&order);
    return family;
}

static ProcessNode node_of(const Trace *trace, const ProcessTree *tree, ProcessId id)
{
    const Process *process = &trace->processes.at[id];
    const TraceFacts *facts = &trace->facts;
    ProcessNode node = {
        .process = id,
        .parent = process_tree_find(tree, process->parent),
        .size = 1,
        .start = MIN(MAX(process->start, facts->start), facts->end),
        .has_ended = process->end != NO_NUMBER,
    };
    node.end = node.has_ended ? MIN(MAX(process->end, node.start), facts->end) : facts->end;
    if (node.parent != NO_ID) {
        node.depth = tree->nodes.at[node.parent].depth + 1;
        node.is_step = process->name != trace->processes.at[process->parent].name;
    }
    return node;
}

static void grow(ProcessTree *tree, const Trace *trace, const Family *family, ProcessId root)
{
    IdColumn waiting = { 0 };
    column_push(&waiting, root);
    tree->nodes.count = tree->steps = 0;
    while (waiting.count) {
        const ProcessId id = waiting.at[--waiting.count];
        const ProcessNode node = node_of(trace, tree, id);
        tree->node_of.at[id] = (uint32_t)tree->nodes.count;
        tree->steps += node.is_step;
        column_push(&tree->nodes, node);
        for (ProcessId child = family->first.at[id]; child != NO_ID; child = family->next.at[child])
            column_push(&waiting, child);
    }
    column_free(&waiting);
    for (size_t i = tree->nodes.count - 1; i > 0; i--)
        tree->nodes.at[tree->nodes.at[i].parent].size += tree->nodes.at[i].size;
}

/* Those that are known only by their number, as a waker from outside is, do not count. */
static bool is_known(const Trace *trace, ProcessId id)
{
    return id != IDLE_PROCESS && (trace->processes.at[id].name || trace->processes.at[id].alias);
}

ProcessTree process_tree_new(const Trace *trace)
{
    ProcessTree tree = { 0 };
    const bool has_lines = has_commands(trace);
    size_t known = 0, born = 0;
    for (ProcessId id = 0; id < trace->processes.count; id++) {
        const Process *process = &trace->processes.at[id];
        if (process->rank >= 0)
            return tree;
        known += is_known(trace, id) && !is_bygone(process, has_lines);
        born += process->parent != NO_ID && process->start != NO_NUMBER;
    }
    if (!trace->facts.has_time || born < LEAST_STEPS || 2 * born < known)
        return tree;

    Family family = family_of(trace, has_lines);
    for (ProcessId id = 0; id < trace->processes.count; id++)
        column_push(&tree.node_of, NO_ID);
    bool is_found = false;
    for (ProcessId id = 0; id < trace->processes.count && !is_found; id++) {
        if (trace->processes.at[id].parent != NO_ID || family.first.at[id] == NO_ID)
            continue;
        for (size_t i = 0; i < tree.nodes.count; i++)
            tree.node_of.at[tree.nodes.at[i].process] = NO_ID;
        grow(&tree, trace, &family, id);
        is_found = 4 * tree.nodes.count >= 3 * known && tree.steps >= LEAST_STEPS;
    }
    column_free(&family.first);
    column_free(&family.next);
    if (!is_found)
        process_tree_free(&tree);
    return tree;
}

void process_tree_free(ProcessTree *tree)
{
    column_free(&tree->nodes);
    column_free(&tree->node_of);
    *tree = (ProcessTree){ 0 };
}

static uint32_t count_in_setting(const Trace *trace, const char *key)
{
    int64_t count;
    for (size_t i = 0; i < trace->settings.count; i++) {
        const Setting *setting = &trace->settings.at[i];
        if (text_is(trace_text(trace, setting->key), key) &&
            text_to_int(trace_text(trace, setting->value), &count) && count > 0)
            return (uint32_t)MIN(count, MOST_CPUS);
    }
    return 0;
}

uint32_t trace_job_count(const Trace *trace)
{
    return count_in_setting(trace, SETTING_JOBS);
}

uint32_t trace_usable_cpus(const Trace *trace)
{
    const uint32_t usable = count_in_setting(trace, SETTING_USABLE_CPUS);
    return usable ? usable : count_in_setting(trace, SETTING_CPUS);
}
