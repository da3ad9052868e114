#include "record/runtimes/node/options.h"

#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "record/host.h"
#include "symbols/exports.h"

/* People write hyphens, so the underscores tell ours from theirs. */
#define OPTIONS "--perf_prof --interpreted_frames_native_stack"

static const char ASK_FOR_ISOLATE_LOG[] =
    "--prof --log --log-all --log-code --log-deopt --log-ic --log-maps --log-function-events "
    "--log-source-code --log-timer-events --log-internal-timer-events --ll-prof";

bool node_is_named(Text path)
{
    const Text name = text_base_name(path);
    return text_is_among(name, "node nodejs") || text_starts(name, "libnode.so");
}

/* Node takes both options since 12.22 and 14.14, which brought that function. */
static bool is_too_old(const char *path)
{
    static const char *const names[] = { "node_module_register", "napi_object_freeze" };
    Export found[COUNT_OF(names)];
    ElfFile *file;
    Error ignored;
    if (elf_file_open(path, &file, &ignored) != ELF_OPENED)
        return false;
    exports_find(file, names, COUNT_OF(names), found);
    elf_file_close(file);
    return found[0].address && !found[1].address;
}

/* The library is Electron's, whose packaged apps print that they ignore $NODE_OPTIONS. */
bool node_refuses_options(const char *path)
{
    return text_ends(text_of(path), "/libffmpeg.so") ||
           (node_is_named(text_of(path)) && is_too_old(path));
}

static bool finds_refuser(const char *name)
{
    char *path = child_find_program(name);
    const bool refuses = node_refuses_options(path);
    free(path);
    return refuses;
}

bool node_options_add(const ProbeSetup *setup)
{
    if (access(".", W_OK) != 0 ||
        finds_refuser(node_is_named(text_of(setup->command[0])) ? setup->command[0] : "node"))
        return false;
    environment_prepend(setup->environment, "NODE_OPTIONS", OPTIONS, ' ');
    return true;
}

/* The process may have given up our privileges. */
bool node_can_write_log(pid_t pid)
{
    char *path = alloc_printf("/proc/%d/cwd", pid);
    struct stat folder;
    const bool can = access(path, W_OK) == 0 && stat(path, &folder) == 0 && folder.st_nlink;
    free(path);
    const int64_t user = host_status(pid, "Uid");
    if (!can || user == getuid())
        return can;
    return folder.st_mode & (folder.st_uid == user                      ? S_IWUSR
                             : folder.st_gid == host_status(pid, "Gid") ? S_IWGRP
                                                                        : S_IWOTH);
}

static uint64_t environment_address(pid_t pid, Buffer *file)
{
    enum { FIRST_AFTER_NAME = 3, ENVIRONMENT_START = 50 };
    Text fields = host_read(file, "/proc/%d/stat", pid);
    fields = text_from(fields, text_find_last(fields, ')') + 1);
    for (int i = FIRST_AFTER_NAME; i < ENVIRONMENT_START; i++)
        text_word(&fields);
    int64_t address = 0;
    text_to_int(text_word(&fields), &address);
    return (uint64_t)address;
}

/* Empty if it has none. */
static Text options_in(Text environment)
{
    while (environment.size) {
        const Text setting = text_split(&environment, '\0');
        if (text_starts(setting, "NODE_OPTIONS="))
            return setting;
    }
    return TEXT("");
}

bool node_options_withdraw(pid_t pid)
{
    Buffer file = { 0 };
    const uint64_t start = environment_address(pid, &file);
    const Text environment = host_read(&file, "/proc/%d/environ", pid);
    const Text setting = options_in(environment);
    const size_t found = text_find(setting, OPTIONS);
    if (start && found != TEXT_NOT_FOUND) {
        char blanks[sizeof OPTIONS - 1];
        memset(blanks, ' ', sizeof blanks);
        const uintptr_t place = (uintptr_t)start + (size_t)(setting.at - environment.at) + found;
        const struct iovec from = { blanks, sizeof blanks };
        const struct iovec to = { (void *)place, sizeof blanks }; /* NOLINT: not our memory */
        process_vm_writev(pid, &from, 1, &to, 1, 0);
    }
    buffer_free(&file);
    return start && environment.size;
}

/* Of a process that has ended, nothing speaks against it. */
NodeLitter node_litter(pid_t pid)
{
    Buffer file = { 0 };
    const Text environment = host_read(&file, "/proc/%d/environ", pid);
    const Text setting = options_in(environment);
    bool is_ours = !environment.size || (text_find(setting, OPTIONS) != TEXT_NOT_FOUND &&
                                         text_find(setting, "--perf-prof") == TEXT_NOT_FOUND);
    bool wants_log = false;
    for (Text words = host_read(&file, "/proc/%d/cmdline", pid); words.size;) {
        const Text word = text_split(&words, '\0');
        is_ours &=
            !text_is_among(word, "--perf-prof --perf_prof") && !text_starts(word, "--v8-flags");
        wants_log |= text_is_among(word, ASK_FOR_ISOLATE_LOG);
    }
    buffer_free(&file);
    return (NodeLitter){ is_ours, is_ours && !wants_log };
}
