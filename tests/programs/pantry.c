/* Uses the heap in the way that its argument names. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <pthread.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))

enum { JARS = 4000, JAR = 1000 };

static void *volatile last, *volatile shelf[JARS];

KEEP void by_every_call(void)
{
    void *aligned = NULL;
    shelf[0] = malloc(1);
    shelf[1] = calloc(2, 5);
    last = malloc(100000);
    shelf[2] = realloc(last, 100);
    shelf[3] = posix_memalign(&aligned, 64, 1000) ? NULL : aligned;
    shelf[4] = aligned_alloc(16, 10000);
    last = memalign(64, 200000);
    free(last);
}

KEEP void in_child(void)
{
    free(shelf[0]);
    last = malloc(7000);
}

KEEP void *in_thread(void *block)
{
    free(block);
    return last = malloc(5000);
}

KEEP void in_coroutine(void)
{
    last = malloc(3000);
}

KEEP void before_exec(void)
{
    last = malloc(9000);
}

KEEP void stock(int i)
{
    shelf[i] = malloc(JAR);
}

KEEP void *xmalloc(size_t size)
{
    void *block = malloc(size);
    if (!block)
        abort();
    return block;
}

KEEP void spill(void)
{
    last = xmalloc(JAR);
}

KEEP void churn(int times)
{
    while (times--) {
        last = malloc(4096);
        free(last);
    }
}

static void relatives(const char *self)
{
    static ucontext_t here, there;
    static char stack[16 << 10];
    by_every_call();
    pthread_t thread;
    pthread_create(&thread, NULL, in_thread, shelf[4]);
    pthread_join(thread, NULL);
    getcontext(&there);
    there.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof stack };
    there.uc_link = &here;
    makecontext(&there, in_coroutine, 0);
    swapcontext(&here, &there);
    if (fork() == 0) {
        for (int fd = 0; fd < 1024; fd++)
            close(fd);
        before_exec();
        execl(self, self, "child", NULL);
    }
    if (fork() == 0) {
        in_child();
        _exit(0);
    }
    while (wait(NULL) > 0)
        continue;
}

/* A sandbox that does not expect a program to ask who it is. */
static void confine(const char *how)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_gettid, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const struct sock_fprog filter = { sizeof rules / sizeof *rules, rules };
    if (prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) ||
        (!strcmp(how, "prctl") ? prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter)
                               : syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter)))
        exit(1);
}

static void await_line(void)
{
    char line;
    if (write(STDOUT_FILENO, "\n", 1) != 1 || read(STDIN_FILENO, &line, 1) != 1)
        exit(1);
}

int main(int argc, char **argv)
{
    const char *way = argc > 1 ? argv[1] : "";
    if (!strcmp(way, "relatives"))
        relatives(argv[0]);
    if (!strcmp(way, "child"))
        in_child();
    for (int i = 0; !strcmp(way, "keep") && i < JARS; i++)
        stock(i);
    for (int i = 0; !strcmp(way, "lose") && i < JARS; i++)
        spill();
    if (!strcmp(way, "keep") || !strcmp(way, "lose")) {
        churn(1000000);
        usleep(100000);
    }
    if (!strcmp(way, "confined")) {
        stock(0);
        confine(argv[2]);
        free(shelf[0]);
        churn(10);
        execl(argv[0], argv[0], "child", NULL);
    }
    if (!strcmp(way, "wait")) {
        await_line();
        churn(5000000);
        await_line();
        return system("exit 7") >> 8; /* NOLINT(cert-env33-c) */
    }
}
