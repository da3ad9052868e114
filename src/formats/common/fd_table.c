/* Knowledge lapses by the table's times, so forgetting costs nothing. */
#include "formats/common/fd_table.h"

#include "base/alloc.h"

Descriptor fd_table_get(const FdTable *table, int32_t fd)
{
    const uint32_t row = map_get(&table->by_fd, (uint32_t)fd, 0);
    Descriptor found =
        row != NO_ID ? table->list.at[row] : descriptor_without_file(fd, ANSWER_NO, table->listed);
    if (found.since <= table->forgotten ||
        (found.is_open == ANSWER_NO && (fd < 0 || found.since <= table->doubted)))
        found = descriptor_without_file(fd, ANSWER_UNKNOWN, row != NO_ID ? found.since : 0);
    return found;
}

void fd_table_put(FdTable *table, Descriptor descriptor)
{
    const uint32_t row = map_intern(&table->by_fd, (uint32_t)descriptor.fd, 0, table->list.count);
    *column_reach(&table->list, row) = descriptor;
    table->changed = MAX(table->changed, descriptor.since);
}

FileId fd_table_use(FdTable *table, int32_t fd, FileNames *names, int64_t now)
{
    Descriptor used = fd_table_get(table, fd);
    if (used.file != NO_ID || used.is_open == ANSWER_NO || now <= table->forgotten)
        return used.file;
    used.file = file_names_add(names, NULL);
    used.since = now;
    fd_table_put(table, used);
    return used.file;
}

int32_t fd_table_next_free(const FdTable *table, int32_t least)
{
    for (int32_t fd = least;; fd++) {
        const Answer is_open = fd_table_get(table, fd).is_open;
        if (is_open != ANSWER_YES)
            return is_open == ANSWER_NO ? fd : -1;
    }
}

FdTable fd_table_copy(const FdTable *table, int64_t since, int64_t now)
{
    FdTable copy = {
        .listed = table->listed,
        .doubted = table->doubted,
        .forgotten = MIN(table->forgotten, now),
    };
    for (size_t i = 0; i < table->list.count; i++) {
        const Descriptor each = table->list.at[i];
        fd_table_put(&copy, each.since < since
                                ? each
                                : descriptor_without_file(each.fd, ANSWER_UNKNOWN, now));
    }
    return copy;
}

void fd_table_execute(FdTable *table, int64_t now)
{
    for (size_t i = 0; i < table->list.count; i++) {
        const Descriptor each = fd_table_get(table, table->list.at[i].fd);
        if (each.fd < 0 || each.is_open == ANSWER_NO || each.closes_on_exec == ANSWER_NO)
            continue;
        const Answer is_open = each.closes_on_exec == ANSWER_YES ? ANSWER_NO : ANSWER_UNKNOWN;
        fd_table_put(table, descriptor_without_file(each.fd, is_open, now));
    }
}

void fd_table_free(FdTable *table)
{
    column_free(&table->list);
    map_free(&table->by_fd);
}
