/* Writes a trace of a chosen size and shape to standard output, and its totals to standard
 * error. To build it:  cc -O2 tests/bench/maketrace.c -o maketrace
 *
 * A tree of call paths is drawn first. Threads then take turns walking up and down it, and the
 * chosen format writes what they enter and leave. */
#include <getopt.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "maketrace_wire.h"

enum { THREADS_PER_PROCESS = 4, FILES = 300, TURN_STEPS = 24, LONGEST_STEP_US = 50, ROOT = 0 };

enum { CPUS = 4, BUNDLE_SIZE = 30000, LONGEST_TEXT = 128, FIRST_ID = 100 };

#define EPOCH_US UINT64_C(1750000000000000)

/* Names end in a letter, since stacks drop trailing numbers. */
#define NAME_PATTERN "Stage%" PRIu32 "::run"

typedef struct Format Format;

typedef struct {
    const Format *format;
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
    uint64_t pid, tid;
    uint32_t path;
    uint64_t *starts;  /* by depth */
    uint8_t *interned; /* by name; only in TrackEvent */
} Thread;

typedef struct {
    Options options;
    Path *paths;
    Thread *threads;
    uint64_t random, now;
    uint64_t slices, microseconds, stacks, bytes_moved;
    Wire wires[CPUS];
    uint64_t running[CPUS]; /* tids */
} Generator;

/* Those that are NULL write nothing. `leave` is called while the thread is still on the path. */
struct Format {
    const char *name;
    void (*start)(Generator *generator);
    void (*enter)(Generator *generator, Thread *thread, const Path *path);
    void (*leave)(Generator *generator, Thread *thread, const Path *path);
    void (*finish)(Generator *generator);
};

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

/* ---- JSON ---- */

static void open_event(const Generator *generator, const Thread *thread, char phase, bool comma)
{
    printf("%s%s{\"ph\":\"%c\",\"pid\":%" PRIu64 ",\"tid\":%" PRIu64, comma ? "," : "",
           generator->options.line_end, phase, thread->pid, thread->tid);
}

static void write_name(const Path *path)
{
    printf(",\"name\":\"" NAME_PATTERN "\",\"cat\":\"part%" PRIu32 "\"", path->name,
           path->name % 5);
}

static void write_times(const Generator *generator, uint64_t start, uint64_t epoch)
{
    printf(",\"ts\":%" PRIu64 ",\"dur\":%" PRIu64, epoch + start, generator->now - start);
}

static void chrome_start(Generator *generator)
{
    fputs("{\"traceEvents\":[", stdout);
    for (uint64_t i = 0; i < generator->options.threads; i++) {
        open_event(generator, &generator->threads[i], 'M', i);
        printf(",\"name\":\"thread_name\",\"args\":{\"name\":\"pool-%" PRIu64 "\"}}", i);
    }
}

static void chrome_complete(Generator *generator, Thread *thread, const Path *path)
{
    open_event(generator, thread, 'X', true);
    write_times(generator, thread->starts[path->depth], 0);
    write_name(path);
    if (path->name % 3 == 0)
        printf(",\"args\":{\"job\":%" PRIu64 "}", generator->slices);
    putchar('}');
}

static void chrome_begin(Generator *generator, Thread *thread, const Path *path)
{
    open_event(generator, thread, 'B', true);
    write_name(path);
    printf(",\"ts\":%" PRIu64 "}", generator->now);
}

static void chrome_end(Generator *generator, Thread *thread, const Path *path)
{
    (void)path;
    open_event(generator, thread, 'E', true);
    printf(",\"ts\":%" PRIu64 "}", generator->now);
}

static void chrome_finish(Generator *generator)
{
    printf("%s]}\n", generator->options.line_end);
}

static void write_hash(Generator *generator, const char *kind, const char *prefix, uint64_t number)
{
    open_event(generator, generator->threads, 'M', false);
    printf(",\"name\":\"%s\",\"cat\":\"dftracer\",\"args\":{\"name\":\"%s%" PRIu64
           "\",\"value\":\"%c%" PRIx64 "\"}}",
           kind, prefix, number, *kind, number);
}

/* The seed numbers the host, so that files of several seeds make one run. */
static void dftracer_start(Generator *generator)
{
    putchar('[');
    write_hash(generator, "HH", "node", generator->options.seed);
    for (unsigned file = 0; file < FILES; file++)
        write_hash(generator, "FH", "/scratch/shards/part-", file);
}

static void dftracer_complete(Generator *generator, Thread *thread, const Path *path)
{
    open_event(generator, thread, 'X', false);
    write_times(generator, thread->starts[path->depth], EPOCH_US);
    if (path->children)
        write_name(path);
    else
        printf(",\"name\":\"%s\",\"cat\":\"POSIX\"", path->name % 4 ? "read" : "write");
    printf(",\"args\":{\"hhash\":\"H%" PRIx64 "\"", generator->options.seed);
    if (!path->children) {
        const uint64_t bytes = UINT64_C(512) << below(generator, 14);
        generator->bytes_moved += bytes;
        printf(",\"fhash\":\"F%" PRIx64 "\",\"ret\":%" PRIu64, below(generator, FILES), bytes);
    }
    fputs("}}", stdout);
}

static void dftracer_finish(Generator *generator)
{
    printf("%s]\n", generator->options.line_end);
}

/* ---- Perfetto's TrackEvent: a thread's id is also that of its sequence and of its track ---- */

enum { TRACE_PACKET = 1 };
enum {
    PACKET_FTRACE = 1,
    PACKET_TIME = 8,
    PACKET_SEQUENCE = 10,
    PACKET_EVENT,
    PACKET_INTERNED,
    PACKET_FLAGS
};
enum { PACKET_DEFAULTS = 59, PACKET_TRACK, CLEARS_STATE = 1, NEEDS_STATE = 2 };
enum { TRACK_UUID = 1, TRACK_THREAD = 4, THREAD_PID = 1, THREAD_TID, DEFAULTS_EVENT = 11 };
enum { EVENT_TYPE = 9, EVENT_NAME, EVENT_TRACK, TYPE_BEGIN = 1, TYPE_END };
enum { INTERNED_NAME = 2, ENTRY_ID = 1, ENTRY_TEXT };

static Wire *open_packet(Generator *generator, const Thread *thread, unsigned flags)
{
    Wire *wire = generator->wires;
    wire_open(wire, TRACE_PACKET);
    wire_number(wire, PACKET_TIME, 1000 * generator->now);
    wire_number(wire, PACKET_SEQUENCE, thread->tid);
    wire_number(wire, PACKET_FLAGS, flags);
    return wire;
}

static void trackevent_start(Generator *generator)
{
    for (uint64_t i = 0; i < generator->options.threads; i++) {
        Thread *thread = &generator->threads[i];
        thread->interned = allocate(generator->options.names, 1);
        Wire *wire = open_packet(generator, thread, CLEARS_STATE);
        wire_open(wire, PACKET_DEFAULTS);
        wire_open(wire, DEFAULTS_EVENT);
        wire_number(wire, EVENT_TRACK, thread->tid);
        wire_close(wire);
        wire_close(wire);
        wire_open(wire, PACKET_TRACK);
        wire_number(wire, TRACK_UUID, thread->tid);
        wire_open(wire, TRACK_THREAD);
        wire_number(wire, THREAD_PID, thread->pid);
        wire_number(wire, THREAD_TID, thread->tid);
        wire_flush(wire);
    }
}

static void trackevent_begin(Generator *generator, Thread *thread, const Path *path)
{
    Wire *wire = open_packet(generator, thread, NEEDS_STATE);
    if (!thread->interned[path->name]) {
        char name[LONGEST_TEXT];
        snprintf(name, sizeof name, NAME_PATTERN, path->name);
        thread->interned[path->name] = true;
        wire_open(wire, PACKET_INTERNED);
        wire_open(wire, INTERNED_NAME);
        wire_number(wire, ENTRY_ID, path->name + 1);
        wire_text(wire, ENTRY_TEXT, name);
        wire_close(wire);
        wire_close(wire);
    }
    wire_open(wire, PACKET_EVENT);
    wire_number(wire, EVENT_TYPE, TYPE_BEGIN);
    wire_number(wire, EVENT_NAME, path->name + 1);
    wire_flush(wire);
}

static void trackevent_end(Generator *generator, Thread *thread, const Path *path)
{
    (void)path;
    Wire *wire = open_packet(generator, thread, NEEDS_STATE);
    wire_open(wire, PACKET_EVENT);
    wire_number(wire, EVENT_TYPE, TYPE_END);
    wire_flush(wire);
}

/* ---- The kernel's events: each thread keeps to one CPU, and takes it to write a marker ---- */

enum { BUNDLE_CPU = 1, BUNDLE_EVENT, KERNEL_TIME = 1, KERNEL_TID, KERNEL_PRINT, KERNEL_SWITCH };
enum { PRINT_TEXT = 2, SWITCH_FROM = 2, SWITCH_STATE = 4, SWITCH_TO_NAME, SWITCH_TO, ASLEEP = 1 };

/* `path` is NULL for an end. */
static void spell_marker(char marker[LONGEST_TEXT], const Thread *thread, const Path *path)
{
    if (path)
        snprintf(marker, LONGEST_TEXT, "B|%" PRIu64 "|" NAME_PATTERN "\n", thread->pid, path->name);
    else
        snprintf(marker, LONGEST_TEXT, "E|%" PRIu64 "\n", thread->pid);
}

static Wire *open_kernel_event(Generator *generator, uint64_t cpu, unsigned kind)
{
    Wire *wire = &generator->wires[cpu];
    if (wire->size > BUNDLE_SIZE)
        wire_flush(wire);
    if (!wire->size) {
        wire_open(wire, TRACE_PACKET);
        wire_number(wire, PACKET_SEQUENCE, 1);
        wire_open(wire, PACKET_FTRACE);
        wire_number(wire, BUNDLE_CPU, cpu);
    }
    wire_open(wire, BUNDLE_EVENT);
    wire_number(wire, KERNEL_TIME, 1000 * generator->now);
    wire_number(wire, KERNEL_TID, generator->running[cpu]);
    wire_open(wire, kind);
    return wire;
}

static void ftrace_mark(Generator *generator, Thread *thread, const Path *path)
{
    const uint64_t cpu = thread->tid % CPUS;
    if (generator->running[cpu] != thread->tid) {
        Wire *wire = open_kernel_event(generator, cpu, KERNEL_SWITCH);
        wire_number(wire, SWITCH_FROM, generator->running[cpu]);
        wire_number(wire, SWITCH_STATE, ASLEEP);
        wire_text(wire, SWITCH_TO_NAME, "pool");
        wire_number(wire, SWITCH_TO, generator->running[cpu] = thread->tid);
        wire_close(wire);
        wire_close(wire);
    }
    char marker[LONGEST_TEXT];
    spell_marker(marker, thread, path);
    Wire *wire = open_kernel_event(generator, cpu, KERNEL_PRINT);
    wire_text(wire, PRINT_TEXT, marker);
    wire_close(wire);
    wire_close(wire);
}

static void ftrace_end(Generator *generator, Thread *thread, const Path *path)
{
    (void)path;
    ftrace_mark(generator, thread, NULL);
}

static void ftrace_finish(Generator *generator)
{
    for (size_t cpu = 0; cpu < CPUS; cpu++)
        wire_flush(&generator->wires[cpu]);
}

static void open_line(const Generator *generator, uint64_t cpu, const char *event)
{
    printf("pool-%" PRIu64 " [%03" PRIu64 "] .... %" PRIu64 ".%06" PRIu64 ": %s: ",
           generator->running[cpu], cpu, generator->now / 1000000, generator->now % 1000000, event);
}

static void systrace_mark(Generator *generator, Thread *thread, const Path *path)
{
    const uint64_t cpu = thread->tid % CPUS;
    if (generator->running[cpu] != thread->tid) {
        open_line(generator, cpu, "sched_switch");
        printf("prev_comm=pool prev_pid=%" PRIu64 " prev_prio=120 prev_state=S ==> next_comm=pool "
               "next_pid=%" PRIu64 " next_prio=120\n",
               generator->running[cpu], thread->tid);
        generator->running[cpu] = thread->tid;
    }
    char marker[LONGEST_TEXT];
    spell_marker(marker, thread, path);
    open_line(generator, cpu, "tracing_mark_write");
    fputs(marker, stdout);
}

static void systrace_end(Generator *generator, Thread *thread, const Path *path)
{
    (void)path;
    systrace_mark(generator, thread, NULL);
}

static const Format FORMATS[] = {
    { "chrome", chrome_start, NULL, chrome_complete, chrome_finish },
    { "begin-end", chrome_start, chrome_begin, chrome_end, chrome_finish },
    { "dftracer", dftracer_start, NULL, dftracer_complete, dftracer_finish },
    { "trackevent", trackevent_start, trackevent_begin, trackevent_end, NULL },
    { "ftrace", NULL, ftrace_mark, ftrace_end, ftrace_finish },
    { "systrace", NULL, systrace_mark, systrace_end, NULL },
};

/* ---- The walk ---- */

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
    if (generator->options.format->enter)
        generator->options.format->enter(generator, thread, path);
}

static void leave(Generator *generator, Thread *thread)
{
    const Path *path = &generator->paths[thread->path];
    generator->options.format->leave(generator, thread, path);
    generator->microseconds += generator->now - thread->starts[path->depth];
    thread->path = path->parent;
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

static bool parse_format(const char *name, const Format **format)
{
    for (*format = FORMATS; *format < FORMATS + sizeof FORMATS / sizeof *FORMATS; ++*format)
        if (strcmp(name, (*format)->name) == 0)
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
    Generator generator = { .options = { FORMATS, 100000, 16, 500, 5000, 12, 1, "\n" } };
    const Options *options = &generator.options;
    if (!parse_options(count, words, &generator.options)) {
        fputs("usage: maketrace [--format chrome|begin-end|dftracer|trackevent|ftrace|systrace]\n"
              "                 [--slices N] [--threads N] [--names N] [--stacks N] [--depth N]\n"
              "                 [--seed N] [--one-line] >FILE\n",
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
        generator.threads[i] = (Thread){ .pid = FIRST_ID + i - i % THREADS_PER_PROCESS,
                                         .tid = FIRST_ID + i,
                                         .starts = allocate(options->depth + 1, sizeof(uint64_t)) };

    if (options->format->start)
        options->format->start(&generator);
    write_slices(&generator);
    if (options->format->finish)
        options->format->finish(&generator);
    fprintf(stderr,
            "{\"slices\": %" PRIu64 ", \"dur\": %" PRIu64 ", \"stacks\": %" PRIu64
            ", \"io_bytes\": %" PRIu64 "}\n",
            generator.slices, generator.microseconds * 1000, generator.stacks,
            generator.bytes_moved);

    for (uint64_t i = 0; i < options->threads; i++) {
        free(generator.threads[i].starts);
        free(generator.threads[i].interned);
    }
    free(generator.threads);
    free(generator.paths);
    return fflush(stdout) != 0;
}
