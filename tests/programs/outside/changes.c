/*
 * Waits for a line, then works in a new thread, in a child, in two libraries that take each other's
 * place, and after an exec. Prints what each took by its own clock.
 *
 * Usage: changes FIRST_LIBRARY SECOND_LIBRARY
 */
#include "burn.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define SECONDS 0.15
#define WORK    __attribute__((noinline, used)) static void *

WORK in_thread(void *unused)
{
    pthread_setname_np(pthread_self(), "newcomer");
    dprintf(STDOUT_FILENO, "in_thread %f\n", BURN(SECONDS));
    return unused;
}

WORK in_child(void *unused)
{
    dprintf(STDOUT_FILENO, "in_child %f\n", BURN(SECONDS));
    return unused;
}

WORK after_exec(void *unused)
{
    dprintf(STDOUT_FILENO, "after_exec %f\n", BURN(SECONDS));
    return unused;
}

static void *in_library(const char *path, const char *name)
{
    void *library = dlopen(path, RTLD_NOW);
    double (*work)(double) = (double (*)(double))dlsym(library, name);
    dprintf(STDOUT_FILENO, "%s %f\n", name, work(SECONDS));
    dlclose(library);
    return (void *)work;
}

static void *exec_self(void *name)
{
    execl("/proc/self/exe", name, NULL);
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc == 1)
        return after_exec(NULL) != NULL;
    dprintf(STDOUT_FILENO, "ready\n");
    getchar();
    pthread_t thread;
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);
    if (fork() == 0)
        return in_child(NULL) != NULL;
    wait(NULL);
    if (in_library(argv[1], "plugin_one") != in_library(argv[2], "plugin_two"))
        return 1; /* the test needs them at one address */
    pthread_create(&thread, NULL, exec_self, argv[0]);
    pthread_join(thread, NULL);
    return 1;
}
