/* What the whole library knows: whether it is sampling, with what settings, and its counters. */
#ifndef LIBPROF_SIGNAL_SAMPLER_H
#define LIBPROF_SIGNAL_SAMPLER_H

#include "format/record.h"

#include <limits.h>
#include <stdatomic.h>
#include <sys/types.h>
#include <sys/un.h>

#define NAME_SIZE 128

enum perf_policy {
    PERF_UNLESS_FILTERED, /* a seccomp filter may punish perf_event_open with death */
    PERF_ALWAYS,
    PERF_NEVER,
};

struct settings {
    uint32_t frequency;
    _Atomic int64_t period; /* nanoseconds; a handler may read it without a lock */
    uint32_t max_frames;
    _Atomic int signal;
    enum perf_policy perf;
    uid_t socket_owner; /* trusted beside root and ourselves */
    bool wall;
    bool debug;
    bool samples_in_sandbox;
    bool send_binaries;
    bool default_socket;
    char service[NAME_SIZE];
    char socket[sizeof(((struct sockaddr_un *)0)->sun_path)];
    char output[PATH_MAX]; /* absolute, with any %p still in it; empty for a socket */
};

/* What the kernel can refuse us. The first refusal of each kind becomes a note in the profile. */
enum refusal {
    REFUSED_PERF,
    REFUSED_BY_FILTER,
    REFUSED_FOR_SIGNAL,
    REFUSED_BY_SANDBOX,
    REFUSED_TIMER,
    REFUSED_MEMORY,
    REFUSED_MEMFD,
    REFUSAL_COUNT
};

/* One run of the sampler in one process. */
struct run {
    uint64_t stream;
    uint64_t start_time;
    pid_t parent_pid;
    uid_t uid;
    _Atomic int64_t accounted; /* of the process's CPU time: by samples, or as uncovered */
    _Atomic uint64_t counters[COUNTER_COUNT];
    _Atomic int refusals[REFUSAL_COUNT]; /* errno values */
    _Atomic bool exiting;                /* no flush is to come, so each sample is sent at once */
};

struct sampler {
    /*
     * Set after the settings and the run, which then stay as they are. Whoever reads it as true
     * while holding a thread's lock may use them until the unlock: stopping takes every lock.
     */
    _Atomic bool running;
    bool interposing;             /* calls of libc's functions reach our wrappers */
    _Atomic uint64_t wall_signal; /* as a mask, while the wall clock runs; else 0 */
    pid_t pid;                    /* differs from getpid() in a child of vfork or of a bare clone */
    int64_t tick;                 /* the kernel's, in nanoseconds */
    size_t page_size;
    size_t signal_frame_size; /* what the kernel may put on a stack to call a handler */
    struct run run;
    _Atomic uint32_t renamings; /* of threads, as far as our wrappers have seen */
    _Atomic uint32_t metrics;
    _Atomic size_t runtime_size; /* stored after `runtime` */
    char runtime[NAME_SIZE];
    char program[NAME_SIZE];
    char host[NAME_SIZE];
    struct settings settings;
};

extern struct sampler sampler;

static inline int64_t sample_period(void)
{
    return sampler.settings.period;
}

/* Gives this process a new stream, and counters at zero. */
void run_begin(void);

void run_count(enum counter counter, uint64_t amount);

/* Counts the process's CPU time that no thread's clock knows of. Settle those clocks first. */
void run_count_unseen_threads(void);

void run_refused(enum refusal refusal, int error);
bool run_put_process(struct writer *writer);

/* Good enough to pick a phase or a stream id. */
uint64_t random_bits(void);

#endif
