/*
 * cpu_time FILE COMMAND...: runs COMMAND, waits for all its descendants, daemons included, and
 * writes to FILE the CPU seconds that the kernel counted: first theirs, then its own.
 */
#include <err.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static double cpu_seconds(int who)
{
    struct rusage usage;
    getrusage(who, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(125, "usage: cpu_time FILE COMMAND...");
    /* The count of children survives exec, so it includes those of a shell that became us. */
    double before = cpu_seconds(RUSAGE_CHILDREN);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t command = fork();
    if (command < 0)
        err(125, "fork");
    if (command == 0) {
        execvp(argv[2], argv + 2);
        err(127, "%s", argv[2]);
    }

    int status, command_status = 0;
    for (pid_t ended; (ended = wait(&status)) > 0;)
        if (ended == command)
            command_status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);

    FILE *file = fopen(argv[1], "w");
    if (!file)
        err(125, "%s", argv[1]);
    fprintf(file, "%f %f\n", cpu_seconds(RUSAGE_CHILDREN) - before, cpu_seconds(RUSAGE_SELF));
    return fclose(file) ? 125 : command_status;
}
