#include "load/cache.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "load/cache_key.h"
#include "load/cache_space.h"
#include "load/column_file.h"

enum { BACKGROUND_NICENESS = 10, USUAL_DESCRIPTOR_LIMIT = 1024 };

Cache cache_open(const InputList *inputs, const LoadOptions *options)
{
    Cache cache = { .options = options, .inputs = inputs };
    clock_gettime(CLOCK_REALTIME, &cache.opened_at);
    if (options->no_cache)
        fail(&cache.why_not, "--no-cache leaves nothing to do");
    else if (!cache_key_of_contents(inputs->at, inputs->count, options))
        fail(&cache.why_not, "only regular files can be cached, not a pipe or standard input");
    else if (options->cache_directory)
        cache.directory = alloc_string(options->cache_directory);
    else if (!(cache.directory = file_user_directory(USER_CACHE)))
        fail(&cache.why_not, "there is no home directory for the cache; give --cache-dir");
    if (cache.directory) {
        cache.shard_name =
            cache_key_of_names(inputs->at, inputs->count) + options->keeps_kernel_events;
        cache.name = cache_key_of_cut(cache.shard_name, &options->cut);
    }
    return cache;
}

void cache_close(Cache *cache)
{
    free(cache->directory);
}

static char *path_prefix(const Cache *cache, bool of_shard)
{
    return alloc_printf("%s/%016" PRIx64, cache->directory,
                        of_shard ? cache->shard_name : cache->name);
}

char *cache_path(const Cache *cache, const Shard *shard)
{
    char *prefix = path_prefix(cache, shard);
    char *path =
        shard ? alloc_printf("%s-%u-of-%u" CACHE_SUFFIX, prefix, shard->index + 1, shard->count)
              : alloc_printf("%s" CACHE_SUFFIX, prefix);
    free(prefix);
    return path;
}

void cache_shard_bounds(const Cache *cache, Shard shard, size_t *first, size_t *end)
{
    const uint64_t files = cache->inputs->count;
    *first = (size_t)(files * shard.index / shard.count);
    *end = (size_t)(files * (shard.index + 1) / shard.count);
}

/* A shard depends on its own files only, so a changed file costs one shard. */
static uint64_t contents_key(const Cache *cache, const Shard *shard)
{
    size_t first = 0, end = cache->inputs->count;
    if (shard)
        cache_shard_bounds(cache, *shard, &first, &end);
    return cache_key_of_contents(cache->inputs->at + first, end - first, cache->options);
}

static uint64_t objects_key(const Cache *cache, const Trace *trace)
{
    return cache_key_of_objects(trace, &cache->options->symbols, cache->opened_at);
}

static bool find(const Cache *cache, const Shard *shard, Trace *owner, ColumnSlots slots)
{
    char *path = cache_path(cache, shard);
    ColumnFileLabel label = { .key = contents_key(cache, shard) };
    const bool found =
        column_file_map(path, &label, owner, &slots) && label.stamp == objects_key(cache, owner);
    free(path);
    column_free(&slots);
    return found;
}

Trace *cache_find_trace(const Cache *cache)
{
    Trace *trace = ALLOC(Trace, 1);
    if (cache->directory && find(cache, NULL, trace, trace_slots(trace)))
        return trace;
    trace_free(trace);
    return NULL;
}

Part *cache_find_shard(const Cache *cache, Shard shard)
{
    Part *part = part_new();
    if (find(cache, &shard, part_trace(part), part_slots(part)))
        return part;
    part_free(part);
    return NULL;
}

unsigned cache_shard_count(const Cache *cache)
{
    PathList entries = { 0 };
    Error ignored;
    if (!cache->directory || !file_list(cache->directory, &entries, &ignored))
        return 0;
    char *prefix = path_prefix(cache, true);
    const Text name = text_base_name(text_of(prefix));
    int64_t count = 0, newest = 0;
    for (size_t i = 0; i < entries.count; i++) {
        const Text entry = text_base_name(text_of(entries.at[i]));
        const size_t of = text_find(entry, "-of-");
        struct stat status;
        int64_t number;
        if (of == TEXT_NOT_FOUND || !text_equal(text_head(entry, name.size), name) ||
            !text_ends(entry, CACHE_SUFFIX) || stat(entries.at[i], &status) != 0)
            continue;
        const Text digits =
            text_from(text_head(entry, entry.size - strlen(CACHE_SUFFIX)), of + strlen("-of-"));
        if (status.st_mtime >= newest && text_to_int(digits, &number) && number > 0 &&
            number <= MAX_SHARDS) {
            newest = status.st_mtime;
            count = number;
        }
    }
    free(prefix);
    path_list_free(&entries);
    return (unsigned)count;
}

static bool store(const Cache *cache, const Shard *shard, const Trace *owner, ColumnSlots slots,
                  Error *error)
{
    char *path = cache_path(cache, shard);
    const ColumnFileLabel label = { contents_key(cache, shard), objects_key(cache, owner) };
    const bool stored = file_make_directories(cache->directory, error) &&
                        cache_make_space(cache->directory, path, column_file_size(&slots),
                                         cache->options->cache_limit, error) &&
                        column_file_write(path, label, &owner->facts, &slots, error);
    free(path);
    column_free(&slots);
    return stored;
}

bool cache_store_trace(const Cache *cache, Trace *trace, Error *error)
{
    trace_index(trace, cache->options->jobs);
    return store(cache, NULL, trace, trace_slots(trace), error);
}

bool cache_store_shard(const Cache *cache, Shard shard, Part *part, Error *error)
{
    return store(cache, &shard, part_trace(part), part_slots(part), error);
}

/* Lets go of the terminal and of any pipe, whose reader would otherwise wait for us. */
static void detach(void)
{
    setsid();
    for (int signal_number = 1; signal_number < NSIG; signal_number++)
        signal(signal_number, signal_number == SIGXFSZ ? SIG_IGN : SIG_DFL);
    for (int fd = 0; fd < USUAL_DESCRIPTOR_LIMIT; fd++)
        close(fd);
    setpriority(PRIO_PROCESS, 0, BACKGROUND_NICENESS);
}

/* A process, not a thread, so that quitting neither waits for the write nor loses it. The trace no
 * longer changes once it is indexed, so the two share its pages. */
void cache_store_later(const Cache *cache, Trace *trace)
{
    if (!cache->directory)
        return;
    trace_index(trace, cache->options->jobs);
    const pid_t child = fork();
    if (child == 0) {
        detach();
        Error ignored;
        _exit(fork() == 0 && !cache_store_trace(cache, trace, &ignored));
    }
    if (child > 0)
        waitpid(child, NULL, 0);
}
