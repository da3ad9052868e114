/* A program inherits LD_PRELOAD, and its loader complains if the library cannot be opened: after a
 * change of user or root, or once the recorder has gone. So then, and in a sandbox, the library is
 * struck from the environment before a program is started. This may run in the child of a vfork. */
#include <dlfcn.h>
#include <errno.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "record/preload/preload.h"

#define FUNCTIONS(X) \
    X(execve) X(execvpe) X(fexecve) X(posix_spawn) X(posix_spawnp) X(system) X(popen)

#define DECLARE(name) __typeof__(name) *name;
static struct {
    FUNCTIONS(DECLARE)
} next;

static const char *own_path;

/* Other constructors may run first, and start programs. */
static __attribute__((constructor)) void prepare(void)
{
    if (own_path)
        return;
#define FIND(name) next.name = (__typeof__(name) *)dlsym(RTLD_NEXT, #name);
    FUNCTIONS(FIND)
    Dl_info own;
    own_path = dladdr(&next, &own) ? own.dli_fname : "";
}

/* A string that holds our path was made at run time, so it can be written. The loader skips empty
 * entries. */
static void strike_from(char *setting)
{
    const size_t size = strlen(own_path);
    for (char *at = setting; size && (at = strstr(at, own_path)); at += size)
        if (!at[size] || at[size] == ':' || at[size] == ' ')
            memset(at, ':', size);
}

static void before_start(char *const *environment)
{
    static const char PRELOAD[] = "LD_PRELOAD=";
    const int saved = errno;
    prepare();
    const bool is_in_reach = sender_is_open() && sender_is_in_reach();
    bool is_followed = false;
    for (; environment && *environment; environment++) {
        if (strncmp(*environment, PRELOAD, sizeof PRELOAD - 1) != 0)
            continue;
        if (!is_in_reach)
            strike_from(*environment);
        is_followed = strstr(*environment, own_path) != NULL;
    }
    if (sender_is_open() && !is_followed)
        atomic_fetch_add(&channel->missed[MISSED_PROGRAMS], 1);
    errno = saved;
}

EXPORTED int execve(const char *path, char *const *words, char *const *environment)
{
    before_start(environment);
    return next.execve(path, words, environment);
}

EXPORTED int execvpe(const char *name, char *const *words, char *const *environment)
{
    before_start(environment);
    return next.execvpe(name, words, environment);
}

EXPORTED int fexecve(int fd, char *const *words, char *const *environment)
{
    before_start(environment);
    return next.fexecve(fd, words, environment);
}

EXPORTED int execv(const char *path, char *const *words)
{
    return execve(path, words, environ);
}

EXPORTED int execvp(const char *name, char *const *words)
{
    return execvpe(name, words, environ);
}

static int exec_list(__typeof__(execve) *exec, const char *name, const char *first, va_list rest,
                     bool has_environment)
{
    va_list counted;
    va_copy(counted, rest);
    size_t count = 1;
    for (const char *word = first; word; word = va_arg(counted, const char *))
        count++;
    char *const *environment = has_environment ? va_arg(counted, char *const *) : environ;
    va_end(counted);
    char **words = __builtin_alloca(count * sizeof *words);
    for (size_t i = 0; i < count; i++)
        words[i] = i ? va_arg(rest, char *) : (char *)first;
    return exec(name, words, environment);
}

#define EXEC_LIST(function, exec, has_environment)                              \
    EXPORTED int function(const char *name, const char *first, ...)             \
    {                                                                           \
        va_list rest;                                                           \
        va_start(rest, first);                                                  \
        const int result = exec_list(exec, name, first, rest, has_environment); \
        va_end(rest);                                                           \
        return result;                                                          \
    }

EXEC_LIST(execl, execve, false)
EXEC_LIST(execle, execve, true)
EXEC_LIST(execlp, execvpe, false)

#define SPAWN(function)                                                                          \
    EXPORTED int function(pid_t *pid, const char *name, const posix_spawn_file_actions_t *files, \
                          const posix_spawnattr_t *attributes, char *const words[],              \
                          char *const environment[])                                             \
    {                                                                                            \
        before_start(environment);                                                               \
        return next.function(pid, name, files, attributes, words, environment);                  \
    }

SPAWN(posix_spawn)
SPAWN(posix_spawnp)

EXPORTED int system(const char *command)
{
    before_start(environ);
    return next.system(command);
}

EXPORTED FILE *popen(const char *command, const char *mode)
{
    before_start(environ);
    return next.popen(command, mode);
}
