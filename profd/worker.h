/* A thread for work that waits on a disk, so that the event loop does not. */
#ifndef PROFD_WORKER_H
#define PROFD_WORKER_H

#include <stdbool.h>

/* Few enough to fit a pipe, and the descriptors that profd keeps in reserve. */
#define WORKER_JOBS_MAX 128

/* Jobs and results travel through pipes, and a job belongs to whoever read it last. */
struct worker {
    void (*run)(void *job);
    int jobs[2];
    int results[2]; /* the first is readable when a job is done */
    unsigned pending;
};

void worker_start(struct worker *worker, void (*run)(void *job));

/* Only while fewer than WORKER_JOBS_MAX are pending. */
void worker_submit(struct worker *worker, void *job);

/* A job that is done, or NULL if there is none within the time. */
void *worker_collect(struct worker *worker, int milliseconds);

#endif
