/* The processes and threads that get a lane of the page's timeline. */
#ifndef DECODER_HTML_LANES_H
#define DECODER_HTML_LANES_H

#include "decoder/model/profile.h"

/* The busiest have lanes of their own. The rest share one in their process or their service. */
#define LANES_THREADS_MAX 5000

/* In both, an id of 0 means that it stands for several. */
struct process_lane {
    const char *name;
    const char *service;
    uint32_t pid;
    bool wall_clock;
};

struct thread_lane {
    const char *name;
    uint32_t tid;
    uint32_t process; /* a process lane */
};

/* Its names point into the profile. Every lane has samples. */
struct lanes {
    ARRAY(struct process_lane) processes;
    ARRAY(struct thread_lane) threads;
    uint32_t *of_thread; /* by the profile's thread: its thread lane */
    size_t merged_threads;
};

struct lanes lanes_choose(const struct profile *profile);

void lanes_free(struct lanes *lanes);

#endif
