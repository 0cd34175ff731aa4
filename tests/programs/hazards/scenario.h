/*
 * The frame of a program that plays one of several scenarios, named by its first argument.
 * Standard output must be the same with and without the profiler. Measurements go to standard
 * error.
 */
#ifndef TESTS_SCENARIO_H
#define TESTS_SCENARIO_H

#include "burn.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* Keeps a function in the stack under its own name. */
#define NAMED __attribute__((noinline, used))

#define CHECK(condition) ((condition) ? (void)0 : check_failed(#condition, __LINE__))

static inline _Noreturn void check_failed(const char *condition, int line)
{
    fprintf(stderr, "line %d: %s does not hold; errno is %d\n", line, condition, errno);
    _exit(99);
}

/* Values of the same name add up. */
static inline void measured(const char *name, double value)
{
    /* Not dprintf: a fork during one leaves the child's list of streams pointing into a stack. */
    char line[256];
    snprintf(line, sizeof line, "measured %s %.6f\n", name, value);
    CHECK(write(STDERR_FILENO, line, strlen(line)) > 0 || errno == EBADF);
}

#define BURN_MEASURED(seconds) measured(__func__, BURN(seconds))

static inline double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline double wall_seconds(void)
{
    return seconds_on(CLOCK_MONOTONIC);
}

static inline pthread_t start_thread(void *(*routine)(void *), void *argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, routine, argument) == 0);
    return thread;
}

static inline void join_thread(pthread_t thread)
{
    CHECK(pthread_join(thread, NULL) == 0);
}

static inline int status_of(pid_t child)
{
    int status;
    CHECK(waitpid(child, &status, 0) == child);
    return status;
}

static inline int count_lines(const char *path, const char *prefix)
{
    FILE *file = fopen(path, "r");
    CHECK(file);
    int count = 0;
    for (char line[512]; fgets(line, sizeof line, file);)
        count += !strncmp(line, prefix, strlen(prefix));
    fclose(file);
    return count;
}

struct scenario {
    const char *name;
    void (*play)(char **arguments);
};

#define SCENARIOS(...)                                                                             \
    int main(int argc, char **argv)                                                                \
    {                                                                                              \
        const struct scenario all[] = {__VA_ARGS__};                                               \
        setvbuf(stdout, NULL, _IOLBF, 0);                                                          \
        for (size_t i = 0; argc > 1 && i < COUNT(all); i++) {                                      \
            if (!strcmp(argv[1], all[i].name)) {                                                   \
                all[i].play(argv + 2);                                                             \
                printf("next descriptor: %d\n", open("/dev/null", O_RDONLY));                      \
                return 0;                                                                          \
            }                                                                                      \
        }                                                                                          \
        return 2;                                                                                  \
    }

#define SCENARIO(function)                                                                         \
    {                                                                                              \
#function, function                                                                        \
    }

/* Defines a scenario, whose `arguments` follow its name. */
#define PLAY(name) static NAMED void name(__attribute__((unused)) char **arguments)

#endif
