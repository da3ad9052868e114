/* Files that shrink while they are mapped. */
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/mapping.h"
#include "support/unit.h"

TEST(what_is_gone_reads_as_zeros)
{
    enum { SIZE = 1 << 18 };
    Error error;
    const int fd = file_temporary(NULL, &error);
    assert_int_equal(pwrite(fd, "x", 1, SIZE - 1), 1);
    volatile char *bytes = mmap(NULL, SIZE, PROT_READ, MAP_PRIVATE, fd, 0);
    mapping_guard((Text){ (const char *)bytes, SIZE });
    assert_int_equal(bytes[SIZE - 1], 'x');
    assert_int_equal(ftruncate(fd, 1), 0);
    assert_int_equal(bytes[SIZE - 1], 0);
    mapping_unguard((const char *)bytes);
    munmap((void *)bytes, SIZE);
    close(fd);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(what_is_gone_reads_as_zeros) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
