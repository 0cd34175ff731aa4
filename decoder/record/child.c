#include "decoder/record/child.h"

#include <err.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define REFUSED         (-1)
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND  127

/* Every signal but SIGPROF, which a profiler of prof itself may need. */
static sigset_t held_signals(void)
{
    sigset_t signals;
    sigfillset(&signals);
    sigdelset(&signals, SIGPROF);
    return signals;
}

void child_prepare(struct child *child)
{
    *child = (struct child){0};
    sigset_t signals = held_signals();
    sigprocmask(SIG_BLOCK, &signals, &child->mask);
    /* If SIGCHLD were ignored, the kernel would discard the exit status. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &child->on_child);
}

static double monotonic_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Unlike posix_spawnp, execvp runs a script that lacks #!. */
static _Noreturn void become_command(const struct child *child, char **command, int channel)
{
    bool may_run = false;
    if (read(channel, &may_run, sizeof may_run) <= 0)
        _exit(EXIT_FAILURE);
    sigaction(SIGCHLD, &child->on_child, NULL);
    sigprocmask(SIG_SETMASK, &child->mask, NULL);
    execvp(command[0], command);
    int error = errno;
    _exit(write(channel, &error, sizeof error) < 0 ? EXIT_CANNOT_RUN : EXIT_NOT_FOUND);
}

/* Gives 0, or why there was no exec: REFUSED or an errno value. */
static int spawn(struct child *child, char **command, bool (*before_exec)(void *context, pid_t pid),
                 void *context)
{
    int ends[2], error = 0;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
        return errno;
    child->pid = fork();
    if (child->pid == 0) {
        close(ends[0]);
        become_command(child, command, ends[1]);
    }
    if (child->pid < 0)
        error = errno;
    close(ends[1]);
    if (!error && !before_exec(context, child->pid))
        error = REFUSED;
    child->started_at = monotonic_seconds();
    if (!error && send(ends[0], &(bool){true}, sizeof(bool), MSG_NOSIGNAL) > 0 &&
        read(ends[0], &error, sizeof error) <= 0)
        error = 0;
    close(ends[0]);
    if (error && child->pid > 0)
        waitpid(child->pid, NULL, 0);
    return error;
}

bool child_start(struct child *child, char **command, bool (*before_exec)(void *context, pid_t pid),
                 void *context)
{
    int error = spawn(child, command, before_exec, context);
    if (!error)
        return true;
    child->status = EXIT_FAILURE;
    if (error == REFUSED)
        return false;
    const char *name = command[0];
    child->status = error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    if (error != ENOENT || access(name, F_OK))
        warnx("cannot run '%s': %s", name, error == ENOENT ? "not found" : strerror(error));
    else if (strchr(name, '/'))
        warnx("cannot run '%s': the interpreter that it names is not found", name);
    else
        warnx("cannot run '%s': not found in PATH; for the one here, write ./%s", name, name);
    return false;
}

static void pass_on(const struct child *child, const struct signal_monitor *monitor,
                    const siginfo_t *sent)
{
    bool has_had_it =
        signal_monitor_saw(monitor, sent->si_signo) && getpgid(child->pid) == getpgrp();
    if (has_had_it || sent->si_pid == child->pid)
        return;
    if (sent->si_code == SI_QUEUE)
        sigqueue(child->pid, sent->si_signo, sent->si_value);
    else
        kill(child->pid, sent->si_signo);
}

/* Returns when we are continued. */
static void suspend(int signal)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal);
    raise(signal);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    sigprocmask(SIG_BLOCK, &only, NULL);
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

/* Gives its number; or -1, with errno at EAGAIN if the deadline has passed. */
static int await_signal(siginfo_t *sent, double deadline)
{
    sigset_t signals = held_signals();
    if (isinf(deadline))
        return sigwaitinfo(&signals, sent);
    double whole, part = modf(fmax(deadline - monotonic_seconds(), 0), &whole);
    return sigtimedwait(&signals, sent, &(struct timespec){(time_t)whole, (long)(part * 1e9)});
}

bool child_wait(struct child *child, const struct signal_monitor *monitor, double age)
{
    struct rusage usage = {0};
    int status = 0, stopped_by = 0;
    bool suspend_asked = false;
    raise(SIGCHLD); /* one may have been taken since an earlier call */
    for (;;) {
        siginfo_t sent;
        int signal = await_signal(&sent, child->started_at + age);
        if (signal < 0 && errno == EAGAIN)
            return false;
        if (signal == SIGCHLD) {
            if (wait4(child->pid, &status, WNOHANG | WUNTRACED | WCONTINUED, &usage) <= 0)
                continue;
            if (WIFEXITED(status) || WIFSIGNALED(status))
                break;
            stopped_by = WIFSTOPPED(status) ? WSTOPSIG(status) : 0;
        } else if (signal > 0) {
            pass_on(child, monitor, &sent);
            suspend_asked = signal == SIGTSTP || (suspend_asked && signal != SIGCONT);
        }
        /* The shell must not take the terminal back before the command has let go of it. Some
         * programs answer Ctrl-Z with SIGSTOP; any other SIGSTOP is not job control. */
        if (stopped_by && (stopped_by != SIGSTOP || suspend_asked)) {
            suspend(stopped_by == SIGSTOP ? SIGTSTP : stopped_by);
            stopped_by = 0;
        }
    }
    child->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    child->fatal_signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    child->cpu_seconds = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
    child->elapsed_seconds = monotonic_seconds() - child->started_at;
    return true;
}
