#include "formats/tracedat/functions.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/sort.h"

/* Lines are "ADDRESS TYPE NAME [MODULE]". Who may not see addresses gets zeros. */
static void load(KernelFunctions *functions)
{
    functions->is_loaded = true;
    dat_file_load(functions->file, functions->file->symbols, &functions->text);
    for (Text lines = text_from(buffer_text(&functions->text), sizeof(uint32_t)); lines.size;) {
        Text line = text_split(&lines, '\n');
        uint64_t address;
        if (!text_to_hex(text_word(&line), &address) || !address ||
            text_is_among(text_word(&line), "a A"))
            continue;
        const Text name = text_word(&line);
        if (name.size && *name.at != '$')
            column_push(&functions->list, (KernelFunction){ (int64_t)address, name });
    }
    SORT_BY(&functions->list, i, functions->list.at[i].address, 1);
}

StringId kernel_functions_name(KernelFunctions *functions, uint64_t address)
{
    StringId name = map_get(&functions->names, address, 0);
    if (name != NO_ID)
        return name;
    if (!functions->is_loaded)
        load(functions);
    size_t next = 0;
    BISECT(next, functions->list.count, functions->list.at[next].address <= (int64_t)address);
    char number[sizeof "0x" + 16];
    snprintf(number, sizeof number, "0x%" PRIx64, address);
    name = builder_string(functions->file->builder,
                          next ? functions->list.at[next - 1].name : text_of(number));
    map_put(&functions->names, address, 0, name);
    return name;
}

void kernel_functions_free(KernelFunctions *functions)
{
    buffer_free(&functions->text);
    column_free(&functions->list);
    map_free(&functions->names);
}
