/* The classes are DFAnalyzer's, but names must match whole: readlink is not a read. */
#include "analysis/io/io_calls.h"

#include "base/alloc.h"
#include "base/numbers.h"

static const struct {
    const char *name;
    const char *functions;
} classes[] = {
    [IO_READ] = { "read",
                  "read pread readv preadv preadv2 fread fgets fgetc getc getw getline getdelim" },
    [IO_WRITE] = { "write", "write pwrite writev pwritev pwritev2 fwrite fputs fputc putc putw "
                            "fprintf vfprintf" },
    [IO_SYNC] = { "sync", "fsync fdatasync msync sync syncfs sync_file_range fflush" },
    [IO_METADATA] = { "metadata",
                      "open openat creat fopen fdopen freopen close fclose stat lstat fstat "
                      "fstatat "
                      "statx xstat lxstat fxstat fxstatat statfs fstatfs statvfs seek lseek fseek "
                      "fseeko fgetpos fsetpos ftell ftello rewind mkdir mkdirat rmdir unlink "
                      "unlinkat remove "
                      "rename "
                      "renameat link linkat symlink symlinkat readlink readlinkat access faccessat "
                      "fcntl truncate ftruncate fallocate opendir readdir closedir rewinddir chdir "
                      "chmod fchmod chown fchown lchown utime utimes umask mknod xmknod mkfifo dup "
                      "dup2 pipe" },
    [IO_OTHER] = { "other", "" },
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

static bool is_listed(Text function, const char *list)
{
    for (Text rest = text_of(list); rest.size;)
        if (text_equal(text_word(&rest), function))
            return true;
    return false;
}

IoClass io_class_of(Text function)
{
    function = plain_name(function);
    for (IoClass kind = 0; kind < IO_OTHER; kind++)
        if (is_listed(function, classes[kind].functions))
            return kind;
    return IO_OTHER;
}

const char *io_class_name(IoClass kind)
{
    return classes[kind].name;
}

IoSizing io_sizing_of(Text function)
{
    static const char *const functions[] = {
        [IO_SIZE_IN_ITEMS] = "fread fwrite",
        [IO_SIZE_OF_STRING] = "fgets fputs",
        [IO_SIZE_OF_CHARACTER] = "fgetc getc fputc putc",
        [IO_SIZE_OF_WORD] = "getw putw",
    };
    for (IoSizing sizing = IO_SIZE_IN_ITEMS; sizing < COUNT_OF(functions); sizing++)
        if (is_listed(plain_name(function), functions[sizing]))
            return sizing;
    return IO_SIZE_IN_RESULT;
}

IoWords io_words(const Trace *trace)
{
    static const char *const keys[IO_NUMBERS][2] = {
        [IO_RESULT] = { "args.ret", "args.ret_sum" },
        [IO_ITEM_SIZE] = { "args.size", "args.size_sum" },
        [IO_LINE_READ] = { "args.ret_len", "args.ret_len_sum" },
        [IO_LINE_WRITTEN] = { "args.str_len", "args.str_len_sum" },
        [IO_LINE_ROOM] = { "args.num", "args.num_sum" },
    };
    IoWords words = {
        .trace = trace,
        .posix = trace_find_string(trace, TEXT("POSIX")),
        .stdio = trace_find_string(trace, TEXT("STDIO")),
        .file = trace_find_string(trace, TEXT(IO_FILE_KEY)),
    };
    if (words.posix == NO_ID && words.stdio == NO_ID)
        return words;
    for (IoNumber number = 0; number < IO_NUMBERS; number++) {
        words.numbers[number] = trace_find_string(trace, text_of(keys[number][0]));
        words.sums[number] =
            trace->call_sums.count ? trace_find_string(trace, text_of(keys[number][1])) : NO_ID;
    }
    return words;
}

IoArgs io_args(const IoWords *words, ArgsId args)
{
    IoArgs found = { 0 };
    ArgReader reader = args_open(words->trace, args);
    for (Arg arg; args_next(&reader, &arg);) {
        if (arg.key == words->file && arg.type == ARG_STRING) {
            found.file = arg.text;
            found.file_id = (StringId)arg.integer;
        }
        for (IoNumber number = 0; number < IO_NUMBERS; number++)
            if (arg.key == words->numbers[number] || arg.key == words->sums[number])
                found.has[number] = arg_to_int(&arg, &found.numbers[number]);
        found.item_size_is_sum |= arg.key == words->sums[IO_ITEM_SIZE];
    }
    return found;
}

/* Of summed calls it is exact if they had one item size, or each moved as many items. */
static int64_t bytes_in_items(const IoArgs *args, int64_t calls)
{
    const int64_t items = MAX(args->numbers[IO_RESULT], 0),
                  size = MAX(args->numbers[IO_ITEM_SIZE], 0);
    return args->item_size_is_sum
               ? round_to_int((double)items / (double)MAX(calls, 1) * (double)size)
               : saturating_multiply(items, size);
}

int64_t io_bytes(const IoArgs *args, IoSizing sizing, int64_t calls)
{
    const int64_t *numbers = args->numbers;
    if (sizing == IO_SIZE_OF_STRING) {
        /* fgets records no length at the end of the file. */
        if (!args->has[IO_LINE_READ] && !args->has[IO_LINE_WRITTEN] && !args->has[IO_LINE_ROOM])
            return IO_UNKNOWN_SIZE;
        return numbers[IO_RESULT] < 0
                   ? 0
                   : MAX(MAX(numbers[IO_LINE_READ], numbers[IO_LINE_WRITTEN]), 0);
    }
    if (!args->has[IO_RESULT] || (sizing == IO_SIZE_IN_ITEMS && !args->has[IO_ITEM_SIZE]))
        return IO_UNKNOWN_SIZE;
    switch (sizing) {
    case IO_SIZE_IN_ITEMS: return bytes_in_items(args, calls);
    case IO_SIZE_OF_CHARACTER: return numbers[IO_RESULT] < 0 ? 0 : calls;
    case IO_SIZE_OF_WORD:
        return numbers[IO_RESULT] == -1 ? 0 : saturating_multiply(calls, sizeof(int32_t));
    default: return MAX(numbers[IO_RESULT], 0);
    }
}
