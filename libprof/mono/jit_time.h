/*
 * Times each compilation by its thread's CPU clock. Compiling one method can compile others and
 * run static constructors; their time is not counted as its own.
 */
#ifndef LIBPROF_MONO_JIT_TIME_H
#define LIBPROF_MONO_JIT_TIME_H

#include <mono/metadata/profiler.h>

void jit_time_watch(MonoProfilerHandle profiler);

/* Ends this thread's compilation of the method, and gives its nanoseconds; 0 if there was none. */
uint64_t jit_time_end(MonoMethod *method);

/*
 * Mono also announces each method that it only loads. This ends such an entry without charging it.
 */
void jit_time_cancel(MonoMethod *method);

#endif
