/* The classes are DFAnalyzer's, but names must match whole: readlink is not a read. */
#include "analysis/io_calls.h"

#include "base/alloc.h"

static const struct {
    const char *name;
    const char *functions;
} classes[] = {
    [IO_READ] = { "read", "read pread readv preadv preadv2 fread" },
    [IO_WRITE] = { "write", "write pwrite writev pwritev pwritev2 fwrite" },
    [IO_SYNC] = { "sync", "fsync fdatasync msync sync syncfs sync_file_range fflush" },
    [IO_METADATA] = { "metadata",
                      "open openat creat fopen fdopen freopen close fclose stat lstat fstat "
                      "fstatat "
                      "statx xstat lxstat fxstat fxstatat statfs fstatfs statvfs seek lseek fseek "
                      "fseeko ftell ftello rewind mkdir mkdirat rmdir unlink unlinkat remove "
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

IoClass io_class_of(Text function)
{
    function = plain_name(function);
    for (IoClass kind = 0; kind < IO_OTHER; kind++)
        for (Text rest = text_of(classes[kind].functions); rest.size;)
            if (text_equal(text_word(&rest), function))
                return kind;
    return IO_OTHER;
}

const char *io_class_name(IoClass kind)
{
    return classes[kind].name;
}

bool io_counts_items(Text function)
{
    return text_is(plain_name(function), "fread") || text_is(plain_name(function), "fwrite");
}

IoWords io_words(const Trace *trace)
{
    return (IoWords){
        .trace = trace,
        .posix = trace_find_string(trace, TEXT("POSIX")),
        .stdio = trace_find_string(trace, TEXT("STDIO")),
        .file = trace_find_string(trace, TEXT(IO_FILE_KEY)),
        .result = trace_find_string(trace, TEXT("args.ret")),
        .result_sum = trace_find_string(trace, TEXT("args.ret_sum")),
        .item_size = trace_find_string(trace, TEXT("args.size")),
    };
}

IoArgs io_args(const IoWords *words, ArgsId args)
{
    IoArgs found = { .item_size = 1 };
    ArgReader reader = args_open(words->trace, args);
    for (Arg arg; args_next(&reader, &arg);) {
        int64_t number;
        if (arg.key == words->file && arg.type == ARG_STRING) {
            found.file = arg.text;
            found.file_id = (StringId)arg.integer;
        } else if ((arg.key == words->result || arg.key == words->result_sum) &&
                   arg_to_int(&arg, &number)) {
            found.result = number;
        } else if (arg.key == words->item_size && arg_to_int(&arg, &number) && number > 0) {
            found.item_size = number;
        }
    }
    return found;
}
