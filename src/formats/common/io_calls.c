/* What the C library's I/O functions do, and what DFTracer calls their arguments. The classes are
 * DFAnalyzer's, but names must match whole: readlink is not a read. */
#include "base/alloc.h"
#include "formats/common/conventions.h"
#include "formats/common/system_calls.h"

static const struct {
    IoClass kind;
    IoSizing sizing;
    const char *names;
} functions[] = {
    { IO_READ, IO_SIZE_IN_RESULT, "read pread readv preadv preadv2 getline getdelim" },
    { IO_READ, IO_SIZE_IN_ITEMS, "fread" },
    { IO_READ, IO_SIZE_OF_STRING, "fgets" },
    { IO_READ, IO_SIZE_OF_CHARACTER, "fgetc getc" },
    { IO_READ, IO_SIZE_OF_WORD, "getw" },
    { IO_WRITE, IO_SIZE_IN_RESULT, "write pwrite writev pwritev pwritev2 fprintf vfprintf" },
    { IO_WRITE, IO_SIZE_IN_ITEMS, "fwrite" },
    { IO_WRITE, IO_SIZE_OF_STRING, "fputs" },
    { IO_WRITE, IO_SIZE_OF_CHARACTER, "fputc putc" },
    { IO_WRITE, IO_SIZE_OF_WORD, "putw" },
    { IO_SYNC, IO_SIZE_IN_RESULT, "fsync fdatasync msync sync syncfs sync_file_range fflush" },
    { IO_METADATA, IO_SIZE_IN_RESULT,
      "open openat creat fopen fdopen freopen close fclose stat lstat fstat fstatat statx xstat "
      "lxstat fxstat fxstatat statfs fstatfs statvfs seek lseek fseek fseeko fgetpos fsetpos ftell "
      "ftello rewind mkdir mkdirat rmdir unlink unlinkat remove rename renameat link linkat "
      "symlink symlinkat readlink readlinkat access faccessat fcntl truncate ftruncate fallocate "
      "opendir readdir closedir rewinddir chdir chmod fchmod chown fchown lchown utime utimes "
      "umask mknod xmknod mkfifo dup dup2 pipe" },
};

static Text without_suffix(Text text, const char *suffix)
{
    return text_ends(text, suffix) ? text_head(text, text.size - strlen(suffix)) : text;
}

static Text plain_name(Text function)
{
    function = text_from(function, text_starts(function, "__") ? 2 : 0);
    return without_suffix(without_suffix(without_suffix(function, "_chk"), "_unlocked"), "64");
}

static void classify(Builder *builder, StringId name)
{
    const Text function = plain_name(builder_text(builder, name));
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (text_is_among(function, functions[i].names))
            column_push(&builder->trace->io_functions,
                        (IoFunction){ name, functions[i].kind, functions[i].sizing });
}

/* Only some system calls are I/O. */
static void classify_system_calls(Builder *builder)
{
    Trace *trace = builder->trace;
    const StringId category = builder_find_string(builder, TEXT(SYSTEM_CALL_CATEGORY));
    if (category == NO_ID)
        return;
    for (StringId name = 0; name < trace->name_locations.count; name++) {
        if (!names_slices(trace, name) ||
            trace->locations.at[trace->name_locations.at[name]].category != category)
            continue;
        const IoClass kind = system_call_named(builder_text(builder, name)).io;
        if (kind != IO_OTHER) {
            column_push(&trace->meanings, (Meaning){ category, name, SLICE_IO_CALL });
            column_push(&trace->io_functions, (IoFunction){ name, kind, IO_SIZE_IN_RESULT });
        }
    }
    column_push(&trace->meanings, (Meaning){ category, NO_ID, SLICE_SYSTEM_CALL });
}

static void classify_functions(Builder *builder)
{
    const Trace *trace = builder->trace;
    const size_t count = string_pool_count(builder->strings);
    bool *is_summed = ALLOC(bool, count);
    for (size_t i = 0; i < trace->call_sums.count; i++)
        is_summed[trace->call_sums.at[i].name] = true;
    for (StringId name = 0; name < count; name++)
        if (is_summed[name] || names_slices(trace, name))
            classify(builder, name);
    free(is_summed);
}

void conventions_of_io(Builder *builder)
{
    static const char *const keys[IO_NUMBERS][2] = {
        [IO_RESULT] = { "args.ret", "args.ret_sum" },
        [IO_ITEM_SIZE] = { "args.size", "args.size_sum" },
        [IO_LINE_READ] = { "args.ret_len", "args.ret_len_sum" },
        [IO_LINE_WRITTEN] = { "args.str_len", "args.str_len_sum" },
        [IO_LINE_ROOM] = { "args.num", "args.num_sum" },
    };
    Trace *trace = builder->trace;
    KnownKeys *known = &trace->facts.keys;
    known->file = known_key(builder, "args.fname");
    classify_system_calls(builder);
    if (!trace_may_have(trace, SLICE_IO_CALL))
        return;
    for (IoNumber number = 0; number < IO_NUMBERS; number++) {
        known->numbers[number] = known_key(builder, keys[number][0]);
        known->sums[number] = trace->call_sums.count ? known_key(builder, keys[number][1]) : 0;
    }
    trace->facts.compute_rules = builder_string(builder, TEXT("*compute ai_framework"));
    classify_functions(builder);
}
