#include "libprof/seccomp_filter.h"

#include "libprof/signal/modules/readable.h"
#include "libprof/signal/os/kernel.h"

#include <linux/filter.h>
#include <linux/seccomp.h>

/*
 * Every system call that libprof makes, except perf_event_open, which is not tried under a filter.
 * A test checks this list against the source.
 */
static const uint16_t our_calls[] = {
    SYS_clock_getres,
    SYS_clock_gettime,
    SYS_close,
    SYS_connect,
    SYS_fcntl,
    SYS_flock,
    SYS_fstat,
    SYS_ftruncate,
    SYS_futex,
    SYS_get_robust_list,
    SYS_getcwd,
    SYS_getdents64,
    SYS_geteuid,
    SYS_getitimer,
    SYS_getpid,
    SYS_getppid,
    SYS_getrlimit,
    SYS_getrusage,
    SYS_getsockopt,
    SYS_gettid,
    SYS_ioctl,
    SYS_kill,
    SYS_lseek,
    SYS_madvise,
    SYS_memfd_create,
    SYS_mmap,
    SYS_mprotect,
    SYS_munmap,
    SYS_nanosleep,
    SYS_newfstatat,
    SYS_openat,
    SYS_ppoll,
    SYS_prctl,
    SYS_pread64,
    SYS_read,
    SYS_readlinkat,
    SYS_renameat,
    SYS_rt_sigaction,
    SYS_rt_sigpending,
    SYS_rt_sigprocmask,
    SYS_rt_sigqueueinfo,
    SYS_rt_sigreturn,
    SYS_rt_sigtimedwait,
    SYS_rt_tgsigqueueinfo,
    SYS_sendmsg,
    SYS_set_tid_address,
    SYS_setitimer,
    SYS_setrlimit,
    SYS_setsockopt,
    SYS_sigaltstack,
    SYS_socket,
    SYS_tgkill,
    SYS_timer_create,
    SYS_timer_delete,
    SYS_timer_settime,
    SYS_uname,
    SYS_unlinkat,
    SYS_writev,
};

static bool is_taken(const struct sock_filter *jump, uint32_t value)
{
    switch (BPF_OP(jump->code)) {
    case BPF_JEQ:
        return value == jump->k;
    case BPF_JGT:
        return value > jump->k;
    case BPF_JGE:
        return value >= jump->k;
    default:
        return value & jump->k;
    }
}

/* Runs the filter on a call whose arguments are 0. An unknown instruction counts as a kill. */
static uint32_t verdict_on(const struct sock_fprog *program, uint32_t call)
{
    uint32_t value = 0;
    for (size_t at = 0; at < program->len; at++) {
        const struct sock_filter *step = &program->filter[at];
        if (step->code == (BPF_RET | BPF_K))
            return step->k;
        if (step->code == (BPF_LD | BPF_W | BPF_ABS))
            value = step->k == offsetof(struct seccomp_data, nr)     ? call
                    : step->k == offsetof(struct seccomp_data, arch) ? SECCOMP_ARCHITECTURE
                                                                     : 0;
        else if (step->code == (BPF_ALU | BPF_AND | BPF_K))
            value &= step->k;
        else if (step->code == (BPF_JMP | BPF_JA))
            at += step->k;
        else if (BPF_CLASS(step->code) == BPF_JMP && BPF_SRC(step->code) == BPF_K)
            at += is_taken(step, value) ? step->jt : step->jf;
        else
            break;
    }
    return SECCOMP_RET_KILL;
}

bool seccomp_filter_spares_us(uintptr_t address)
{
    const struct sock_fprog *program = (const struct sock_fprog *)address;
    if (!memory_is_readable(address, sizeof *program) ||
        !memory_is_readable((uintptr_t)program->filter, program->len * sizeof *program->filter))
        return false;
    for (size_t i = 0; i < sizeof our_calls / sizeof *our_calls; i++) {
        uint32_t action = verdict_on(program, our_calls[i]) & SECCOMP_RET_ACTION_FULL;
        if (action != SECCOMP_RET_ALLOW && action != SECCOMP_RET_LOG && action != SECCOMP_RET_ERRNO)
            return false;
    }
    return true;
}
