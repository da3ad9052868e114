#include "cli/module_manual.h"

#include "base/alloc.h"
#include "base/utf8.h"
#include "base/wrap.h"

enum { INDENT = 4, WIDEST = 100 };

static void print_wrapped(Text text, int indent, size_t width, FILE *file)
{
    const size_t room = MIN(width, WIDEST) - (size_t)indent;
    Buffer safe = { 0 };
    utf8_add_safe(&safe, text);
    for (Text rest = buffer_text(&safe); rest.size;) {
        const Text line =
            text_head(rest, rest.size > room ? wrap_last_break(rest, room) : rest.size);
        fprintf(file, "%*s%.*s\n", indent, "", TEXT_ARG(line));
        rest = text_from(rest, line.size + 1);
    }
    buffer_free(&safe);
}

static void print_item(const SqlListedItem *item, size_t width, FILE *file)
{
    Buffer head = { 0 };
    buffer_printf(&head, "%.*s %.*s%s", TEXT_ARG(item->kind), TEXT_ARG(item->name), item->opening);
    if (*item->opening)
        buffer_printf(&head, "%.*s)", TEXT_ARG(item->parameters));
    fputc('\n', file);
    print_wrapped(buffer_text(&head), INDENT, width, file);
    print_wrapped(item->comment, 2 * INDENT, width, file);
    print_wrapped(item->columns, 2 * INDENT, width, file);
    buffer_free(&head);
}

void module_manual_print(const SqlListing *listing, Text module, size_t width, FILE *file)
{
    print_wrapped(module, 0, width, file);
    const SqlListedModule *listed = sql_listing_find_module(listing, module);
    if (listed)
        print_wrapped(listed->comment, INDENT, width, file);
    for (size_t i = 0; i < listing->items.count; i++)
        if (text_equal(listing->items.at[i].module, module) && listing->items.at[i].is_public)
            print_item(&listing->items.at[i], width, file);
}
