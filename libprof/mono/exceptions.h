/* Records each exception with the stack that threw it; in a storm, a random sample of them. */
#ifndef LIBPROF_MONO_EXCEPTIONS_H
#define LIBPROF_MONO_EXCEPTIONS_H

#include <mono/metadata/profiler.h>

void exceptions_watch(MonoProfilerHandle profiler);

#endif
