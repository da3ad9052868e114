/* Looks names up in /proc/kallsyms. Static functions of one name are told apart by their sizes. */
#include "record/kernel_stack.h"

#include "record/emit.h"
#include "record/host.h"

static void read_functions(KernelNames *names)
{
    Buffer file = { 0 };
    size_t sized = 0;
    for (Text lines = host_read(&file, "/proc/kallsyms"); lines.size;) {
        Text line = text_split(&lines, '\n');
        uint64_t start;
        if (!text_to_hex(text_word(&line), &start) || !start ||
            !text_is_among(text_word(&line), "t T w W"))
            continue;
        KernelFunction *all = names->functions.at;
        for (; sized < names->functions.count && all[sized].start != start; sized++)
            all[sized].size = start - all[sized].start;
        const uint64_t name = text_hash(text_word(&line));
        const uint32_t namesake = map_get(&names->by_name, name, 0);
        map_put(&names->by_name, name, 0, (uint32_t)names->functions.count);
        column_push(&names->functions, (KernelFunction){ start, 0, namesake });
    }
    buffer_free(&file);
    names->was_read = true;
}

/* Of a line such as "[<0>] hrtimer_nanosleep+0x1d3/0x2a0"; or 0. */
static uint64_t address_of(const KernelNames *names, Text line)
{
    text_word(&line);
    Text place = text_word(&line);
    uint32_t id = map_get(&names->by_name, text_hash(text_split(&place, '+')), 0);
    uint64_t offset, size;
    if (id == NO_ID || !text_to_hex(text_split(&place, '/'), &offset) || !text_to_hex(place, &size))
        return 0;
    const KernelFunction *all = names->functions.at;
    while (all[id].size != size && all[id].namesake != NO_ID)
        id = all[id].namesake;
    return all[id].start + offset;
}

void kernel_names_emit_chain(KernelNames *names, Text stack, Buffer *chain)
{
    if (stack.size && !names->was_read)
        read_functions(names);
    const size_t start = chain->count;
    for (uint64_t address; (address = address_of(names, text_split(&stack, '\n')));) {
        const bool is_leaf = chain->count == start;
        if (is_leaf)
            emit_u64(chain, CONTEXT_KERNEL);
        emit_u64(chain, address - is_leaf); /* it too is a return address */
    }
}

void kernel_names_free(KernelNames *names)
{
    column_free(&names->functions);
    map_free(&names->by_name);
}
