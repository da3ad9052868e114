/* `tracepane index`: fills the cache ahead of time. */
#include "base/alloc.h"
#include "base/utf8.h"
#include "cli/command.h"
#include "model/units.h"

static const Flag index_flags[] = {
    { "shard", 0, "I/N", "index only share I, from 1, of N equal shares of the files" },
    { 0 },
};

static bool parse_shard(Text text, Shard *shard)
{
    int64_t index, count;
    if (!text_to_int(text_split(&text, '/'), &index) || !text_to_int(text, &count) || index < 1 ||
        index > count || count > MAX_SHARDS)
        return false;
    *shard = (Shard){ (unsigned)index - 1, (unsigned)count };
    return true;
}

static Status run_index(Options *options)
{
    static const char *const fallback[] = { "perf.data" };
    const char *share = flag_value(&options->flags, "shard");
    Shard shard;
    if (share && !parse_shard(text_of(share), &shard))
        return command_fail(STATUS_USAGE, "--shard %s: expected I/N, with I from 1 to N", share);

    const WordList *paths = &options->operands;
    Indexed indexed;
    Error error;
    if (!load_index(paths->count ? paths->at : fallback, MAX(paths->count, 1), &options->load,
                    share ? &shard : NULL, &indexed, &error))
        return command_fail(STATUS_BAD_INPUT, "%s", error.message);

    Buffer path = { 0 };
    utf8_add_safe(&path, text_of(indexed.cache_path));
    printf("%s %zu file%s: %s in %s\n", indexed.was_there ? "already indexed" : "indexed",
           indexed.files, indexed.files == 1 ? "" : "s", units_bytes((int64_t)indexed.bytes).text,
           buffer_string(&path));
    buffer_free(&path);
    free(indexed.cache_path);
    return STATUS_OK;
}

const Command index_command = {
    .name = "index",
    .usage = "FILE|DIR...",
    .help = "fill the cache ahead of time",
    .flags = index_flags,
    .run = run_index,
};
