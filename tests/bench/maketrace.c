/* Writes a JSON trace of a chosen size and shape to standard output, and its totals to standard
 * error. It stands alone:  cc -O2 tests/bench/maketrace.c -o maketrace
 *
 * A tree of call paths is drawn first. Threads then take turns walking up and down it, and write a
 * slice when it ends, as real tracers do. */
#include <getopt.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { THREADS_PER_PROCESS = 4, FILES = 300, TURN_STEPS = 24, LONGEST_STEP_US = 50, ROOT = 0 };

#define EPOCH_US UINT64_C(1750000000000000)

typedef enum { FORMAT_CHROME, FORMAT_BEGIN_END, FORMAT_DFTRACER } Format;

typedef struct {
    Format format;
    uint64_t slices, threads, names, stacks, depth, seed;
    const char *line_end;
} Options;

/* Children are visited in turn, so that every path occurs in a trace that is long enough. */
typedef struct {
    uint32_t parent, depth, name;
    uint32_t first_child, next_sibling, due_child;
    uint32_t children;
    bool visited;
} Path;

typedef struct {
    uint32_t path;
    uint64_t *starts; /* by depth */
} Thread;

typedef struct {
    Options options;
    Path *paths;
    Thread *threads;
    uint64_t random, now, written;
    uint64_t slices, microseconds, stacks, bytes_moved;
} Generator;

static void *allocate(uint64_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory) {
        fputs("maketrace: out of memory\n", stderr);
        exit(1);
    }
    return memory;
}

/* SplitMix64. */
static uint64_t below(Generator *generator, uint64_t limit)
{
    uint64_t bits = generator->random += UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
    return (bits ^ bits >> 31) % limit;
}

static bool has_room(const Generator *generator, uint32_t parent)
{
    const Path *path = &generator->paths[parent];
    return path->depth < generator->options.depth && path->children < generator->options.names;
}

/* The first paths make one chain of the full depth. Siblings have consecutive names, so all paths
 * differ. False if there cannot be as many as were asked for. */
static bool draw_paths(Generator *generator)
{
    const Options *options = &generator->options;
    Path *paths = generator->paths = allocate(options->stacks + 1, sizeof *paths);
    uint32_t first_with_room = ROOT;
    for (uint32_t id = 1; id <= options->stacks; id++) {
        uint32_t parent = id <= options->depth ? id - 1 : (uint32_t)below(generator, id);
        while (first_with_room < id && !has_room(generator, first_with_room))
            first_with_room++;
        if (first_with_room == id)
            return false;
        if (!has_room(generator, parent))
            parent = first_with_room;
        const uint32_t sibling = paths[parent].first_child;
        paths[id] =
            (Path){ .parent = parent,
                    .depth = paths[parent].depth + 1,
                    .name = (uint32_t)((sibling ? paths[sibling].name + 1 : id) % options->names),
                    .next_sibling = sibling };
        paths[parent].first_child = id;
        paths[parent].children++;
    }
    return true;
}

static void open_event(Generator *generator, const Thread *thread, char phase)
{
    const uint64_t index = (uint64_t)(thread - generator->threads);
    const bool commas = generator->options.format != FORMAT_DFTRACER && generator->written++;
    printf("%s%s{\"ph\":\"%c\",\"pid\":%" PRIu64 ",\"tid\":%" PRIu64, commas ? "," : "",
           generator->options.line_end, phase, 100 + index - index % THREADS_PER_PROCESS,
           100 + index);
}

static void write_hash(Generator *generator, const char *kind, const char *prefix, unsigned number)
{
    open_event(generator, generator->threads, 'M');
    printf(",\"name\":\"%s\",\"cat\":\"dftracer\",\"args\":{\"name\":\"%s%u\",\"value\":\"%c%x\"}}",
           kind, prefix, number, *kind, number);
}

static void write_head(Generator *generator)
{
    if (generator->options.format == FORMAT_DFTRACER) {
        putchar('[');
        write_hash(generator, "HH", "node", 0);
        for (unsigned file = 0; file < FILES; file++)
            write_hash(generator, "FH", "/scratch/shards/part-", file);
        return;
    }
    fputs("{\"traceEvents\":[", stdout);
    for (uint64_t i = 0; i < generator->options.threads; i++) {
        open_event(generator, &generator->threads[i], 'M');
        printf(",\"name\":\"thread_name\",\"args\":{\"name\":\"pool-%" PRIu64 "\"}}", i);
    }
}

/* Names end in a letter, since stacks drop trailing numbers. */
static void write_name(const Path *path)
{
    printf(",\"name\":\"Stage%" PRIu32 "::run\",\"cat\":\"part%" PRIu32 "\"", path->name,
           path->name % 5);
}

static void write_io_call(Generator *generator, const Path *path)
{
    const uint64_t bytes = UINT64_C(512) << below(generator, 14);
    generator->bytes_moved += bytes;
    printf(",\"name\":\"%s\",\"cat\":\"POSIX\",\"args\":{\"hhash\":\"H0\",\"fhash\":\"F%" PRIx64
           "\",\"ret\":%" PRIu64 "}}",
           path->name % 4 ? "read" : "write", below(generator, FILES), bytes);
}

static void enter(Generator *generator, Thread *thread)
{
    Path *parent = &generator->paths[thread->path];
    thread->path = parent->due_child ? parent->due_child : parent->first_child;
    Path *path = &generator->paths[thread->path];
    parent->due_child = path->next_sibling;
    thread->starts[path->depth] = generator->now;
    generator->slices++;
    generator->stacks += !path->visited;
    path->visited = true;
    if (generator->options.format == FORMAT_BEGIN_END) {
        open_event(generator, thread, 'B');
        write_name(path);
        printf(",\"ts\":%" PRIu64 "}", generator->now);
    }
}

static void leave(Generator *generator, Thread *thread)
{
    const Format format = generator->options.format;
    const Path *path = &generator->paths[thread->path];
    const uint64_t start = thread->starts[path->depth], length = generator->now - start;
    thread->path = path->parent;
    generator->microseconds += length;
    if (format == FORMAT_BEGIN_END) {
        open_event(generator, thread, 'E');
        printf(",\"ts\":%" PRIu64 "}", generator->now);
        return;
    }
    open_event(generator, thread, 'X');
    printf(",\"ts\":%" PRIu64 ",\"dur\":%" PRIu64,
           start + (format == FORMAT_DFTRACER ? EPOCH_US : 0), length);
    if (format == FORMAT_DFTRACER && !path->children) {
        write_io_call(generator, path);
        return;
    }
    write_name(path);
    if (format == FORMAT_DFTRACER)
        fputs(",\"args\":{\"hhash\":\"H0\"}", stdout);
    else if (path->name % 3 == 0)
        printf(",\"args\":{\"job\":%" PRIu64 "}", generator->slices);
    putchar('}');
}

/* Deeper the more children a path has, so that heavy branches get their share of the visits. */
static void step(Generator *generator, Thread *thread)
{
    const Path *path = &generator->paths[thread->path];
    generator->now += 1 + below(generator, LONGEST_STEP_US);
    if (thread->path == ROOT || below(generator, path->children + 1))
        enter(generator, thread);
    else
        leave(generator, thread);
}

static void write_slices(Generator *generator)
{
    const Options *options = &generator->options;
    while (generator->slices < options->slices) {
        Thread *thread = &generator->threads[below(generator, options->threads)];
        for (unsigned i = 0; i < TURN_STEPS && generator->slices < options->slices; i++)
            step(generator, thread);
    }
    for (Thread *thread = generator->threads; thread < generator->threads + options->threads;
         thread++)
        for (; thread->path != ROOT; leave(generator, thread))
            generator->now++;
}

static bool parse_format(const char *name, Format *format)
{
    static const char *const names[] = { "chrome", "begin-end", "dftracer" };
    for (*format = FORMAT_CHROME; *format <= FORMAT_DFTRACER; ++*format)
        if (strcmp(name, names[*format]) == 0)
            return true;
    return false;
}

static bool parse_options(int count, char **words, Options *options)
{
    uint64_t *const numbers[] = { &options->slices, &options->threads, &options->names,
                                  &options->stacks, &options->depth,   &options->seed };
    static const struct option flags[] = {
        { "slices", required_argument, NULL, 0 },
        { "threads", required_argument, NULL, 1 },
        { "names", required_argument, NULL, 2 },
        { "stacks", required_argument, NULL, 3 },
        { "depth", required_argument, NULL, 4 },
        { "seed", required_argument, NULL, 5 },
        { "format", required_argument, NULL, 'f' },
        { "one-line", no_argument, NULL, 'o' },
        { 0 },
    };
    for (int flag; (flag = getopt_long(count, words, "", flags, NULL)) != -1;) {
        char *end = NULL;
        if (flag == 'o')
            options->line_end = "";
        else if (flag == '?' || (flag == 'f' && !parse_format(optarg, &options->format)))
            return false;
        else if (flag != 'f')
            *numbers[flag] = strtoull(optarg, &end, 10);
        if (end && (*end || !*numbers[flag]))
            return false;
    }
    return optind == count && options->stacks < UINT32_MAX && options->depth < UINT32_MAX;
}

int main(int count, char **words)
{
    Generator generator = { .options = { FORMAT_CHROME, 100000, 16, 500, 5000, 12, 1, "\n" } };
    const Options *options = &generator.options;
    if (!parse_options(count, words, &generator.options)) {
        fputs(
            "usage: maketrace [--format chrome|begin-end|dftracer] [--slices N] [--threads N]\n"
            "                 [--names N] [--stacks N] [--depth N] [--seed N] [--one-line] >FILE\n",
            stderr);
        return 2;
    }
    generator.random = options->seed;
    if (!draw_paths(&generator)) {
        fputs("maketrace: so many stacks need more names or more depth\n", stderr);
        return 2;
    }
    generator.threads = allocate(options->threads, sizeof *generator.threads);
    for (uint64_t i = 0; i < options->threads; i++)
        generator.threads[i].starts = allocate(options->depth + 1, sizeof(uint64_t));

    write_head(&generator);
    write_slices(&generator);
    printf("%s%s\n", options->line_end, options->format == FORMAT_DFTRACER ? "]" : "]}");
    fprintf(stderr,
            "{\"slices\": %" PRIu64 ", \"dur\": %" PRIu64 ", \"stacks\": %" PRIu64
            ", \"io_bytes\": %" PRIu64 "}\n",
            generator.slices, generator.microseconds * 1000, generator.stacks,
            generator.bytes_moved);

    for (uint64_t i = 0; i < options->threads; i++)
        free(generator.threads[i].starts);
    free(generator.threads);
    free(generator.paths);
    return fflush(stdout) != 0;
}
