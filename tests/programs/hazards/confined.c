/* Gives up what libprof needs: system calls, the clock, the thread pointer, its user or its root.
 */
#include "scenario.h"

#include <grp.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define NOBODY 65534

#define FATAL(call)                                                                                \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1),                                         \
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)

/* Reads no clock, and needs no thread-local storage. */
static inline void spin(void)
{
    for (int step = 0; step < 200000000; step++)
        __asm__ volatile("");
}

/* Every call that libprof might make and that the rest of this program can do without is fatal. */
static void install_filter(const char *way)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        FATAL(sigaltstack),
        FATAL(getpid),
        FATAL(timer_create),
        FATAL(timer_settime),
        FATAL(timer_delete),
        FATAL(sendmsg),
        FATAL(writev),
        FATAL(clock_gettime),
        FATAL(rt_sigreturn),
        FATAL(getitimer),
        FATAL(fcntl),
        FATAL(gettid),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {COUNT(rules), rules};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    if (!strcmp(way, "prctl"))
        CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
    else
        CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &program) ==
              0);
}

static void *spin_in_thread(void *unused)
{
    spin();
    return unused;
}

PLAY(live_in_sandbox)
{
    pthread_t older = start_thread(spin_in_thread, NULL);
    BURN_MEASURED(0.2);
    install_filter(arguments[0]);
    join_thread(start_thread(spin_in_thread, NULL));
    join_thread(older);
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    printf("SIGPROF is the default: %d\n", signal(SIGPROF, SIG_IGN) == SIG_DFL);
    printf("waits: %d %d\n", poll(NULL, 0, 20), usleep(1000));
    pid_t child = fork();
    if (!child) {
        execve("/bin/true", (char *[]){"true", NULL}, environ);
        _exit(1);
    }
    printf("a new program: %d\n", status_of(child));
}

#ifdef __x86_64__
#include <asm/prctl.h>

PLAY(forbid_counter)
{
    BURN_MEASURED(0.2);
    CHECK(prctl(PR_SET_TSC, PR_TSC_SIGSEGV) == 0);
    spin();
    poll(NULL, 0, 20);
}

static inline void set_thread_pointer(void *pointer)
{
    long result = SYS_arch_prctl;
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(ARCH_SET_FS), "S"(pointer)
                     : "rcx", "r11", "memory");
}
#else
PLAY(forbid_counter)
{
}

static inline void set_thread_pointer(void *pointer)
{
    __asm__ volatile("msr tpidr_el0, %0" : : "r"(pointer) : "memory");
}
#endif

PLAY(take_thread_pointer)
{
    BURN_MEASURED(0.2);
    void *volatile libcs = __builtin_thread_pointer();
    set_thread_pointer((void *)4096);
    spin();
    set_thread_pointer(libcs);
}

static NAMED void worker(void)
{
    BURN_MEASURED(0.4);
    exit(0);
}

PLAY(confine_worker)
{
    const char *way = arguments[0];
    mkdir("jail", 0700);
    if (!strcmp(way, "root"))
        CHECK(chroot("jail") == 0 && chdir("/") == 0);
    pid_t child = fork();
    if (child) {
        CHECK(status_of(child) == 0);
        return;
    }
    if (!strcmp(way, "closed_then_user"))
        closefrom(3);
    if (strstr(way, "user"))
        CHECK(setgroups(0, NULL) == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
    if (!strcmp(way, "descriptors"))
        CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0}) == 0);
    worker();
}

/* Only the descriptors below its limit, as a program that closes them all in a loop sees them. */
PLAY(list_descriptors)
{
    BURN(0.02);
    for (long fd = 0; fd < sysconf(_SC_OPEN_MAX); fd++) {
        if (fcntl((int)fd, F_GETFD) >= 0)
            printf("%ld is open\n", fd);
    }
}

SCENARIOS(SCENARIO(live_in_sandbox), SCENARIO(forbid_counter), SCENARIO(take_thread_pointer),
          SCENARIO(confine_worker), SCENARIO(list_descriptors))
