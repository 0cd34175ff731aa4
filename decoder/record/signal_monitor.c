#include "decoder/record/signal_monitor.h"

#include "decoder/record/perf_trial.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define NAME "signal-monitor"

/* Under our name, `pkill prof` would reach us both and look like a signal to the group. */
static void take_own_name(char **argv)
{
    while (argv[1])
        argv++;
    size_t size = strchr(*argv, '\0') - program_invocation_name;
    memset(program_invocation_name, 0, size);
    memcpy(program_invocation_name, NAME, strnlen(NAME, size));
    prctl(PR_SET_NAME, NAME);
}

/* The kernel signals a group's youngest member first, so the monitor has it before it is asked. */
static _Noreturn void answer_questions(void)
{
    for (int signal; read(0, &signal, sizeof signal) == sizeof signal;) {
        sigset_t asked;
        sigemptyset(&asked);
        sigaddset(&asked, signal);
        bool seen = sigtimedwait(&asked, NULL, &(struct timespec){0}) == signal;
        send(0, &seen, sizeof seen, MSG_NOSIGNAL);
    }
    _exit(EXIT_SUCCESS);
}

struct signal_monitor signal_monitor_start(char **argv, bool holds_perf_event)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
        return (struct signal_monitor){-1, -1};
    pid_t pid = fork();
    if (pid == 0) {
        take_own_name(argv);
        dup2(ends[1], 0);
        closefrom(1);
        if (holds_perf_event)
            perf_trial_open_event();
        answer_questions();
    }
    close(ends[1]);
    return (struct signal_monitor){pid, ends[0]};
}

bool signal_monitor_saw(const struct signal_monitor *monitor, int signal)
{
    /* After a SIGSTOP to the group and a SIGCONT to us alone, it would never answer. */
    siginfo_t stopped = {0};
    if (monitor->pid < 0 || waitid(P_PID, monitor->pid, &stopped, WSTOPPED | WNOHANG))
        return false;
    if (stopped.si_pid) {
        kill(monitor->pid, SIGCONT);
        signal_monitor_saw(monitor, SIGCONT);
    }
    bool seen = false;
    return send(monitor->socket, &signal, sizeof signal, MSG_NOSIGNAL) > 0 &&
           read(monitor->socket, &seen, sizeof seen) > 0 && seen;
}

void signal_monitor_stop(const struct signal_monitor *monitor)
{
    if (monitor->pid > 0) {
        kill(monitor->pid, SIGKILL);
        waitpid(monitor->pid, NULL, 0);
    }
}
