#include "decoder/record/child.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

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

/* Gives 0, or why there was no exec. Unlike posix_spawnp, execvp runs a script that lacks #!. */
static int spawn(struct child *child, char **command)
{
    int report[2], error = 0;
    if (pipe2(report, O_CLOEXEC))
        return errno;
    child->pid = fork();
    if (child->pid == 0) {
        sigaction(SIGCHLD, &child->on_child, NULL);
        sigprocmask(SIG_SETMASK, &child->mask, NULL);
        execvp(command[0], command);
        error = errno;
        _exit(write(report[1], &error, sizeof error) < 0 ? EXIT_CANNOT_RUN : EXIT_NOT_FOUND);
    }
    if (child->pid < 0)
        error = errno;
    close(report[1]);
    if (read(report[0], &error, sizeof error) > 0)
        waitpid(child->pid, NULL, 0);
    close(report[0]);
    return error;
}

bool child_start(struct child *child, char **command)
{
    int error = spawn(child, command);
    if (!error)
        return true;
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

static double monotonic_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void child_wait(struct child *child, const struct signal_monitor *monitor)
{
    double start = monotonic_seconds();
    sigset_t signals = held_signals();
    struct rusage usage = {0};
    int status = 0, stopped_by = 0;
    bool suspend_asked = false;
    for (;;) {
        siginfo_t sent;
        int signal = sigwaitinfo(&signals, &sent);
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
    child->elapsed_seconds = monotonic_seconds() - start;
}
