/* The handlers. They call only what is safe in one. */
#include "ui/term/signals.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"

static atomic_int wake = -1, ending;
static atomic_bool resized, stop_wanted;
static const Rescue *_Atomic rescue_plan;

static void on_request(int number)
{
    const int saved_errno = errno;
    if (number == SIGWINCH || number == SIGCONT)
        resized = true;
    else if (number == SIGTSTP)
        stop_wanted = true;
    else
        ending = number;
    (void)!write(wake, "", 1);
    errno = saved_errno;
}

static void rescue_terminal(void)
{
    const Rescue *plan = atomic_exchange(&rescue_plan, NULL);
    if (plan) {
        (void)!write(STDOUT_FILENO, plan->sequence, strlen(plan->sequence));
        tcsetattr(STDOUT_FILENO, TCSANOW, &plan->modes);
    }
}

static void on_crash(int number)
{
    rescue_terminal();
    signal(number, SIG_DFL);
    raise(number);
}

typedef void Handler(int number);

static const struct {
    int number;
    Handler *handler;
} HANDLERS[] = {
    { SIGWINCH, on_request }, { SIGCONT, on_request }, { SIGTSTP, on_request },
    { SIGINT, on_request },   { SIGTERM, on_request }, { SIGHUP, on_request },
    { SIGQUIT, on_request },  { SIGSEGV, on_crash },   { SIGBUS, on_crash },
    { SIGABRT, on_crash },    { SIGFPE, on_crash },    { SIGILL, on_crash },
};

static void replace_handler(int number, Handler *from, Handler *to)
{
    struct sigaction action;
    if (sigaction(number, NULL, &action) == 0 && action.sa_handler == from) {
        action = (struct sigaction){ .sa_handler = to, .sa_flags = SA_RESTART };
        sigaction(number, &action, NULL);
    }
}

void signals_catch(int wake_fd, const Rescue *rescue)
{
    wake = wake_fd;
    rescue_plan = rescue;
    atexit(rescue_terminal);
    for (size_t i = 0; i < COUNT_OF(HANDLERS); i++)
        replace_handler(HANDLERS[i].number, SIG_DFL, HANDLERS[i].handler);
}

void signals_release(void)
{
    for (size_t i = 0; i < COUNT_OF(HANDLERS); i++)
        replace_handler(HANDLERS[i].number, HANDLERS[i].handler, SIG_DFL);
    rescue_plan = NULL;
    wake = -1;
}

bool signals_take_resize(void)
{
    return atomic_exchange(&resized, false);
}

bool signals_take_stop(void)
{
    return atomic_exchange(&stop_wanted, false);
}

int signals_ending(void)
{
    return ending;
}

void signals_set_ending(int number)
{
    ending = number;
}

void signals_stop(void)
{
    replace_handler(SIGTSTP, on_request, SIG_DFL);
    kill(0, SIGTSTP);
    replace_handler(SIGTSTP, SIG_DFL, on_request);
}
