/* Forks, execs and leaves in every way. */
#include "scenario.h"

#include <sched.h>
#include <spawn.h>
#include <sys/syscall.h>

static char *no_environment[] = {NULL};
static char self[4096];
static char *successor[] = {self, "show_signals", NULL};

/* Only SIGPROF's bit, since a shell has signals of its own. */
static void show_sigprof(const char *field)
{
    FILE *status = fopen("/proc/self/status", "r");
    for (char line[256]; fgets(line, sizeof line, status);) {
        if (!strncmp(line, field, strlen(field)))
            printf("%s %llu\n", field,
                   strtoull(line + strlen(field), NULL, 16) >> (SIGPROF - 1) & 1);
    }
    fclose(status);
}

PLAY(show_signals)
{
    if (!getenv("LD_PRELOAD")) {
        show_sigprof("SigBlk:");
        show_sigprof("SigIgn:");
        show_sigprof("SigPnd:");
    }
    sigset_t none = {0};
    sigprocmask(SIG_SETMASK, &none, NULL);
    BURN(0.01);
}

static void treat_sigprof(const char *how)
{
    sigset_t set = {0};
    sigaddset(&set, SIGPROF);
    if (!strcmp(how, "blocked"))
        sigprocmask(SIG_BLOCK, &set, NULL);
    if (!strcmp(how, "blocked_raw"))
        syscall(SYS_rt_sigprocmask, SIG_BLOCK, &set, NULL, 8);
    if (!strcmp(how, "ignored"))
        signal(SIGPROF, SIG_IGN);
    CHECK(readlink("/proc/self/exe", self, sizeof self - 1) > 0);
}

static void exec_by(const char *call)
{
    if (!strcmp(call, "execle"))
        execle(self, self, successor[1], NULL, no_environment);
    if (!strcmp(call, "fexecve"))
        fexecve(open(self, O_RDONLY | O_CLOEXEC), successor, no_environment);
    if (!strcmp(call, "raw"))
        syscall(SYS_execve, self, successor, no_environment);
    clearenv();
    if (!strcmp(call, "execlp"))
        execlp(self, self, successor[1], NULL);
    execv(self, successor);
}

PLAY(burn_then_exec)
{
    BURN_MEASURED(0.1);
    treat_sigprof(arguments[1]);
    BURN(0.01);
    exec_by(arguments[0]);
}

PLAY(burn_then_spawn)
{
    BURN_MEASURED(0.1);
    treat_sigprof(arguments[0]);
    pid_t child;
    CHECK(posix_spawn(&child, self, NULL, NULL, successor, no_environment) == 0);
    printf("posix_spawn: %d\n", status_of(child));
    if (!(child = vfork())) { /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
        execve(self, successor, no_environment);
        _exit(127);
    }
    printf("vfork: %d\n", status_of(child));
    printf("system: %d\n", system("exec env -i true"));
    BURN_MEASURED(0.1);
}

PLAY(fail_to_exec)
{
    for (int i = 0; i < 5; i++) {
        CHECK(execl("/nonexistent", "nothing", NULL) == -1 && errno == ENOENT);
        BURN_MEASURED(0.08);
    }
}

static NAMED void *parent_thread(void *unused)
{
    BURN_MEASURED(0.3);
    return unused;
}

static NAMED void *worker(void *unused)
{
    BURN_MEASURED(0.05);
    return unused;
}

PLAY(fork_workers)
{
    pthread_t busy = start_thread(parent_thread, NULL);
    for (int i = 0; i < 6; i++) {
        pid_t child = fork();
        if (!child) {
            worker(NULL);
            join_thread(start_thread(worker, NULL));
            exit(i);
        }
        printf("worker: %d\n", status_of(child));
    }
    join_thread(busy);
}

static atomic_bool stop_churn;

static void *do_nothing(void *unused)
{
    return unused;
}

static void *churn(void *unused)
{
    while (!stop_churn) {
        join_thread(start_thread(do_nothing, NULL));
        signal(SIGPROF, SIG_DFL);
    }
    return unused;
}

/* Each child meets whatever locks the other threads held at that moment. */
PLAY(fork_amid_churn)
{
    pthread_t threads[] = {start_thread(churn, NULL), start_thread(churn, NULL)};
    for (int i = 0; i < 200; i++) {
        pid_t child = i % 10 ? fork() : (pid_t)syscall(SYS_clone, SIGCHLD, 0L, 0L, 0L, 0L);
        if (!child) {
            if (i % 10)
                signal(SIGPROF, SIG_DFL);
            _exit(0);
        }
        CHECK(status_of(child) == 0);
    }
    stop_churn = true;
    join_thread(threads[0]);
    join_thread(threads[1]);
}

PLAY(become_daemon)
{
    int done[2];
    CHECK(pipe(done) == 0);
    parent_thread(NULL);
    pid_t child = fork();
    if (!child) {
        setsid();
        if (fork())
            _exit(0);
        CHECK(chdir("/") == 0);
        worker(NULL);
        worker(NULL);
        exit(0);
    }
    close(done[1]);
    CHECK(status_of(child) == 0 && read(done[0], &child, 1) == 0);
}

/* The kernel refuses this to a process that has a second thread. */
PLAY(unshare_user)
{
    BURN_MEASURED(0.1);
    printf("unshare: %s\n", strerror(unshare(CLONE_NEWUSER) ? errno : 0));
    BURN_MEASURED(0.2);
}

PLAY(main_thread_exits)
{
    start_thread(parent_thread, NULL);
    pthread_exit(NULL);
}

static NAMED void at_exit(void)
{
    BURN_MEASURED(0.2);
}

PLAY(burn_at_exit)
{
    atexit(at_exit);
}

SCENARIOS(SCENARIO(show_signals), SCENARIO(burn_then_exec), SCENARIO(burn_then_spawn),
          SCENARIO(fail_to_exec), SCENARIO(fork_workers), SCENARIO(fork_amid_churn),
          SCENARIO(become_daemon), SCENARIO(unshare_user), SCENARIO(main_thread_exits),
          SCENARIO(burn_at_exit))
