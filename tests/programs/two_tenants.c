/* Works for two tenants in two threads, under labels, with an inlined function and recursion. */
#include "burn.h"

#include <prof.h>
#include <pthread.h>

static volatile int returns;

__attribute__((always_inline)) static inline void checksum(void)
{
    BURN(0.1); /* the hot line */
}

__attribute__((noinline)) static void walk(int depth)
{
    if (depth)
        walk(depth - 1);
    else
        checksum();
    returns++;
}

static void *serve(__attribute__((unused)) void *argument)
{
    pthread_setname_np(pthread_self(), "worker");
    prof_label_set("tenant", "small");
    prof_label_set("http.route", "/a b");
    BURN(0.05);
    return NULL;
}

int main(void)
{
    pthread_t worker;
    pthread_create(&worker, NULL, serve, NULL);
    prof_label_set("tenant", "large");
    walk(3);
    return pthread_join(worker, NULL);
}
