/* Prints the microseconds that it takes to create and join a thread that does nothing. */
#include "stopwatch.h"

#include <err.h>
#include <pthread.h>
#include <stdio.h>

#define COUNT 3000

static void *do_nothing(void *argument)
{
    return argument;
}

int main(void)
{
    double start = nanoseconds_on(CLOCK_PROCESS_CPUTIME_ID);
    for (int index = 0; index < COUNT; index++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, do_nothing, NULL) != 0 || pthread_join(thread, NULL) != 0)
            errx(1, "no thread");
    }
    printf("%f\n", (nanoseconds_on(CLOCK_PROCESS_CPUTIME_ID) - start) / COUNT / 1000);
}
