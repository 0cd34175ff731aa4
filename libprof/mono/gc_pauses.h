/* Records each time that Mono stops the world, against the stack that made it do so. */
#ifndef LIBPROF_MONO_GC_PAUSES_H
#define LIBPROF_MONO_GC_PAUSES_H

#include <mono/metadata/profiler.h>

void gc_pauses_watch(MonoProfilerHandle profiler);

#endif
