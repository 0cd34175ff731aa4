/* A thread for work that waits on a disk, so that the event loop does not. */
#ifndef PROFD_WORKER_H
#define PROFD_WORKER_H

#include "common/array.h"

/* Jobs and results travel through pipes, and a job belongs to whoever read it last. */
struct worker {
    void (*run)(void *job);
    int jobs[2];
    int results[2];        /* the first is readable when a job is done */
    size_t pending;        /* submitted and not yet collected */
    ARRAY(void *) backlog; /* the newest of those, which are not yet in the pipe */
};

void worker_start(struct worker *worker, void (*run)(void *job));

void worker_submit(struct worker *worker, void *job);

/* A job that is done, or NULL if there is none within the time. */
void *worker_collect(struct worker *worker, int milliseconds);

#endif
