/* Bare loops of malloc and free, and of lock and unlock. Prints the nanoseconds of CPU time a pair.
 */
#include "burn.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define THREADS_MAX 64

static long pairs;

static void *allocate(void *seconds)
{
    double start = thread_seconds();
    for (long i = 0; i < pairs; i++) {
        void *volatile block = malloc(16 + (i * 40 & 255));
        free(block);
    }
    *(double *)seconds = thread_seconds() - start;
    return NULL;
}

static void *lock(void *seconds)
{
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    double start = thread_seconds();
    for (long i = 0; i < pairs; i++) {
        pthread_mutex_lock(&mutex);
        pthread_mutex_unlock(&mutex);
    }
    *(double *)seconds = thread_seconds() - start;
    return NULL;
}

/* heap_loops malloc|lock PAIRS THREADS. With no threads, the main one does the work. */
int main(int argc, char **argv)
{
    int count = argc == 4 ? atoi(argv[3]) : -1;
    if (count < 0 || count > THREADS_MAX)
        return 2;
    void *(*loop)(void *) = strcmp(argv[1], "lock") ? allocate : lock;
    pthread_t threads[THREADS_MAX];
    double seconds[THREADS_MAX], total = 0;
    pairs = atol(argv[2]);
    if (!count)
        loop(&total);
    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, loop, &seconds[i]);
    for (int i = 0; i < count; i++) {
        pthread_join(threads[i], NULL);
        total += seconds[i];
    }
    printf("%f\n", total * 1e9 / (double)pairs / (count ?: 1));
}
