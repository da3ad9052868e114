#include "support/fuzz_targets.h"

#include <fcntl.h>
#include <ftw.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/archive/mount.h"
#include "formats/format.h"
#include "load/cache.h"
#include "support/fuzz_analysis.h"
#include "support/fuzz_config.h"
#include "support/fuzz_sql.h"

/* Parts an experiment's files, which stand in the order of EXPERIMENT_FILES. */
#define NEXT_FILE "\n--next file--\n"

static const char *const EXPERIMENT_FILES[] = {
    "log.xml",   "map.xml",    "data.frameinfo",
    "profile",   "hwcounters", "synctrace",
    "heaptrace", "iotrace",    "archives/tool.00000000000",
};

/* ---- Files ---- */

static char *scratch_directory;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void remove_scratch(void)
{
    nftw(scratch_directory, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    free(scratch_directory);
}

static char *scratch_path(const char *name)
{
    if (!scratch_directory) {
        const char *parent = getenv("TMPDIR");
        scratch_directory = alloc_printf("%s/tracepane-fuzz.XXXXXX", parent ? parent : "/tmp");
        if (!mkdtemp(scratch_directory))
            abort();
        atexit(remove_scratch);
        unsetenv("DEBUGINFOD_URLS");
        setenv("TRACEPANE_CHECK", "1", 1);
    }
    return alloc_printf("%s/%s", scratch_directory, name);
}

/* Makes a new file, since ext4 writes one that was truncated to the disk at once. */
static void write_file(const char *path, Text bytes)
{
    unlink(path);
    const int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0 || !file_write(fd, bytes.at, bytes.size))
        abort();
    close(fd);
}

static Trace *load_path(const char *path)
{
    Error refusal;
    const LoadOptions options = { .jobs = 1, .no_cache = true, .keeps_kernel_events = true };
    return load_trace(&path, 1, &options, &refusal);
}

/* ---- Readers ---- */

static Match detect_archive(Text head)
{
    return archive_begins(head) ? MATCH_SURE : MATCH_NO;
}

static bool is_of_format(Text bytes, const Format *format)
{
    Error refusal;
    Stream *stream = stream_on_text(bytes, &refusal);
    const Text head = stream ? stream_peek(stream, 64 << 10) : TEXT("");
    const bool matches = head.size && format->detect(head) != MATCH_NO;
    stream_close(stream);
    return matches;
}

static Trace *load_file(const Format *format, Text bytes)
{
    if (!is_of_format(bytes, format))
        return NULL;
    char *path = scratch_path("input");
    write_file(path, bytes);
    Trace *trace = load_path(path);
    free(path);
    return trace;
}

static Trace *load_experiment(Text bytes)
{
    char *directory = scratch_path("input.er"), *archives = scratch_path("input.er/archives");
    Error refusal;
    file_make_directories(archives, &refusal);
    for (size_t i = 0; i < COUNT_OF(EXPERIMENT_FILES); i++) {
        const Text contents = text_head(bytes, text_find(bytes, NEXT_FILE));
        bytes = text_from(bytes, contents.size + strlen(NEXT_FILE));
        char *path = alloc_printf("%s/%s", directory, EXPERIMENT_FILES[i]);
        if (contents.size)
            write_file(path, contents);
        else
            unlink(path);
        free(path);
    }
    Trace *trace = load_path(directory);
    free(archives);
    free(directory);
    return trace;
}

/* ---- The cache ---- */

static uint64_t digest(Trace *trace)
{
    ColumnSlots slots = trace_slots(trace);
    uint64_t sum = 0;
    for (size_t i = 0; i < slots.count; i++) {
        const Column *column = slots.at[i].column;
        sum = sum * 31 + text_hash((Text){ column->at, column->count * slots.at[i].element_size });
    }
    column_free(&slots);
    return sum;
}

/* Cuts the file off, or overwrites a stretch of it, at a place that `noise` chooses. */
static void damage(const char *path, uint64_t size, Text noise)
{
    const uint64_t choice = text_hash(noise);
    const off_t place = (off_t)((choice >> 8) % size);
    const int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (choice % 4 ? pwrite(fd, noise.at, MIN(noise.size, choice % 64), place) < 0
                   : ftruncate(fd, place) != 0)
        abort();
    close(fd);
}

/* The entry must be found, and after damage be either the same or not found. */
static Trace *survive_damage(const Cache *cache, const Indexed *entry, Text noise)
{
    Trace *whole = cache_find_trace(cache);
    Error refusal;
    Buffer copy = { 0 };
    if (!whole || !file_read(entry->cache_path, SIZE_MAX / 2, &copy, &refusal))
        abort();
    /* `whole` keeps the file that it has mapped. */
    write_file(entry->cache_path, buffer_text(&copy));
    buffer_free(&copy);
    damage(entry->cache_path, entry->bytes, noise);
    Trace *damaged = cache_find_trace(cache);
    if (damaged && digest(damaged) != digest(whole))
        abort();
    trace_free(damaged);
    return whole;
}

static void forget_entry(Indexed *entry)
{
    if (entry->cache_path)
        unlink(entry->cache_path);
    free(entry->cache_path);
}

/* An entry is for one build and one file, so no seed can be one. The bytes are a trace of any
 * format instead, which goes through a shard and an entry. */
static Trace *load_cached(Text bytes)
{
    char *path = scratch_path("input"), *directory = scratch_path("cache");
    write_file(path, bytes);
    const char *const paths[] = { path };
    const LoadOptions options = { .jobs = 1, .cache_directory = directory };
    Indexed shard, entry = { 0 };
    InputList inputs = { 0 };
    Error refusal;
    Trace *trace = NULL;
    if (load_index(paths, 1, &options, &(Shard){ 0, 1 }, &shard, &refusal)) {
        if (bytes.size % 2)
            damage(shard.cache_path, shard.bytes, bytes);
        if (!load_index(paths, 1, &options, NULL, &entry, &refusal) ||
            !input_list_make(&inputs, paths, 1, &refusal))
            abort();
        Cache cache = cache_open(&inputs, &options);
        trace = survive_damage(&cache, &entry, bytes);
        cache_close(&cache);
    }
    forget_entry(&shard);
    forget_entry(&entry);
    input_list_free(&inputs);
    free(directory);
    free(path);
    return trace;
}

/* ---- The list ---- */

static const char *const OTHER_TARGETS[] = { "archive", "cache", "config", "sql" };

const char *fuzz_target_name(size_t index)
{
    if (index < COUNT_OF(OTHER_TARGETS))
        return OTHER_TARGETS[index];
    const Format *format = format_at(index - COUNT_OF(OTHER_TARGETS));
    return format ? format->name : NULL;
}

/* Inputs that unpack to megabytes would take nearly all of the fuzzer's time. */
static bool is_small(Text bytes)
{
    enum { LARGEST = 256 << 10 };
    Error refusal;
    Stream *stream = stream_on_text(bytes, &refusal);
    const bool small = !stream || stream_peek(stream, LARGEST).size < LARGEST;
    stream_close(stream);
    return small;
}

static Trace *load(const char *target, Text bytes)
{
    if (!is_small(bytes))
        return NULL;
    if (strcmp(target, "archive") == 0)
        return load_file(&(Format){ .detect = detect_archive }, bytes);
    if (strcmp(target, "cache") == 0)
        return load_cached(bytes);
    if (strcmp(target, "gprofng") == 0)
        return load_experiment(bytes);
    for (size_t i = 0; format_at(i); i++)
        if (strcmp(target, format_at(i)->name) == 0)
            return load_file(format_at(i), bytes);
    abort();
}

bool fuzz_target_run(const char *target, Text bytes, bool thorough)
{
    if (strcmp(target, "config") == 0)
        return fuzz_config(bytes);
    if (strcmp(target, "sql") == 0)
        return fuzz_sql(bytes);
    Trace *trace = load(target, bytes);
    if (!trace)
        return false;
    if (thorough)
        fuzz_analyse_fully(trace);
    else
        fuzz_analyse_once(trace, text_hash(bytes));
    return true;
}
