/*
 * Burns CPU in two threads, prints how much, and ends with no chance to tidy up.
 *
 * Usage: last_words kill | segv | abort | _exit | exec
 */
#include "burn.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* libprof sends every quarter of a second, so many samples are still in the process at the end. */
#define SECONDS 0.45

static pthread_barrier_t both_done;

__attribute__((noinline)) static void work(void)
{
    dprintf(STDOUT_FILENO, "%f\n", BURN(SECONDS));
    pthread_barrier_wait(&both_done);
}

static void *work_and_stay(__attribute__((unused)) void *argument)
{
    work();
    for (;;)
        pause();
}

int main(int argc, char **argv)
{
    const char *way = argv[argc - 1];
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    pthread_barrier_init(&both_done, NULL, 2);
    pthread_t other;
    pthread_create(&other, NULL, work_and_stay, NULL);
    work();

    if (!strcmp(way, "kill"))
        raise(SIGKILL);
    if (!strcmp(way, "segv"))
        *(volatile char *)"read-only" = 0;
    if (!strcmp(way, "abort"))
        abort();
    if (!strcmp(way, "exec"))
        execlp("sh", "sh", "-c", "exit 8", NULL);
    _exit(7);
}
