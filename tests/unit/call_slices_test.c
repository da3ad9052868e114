/* Plays the kernel to CallSlices, and compares the file of each write with the true one. */
#include "support/unit.h"

#include <stdio.h>

#include "formats/common/call_slices.h"

enum { THREADS = 3, FDS = 12, STEPS = 400, SEEDS = 300, CLOSED = 0, PIPE = -1, PID = 10 };
enum { CLOSE_ON_EXEC = 02000000 };

typedef enum { OPEN, CLOSE, WRITE, DUP, DUP2, PIPE2, RECVMSG, KINDS } Kind;

/* A call is entered, takes effect, and returns; other threads go on in between. */
typedef struct {
    enum { IDLE, ENTERED, DONE } stage;
    Kind kind;
    int fd, other;
    int64_t result;
    char path[16];
} Player;

typedef struct {
    uint64_t random;
    int64_t now, lost_until;
    bool has_surprises;
    int files[FDS], file_count; /* a file's number, PIPE or CLOSED */
    Player players[THREADS];
    SystemCall kinds[KINDS];
    Builder *builder;
    CallSlices *slices;
    ThreadId threads[THREADS];
} Kernel;

static int install(Kernel *kernel, int file)
{
    int fd = 0;
    while (kernel->files[fd] != CLOSED)
        fd++;
    kernel->files[fd] = file;
    return fd;
}

/* A sound program leaves alone a descriptor that another of its threads is working on. */
static bool is_available(const Kernel *kernel, int fd)
{
    for (const Player *each = kernel->players; each < kernel->players + THREADS; each++)
        if (each->stage != IDLE && (each->fd == fd || each->other == fd))
            return false;
    return kernel->files[fd] != CLOSED;
}

static bool choose(Kernel *kernel, Player *player)
{
    int room = -2 * THREADS;
    for (int fd = 0; fd < FDS; fd++)
        room += kernel->files[fd] == CLOSED;
    const Kind kind = (Kind)random_below(&kernel->random, kernel->has_surprises ? KINDS : RECVMSG);
    const int fd = (int)random_below(&kernel->random, FDS);
    const int other = (int)random_below(&kernel->random, FDS);
    const bool creates = kind == OPEN || kind == PIPE2, keeps = kind == CLOSE || kind == WRITE;
    if ((!creates && !is_available(kernel, fd)) || (!keeps && room < 0) ||
        (kind == DUP2 && !is_available(kernel, other)))
        return false;
    *player = (Player){ ENTERED, kind, creates ? -1 : fd, kind == DUP2 ? other : -1, 0, "" };
    if (kind == OPEN || kind == RECVMSG)
        snprintf(player->path, sizeof player->path, "/%d", ++kernel->file_count);
    return true;
}

/* A write returns the number of its file, plus 2. A new descriptor is `other` until the return. */
static void take_effect(Kernel *kernel, Player *player)
{
    const int file = (int)strtol(player->path + 1, NULL, 10);
    switch (player->kind) {
    case OPEN: player->result = player->other = install(kernel, file); break;
    case CLOSE: kernel->files[player->fd] = CLOSED; break;
    case WRITE: player->result = kernel->files[player->fd] + 2; break;
    case DUP: player->result = player->other = install(kernel, kernel->files[player->fd]); break;
    case DUP2: kernel->files[player->result = player->other] = kernel->files[player->fd]; break;
    case PIPE2:
        player->fd = install(kernel, PIPE);
        player->other = install(kernel, PIPE);
        break;
    default: player->other = install(kernel, file); break;
    }
    player->stage = DONE;
}

static void step(Kernel *kernel, int number)
{
    Player *player = &kernel->players[number];
    const Caller caller = { PID, PID + number };
    const bool is_seen = ++kernel->now > kernel->lost_until || random_below(&kernel->random, 2);
    if (player->stage == ENTERED) {
        take_effect(kernel, player);
    } else if (player->stage == DONE) {
        player->stage = IDLE;
        if (is_seen)
            call_slices_leave(kernel->slices, caller, &kernel->kinds[player->kind], player->kind,
                              player->result, kernel->now);
    } else if (choose(kernel, player) && is_seen) {
        const SystemCall *kind = &kernel->kinds[player->kind];
        CallEntry entry = { kind, player->kind, builder_string(kernel->builder, kind->name),
                            kernel->threads[number], .arguments = { player->fd } };
        entry.arguments[1] = player->kind == DUP2 ? player->other : CLOSE_ON_EXEC;
        call_slices_enter(kernel->slices, caller, &entry, kernel->now);
        if (player->kind == OPEN)
            call_slices_path(kernel->slices, caller, OPEN,
                             (TracedPath){ text_of(player->path), false });
    }
}

static void surprise(Kernel *kernel)
{
    const int fd = (int)random_below(&kernel->random, FDS), file = kernel->files[fd];
    char name[16] = "pipe:[1]";
    if (file != PIPE)
        snprintf(name, sizeof name, "/%d", file);
    if (!random_below(&kernel->random, 300))
        call_slices_lose(kernel->slices, kernel->lost_until = kernel->now + 10);
    else if (file != CLOSED && !random_below(&kernel->random, 3)) {
        const Descriptor seen = { .since = ++kernel->now, .fd = fd };
        call_slices_observe(kernel->slices, (Caller){ PID, PID }, seen, text_of(name),
                            ++kernel->now);
    }
}

static Trace *play(uint64_t seed, int threads, bool has_surprises)
{
    static const char *const names[KINDS] = { "open", "close", "write",  "dup",
                                              "dup2", "pipe2", "recvmsg" };
    Kernel kernel = { .random = seed, .now = 2, .has_surprises = has_surprises };
    kernel.builder = builder_new();
    kernel.slices = call_slices_new(kernel.builder, ARCH_X86_64);
    for (Kind kind = 0; kind < KINDS; kind++)
        kernel.kinds[kind] = system_call_named(text_of(names[kind]));
    for (int i = 0; i < THREADS; i++)
        kernel.threads[i] = builder_new_thread(kernel.builder, NO_ID, PID + i);
    call_slices_listed(kernel.slices, (Caller){ PID, PID }, 1);
    for (int i = 0; i < STEPS * threads; i++) {
        step(&kernel, (int)random_below(&kernel.random, (uint64_t)threads));
        if (has_surprises)
            surprise(&kernel);
    }
    call_slices_finish(kernel.slices);
    return builder_finish(kernel.builder, 1);
}

/* Asserts that no write has a wrong file, and gives the percentage that have one. */
static size_t percent_named(int threads, bool has_surprises)
{
    size_t writes = 0, named = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        Trace *trace = play(seed, threads, has_surprises);
        for (SliceId slice = 0; slice < trace->slices.ts.count; slice++) {
            const ArgsId args = trace->slices.args.at[slice];
            Arg result, file;
            if (!text_is(trace_text(trace, trace->slices.name.at[slice]), "write") ||
                !args_find(trace, args, trace_find_string(trace, TEXT("args.ret")), &result))
                continue;
            writes++;
            if (!args_find(trace, args, trace_find_string(trace, TEXT("args.fname")), &file))
                continue;
            named++;
            assert_int_equal(result.integer - 2, text_starts(file.text, "pipe:")
                                                     ? PIPE
                                                     : strtol(file.text.at + 1, NULL, 10));
        }
        trace_free(trace);
    }
    return 100 * named / writes;
}

TEST(one_thread_has_every_file)
{
    assert_int_equal(percent_named(1, false), 100);
}

TEST(no_file_is_wrong_among_threads_losses_and_received_descriptors)
{
    assert_in_range(percent_named(THREADS, false), 25, 99);
    assert_in_range(percent_named(THREADS, true), 25, 99);
}

static const char *joined(FileNames *names, FileId *file, const char *path, bool is_no_link)
{
    *file = file_names_add_path(names, *file, (TracedPath){ text_of(path), false }, is_no_link);
    return builder_text(names->builder, file_name(names, *file)).at;
}

TEST(paths_are_joined_but_not_through_links)
{
    FileNames names = { .builder = builder_new() };
    const FileId start = file_names_add(&names, NULL);
    FileId early = start, file = start;
    assert_string_equal(joined(&names, &early, "./early", false), ".../early");
    file_names_learn(&names, start, TEXT("/a/b"));
    assert_string_equal(joined(&names, &file, "../c//", false), "/a/c");
    assert_string_equal(joined(&names, &file, "d", true), "/a/c/d");
    assert_string_equal(joined(&names, &file, "..", false), "/a/c");
    assert_string_equal(joined(&names, &file, "..", false), "/a/c/..");
    assert_string_equal(joined(&names, &file, "/..", false), "/");
    assert_string_equal(joined(&names, &file, "e", false), "/e");
    file = file_names_add_path(&names, file, (TracedPath){ TEXT("f/.."), true }, false);
    assert_string_equal(joined(&names, &file, "g", false), "/e/f/...../g");
    file_names_settle(&names);
    assert_string_equal(builder_text(names.builder, file_name(&names, early)).at, "/a/b/early");
    builder_free(names.builder);
    file_names_free(&names);
}

TEST(numbers_have_names_on_both_architectures)
{
    static SystemCall calls[SYSTEM_CALL_NUMBERS];
    system_calls_number(ARCH_ARM64, calls);
    assert_true(text_is(calls[56].name, "openat") && text_is(calls[260].name, "wait4"));
    assert_true(text_is(calls[291].name, "statx") && !calls[250].name.size);
    system_calls_number(ARCH_X86_64, calls);
    assert_true(text_is(calls[257].name, "openat") && text_is(calls[435].name, "clone3"));
    assert_string_equal(system_error_name(110), "ETIMEDOUT");
    assert_null(system_error_name(41));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_thread_has_every_file),
        cmocka_unit_test(no_file_is_wrong_among_threads_losses_and_received_descriptors),
        cmocka_unit_test(paths_are_joined_but_not_through_links),
        cmocka_unit_test(numbers_have_names_on_both_architectures),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
