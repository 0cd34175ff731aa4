/*
 * For each line "FUNCTION SECONDS" of its input, spends that CPU time in the function, and then
 * prints what it took. "threads" runs `third` in three threads, "fork" runs it in a child, and
 * "sleep" sleeps in `rest`.
 */
#include "burn.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define THREADS 3
#define STAGE   __attribute__((noinline)) static double

static double seconds;
static pthread_barrier_t start, end;

STAGE first(void)
{
    return BURN(seconds);
}

STAGE second(void)
{
    return BURN(seconds) + 1e-9;
}

STAGE third(void)
{
    return BURN(seconds) + 2e-9;
}

STAGE rest(void)
{
    usleep((useconds_t)(seconds * 1e6));
    return seconds;
}

/* These are older than any request, so their clocks must be changed by another thread. */
static void *work(void *spent)
{
    for (;;) {
        pthread_barrier_wait(&start);
        *(double *)spent = third();
        pthread_barrier_wait(&end);
    }
    return NULL;
}

static double in_child(void)
{
    if (!fork())
        _exit(third() <= 0);
    wait(NULL);
    return seconds;
}

int main(void)
{
    static double spent[THREADS];
    pthread_barrier_init(&start, NULL, THREADS + 1);
    pthread_barrier_init(&end, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&(pthread_t){0}, NULL, work, &spent[i]);
    char line[64], name[16];
    while (fgets(line, sizeof line, stdin) && sscanf(line, "%15s %lf", name, &seconds) == 2) {
        double took;
        if (!strcmp(name, "threads")) {
            pthread_barrier_wait(&start);
            pthread_barrier_wait(&end);
            took = spent[0] + spent[1] + spent[2];
        } else if (!strcmp(name, "fork")) {
            took = in_child();
        } else if (!strcmp(name, "sleep")) {
            took = rest();
        } else {
            took = !strcmp(name, "first") ? first() : second();
        }
        dprintf(STDOUT_FILENO, "%f\n", took);
    }
    return 0;
}
