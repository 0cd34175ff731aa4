/* spawn COUNT [NAME=VALUE...]: microseconds to start /bin/true with those variables, and end it. */
#include "stopwatch.h"

#include <err.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    int count = atoi(argv[1]);
    double start = nanoseconds_on(CLOCK_MONOTONIC);
    for (int index = 0; index < count; index++) {
        pid_t child;
        int status;
        if (posix_spawn(&child, "/bin/true", NULL, NULL, (char *[]){"true", NULL}, argv + 2) != 0 ||
            waitpid(child, &status, 0) < 0 || status != 0)
            errx(1, "/bin/true failed");
    }
    printf("%f\n", (nanoseconds_on(CLOCK_MONOTONIC) - start) / count / 1000);
}
