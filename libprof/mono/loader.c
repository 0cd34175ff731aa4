/*
 * The one part of the agent that lives in libprof.so. Mono looks for a profiler's entry point in
 * the running program before it searches for a library, so where libprof is preloaded the agent is
 * found with no change to any search path, and other programs pay nothing for it.
 */
#include "libprof/mono/entry.h"

#include <dlfcn.h>
#include <stdio.h>

void mono_profiler_init_stat(const char *description)
{
    void *agent = dlopen("$ORIGIN/libmono-profiler-stat.so", RTLD_NOW);
    void (*init)(const char *) = agent ? dlsym(agent, __func__) : NULL;
    if (init)
        init(description);
    else
        fprintf(stderr, "prof: cannot load the Mono agent: %s\n", dlerror());
}
