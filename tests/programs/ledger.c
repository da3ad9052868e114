/* A program with known work, allocations and I/O, for gprofng to record:
 *
 *   - `balance` is called by `audit` and `close_month`, and takes most of the time;
 *   - `file_receipts` allocates 30 blocks of 100 bytes and leaks 10 of them;
 *   - `write_journal` writes 8 blocks of 512 bytes to the file "journal".
 *
 * Its argument sets how many short allocations `churn` makes. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#define FUNCTION __attribute__((noinline)) static

static volatile unsigned long sink;
static void *volatile block;

FUNCTION void balance(long entries)
{
    for (long i = 0; i < entries; i++)
        sink = sink * 31 + (unsigned long)i;
}

FUNCTION void audit(void)
{
    balance(150000000);
    sink++;
}

FUNCTION void close_month(void)
{
    balance(50000000);
    sink++;
}

FUNCTION void file_receipts(void)
{
    for (int i = 0; i < 30; i++) {
        block = malloc(100);
        if (i % 3)
            free(block);
    }
}

FUNCTION void churn(long blocks)
{
    for (long i = 0; i < blocks; i++) {
        block = malloc((size_t)i % 500 + 1);
        free(block);
    }
}

FUNCTION int write_journal(void)
{
    static const char page[512];
    const int fd = open("journal", O_WRONLY | O_CREAT, 0600);
    for (int i = 0; i < 8; i++)
        if (write(fd, page, sizeof page) != sizeof page)
            return 1;
    return close(fd);
}

int main(int argc, char **argv)
{
    /* gprofng 2.40 samples at the interval that was asked for only after a failed exec. */
    execv("", argv);
    audit();
    close_month();
    file_receipts();
    churn(argc > 1 ? strtol(argv[1], NULL, 10) : 0);
    return write_journal();
}
