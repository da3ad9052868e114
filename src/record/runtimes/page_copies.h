/* Copies of some pages of a process that runs on, taken as nearly at once as one system call can.
 * Those that were of use lately are taken again, twice over, so that a change shows. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/map.h"

enum { COPIED_PAGE = 4096 };

/* False, with errno set, unless all of it could be read. */
bool remote_read(pid_t pid, uint64_t address, void *to, size_t size);

/* 0 if it cannot be read. */
uint64_t remote_word(pid_t pid, uint64_t address);

/* Whether those bytes, at most a word, are as expected each time that they are read again. */
bool remote_stays(pid_t pid, uint64_t address, const void *expected, size_t size);

typedef struct {
    uint64_t address;
    uint32_t idle; /* takes since it was used */
} WantedPage;

typedef COLUMN(WantedPage) WantedPages;

/* A zeroed value is ready for use. */
typedef struct {
    pid_t pid;
    WantedPages *wanted;
    Map by_address;
    ByteColumn earlier, later;
    IdColumn used; /* indices of `wanted`, in the order of their first use */
    bool is_late;  /* a page was asked for that had not been taken with the others */
    bool failed;   /* one could not be read */
} PageCopies;

void page_copies_take(PageCopies *copies, pid_t pid, WantedPages *wanted);

/* A number of `size` bytes, which lie in one page, from the later copy; 0 after a failure. */
uint64_t page_copies_get(PageCopies *copies, uint64_t address, size_t size);

/* Whether the earlier copy had the same bytes. */
bool page_copies_agree(PageCopies *copies, uint64_t address, size_t size);

/* Updates the wanted pages for the next take. */
void page_copies_finish(PageCopies *copies);

void page_copies_free(PageCopies *copies);
