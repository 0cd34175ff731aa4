/*
 * Samples allocations by bytes. A thread's allocated bytes are cut into equal intervals, and one
 * byte is drawn at random from each; the object that holds it is charged the whole interval. Every
 * byte is as likely as any other, and no pattern of allocation can keep in step with the draws.
 */
#ifndef LIBPROF_MONO_ALLOCATIONS_H
#define LIBPROF_MONO_ALLOCATIONS_H

#include <mono/metadata/profiler.h>
#include <stdbool.h>

/* False if the runtime has started, and it is too late. */
bool allocations_watch(MonoProfilerHandle profiler, uint32_t interval_bytes);

#endif
