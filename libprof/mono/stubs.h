/* Names the code that Mono generates between methods: trampolines, thunks and the like. */
#ifndef LIBPROF_MONO_STUBS_H
#define LIBPROF_MONO_STUBS_H

#include <mono/metadata/profiler.h>

void stubs_watch(MonoProfilerHandle profiler);

/* It is named "PURPOSE [trampoline]". */
void stub_add(const uint8_t *code, size_t size, const char *purpose);

#endif
