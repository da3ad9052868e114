#include "record/runtimes/page_copies.h"

#include <string.h>
#include <sys/uio.h>

#include "base/alloc.h"
#include "base/cursor.h"

enum { MOST_PAGES = 512 /* two iovecs each */, LONGEST_IDLE = 16 };

static struct iovec remote_part(uint64_t address, size_t size)
{
    return (struct iovec){ (void *)(uintptr_t)address, size };
}

bool remote_read(pid_t pid, uint64_t address, void *to, size_t size)
{
    const struct iovec here = { to, size }, there = remote_part(address, size);
    return process_vm_readv(pid, &here, 1, &there, 1, 0) == (ssize_t)size;
}

uint64_t remote_word(pid_t pid, uint64_t address)
{
    uint64_t word;
    return remote_read(pid, address, &word, sizeof word) ? word : 0;
}

bool remote_stays(pid_t pid, uint64_t address, const void *expected, size_t size)
{
    enum { READS = 10 };
    char bytes[READS * sizeof(uint64_t)];
    struct iovec there[READS];
    for (size_t i = 0; i < READS; i++)
        there[i] = remote_part(address, size);
    const struct iovec here = { bytes, READS * size };
    bool stays = process_vm_readv(pid, &here, 1, there, READS, 0) == (ssize_t)here.iov_len;
    for (size_t i = 0; stays && i < READS; i++)
        stays = memcmp(bytes + i * size, expected, size) == 0;
    return stays;
}

static void make_room(PageCopies *copies)
{
    column_reserve(&copies->earlier, copies->wanted->count * COPIED_PAGE);
    column_reserve(&copies->later, copies->wanted->count * COPIED_PAGE);
    copies->earlier.count = copies->later.count = copies->wanted->count * COPIED_PAGE;
}

void page_copies_take(PageCopies *copies, pid_t pid, WantedPages *wanted)
{
    copies->pid = pid;
    copies->wanted = wanted;
    copies->used.count = 0;
    copies->is_late = copies->failed = false;
    wanted->count = MIN(wanted->count, MOST_PAGES);
    make_room(copies);

    struct iovec there[2 * MOST_PAGES];
    for (size_t i = 0; i < wanted->count; i++)
        there[i] = there[wanted->count + i] = remote_part(wanted->at[i].address, COPIED_PAGE);
    const size_t size = wanted->count * COPIED_PAGE;
    const struct iovec here[] = { { copies->earlier.at, size }, { copies->later.at, size } };
    if (size && process_vm_readv(pid, here, 2, there, 2 * wanted->count, 0) != (ssize_t)(2 * size))
        wanted->count = 0;
    for (size_t i = 0; i < wanted->count; i++) {
        wanted->at[i].idle++;
        map_put(&copies->by_address, wanted->at[i].address, 0, (uint32_t)i);
    }
}

static uint32_t take_late(PageCopies *copies, uint64_t page)
{
    const uint32_t index = (uint32_t)copies->wanted->count;
    column_push(copies->wanted, (WantedPage){ page, 1 });
    make_room(copies);
    uint8_t *later = copies->later.at + (size_t)index * COPIED_PAGE;
    if (!remote_read(copies->pid, page, later, COPIED_PAGE)) {
        copies->wanted->count--;
        return NO_ID;
    }
    memcpy(copies->earlier.at + (size_t)index * COPIED_PAGE, later, COPIED_PAGE);
    map_put(&copies->by_address, page, 0, index);
    copies->is_late = true;
    return index;
}

/* Where the bytes are in each copy. */
static bool locate(PageCopies *copies, uint64_t address, size_t size, size_t *offset)
{
    const uint64_t inside = address % COPIED_PAGE;
    uint32_t index = map_get(&copies->by_address, address - inside, 0);
    if (index == NO_ID && !copies->failed)
        index = take_late(copies, address - inside);
    copies->failed |= index == NO_ID || inside + size > COPIED_PAGE;
    if (copies->failed)
        return false;
    if (copies->wanted->at[index].idle)
        column_push(&copies->used, index);
    copies->wanted->at[index].idle = 0;
    *offset = (size_t)index * COPIED_PAGE + (size_t)inside;
    return true;
}

uint64_t page_copies_get(PageCopies *copies, uint64_t address, size_t size)
{
    size_t offset;
    if (!locate(copies, address, size, &offset))
        return 0;
    Cursor bytes =
        cursor_on((Text){ (const char *)copies->later.at + offset, size }, HOST_IS_BIG_ENDIAN);
    return size == 1 ? cursor_u8(&bytes) : size == 4 ? cursor_u32(&bytes) : cursor_u64(&bytes);
}

bool page_copies_agree(PageCopies *copies, uint64_t address, size_t size)
{
    size_t offset;
    return locate(copies, address, size, &offset) &&
           memcmp(copies->earlier.at + offset, copies->later.at + offset, size) == 0;
}

/* Pages are taken in the order of their use, so a pointer is read just ahead of its target. */
void page_copies_finish(PageCopies *copies)
{
    WantedPages *wanted = copies->wanted, next = { 0 };
    for (size_t i = 0; i < copies->used.count; i++)
        column_push(&next, wanted->at[copies->used.at[i]]);
    for (size_t i = 0; i < wanted->count; i++) {
        map_remove(&copies->by_address, wanted->at[i].address, 0);
        if (wanted->at[i].idle && wanted->at[i].idle < LONGEST_IDLE)
            column_push(&next, wanted->at[i]);
    }
    column_free(wanted);
    *wanted = next;
}

void page_copies_free(PageCopies *copies)
{
    map_free(&copies->by_address);
    column_free(&copies->earlier);
    column_free(&copies->later);
    column_free(&copies->used);
}
