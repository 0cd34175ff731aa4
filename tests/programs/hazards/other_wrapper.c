/* Wraps what libprof wraps, as other preloaded libraries do, and says what reached it. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>

#define NEXT(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static _Atomic int threads_seen;

int pthread_create(pthread_t *id, const pthread_attr_t *attributes, void *(*routine)(void *),
                   void *argument)
{
    threads_seen++;
    return NEXT(pthread_create)(id, attributes, routine, argument);
}

/* Libraries that chain handlers keep signals away while they change their table. */
int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    int result = NEXT(sigaction)(number, action, old);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return result;
}

int pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
    return NEXT(pthread_sigmask)(how, set, old);
}

__attribute__((destructor)) static void say_what_was_seen(void)
{
    printf("the other wrapper saw %d threads\n", threads_seen);
}
