/*
 * libprof: a sampling profiler that runs inside the program.
 *
 * Every function returns 0 or a negative errno value, and leaves errno alone. Any thread may call
 * them, but not from a signal handler. Each struct opens with its own size, so that it can grow:
 *
 *     struct prof_options options = {.size = sizeof options, .output = "app.prof"};
 *     prof_start(&options);
 *
 * Strings and arrays are copied during the call.
 */
#ifndef PROF_H
#define PROF_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* Starting and stopping */

enum prof_clock {
    PROF_CLOCK_DEFAULT,
    PROF_CLOCK_CPU,  /* time on a CPU, in the program or in the kernel */
    PROF_CLOCK_WALL, /* also time asleep, blocked or waiting for a CPU */
};

/* A field left zero takes its PROF_* variable, and then its default. */
struct prof_options {
    size_t size;
    const char *output;  /* write this file, with no daemon; %p is the pid */
    const char *socket;  /* or send to the profd that listens here */
    const char *service; /* a name to group processes by */
    uint32_t frequency;  /* samples per second and thread, 1 to 10000 */
    uint32_t clock;      /* an enum prof_clock */
    int32_t signal;      /* another signal than SIGPROF, while the program leaves it alone */
    uint32_t max_frames; /* 1 to 2048, which is the default */
};

/*
 * Samples every thread, present and future. `options` may be NULL.
 * -EALREADY: sampling is on. -EINVAL: a bad option. -ENOTSUP: libprof has stood down in this
 * process, and it is not safe to go on. Or why the output cannot be opened.
 * A profd that does not answer is no error: it is tried again when there is something to send.
 */
int prof_start(const struct prof_options *options);

/* Stops sampling and sends what is pending, without waiting for profd. -ESRCH: sampling is off. */
int prof_stop(void);

/* Sends what is pending now. -EAGAIN: not all of it was taken. -ESRCH: sampling is off. */
int prof_flush(void);

/* The counts are of the current run, or of the last one. */
struct prof_stats {
    size_t size;
    uint64_t samples;       /* taken and kept */
    uint64_t lost_samples;  /* taken, with no room to keep them */
    uint64_t pending_bytes; /* not yet sent or written */
    uint32_t running;       /* 1 between start and stop */
    uint32_t connected;     /* 1 while the file or profd is taking samples */
    uint32_t threads;       /* being sampled */
    uint32_t frequency;
    uint32_t clock;
    uint32_t max_frames;
};

int prof_stats(struct prof_stats *stats);

/*
 * libprof starts by itself when it is preloaded, or when PROF_OUTPUT or PROF_SOCKET is set. A
 * program or plug-in that links it can define this symbol to turn the second rule off.
 */
extern const int prof_no_autostart;

/* Threads and labels */

/*
 * Samples this thread from now on. This matters only if libprof was dlopened: it then notices a new
 * thread some time after it starts.
 */
int prof_thread_register(void);

/* Names this thread in the profile, in place of the kernel's 15 bytes. Cut at 127 bytes. */
int prof_thread_name(const char *name);

/*
 * Labels this thread's later samples, replacing any value that the key had.
 * -EINVAL: no key or value. -E2BIG: this thread's labels would pass 1024 bytes.
 */
int prof_label_set(const char *key, const char *value);

/* Removes one label of this thread, or all of them if `key` is NULL. */
int prof_label_clear(const char *key);

/* Runtimes and their JIT code */

enum prof_frame_base {
    PROF_FRAME_SP = 1,    /* the caller's stack pointer is this frame's plus `frame_size` */
    PROF_FRAME_FP,        /* it is the frame pointer plus `frame_size` */
    PROF_FRAME_OUTERMOST, /* there is no caller */
    PROF_FRAME_UNKNOWN,   /* the walk ends here, and the stack is marked incomplete */
};

/*
 * How to find the caller, from `offset` in the code until the next rule. The return address is
 * the word below the caller's stack pointer. At a function's first byte: {0, PROF_FRAME_SP, 8, 0}.
 * On aarch64 that is {0, PROF_FRAME_SP, 0, 0}, and `saved_links` tells of the return address.
 */
struct prof_frame_rule {
    uint32_t offset;
    uint32_t base; /* an enum prof_frame_base */
    int32_t frame_size;
    /* Where the caller's frame pointer is saved, from the caller's stack pointer: -16 after
     * `push rbp`. 0 if the register still holds it. */
    int32_t saved_fp;
};

/* The source line from `offset` in the code until the next entry. */
struct prof_line {
    uint32_t offset;
    uint32_t line;
};

enum prof_code_flags {
    PROF_CODE_GLUE = 1, /* a stub or wrapper of the runtime's, not the user's code */
};

struct prof_code {
    size_t size;
    const void *start;
    size_t length;
    const char *name;
    const char *module; /* what to group it under, such as its assembly; or NULL */
    const char *file;   /* or NULL */
    size_t line;        /* where the function starts, or 0 */
    /* Both by ascending offset. With no rules the code is taken to keep a frame pointer. */
    const struct prof_frame_rule *rules;
    size_t rule_count;
    const struct prof_line *lines;
    size_t line_count;
    uint64_t flags; /* of enum prof_code_flags */
    /* Read only on aarch64. For each rule, where the return address is saved, from the caller's
     * stack pointer; 0 if x30 still holds it. If NULL, it follows the saved frame pointer, or is in
     * x30 where that is not saved. */
    const int32_t *saved_links;
};

/*
 * Names a range of code, replacing any that it overlaps. It works while sampling is off too.
 * It does not read the code.
 */
int prof_code_add(const struct prof_code *code);

/* Forgets every range that overlaps this one. Samples already taken keep their names. */
int prof_code_remove(const void *start, size_t length);

enum prof_metric {
    PROF_METRIC_ALLOC = 1,     /* bytes; the subject is the class */
    PROF_METRIC_JIT,           /* nanoseconds; the subject is the method that was compiled */
    PROF_METRIC_GC,            /* nanoseconds; the subject is the kind of pause */
    PROF_METRIC_EXCEPTION = 8, /* how many were thrown; the subject is the class */
};

/* Says which runtime this is and what it will report: (1 << PROF_METRIC_...) for each metric. */
int prof_runtime_declare(const char *name, uint32_t metrics);

/*
 * Records `value` against this thread's stack, with `subject` (cut at 1024 bytes) as its leaf.
 * The subject's caller is the innermost named code that is not glue, if the stack holds any.
 * It allocates nothing in a registered thread. It takes only that thread's lock in libprof, which
 * prof_flush on another thread holds while it sends or writes. -ESRCH: sampling is off.
 */
int prof_event(enum prof_metric metric, uint64_t value, const char *subject);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
