/* What the user asked for. It is written only while sampling is off. */
#ifndef LIBPROF_SIGNAL_RUN_SETTINGS_H
#define LIBPROF_SIGNAL_RUN_SETTINGS_H

#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/un.h>

#define NAME_SIZE       128
#define LABELS_SIZE_MAX 1024

enum perf_policy {
    PERF_UNLESS_FILTERED, /* a seccomp filter may kill the program for perf_event_open */
    PERF_ALWAYS,
    PERF_NEVER,
};

struct settings {
    uint32_t frequency;
    _Atomic int64_t period; /* in nanoseconds; unlike the rest, it changes later: see rate.h */
    uint64_t window_from, window_until; /* record times between which to sample; 0 for no limit */
    uint32_t max_frames;
    int signal; /* 0 unless one was asked for */
    enum perf_policy perf;
    uid_t socket_owner; /* trusted beside root and ourselves */
    bool wall;
    bool debug;
    bool quiet;
    bool samples_in_sandbox;
    bool send_binaries;
    bool reads_python;
    char service[NAME_SIZE];
    uint64_t labels_id;
    size_t labels_size;
    uint8_t labels[LABELS_SIZE_MAX]; /* of every thread, as in a labels record */
    char socket[sizeof(((struct sockaddr_un *)0)->sun_path)];
    char output[PATH_MAX]; /* absolute, with any %p still in it; empty for a socket */
};

extern struct settings settings;

#endif
