#include "profd/worker.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

/* Few enough to fit the smallest pipe, so that neither thread waits to write. */
#define PIPED_JOBS_MAX 128

static void pass(int pipe, void *job)
{
    if (write(pipe, &job, sizeof job) != sizeof job)
        err(EXIT_FAILURE, "cannot pass a job between threads");
}

static void *work(void *context)
{
    const struct worker *worker = context;
    for (void *job; read(worker->jobs[0], &job, sizeof job) == sizeof job;) {
        worker->run(job);
        pass(worker->results[1], job);
    }
    return NULL;
}

void worker_start(struct worker *worker, void (*run)(void *job))
{
    *worker = (struct worker){.run = run};
    pthread_t thread;
    if (pipe2(worker->jobs, O_CLOEXEC) || pipe2(worker->results, O_CLOEXEC) ||
        (errno = pthread_create(&thread, NULL, work, worker)))
        err(EXIT_FAILURE, "cannot start a thread");
    pthread_detach(thread);
}

void worker_submit(struct worker *worker, void *job)
{
    if (worker->pending++ < PIPED_JOBS_MAX)
        pass(worker->jobs[1], job);
    else
        ARRAY_PUSH(&worker->backlog, job);
}

void *worker_collect(struct worker *worker, int milliseconds)
{
    void *job;
    struct pollfd done = {worker->results[0], POLLIN, 0};
    if (!worker->pending || poll(&done, 1, milliseconds) != 1 ||
        read(done.fd, &job, sizeof job) != sizeof job)
        return NULL;
    worker->pending--;
    if (worker->backlog.count)
        pass(worker->jobs[1], worker->backlog.items[--worker->backlog.count]);
    return job;
}
