#include "record/preloading.h"

#include <link.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/file.h"
#include "record/child.h"

static bool gains_privileges(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 &&
           ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
            (status.st_mode & S_ISGID && status.st_gid != getgid()) ||
            (getuid() != 0 && fgetxattr(fd, "security.capability", NULL, 0) > 0));
}

/* NULL if nothing stands in the way, as for a script. The loader itself has no interpreter. */
static const char *obstacle_in(int fd, const char *path)
{
    ElfW(Ehdr) header;
    if (pread(fd, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return NULL;
    if (header.e_ident[EI_CLASS] != ELFCLASS64)
        return "it is a 32-bit program";
    if (gains_privileges(fd))
        return "it is setuid or has other privileges, so its loader ignores LD_PRELOAD";
    ElfW(Phdr) segment;
    for (size_t i = 0; i < header.e_phnum; i++)
        if (pread(fd, &segment, sizeof segment, (off_t)(header.e_phoff + i * sizeof segment)) !=
                sizeof segment ||
            segment.p_type == PT_INTERP)
            return NULL;
    return text_starts(text_base_name(text_of(path)), "ld-")
               ? NULL
               : "it is linked statically, so no library can be preloaded into it";
}

bool preloading_check(const char *command, Error *error)
{
    char *path = child_find_program(command);
    const int fd = file_open_regular(path);
    const char *obstacle = fd < 0 ? NULL : obstacle_in(fd, path);
    if (fd >= 0)
        close(fd);
    free(path);
    return !obstacle || fail(error, "cannot sample the allocations of %s: %s", command, obstacle);
}
