/*
 * Threads, the heap, a signal handler and a fork, for a sanitizer to watch. It is free of faults,
 * unless its argument names a sanitizer: then it ends with one that this sanitizer must report.
 */
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef ROUNDS
#define ROUNDS 20000
#endif
#define THREADS 3

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static size_t letters;
static volatile sig_atomic_t signals;
static volatile int unguarded;
static char *volatile block;

static void count_signal(int number)
{
    signals += number == SIGUSR1;
}

static void *spell_numbers(void *unused)
{
    for (int round = 0; round < ROUNDS; round++) {
        char *text = malloc(32 + round % 900);
        snprintf(text, 32, "%d %g", round, round / 7.0);
        pthread_mutex_lock(&lock);
        letters += strlen(text);
        pthread_mutex_unlock(&lock);
        free(text);
    }
    return unused;
}

static void *race(void *unused)
{
    unguarded = 1;
    usleep(20000);
    return unused;
}

static void *leak(void *unused)
{
    for (int i = 0; i < 100; i++)
        block = malloc(10);
    return unused;
}

static void in_threads(void *(*work)(void *))
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

/* NOLINTBEGIN(clang-analyzer-*): the faults are meant */
static void commit_fault(const char *sanitizer)
{
    block = malloc(10);
    if (!strcmp(sanitizer, "address"))
        block[10] = 1;
    else if (!strcmp(sanitizer, "memory") && block[0])
        puts("it was not zero");
    else if (!strcmp(sanitizer, "undefined"))
        unguarded = INT_MAX - 1 + (int)strlen(sanitizer);
    else if (!strcmp(sanitizer, "thread"))
        in_threads(race);
    else if (!strcmp(sanitizer, "leak"))
        in_threads(leak);
}
/* NOLINTEND(clang-analyzer-*) */

int main(int argc, char **argv)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = count_signal}, NULL);
    in_threads(spell_numbers);
    raise(SIGUSR1);
    if (fork() == 0) {
        spell_numbers(NULL);
        exit(7);
    }
    int status;
    wait(&status);
    printf("%zu letters, %d signal, child status %#x\n", letters, signals, status);
    fflush(stdout);
    if (argc > 1)
        commit_fault(argv[1]);
    return 0;
}
