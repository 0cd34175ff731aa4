/*
 * Works 0.2 s, and then 0.4 s more: under a seccomp filter that kills for libprof's system calls,
 * or as another program.
 *
 * Usage: handover [sandbox | exec PROGRAM]
 */
#include "burn.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

__attribute__((noinline, used)) static void before(void)
{
    BURN(0.2);
}

__attribute__((noinline, used)) static void after(void)
{
    BURN(0.4);
}

static int enter_sandbox(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_sendmsg, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        before();
    if (argc > 2)
        return execl(argv[2], argv[2], NULL);
    if (argc > 1 && enter_sandbox())
        return 1;
    after();
    return 0;
}
