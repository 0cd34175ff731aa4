#include "decoder/record/collector.h"

#include "common/array.h"

#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#define BACKLOG             128
#define LISTEN_DESCRIPTOR   3 /* where systemd's convention puts a passed socket */
#define OUTPUT_DESCRIPTOR   4
#define BINARIES_DESCRIPTOR 5
#define BINARIES_OPTION     "--pass-binaries=5"
#define OUTPUT_PATH         "/proc/self/fd/4"

/* TMPDIR comes last: it may be closed to a descendant that becomes another user. */
static bool make_folder(struct collector *collector)
{
    const char *parents[] = {"/tmp", "/dev/shm", "/var/tmp", getenv("TMPDIR") ?: ""};
    for (size_t i = 0; i < COUNT_OF(parents); i++) {
        size_t size = sizeof collector->folder;
        if (parents[i][0] == '/' &&
            (size_t)snprintf(collector->folder, size, "%s/prof-XXXXXX", parents[i]) < size &&
            mkdtemp(collector->folder))
            return true;
    }
    warn("cannot make a folder for the socket in /tmp, /dev/shm, /var/tmp or TMPDIR");
    return false;
}

/*
 * Any user may connect who knows the name, and the folder cannot be listed. /proc/net/unix shows
 * everyone the name that a socket was bound to, so it gets its secret name afterwards.
 */
static int listen_in_secret(struct collector *collector)
{
    uint64_t secret[2];
    if (getentropy(secret, sizeof secret))
        return -1;
    snprintf(collector->socket, sizeof collector->socket, "%s/%016" PRIx64 "%016" PRIx64,
             collector->folder, secret[0], secret[1]);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s/socket", collector->folder);

    int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (listener < 0)
        return -1;
    if (bind(listener, (struct sockaddr *)&address, sizeof address) ||
        rename(address.sun_path, collector->socket) || chmod(collector->socket, 0666) ||
        chmod(collector->folder, 0711) || listen(listener, BACKLOG)) {
        close(listener);
        return -1;
    }
    return listener;
}

static _Noreturn void become_profd(const char *profd, int output, int binaries, int listener,
                                   pid_t recorder)
{
    /* SIGTERM stays blocked, so one that comes before profd is ready waits for it. */
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGTERM);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != recorder)
        _exit(EXIT_FAILURE);

    /* It must not hold the command's pipes open, nor read the command's input. */
    int null = open("/dev/null", O_RDWR);
    dup2(null, STDIN_FILENO);
    dup2(null, STDOUT_FILENO);
    listener = fcntl(listener, F_DUPFD, BINARIES_DESCRIPTOR + 1);
    output = fcntl(output, F_DUPFD, BINARIES_DESCRIPTOR + 1);
    binaries = fcntl(binaries, F_DUPFD, BINARIES_DESCRIPTOR + 1);
    dup2(listener, LISTEN_DESCRIPTOR);
    dup2(output, OUTPUT_DESCRIPTOR);
    dup2(binaries, BINARIES_DESCRIPTOR);
    fcntl(STDERR_FILENO, F_SETFD, 0);
    closefrom(binaries < 0 ? BINARIES_DESCRIPTOR : BINARIES_DESCRIPTOR + 1);

    char pid[16];
    snprintf(pid, sizeof pid, "%d", getpid());
    setenv("LISTEN_PID", pid, true);
    setenv("LISTEN_FDS", "1", true);
    execl(profd, "profd", "--output", OUTPUT_PATH, binaries < 0 ? NULL : BINARIES_OPTION, NULL);
    warn("cannot run %s", profd);
    _exit(EXIT_FAILURE);
}

static void remove_socket(const struct collector *collector)
{
    unlink(collector->socket);
    rmdir(collector->folder);
}

bool collector_start(struct collector *collector, const char *profd, int output, int binaries)
{
    *collector = (struct collector){0};
    if (!make_folder(collector))
        return false;
    pid_t recorder = getpid();
    int listener = listen_in_secret(collector);
    if (listener < 0 || (collector->pid = fork()) < 0) {
        warn("cannot start profd on a socket in %s", collector->folder);
        remove_socket(collector);
        return false;
    }
    if (collector->pid == 0)
        become_profd(profd, output, binaries, listener, recorder);
    close(listener);
    return true;
}

bool collector_stop(struct collector *collector)
{
    int status = 0;
    kill(collector->pid, SIGTERM);
    kill(collector->pid, SIGCONT);
    waitpid(collector->pid, &status, 0);
    remove_socket(collector);
    if (WIFSIGNALED(status))
        warnx("profd died (%s), so the profile lacks whatever came after that",
              strsignal(WTERMSIG(status)));
    else if (status)
        warnx("profd failed, so the profile is not complete");
    return status == 0;
}
