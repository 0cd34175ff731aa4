/* Gives libprof each method's name, lines and frame rules, as Mono compiles or loads it. */
#ifndef LIBPROF_MONO_METHODS_H
#define LIBPROF_MONO_METHODS_H

#include <mono/metadata/profiler.h>

void methods_watch(MonoProfilerHandle profiler);

#endif
