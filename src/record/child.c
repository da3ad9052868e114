/* Parent and child share a socket. A byte on it releases the child, which answers with the errno of
 * a failed exec, or closes it by succeeding. */
#include "record/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"

enum { STATUS_NOT_RUN = 127, STATUS_SIGNALLED = 128 };

void environment_prepend(Environment *environment, const char *name, const char *value,
                         char separator)
{
    const size_t size = strlen(name);
    const char *old = getenv(name);
    for (size_t i = 0; i < environment->count; i++)
        if (strncmp(environment->at[i], name, size) == 0 && environment->at[i][size] == '=')
            old = environment->at[i] + size + 1;
    char *setting = old && *old ? alloc_printf("%s=%s%c%s", name, value, separator, old)
                                : alloc_printf("%s=%s", name, value);
    column_push(environment, setting);
}

void environment_free(Environment *environment)
{
    for (size_t i = 0; i < environment->count; i++)
        free(environment->at[i]);
    column_free(environment);
}

char *child_find_program(const char *name)
{
    const char *search = getenv("PATH");
    for (Text rest = text_of(search ? search : "/bin:/usr/bin"); rest.size && !strchr(name, '/');) {
        const Text folder = text_split(&rest, ':');
        char *path = alloc_printf("%.*s%s%s", TEXT_ARG(folder), folder.size ? "/" : "", name);
        if (access(path, X_OK) == 0 && !file_is_directory(path))
            return path;
        free(path);
    }
    return alloc_string(name);
}

static void leave_terminal(void)
{
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (isatty(fd))
            dup2(nothing, fd);
}

static _Noreturn void run_when_released(int socket, const char *const *words,
                                        const Environment *added, bool detached)
{
    for (size_t i = 0; i < added->count; i++)
        putenv(added->at[i]);
    if (detached)
        leave_terminal();
    char go;
    if (read(socket, &go, sizeof go) == sizeof go) {
        execvp(words[0], (char *const *)words);
        const int code = errno;
        send(socket, &code, sizeof code, MSG_NOSIGNAL);
    }
    _exit(STATUS_NOT_RUN);
}

bool child_fork(Child *child, const char *const *words, const Environment *added, bool detached,
                Error *error)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) < 0)
        return fail(error, "cannot start %s: %s", words[0], strerror(errno));
    const pid_t pid = fork();
    const int code = errno;
    close(sockets[pid == 0 ? 0 : 1]);
    if (pid == 0)
        run_when_released(sockets[1], words, added, detached);
    if (pid < 0) {
        close(sockets[0]);
        return fail(error, "cannot start %s: %s", words[0], strerror(code));
    }
    /* If it were ignored, as it may be by inheritance, the child's status would be lost. */
    signal(SIGCHLD, SIG_DFL);
    *child = (Child){ .pid = pid, .socket = sockets[0], .name = words[0], .is_detached = detached };
    return true;
}

bool child_release(Child *child, Error *error)
{
    int code = 0;
    send(child->socket, "", 1, MSG_NOSIGNAL);
    while (read(child->socket, &code, sizeof code) < 0 && errno == EINTR)
        continue;
    close(child->socket);
    child->socket = -1;
    return !code || fail(error, "cannot start %s: %s", child->name, strerror(code));
}

static bool reap(Child *child, int options)
{
    int status;
    if (child->pid && waitpid(child->pid, &status, options) == child->pid) {
        child->status =
            WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_SIGNALLED + WTERMSIG(status);
        child->pid = 0;
    }
    return !child->pid;
}

bool child_has_ended(Child *child)
{
    return reap(child, WNOHANG);
}

void child_end(Child *child)
{
    enum { STEP_MILLISECONDS = 5, STEPS = 400 };
    if (!child->pid)
        return;
    const bool was_released = child->socket < 0;
    const pid_t target = child->is_detached && was_released ? -child->pid : child->pid;
    if (!was_released)
        close(child->socket);
    kill(target, SIGTERM);
    for (unsigned step = 0; step < STEPS && !child_has_ended(child); step++)
        poll(NULL, 0, STEP_MILLISECONDS);
    if (child->pid) {
        kill(target, SIGKILL);
        reap(child, 0);
    }
}
