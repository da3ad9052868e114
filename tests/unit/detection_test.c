/* The order of the list of formats decides nothing for the samples in tests/data. */
#include "formats/format.h"

#include "base/alloc.h"
#include "base/file.h"
#include "support/unit.h"

static size_t count_best_matches(Text head)
{
    size_t counts[MATCH_SURE + 1] = { 0 };
    for (size_t i = 0; format_at(i); i++)
        counts[format_at(i)->detect ? format_at(i)->detect(head) : MATCH_NO]++;
    return counts[MATCH_SURE] ? counts[MATCH_SURE] : counts[MATCH_WEAK];
}

TEST(each_sample_is_claimed_by_one_format)
{
    char *folder = alloc_printf("%s/tests/data", getenv("srcdir") ? getenv("srcdir") : ".");
    PathList paths = { 0 };
    Error error;
    assert_true(file_list(folder, &paths, &error));
    assert_true(paths.count > 20);
    for (size_t i = 0; i < paths.count; i++) {
        if (file_is_directory(paths.at[i]))
            continue;
        Stream *stream = stream_open(paths.at[i], NULL, &error);
        const size_t count = count_best_matches(text_head(stream_peek(stream, 64 << 10), 64 << 10));
        stream_close(stream);
        if (count != 1)
            print_error("%zu formats claim %s\n", count, paths.at[i]);
        assert_int_equal(count, 1);
    }
    path_list_free(&paths);
    free(folder);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(each_sample_is_claimed_by_one_format) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
