/*
 * Times the waits for monitors, which C#'s `lock` uses, by the class of the object. Mono has no
 * event for a release, so holders are seen only with libprof-locks: see prof_wait_place.
 */
#ifndef LIBPROF_MONO_MONITORS_H
#define LIBPROF_MONO_MONITORS_H

#include <mono/metadata/profiler.h>

void monitors_watch(MonoProfilerHandle profiler);

#endif
