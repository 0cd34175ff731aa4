/*
 * Splits its CPU time 60/30/10 among three functions, and prints what each took by its own clock.
 *
 * Usage: split [SECONDS [threads | processes]]
 */
#include "burn.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define STAGE  __attribute__((noinline)) static void *
#define STAGES 3

static double seconds = 2;

static void *report(const char *stage, double spent)
{
    dprintf(STDOUT_FILENO, "%-8s %.4f s\n", stage, spent);
    return NULL;
}

STAGE simulate(__attribute__((unused)) void *argument)
{
    return report("simulate", BURN(0.6 * seconds));
}

STAGE render(__attribute__((unused)) void *argument)
{
    return report("render", BURN(0.3 * seconds));
}

STAGE save(__attribute__((unused)) void *argument)
{
    return report("save", BURN(0.1 * seconds));
}

static void *(*const stages[STAGES])(void *) = {simulate, render, save};

static void run_in_threads(void)
{
    pthread_t threads[STAGES];
    for (int i = 0; i < STAGES; i++)
        pthread_create(&threads[i], NULL, stages[i], NULL);
    for (int i = 0; i < STAGES; i++)
        pthread_join(threads[i], NULL);
}

/* A parent, a child and a grandchild. */
static void run_in_processes(void)
{
    int generation = 0;
    while (generation + 1 < STAGES && fork() == 0)
        generation++;
    stages[generation](NULL);
    wait(NULL);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        seconds = strtod(argv[1], NULL);
    if (argc > 2 && !strcmp(argv[2], "threads")) {
        run_in_threads();
    } else if (argc > 2 && !strcmp(argv[2], "processes")) {
        run_in_processes();
    } else {
        simulate(NULL);
        render(NULL);
        save(NULL);
    }
    return 0;
}
