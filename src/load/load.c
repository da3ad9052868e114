#include "load/load.h"

#include <sys/stat.h>
#include <time.h>

#include "base/alloc.h"
#include "formats/common/conventions.h"
#include "load/cache.h"
#include "load/cache_key.h"
#include "load/forecast.h"
#include "load/gather.h"
#include "load/read.h"

/* A load that takes longer is worth a place in the cache. */
#define MOMENT_SECONDS 0.5

/* Each preview reads the input again from its start. They grow so fast, and end so far short of the
 * whole, that together they add about a tenth at most. */
enum { FIRST_PREVIEW = 4 << 20, PREVIEW_GROWTH = 16, PREVIEW_SHARE = 12 };

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void expect_bytes(const LoadOptions *options, uint64_t bytes)
{
    if (options->progress)
        options->progress->total += bytes;
}

static void show_previews(const InputList *inputs, const LoadOptions *options)
{
    const uint64_t whole = inputs_size(inputs->at, inputs->count);
    for (uint64_t size = FIRST_PREVIEW; size <= whole / PREVIEW_SHARE; size *= PREVIEW_GROWTH) {
        size_t count = 0;
        uint64_t taken = 0;
        for (; taken < size && count < inputs->count; count++) {
            const InputPath *input = &inputs->at[count];
            if (!input->stamp || input->directory_format || progress_cancelled(options->progress))
                return;
            taken += MIN(input->size, size);
        }
        expect_bytes(options, taken);
        Error ignored;
        Gathering gathering = { .options = options };
        gather_inputs(&gathering, inputs->at, count, size, &ignored);
        read_show_partial(gather_end(&gathering, &ignored), options);
    }
}

/* Takes each shard from the cache if it is there, and from its files if not. */
static bool gather_shards(Gathering *gathering, const Cache *cache, unsigned count, Error *error)
{
    Progress *progress = gathering->options->progress;
    for (Shard shard = { 0, count }; shard.index < count && !progress_cancelled(progress);
         shard.index++) {
        size_t first, end;
        cache_shard_bounds(cache, shard, &first, &end);
        const InputPath *inputs = cache->inputs->at + first;
        Part *part = first < end ? cache_find_shard(cache, shard) : NULL;
        if (part && gather_part(gathering, part)) {
            progress_advance(progress, inputs_size(inputs, end - first));
        } else if (!gather_inputs(gathering, inputs, end - first, UINT64_MAX, error)) {
            return false;
        }
    }
    return true;
}

static bool gather_all(Gathering *gathering, const Cache *cache, Error *error)
{
    const InputList *inputs = cache->inputs;
    const unsigned shards = cache_shard_count(cache);
    return shards ? gather_shards(gathering, cache, shards, error)
                  : gather_inputs(gathering, inputs->at, inputs->count, UINT64_MAX, error);
}

static Trace *build_trace(const Cache *cache, Error *error)
{
    const LoadOptions *options = cache->options;
    const InputList *inputs = cache->inputs;
    if (!forecast_fits(inputs, options, error))
        return NULL;
    expect_bytes(options, inputs_size(inputs->at, inputs->count));
    if (options->show_partial)
        show_previews(inputs, options);

    Gathering gathering = gather_start(options, inputs, TIME_LIMIT);
    bool good = gather_all(&gathering, cache, error);
    if (good && gather_cut_too_much(&gathering)) {
        builder_free(gathering.builder);
        expect_bytes(options, inputs_size(inputs->at, inputs->count));
        gathering = gather_start(options, inputs, gathering.bounds.start);
        good = gather_all(&gathering, cache, error);
    }
    if (progress_cancelled(options->progress))
        good = fail(error, "cancelled");
    Builder *builder = good ? gather_end(&gathering, error) : NULL;
    builder_free(gathering.builder);
    if (!builder)
        return NULL;
    builder->trace->facts.is_cut = options->cut.active;
    conventions_adopt(builder);
    Trace *trace = builder_finish(builder, options->jobs);
    if (trace_check_sums(trace, error))
        return trace;
    fail(error, "%s%s: %s", inputs->at[0].path,
         trace->inputs.count > 1 ? " and the other inputs" : "", error->message);
    trace_free(trace);
    return NULL;
}

struct LoadOrigin {
    LoadOptions options;
    uint64_t contents; /* their key; 0 if one was a pipe */
    size_t count;
    char paths[]; /* each ends in a NUL */
};

static struct LoadOrigin *origin_of(const char *const *paths, size_t count, const Cache *cache)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += strlen(paths[i]) + 1;
    struct LoadOrigin *origin = (void *)ALLOC(char, sizeof *origin + size);
    origin->options = *cache->options;
    origin->contents =
        cache_key_of_contents(cache->inputs->at, cache->inputs->count, cache->options);
    origin->count = count;
    char *at = origin->paths;
    for (size_t i = 0; i < count; i++)
        at = stpcpy(at, paths[i]) + 1;
    return origin;
}

Trace *load_trace(const char *const *paths, size_t count, const LoadOptions *options, Error *error)
{
    const double start = seconds_now();
    InputList inputs = { 0 };
    Trace *trace = NULL;
    if (input_list_make(&inputs, paths, count, error)) {
        Cache cache = cache_open(&inputs, options);
        trace = cache_find_trace(&cache);
        if (!trace && (trace = build_trace(&cache, error)) &&
            seconds_now() - start > MOMENT_SECONDS)
            cache_store_later(&cache, trace);
        if (trace && trace->facts.omits_kernel_events)
            trace->origin = origin_of(paths, count, &cache);
        cache_close(&cache);
    }
    input_list_free(&inputs);
    return trace;
}

static Trace *load_unless_changed(const char *const *paths, const struct LoadOrigin *origin,
                                  const LoadOptions *options, Error *error)
{
    InputList inputs = { 0 };
    const bool is_same =
        input_list_make(&inputs, paths, origin->count, error) &&
        (cache_key_of_contents(inputs.at, inputs.count, options) == origin->contents ||
         fail(error, "%s has changed since it was opened: open it again", paths[0]));
    input_list_free(&inputs);
    return is_same ? load_trace(paths, origin->count, options, error) : NULL;
}

Trace *load_with_kernel_events(const Trace *trace, Progress *progress, Error *error)
{
    const struct LoadOrigin *origin = trace->origin;
    if (!origin || !origin->contents) {
        fail(error, "%s",
             origin ? "a pipe cannot be read again: save the trace to a file"
                    : "the trace is still being loaded");
        return NULL;
    }
    const char **paths = ALLOC(const char *, origin->count);
    const char *at = origin->paths;
    for (size_t i = 0; i < origin->count; i++, at += strlen(at) + 1)
        paths[i] = at;
    LoadOptions options = origin->options;
    options.keeps_kernel_events = true;
    options.show_partial = NULL;
    options.progress = progress;
    Trace *whole = load_unless_changed(paths, origin, &options, error);
    free(paths);
    return whole;
}

static size_t count_files(const InputPath *inputs, size_t count)
{
    while (count && inputs[count - 1].is_copy)
        count--;
    return count;
}

static bool index_whole(const Cache *cache, Indexed *indexed, Error *error)
{
    indexed->files = count_files(cache->inputs->at, cache->inputs->count);
    Trace *trace = cache_find_trace(cache);
    indexed->was_there = trace;
    const bool stored =
        trace || ((trace = build_trace(cache, error)) && cache_store_trace(cache, trace, error));
    trace_free(trace);
    return stored;
}

static bool index_shard(const Cache *cache, Shard shard, Indexed *indexed, Error *error)
{
    size_t first, end;
    cache_shard_bounds(cache, shard, &first, &end);
    const InputPath *inputs = cache->inputs->at + first;
    indexed->files = count_files(inputs, end - first);
    Part *part = cache_find_shard(cache, shard);
    indexed->was_there = part;
    bool stored = part;
    if (!part) {
        expect_bytes(cache->options, inputs_size(inputs, end - first));
        Gathering gathering = { .options = cache->options };
        stored = gather_inputs(&gathering, inputs, end - first, UINT64_MAX, error) &&
                 (!progress_cancelled(cache->options->progress) || fail(error, "cancelled"));
        part = part_sorted_from_builder(gathering.builder ? gathering.builder : builder_new(),
                                        cache->options->jobs);
        if (gathering.lacks_time_base)
            part_pin(part);
        stored = stored && cache_store_shard(cache, shard, part, error);
    }
    part_free(part);
    return stored;
}

bool load_index(const char *const *paths, size_t count, const LoadOptions *options,
                const Shard *shard, Indexed *indexed, Error *error)
{
    *indexed = (Indexed){ 0 };
    InputList inputs = { 0 };
    bool stored = input_list_make(&inputs, paths, count, error);
    Cache cache = cache_open(&inputs, options);
    if (stored && !cache.directory)
        stored = fail(error, "%s", cache.why_not.message);
    stored = stored && (shard ? index_shard(&cache, *shard, indexed, error)
                              : index_whole(&cache, indexed, error));
    if (stored) {
        struct stat status;
        indexed->cache_path = cache_path(&cache, shard);
        indexed->bytes = stat(indexed->cache_path, &status) == 0 ? (uint64_t)status.st_size : 0;
    }
    cache_close(&cache);
    input_list_free(&inputs);
    return stored;
}
