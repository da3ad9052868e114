/* Runs the fuzz targets on tests/data, and on tests/fuzz/inputs: further seeds, and what once made
 * a target fail. Those are named TARGET.WHAT. */
#include "base/alloc.h"
#include "base/file.h"
#include "support/fuzz_targets.h"
#include "support/unit.h"

/* The entries of a folder in tests; `make check` sets $srcdir. */
static PathList list(const char *folder)
{
    const char *top = getenv("srcdir");
    char *directory = alloc_printf("%s/tests/%s", top ? top : ".", folder);
    PathList paths = { 0 };
    Error error;
    assert_true(file_list(directory, &paths, &error));
    free(directory);
    return paths;
}

static bool replay(const char *target, const char *path, bool thorough)
{
    Buffer bytes = { 0 };
    Error error;
    assert_true(file_read(path, SIZE_MAX / 2, &bytes, &error));
    const bool accepted = fuzz_target_run(target, buffer_text(&bytes), thorough);
    buffer_free(&bytes);
    return accepted;
}

static bool is_named_for(const char *path, const char *target)
{
    Text name = text_of(strrchr(path, '/') + 1);
    return text_is(text_split(&name, '.'), target);
}

TEST(every_target_reads_some_input_and_survives_all)
{
    PathList samples = list("data"), inputs = list("fuzz/inputs");
    size_t replayed = 0;
    const char *target;
    for (size_t t = 0; (target = fuzz_target_name(t)); t++) {
        bool reads = false;
        /* The cache takes every sample, which its own reader's target analyses in full. */
        for (size_t i = 0; i < samples.count; i++)
            if (!file_is_directory(samples.at[i]))
                reads |= replay(target, samples.at[i], strcmp(target, "cache") != 0);
        for (size_t i = 0; i < inputs.count; i++)
            if (is_named_for(inputs.at[i], target)) {
                print_message("%s\n", inputs.at[i]);
                reads |= replay(target, inputs.at[i], true);
                replayed++;
            }
#ifndef HAVE_EXPAT
        reads |= strcmp(target, "gprofng") == 0;
#endif
        if (!reads)
            print_error("no input is for %s\n", target);
        assert_true(reads);
    }
    assert_int_equal(replayed, inputs.count);
    path_list_free(&samples);
    path_list_free(&inputs);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_target_reads_some_input_and_survives_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
