/* Takes away what the profiler needs, or uses what it has taken. */
#include "scenario.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#define DESCRIPTORS 1024

PLAY(burn)
{
    BURN_MEASURED(strtod(arguments[0], NULL));
}

static void check_only_own_bytes(int fd, const char *path)
{
    char text[64] = {0};
    CHECK(write(fd, "mine", 4) == 4);
    CHECK(read(open(path, O_RDONLY), text, sizeof text) == 4 && !strcmp(text, "mine"));
}

PLAY(reuse_descriptors)
{
    BURN_MEASURED(0.1);
    if (!strcmp(arguments[0], "closefrom"))
        closefrom(3);
    int file = open(arguments[1], O_RDWR | O_CREAT | O_TRUNC, 0600);
    for (int fd = DESCRIPTORS - 20; fd < DESCRIPTORS; fd++)
        CHECK(dup2(file, fd) == fd);
    BURN_MEASURED(0.6);
    for (int fd = DESCRIPTORS - 20; fd < DESCRIPTORS; fd++)
        CHECK(close(fd) == 0);
    check_only_own_bytes(file, arguments[1]);
    BURN_MEASURED(0.3);
}

/* What we would say of the output must not land in a file that has taken standard error's place. */
PLAY(reuse_standard_error)
{
    closefrom(STDERR_FILENO);
    int file = open(arguments[0], O_RDWR | O_CREAT | O_TRUNC, 0600);
    BURN(0.3);
    check_only_own_bytes(file, arguments[0]);
}

static NAMED void *starved_thread(void *unused)
{
    BURN_MEASURED(0.3);
    return unused;
}

PLAY(use_all_descriptors)
{
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64});
    while (open("/dev/null", O_RDONLY) >= 0)
        continue;
    join_thread(start_thread(starved_thread, NULL));
}

PLAY(use_all_memory)
{
    static char stack[1 << 18] __attribute__((aligned(4096)));
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, sizeof stack);
    /* Leaves room in the heap for what libc allocates for a thread. */
    void *volatile room = malloc(1 << 14);
    free(room);
    BURN(0.02);
    struct rlimit before;
    getrlimit(RLIMIT_AS, &before);
    setrlimit(RLIMIT_AS, &(struct rlimit){0, before.rlim_max});
    pthread_t thread;
    CHECK(pthread_create(&thread, &attributes, starved_thread, NULL) == 0);
    join_thread(thread);
    setrlimit(RLIMIT_AS, &before);
}

PLAY(watch_errno)
{
    volatile int *watched = &errno;
    for (double start = thread_seconds(); thread_seconds() - start < 1.0;) {
        *watched = 12345;
        for (int i = 0; i < 1000000; i++)
            CHECK(*watched == 12345);
    }
    measured(__func__, thread_seconds());
}

/* Runs a command in which one system call fails, or is fatal. */
PLAY(filter)
{
    unsigned call = !strcmp(arguments[0], "perf_event_open") ? SYS_perf_event_open
                    : !strcmp(arguments[0], "memfd_create")  ? SYS_memfd_create
                                                             : SYS_timer_create;
    bool fatal = !strcmp(arguments[1], "kills");
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, fatal ? SECCOMP_RET_KILL_PROCESS : SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT(rules), rules}) ==
          0);
    execv(arguments[2], arguments + 2);
}

/* From here on, all but read, write and the thread's exit is fatal. */
PLAY(enter_sandbox)
{
    BURN_MEASURED(0.2);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0);
    for (volatile int step = 0; step < 100000000; step++)
        continue;
    syscall(SYS_exit, 0);
}

static NAMED int descend(int depth)
{
    if (!depth) {
        double start = thread_seconds();
        for (volatile int step = 0; step < 400000000; step++)
            continue;
        measured("descend", thread_seconds() - start);
        return 0;
    }
    /* Each frame on a page of its own makes a walk take longer than the time between samples. */
    volatile char frame[4096];
    frame[0] = (char)descend(depth - 1);
    return frame[0];
}

PLAY(costly_stack)
{
    descend(1500);
}

SCENARIOS(SCENARIO(enter_sandbox), SCENARIO(costly_stack), SCENARIO(burn),
          SCENARIO(reuse_descriptors), SCENARIO(reuse_standard_error),
          SCENARIO(use_all_descriptors), SCENARIO(use_all_memory), SCENARIO(watch_errno),
          SCENARIO(filter))
